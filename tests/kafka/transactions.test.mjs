// Transactional programs that we did not write, against `serve`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import kafkajs from "kafkajs";
import { Server } from "logarium";
import { scratch } from "../node/helpers.mjs";
import { ask, until } from "../node/wire.mjs";
import { leaveHanging } from "./hanging.mjs";
import { JAVA_OPTIONS, program, tableRows, toolBeside } from "./java.mjs";

const javaProgram = (name) => [...JAVA_OPTIONS, fileURLToPath(new URL(`programs/${name}.java`, import.meta.url))];
const linesOf = (text) => text.split("\n").slice(0, -1);

async function serving(context, script) {
  const server = await Server.start();
  context.after(() => server.close());
  await server.run(`cluster alter group.initial.rebalance.delay.ms=0\n${script}`);
  return server;
}

/** Up to the end of every partition, as far as the isolation level lets kcat see. */
async function read(server, topic, isolation, format = "%s") {
  const reading = ["-C", "-E", "-e", "-t", topic, "-X", `isolation.level=${isolation}`, "-f", `${format}\n`];
  return linesOf(await program("kcat", ["-b", server.brokers.join(), ...reading]));
}

for (const protocol of ["classic", "consumer"]) {
  test(`Java aborts, is fenced and commits, with the offsets of a ${protocol} group`, async (context) => {
    const server = await serving(
      context,
      `cluster alter group.consumer.min.heartbeat.interval.ms=500 group.consumer.heartbeat.interval.ms=500
      topic create in replicas=3
      topic create out replicas=3
      produce in values=a,b,c count=3`,
    );
    assert.deepEqual(linesOf(await program("java", [...javaProgram("Copier"), server.brokers.join(), protocol])), [
      "no offset",
      "ProducerFencedException",
      "no offset",
      "offset 3",
      "8 committed a",
      "9 committed b",
      "10 committed c",
    ]);
    // Only under version 2 does each of the three transactions raise the epoch, beside the second producer's start.
    await server.run("expect transaction copier state=CompleteCommit epoch=4\nexpect ledger aborted=6 lost=0");
  });
}

test("kcat commits, aborts when it is interrupted, and reads only what is committed", async (context) => {
  const server = await serving(context, "topic create t replicas=3");
  const producing = ["-P", "-b", server.brokers.join(), "-t", "t", "-X", "transactional.id=x"];
  await program("kcat", producing, "first\n");

  const interrupted = spawn("kcat", producing, { stdio: ["pipe", "ignore", "ignore"] });
  context.after(() => interrupted.kill("SIGKILL"));
  // It reads its input a KiB at a time.
  const aborted = "aborted".padEnd(1023, ".");
  interrupted.stdin.write(`${aborted}\n`);
  await until(() => server.run("expect partition t-0 high-watermark=3 last-stable=2"));
  await server.run("produce t value=plain");
  assert.deepEqual(await read(server, "t", "read_committed"), ["first"]);
  interrupted.kill("SIGINT");
  interrupted.stdin.end();
  await once(interrupted, "exit");
  await until(() => server.run("expect transaction x state=CompleteAbort epoch=1"));

  await program("kcat", producing, "last\n");
  await until(() => server.run("expect transaction x state=CompleteCommit epoch=2"));
  assert.deepEqual(await read(server, "t", "read_committed"), ["first", "plain", "last"]);
  assert.deepEqual(await read(server, "t", "read_uncommitted"), ["first", aborted, "plain", "last"]);
});

test("kafkajs aborts, and commits records and offsets across its coordinator's restart", async (context) => {
  const server = await serving(context, "topic create in replicas=3\ntopic create out replicas=3");
  const client = new kafkajs.Kafka({ brokers: server.brokers, logLevel: 0, retry: { retries: 10 } });
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
  const producer = client.producer({ transactionalId: "x", idempotent: true, createPartitioner });
  const consumer = client.consumer({ groupId: "reader", maxWaitTimeInMs: 200, readUncommitted: false });
  const got = [];
  try {
    await producer.connect();
    const begun = async (value, offset) => {
      const transaction = await producer.transaction();
      await transaction.send({ topic: "out", messages: [{ value }] });
      const topics = [{ topic: "in", partitions: [{ partition: 0, offset }] }];
      await transaction.sendOffsets({ consumerGroupId: "g", topics });
      return transaction;
    };
    // No group has a coordinator yet, so AddOffsetsToTxn comes before there is an offsets topic.
    await (await begun("aborted", "1")).abort();
    await consumer.subscribe({ topic: "out", fromBeginning: true });
    await consumer.run({ eachMessage: async ({ message }) => got.push(`${message.offset} ${message.value}`) });
    const open = await begun("committed", "2");
    await server.run("expect group g in-0 committed=none");
    const { id } = await ask(server.brokers[0], "FindCoordinator", { key: "x", type: 1 });
    await server.run(`stop broker-${id}\nstart broker-${id}`);
    await until(async () => (await ask(server.brokers[id - 1], "Metadata", {})).brokers.length === 3);
    await open.commit();
    await until(() => got.length > 0);
  } finally {
    await Promise.all([producer.disconnect(), consumer.disconnect()]);
  }
  assert.deepEqual(got, ["2 committed"]);
  await until(() => server.run("expect group g in-0 committed=2\nexpect transaction x state=CompleteCommit epoch=0"));
});

test("kafka-transactions lists and describes, finds a hanging transaction and aborts it", async (context) => {
  const server = await serving(
    context,
    `cluster alter transaction.partition.verification.enable=false
    topic create t assignment=1:2:3
    producer add p transactional.id=sound transaction.timeout.ms=10m
    begin p
    produce t by=p`,
  );
  const hanging = await leaveHanging(server.brokers, "t");
  const command = async (line) =>
    tableRows(await toolBeside("TransactionsCommand", ["--bootstrap-server", server.brokers[1], ...line.split(" ")]));
  const columns = (rows, ...names) => rows.map((row) => names.map((name) => row[name]).join(" ")).sort();

  const listed = await command("list");
  assert.deepEqual(columns(listed, "TransactionalId", "TransactionState"), ["careless Empty", "sound Ongoing"]);
  const described = await command("describe --transactional-id sound");
  assert.deepEqual(columns(described, "ProducerEpoch", "TransactionTimeoutMs", "TopicPartitions"), ["0 600000 t-0"]);
  const producers = await command("describe-producers --topic t --partition 0");
  assert.deepEqual(columns(producers, "CurrentTransactionStartOffset", "LastSequence"), ["0 0", "1 0"]);
  const found = await command("find-hanging --broker-id 1");
  assert.deepEqual(columns(found, "Topic", "ProducerId", "StartOffset"), [`t ${hanging} 1`]);

  await server.run("commit p\nexpect partition t-0 high-watermark=3 last-stable=1");
  await command("abort --topic t --partition 0 --start-offset 1");
  await server.run("expect partition t-0 last-stable=4\nexpect record t-0 1 aborted=true");

  await server.run("begin p\nproduce t by=p");
  await command("forceTerminateTransaction --transactionalId sound");
  await server.run("expect record t-0 4 aborted=true");
});

test("Kafka Streams counts words exactly once, though its coordinator is killed", async (context) => {
  const server = await serving(
    context,
    `cluster alter broker.session.timeout.ms=3s broker.heartbeat.interval.ms=500
    topic create lines partitions=3 replicas=3
    topic create counts partitions=3 replicas=3`,
  );
  const streams = spawn("java", [...javaProgram("WordCount"), server.brokers.join(), scratch(context)]);
  context.after(() => streams.kill("SIGKILL"));
  let complaints = "";
  streams.stderr.on("data", (text) => (complaints += text));
  const untilStreams = async (attempt) => {
    await until(() => streams.exitCode !== null || attempt(), 120_000);
    assert.equal(streams.exitCode, null, complaints);
  };

  let lines = 0;
  const writeLines = async () => {
    await server.run('produce lines keys=9 value="to be or not to be" count=9 burst=9');
    lines += 9;
  };
  const openTransaction = async () => {
    const lists = server.brokers.map((address) => ask(address, "ListTransactions", { states: ["Ongoing"] }));
    return (await Promise.all(lists)).flatMap(({ transactions }) => transactions)[0]?.transaction;
  };
  await writeLines();
  await untilStreams(() => server.run("expect topic counts records>=54"));
  const id = await until(() => writeLines().then(openTransaction));
  await server.run(`kill transaction-coordinator:${id}`);
  await writeLines();

  // Each word's counts must go up by one at a time. A record that is lost or counted twice shows anywhere in them.
  const timesInALine = { to: 2, be: 2, or: 1, not: 1 };
  let counts;
  await untilStreams(async () => {
    counts = await read(server, "counts", "read_committed", "%k %s");
    return counts.length >= 6 * lines;
  });
  streams.stdin.end();
  assert.deepEqual(await once(streams, "exit"), [0, null], complaints);
  counts = await read(server, "counts", "read_committed", "%k %s");
  for (const [word, times] of Object.entries(timesInALine)) {
    assert.deepEqual(
      counts.filter((count) => count.startsWith(`${word} `)),
      Array.from({ length: times * lines }, (_, at) => `${word} ${at + 1}`),
    );
  }
});
