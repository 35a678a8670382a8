// Each prediction and each piece of advice in the inspector's verdict, tried on Apache Kafka.
// One restart tries many things, because each has a partition of its own.
import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import kafkajs from "kafkajs";
import { scratch } from "../node/helpers.mjs";
import { ask, askAbout, batch, until } from "../node/wire.mjs";
import { Broker } from "./advice/broker.mjs";
import { Partition, SMALL_SEGMENTS, verdictOn } from "./advice/partition.mjs";
import { leaveHanging } from "./hanging.mjs";
import { tableRows, tool } from "./java.mjs";

const ONLY_WHEN_FULL = { skip: !process.env.LOGARIUM_FULL && "LOGARIUM_FULL is not set" };

/** Each spoils a segment's fourth batch, which starts at byte 300. */
const BAD_BATCHES = {
  checksum: (bytes) => bytes.writeUInt8(0, 390),
  "length-too-great": (bytes) => bytes.writeInt32BE(70_000, 308),
  "length-too-small": (bytes) => bytes.writeInt32BE(1, 308),
  // The next byte is the checksum's, which differs from run to run. Under magic 1 it names a codec, and one that does not
  // exist would make Java's consumer drop the good records before it too.
  "older-magic": (bytes) => bytes.writeUInt16BE(0x0100, 316),
  "cut-short": (bytes) => bytes.subarray(0, 350),
  zeroed: (bytes) => bytes.fill(0, 300, 400),
};
/** No checksum covers these bytes. */
const UNCHECKED_BATCHES = {
  "unknown-magic": (bytes) => bytes.writeUInt8(0x43, 316),
  "offset-too-low": (bytes) => bytes.writeUInt8(11, 307),
};

const movedEntry = (entry, by) => (bytes) => bytes.writeInt32BE(bytes.readInt32BE(8 * entry + 4) + by, 8 * entry + 4);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

async function filledForEach(broker, prefix, damages) {
  const trials = [];
  for (const [name, damage] of Object.entries(damages))
    trials.push({ partition: await Partition.filled(broker, `${prefix}-${name}`), damage });
  return trials;
}

/** What a Java consumer gets from the start of each topic, until it fails or runs dry. */
function consumed(broker, topics, ...flags) {
  const reading = ["--include", topics, "--from-beginning", "--timeout-ms", "5000", ...flags];
  return tool("org.apache.kafka.tools.consumer.ConsoleConsumer", ["--bootstrap-server", broker.address, ...reading]);
}

test("after a clean stop nothing is cut, unless the segment's .index is missing", async (context) => {
  const broker = await Broker.started(context);
  const kept = await filledForEach(broker, "kept", BAD_BATCHES);
  const unindexed = await filledForEach(broker, "unindexed", BAD_BATCHES);
  await broker.stop();
  for (const trial of [...kept, ...unindexed]) {
    trial.partition.edit(trial.partition.file(10, "log"), trial.damage);
    trial.sizes = trial.partition.segmentSizes;
    trial.said = trial.partition.verdict.text;
  }
  for (const { partition } of unindexed) rmSync(partition.file(10, "index"));
  assert.ok(await broker.start());

  for (const { partition, sizes, said } of kept) {
    assert.match(said, /After a clean stop nothing is cut, and a consumer that gets this far fails or skips records/);
    assert.deepEqual(partition.segmentSizes, sizes, partition.topic);
    // If its length is right, the broker may hand out the bad batch. The client then refuses it.
    if (["kept-checksum", "kept-older-magic"].includes(partition.topic))
      assert.match(consumed(broker, partition.topic), /Processed a total of 13 messages/);
    else assert.notEqual(await partition.fetchArrivesAt(13), 13, partition.topic);
  }
  for (const { partition, sizes, said } of unindexed) {
    const [, dropped] = /\.index is missing, any start would cut the file there, dropping (\d+) bytes/.exec(said);
    assert.deepEqual(partition.segmentSizes, [1000, sizes[1] - dropped, 1000], partition.topic);
    assert.equal(await partition.fetchArrivesAt(13), 20);
    assert.match(partition.verdict.text, /has offsets 13 to 19\. A segment is missing or was cut/);
  }
});

test("after a crash the log is cut from the recovery point on, where a length or checksum is wrong", async (context) => {
  const broker = await Broker.started(context);
  const flushed = await Partition.filled(broker, "flushed");
  await broker.stop();
  assert.ok(await broker.start());
  const cut = await filledForEach(broker, "cut", BAD_BATCHES);
  const unchecked = await filledForEach(broker, "unchecked", UNCHECKED_BATCHES);
  const unindexed = await Partition.filled(broker, "unindexed");
  const emptied = await Partition.filled(broker, "emptied");
  await broker.kill();

  for (const trial of [...cut, ...unchecked]) {
    trial.partition.edit(trial.partition.file(10, "log"), trial.damage);
    trial.sizes = trial.partition.segmentSizes;
    trial.said = trial.partition.verdict.text;
  }
  for (const partition of [flushed, unindexed]) partition.edit(partition.file(10, "log"), BAD_BATCHES.checksum);
  rmSync(unindexed.file(10, "index"));
  // This batch gets an index entry, which is where Kafka notices the order.
  emptied.edit(emptied.file(10, "log"), (bytes) => bytes.writeUInt8(11, 407));
  assert.match(emptied.verdict.text, /it may empty the segment/);
  const aboutFlushed = verdictOn(broker.logDir).findings.find(({ file }) => file.includes("flushed-0"));
  assert.match(aboutFlushed.lines[3], /After a crash nothing is cut, since .* the recovery point, 30\./);
  assert.ok(await broker.start());

  for (const { partition, sizes, said } of cut) {
    const [, dropped] = /After a crash, recovery would cut .* delete 1 later segment, dropping (\d+) bytes/.exec(said);
    assert.deepEqual(partition.segmentSizes, [1000, 300], partition.topic);
    assert.equal(sum(sizes) - sum(partition.segmentSizes), Number(dropped));
    assert.equal(await partition.endOffset(), 13);
  }
  for (const { partition, sizes, said } of unchecked) {
    assert.match(said, /do not count on it to cut here/);
    assert.deepEqual(partition.segmentSizes, sizes, partition.topic);
  }
  assert.deepEqual(flushed.segmentSizes, [1000, 1000, 1000]);
  assert.deepEqual(unindexed.segmentSizes, [1000, 300, 1000]);
  assert.deepEqual(emptied.segmentSizes, [1000, 0]);
});

test("a wrong offset or time index does the harm that is foretold, and the advice repairs it", async (context) => {
  const broker = await Broker.started(context);
  const offsetTrials = await filledForEach(broker, "offsets", {
    "mid-batch": movedEntry(1, 7),
    "next-batch": movedEntry(1, 100),
    "beyond-the-end": movedEntry(1, 5000),
  });
  const timeTrials = await filledForEach(broker, "times", {
    "cut-short": (bytes) => bytes.subarray(0, 12),
    padded: (bytes) => Buffer.concat([bytes, Buffer.alloc(120)]),
    "offset-too-high": (bytes) => bytes.writeInt32BE(9, 2 * 12 + 8),
  });
  const newest = await Partition.filled(broker, "newest");
  const expired = await Partition.filled(broker, "expired");
  const missing = await Partition.filled(broker, "missing");
  await broker.stop();

  for (const { partition, damage } of offsetTrials) {
    partition.edit(partition.file(10, "index"), damage);
    assert.match(partition.verdict.text, /10\.index, at byte 8: .*\nA fetch may fail or skip records/);
  }
  for (const { partition, damage } of timeTrials) {
    partition.edit(partition.file(10, "timeindex"), damage);
    assert.match(partition.verdict.text, /10\.timeindex, at byte .*\nA lookup by time may skip records/);
  }
  newest.edit(newest.file(20, "index"), movedEntry(3, 70));
  assert.match(newest.verdict.text, /too low a log end offset/);
  expired.edit(expired.file(0, "timeindex"), (bytes) => Buffer.concat([bytes, Buffer.alloc(120)]));
  assert.match(expired.verdict.text, /retention may delete the segment too early/);
  const index = readFileSync(missing.file(0, "index"));
  rmSync(missing.file(0, "index"));
  rmSync(missing.file(10, "timeindex"));
  assert.match(missing.verdict.text, /no \.index here\. A broker would rebuild it\.\n.*A broker would not rebuild it/);
  assert.ok(await broker.start());

  for (const { partition } of offsetTrials) assert.notEqual(await partition.fetchArrivesAt(14), 14, partition.topic);
  for (const { partition } of timeTrials) assert.notEqual(await partition.offsetAtSecond(17), 17, partition.topic);
  assert.equal(await newest.endOffset(), 20);
  await until(async () => (await expired.startOffset()) === 10);
  assert.deepEqual(readFileSync(missing.file(0, "index")), index);
  assert.equal(statSync(missing.file(10, "timeindex")).size, 0);

  await broker.stop();
  const repaired = [newest, ...[...offsetTrials, ...timeTrials].map(({ partition }) => partition)];
  for (const partition of repaired) partition.followAdvice();
  assert.ok(await broker.start());
  for (const partition of repaired) {
    const answers = [
      await partition.fetchArrivesAt(14),
      await partition.offsetAtSecond(17),
      await partition.endOffset(),
    ];
    assert.deepEqual([answers, partition.verdict.health], [[14, 17, 30], "healthy"], partition.topic);
  }
});

/** Two producers whose transactions overlap, and cross from one segment into the next. Half of them abort. */
async function writeTransactions(broker, topics) {
  const client = new kafkajs.Kafka({ brokers: [broker.address], logLevel: 0, retry: { retries: 20 } });
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
  const producers = ["a", "b"].map((transactionalId) =>
    client.producer({ transactionalId, maxInFlightRequests: 1, idempotent: true, createPartitioner }),
  );
  for (const producer of producers) await producer.connect();
  for (let round = 0; round < 6; round++) {
    const endings = round % 2 ? ["abort", "commit"] : ["commit", "abort"];
    const transactions = [await producers[0].transaction(), await producers[1].transaction()];
    for (const at of [0, 1, 0, 1]) {
      const messages = (topic) => [{ key: `key-${at}`, value: `${topic}:${endings[at]}` }];
      await transactions[at].sendBatch({
        topicMessages: topics.map((topic) => ({ topic, messages: messages(topic) })),
      });
    }
    for (const at of [0, 1]) await transactions[at][endings[at]]();
  }
  for (const producer of producers) await producer.disconnect();
}

test("a wrong or missing .txnindex misleads read_committed, and the advice repairs it", async (context) => {
  const broker = await Broker.started(context);
  const damages = {
    deleted: (_, path) => rmSync(path),
    emptied: (partition, path) => partition.edit(path, () => Buffer.alloc(0)),
    "other-producer": (partition, path) => partition.edit(path, (bytes) => bytes.writeUInt8(99, 9)),
    // Six offsets earlier, the same producer began a transaction that it committed.
    "too-early": (partition, path) => partition.edit(path, (bytes) => bytes.writeUInt8(bytes[17] - 6, 17)),
  };
  const topics = Object.keys(damages).map((name) => `txn-${name}`);
  for (const topic of topics) await broker.create(topic, SMALL_SEGMENTS);
  await broker.create("compacted", { ...SMALL_SEGMENTS, "cleanup.policy": "compact", "delete.retention.ms": 0 });
  await writeTransactions(broker, [...topics, "compacted"]);
  const partitions = topics.map((topic) => new Partition(broker, topic));
  const counts = () => {
    const text = consumed(broker, "txn-.*", "--isolation-level", "read_committed");
    return topics.map((topic) => ["commit", "abort"].map((ending) => text.split(`${topic}:${ending}`).length - 1));
  };
  const right = topics.map(() => [12, 0]);
  assert.deepEqual(counts(), right);
  await until(() => readFileSync(join(broker.logDir, "cleaner-offset-checkpoint"), "utf8").includes("compacted 0"));
  await broker.stop();
  assert.equal(verdictOn(broker.logDir).health, "healthy", verdictOn(broker.logDir).text);

  for (const [at, damage] of Object.values(damages).entries()) {
    damage(partitions[at], partitions[at].files("txnindex")[1]);
    assert.match(partitions[at].verdict.text, /\.txnindex.*\nA read_committed consumer may be given aborted records/);
  }
  assert.ok(await broker.start());
  const [deleted, emptied, otherProducer, tooEarly] = counts();
  for (const [, aborted] of [deleted, emptied, otherProducer]) assert.ok(aborted > 0);
  assert.deepEqual(tooEarly, [10, 0]);

  await broker.stop();
  for (const partition of partitions) partition.followAdvice();
  assert.ok(await broker.start());
  assert.deepEqual(counts(), right);
  for (const partition of partitions) assert.equal(partition.verdict.health, "healthy");
});

test("a hanging transaction is told from one that is only open, and the advice ends it", async (context) => {
  const broker = await Broker.started(context);
  const configs = [{ name: "transaction.partition.verification.enable", value: "false" }];
  await ask(broker.address, "AlterConfigs", { resources: [{ type: 4, name: "", configs }] });
  for (const topic of ["stuck", "busy"]) await broker.create(topic);
  const write = (topic) => askAbout(broker.address, "Produce", topic, { records: batch([["key", "plain"]]) });
  await write("stuck");
  const producerId = await leaveHanging([broker.address], "stuck");
  await write("stuck");
  const client = new kafkajs.Kafka({ brokers: [broker.address], logLevel: 0, retry: { retries: 20 } });
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
  const producer = client.producer({ transactionalId: "sound", transactionTimeout: 600_000, createPartitioner });
  await producer.connect();
  await (await producer.transaction()).send({ topic: "busy", messages: [{ value: "open" }] });
  await producer.disconnect();
  const lastStable = async () =>
    (await askAbout(broker.address, "ListOffsets", "stuck", { time: -1 }, { isolation: 1 })).offset;

  const { findings, text } = verdictOn(broker.logDir);
  assert.equal(findings.length, 1, text);
  assert.match(text, /It hangs, .* has careless as Empty, with no marker due to stuck-0/);
  assert.match(text, /busy-0.* has no marker\. That is usual/);
  assert.match(text, /The last stable offset stays at 1\./);
  assert.equal(await lastStable(), 1);
  // Without the coordinator's log, the hour between the two last batches is the sign.
  assert.match(new Partition(broker, "stuck").verdict.text, /It probably hangs/);

  const [, find, abort] = /If kafka-transactions (.*) lists it too, end it with kafka-transactions (.*)\./.exec(text);
  const command = (line) => tool("TransactionsCommand", ["--bootstrap-server", broker.address, ...line.split(" ")]);
  assert.deepEqual(
    tableRows(command(find)).map((row) => [row.ProducerId, row.StartOffset]),
    [[String(producerId), "1"]],
  );
  command(abort);
  assert.equal(await lastStable(), 4);
  assert.deepEqual(verdictOn(broker.logDir).findings, []);
});

test("where the verdict warns that a broker may not start, it does not", ONLY_WHEN_FULL, async (context) => {
  const broker = await Broker.started(context);
  const partition = await Partition.filled(broker, "fatal");
  await broker.stop();
  const backup = scratch(context);
  cpSync(broker.logDir, backup, { recursive: true });
  const trials = {
    "If this is the newest segment, the broker may then not start": () => {
      partition.edit(partition.file(20, "log"), (bytes) => bytes.writeInt32BE(1, 908));
    },
    "Delete no index while the log is damaged too": () => {
      partition.edit(partition.file(10, "log"), BAD_BATCHES["length-too-small"]);
      partition.edit(partition.file(0, "index"), movedEntry(1, 7));
      return partition.file(0, "index");
    },
    "offsets out of order, it may empty the segment, or the broker may not start": () => {
      partition.edit(partition.file(10, "log"), (bytes) => bytes.writeUInt8(11, 407));
      return partition.file(10, "index");
    },
  };
  for (const [warning, damage] of Object.entries(trials)) {
    const indexToDelete = damage();
    assert.ok(partition.verdict.text.includes(warning), partition.verdict.text);
    if (indexToDelete) rmSync(indexToDelete);
    assert.equal(await broker.start(), false, warning);
    rmSync(broker.logDir, { recursive: true });
    cpSync(backup, broker.logDir, { recursive: true });
  }
  assert.ok(await broker.start());
});

test(
  "a follower copies a partition that was moved away, and cuts its metadata log",
  ONLY_WHEN_FULL,
  async (context) => {
    const leader = await Broker.started(context);
    const follower = await Broker.started(context, leader);
    const original = await Partition.filled(leader, "copied", [leader.id, follower.id]);
    await follower.stop();

    const copy = new Partition(follower, "copied");
    copy.edit(copy.file(10, "log"), BAD_BATCHES.checksum);
    assert.match(copy.verdict.text, /stop this broker, move the partition's folder out of the log directory/);
    renameSync(copy.folder, join(follower.logDir, "..", "moved"));
    const metadata = new Partition(follower, "__cluster_metadata");
    const sound = readFileSync(metadata.file(0, "log"));
    metadata.edit(metadata.file(0, "log"), (bytes) => bytes.writeUInt8(bytes.at(-1) ^ 1, bytes.length - 1));
    assert.match(metadata.verdict.text, /recovers its metadata log at every start\. That would cut the file there/);
    assert.doesNotMatch(metadata.verdict.text, /move the partition's folder/);
    assert.ok(existsSync(join(follower.logDir, ".kafka_cleanshutdown")));
    assert.ok(await follower.start());

    await until(async () => {
      const { topics } = await ask(leader.address, "Metadata", { topics: ["copied"] });
      return topics[0].partitions[0].isr.length === 2;
    });
    await follower.stop();
    const bytesOf = (partition) => Buffer.concat(partition.files("log").map((path) => readFileSync(path)));
    assert.deepEqual(bytesOf(copy), bytesOf(original));
    assert.deepEqual(readFileSync(metadata.file(0, "log")).subarray(0, sound.length), sound);
    assert.equal(verdictOn(follower.logDir).health, "healthy", verdictOn(follower.logDir).text);
  },
);
