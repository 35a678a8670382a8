// Files that change hands, in both directions.
import assert from "node:assert/strict";
import { copyFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import kafkajs from "kafkajs";
import { dumpedRecords, logarium } from "../../node/helpers.mjs";
import { toolBeside } from "../java.mjs";

const LINES = Array.from({ length: 50 }, (_, at) => `line ${at} ${"of text ".repeat(9)}`);

export async function readsKafkasFiles(kafka) {
  await kafka.create("kinds", [1], { preallocate: true, "segment.bytes": 1 << 20 });
  for (const codec of ["lz4", "zstd"]) {
    await toolBeside(
      "ConsoleProducer",
      ["--bootstrap-server", kafka.any, "--topic", "kinds", "--compression-codec", codec],
      LINES.join("\n"),
    );
  }
  const client = new kafkajs.Kafka({ brokers: kafka.brokers, logLevel: 0, retry: { retries: 20 } });
  const producer = client.producer({
    transactionalId: "t",
    maxInFlightRequests: 1,
    idempotent: true,
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  });
  await producer.connect();
  for (const ending of ["abort", "commit"]) {
    const transaction = await producer.transaction();
    await transaction.send({ topic: "kinds", messages: [{ value: ending }] });
    await transaction[ending]();
  }
  await producer.disconnect();
  await kafka.produce(1, "kinds", "last");

  const folder = join(kafka.folder, "broker-1", "kinds-0");
  assert.equal(statSync(join(folder, "00000000000000000000.log")).size, 1 << 20);
  assert.deepEqual(
    dumpedRecords(folder)
      .map(({ value }) => value)
      .filter((value) => /^\w/.test(value) && typeof value === "string"),
    [...LINES, ...LINES, "abort", "commit", "last"],
  );
  const { stdout } = logarium(["dump", folder]);
  for (const sign of [/lz4/, /zstd/, /transactional/, /abort/i, /\.txnindex, 34 bytes/, /^Healthy/m])
    assert.match(stdout, sign);
  for (const node of ["broker-1", "controller-100"]) {
    const all = logarium(["dump", join(kafka.folder, node)]).stdout;
    assert.deepEqual(
      all
        .split("\n")
        .filter((line) => /unknown (type|version|record)/i.test(line))
        .slice(0, 3),
      [],
    );
  }
}

/** The steps are those of docs/fidelity.md. */
export async function servesOurPartition(kafka) {
  const exported = join(kafka.folder, "exported");
  const script = `topic create orders assignment=1:2 segment.bytes=1KiB
    producer add zipped compression.type=zstd
    produce orders count=20 keys=3
    kill broker-1
    step 15s
    produce orders by=zipped count=20 burst=5`;
  assert.equal(logarium(["run", "-", "--export", exported], script).status, 0);
  const [from, to] = [join(exported, "broker-2", "orders-0"), join(kafka.folder, "broker-3", "orders-0")];

  await kafka.create("orders", [3], { "retention.ms": -1 });
  await kafka.fault("stop", 3);
  for (const name of readdirSync(to).filter((name) => /^\d/.test(name))) rmSync(join(to, name));
  for (const name of readdirSync(from).filter((name) => name.endsWith(".log")))
    copyFileSync(join(from, name), join(to, name));
  await kafka.fault("start", 3);
  await kafka.settled("orders", ({ leader }) => leader === 3);

  assert.equal(await kafka.produce(3, "orders", "and on"), 40);
  const read = await toolBeside("consumer.ConsoleConsumer", [
    "--bootstrap-server",
    kafka.any,
    "--topic",
    "orders",
    "--partition",
    "0",
    "--offset",
    "earliest",
    "--max-messages",
    "41",
  ]);
  assert.deepEqual(read.trim().split("\n"), [...dumpedRecords(from).map(({ value }) => value), "and on"]);
}
