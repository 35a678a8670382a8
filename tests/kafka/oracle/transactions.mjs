// Stories of transactions, each told in both versions of the protocol. They must get the same answers, and leave the
// same files.
import assert from "node:assert/strict";
import { ask, askAbout, until } from "../../node/wire.mjs";
import { changed, files } from "./files.mjs";
import { READ_UNCOMMITTED, TransactionTrial } from "./transaction-trial.mjs";
import { errorName, START } from "./transactor.mjs";

/** Room for three batches. */
const SMALL_SEGMENT_BYTES = 250;

async function commitAndAbort(trial) {
  const producer = await trial.producer("a");
  await trial.expect(producer.state(), "Empty 0");
  await trial.expect(trial.writePlain(), 0);
  await trial.expect(producer.write(), 1);
  await trial.expect(trial.writePlain(), 2);
  await trial.expect(producer.state(), "Ongoing 0");
  await trial.expect(trial.lastStableOffset(), 1);
  await trial.expect(trial.offsetAt(-1, READ_UNCOMMITTED), 3);
  await trial.expect(trial.fetch(0), { highWatermark: 3, stable: 1, batches: [0], aborted: [] });
  await trial.expect(trial.fetch(2), { highWatermark: 3, stable: 1, batches: [], aborted: [] });
  await trial.expect(producer.commit(), "NONE");
  await trial.expect(producer.state(), trial.byVersion("CompleteCommit 0", "CompleteCommit 1"));
  await trial.expect(producer.write(), 4);
  await trial.expect(producer.write(), 5);
  await trial.expect(producer.abort(), "NONE");
  await trial.expect(producer.state(), trial.byVersion("CompleteAbort 0", "CompleteAbort 2"));
  await trial.expect(trial.fetch(3), { highWatermark: 7, stable: 7, batches: [3, 4, 5, 6], aborted: [[0, 4]] });
  await trial.expect(trial.fetch(5, READ_UNCOMMITTED), { highWatermark: 7, stable: 7, batches: [5, 6], aborted: [] });
}

async function openAtTheStart(trial) {
  const producer = await trial.producer("a");
  await trial.expect(producer.write(), 0);
  await trial.expect(producer.write(), 1);
  await trial.expect(trial.offsetAt(START), -1);
  await trial.expect(trial.offsetAt(START, READ_UNCOMMITTED), 0);
  await trial.expect(trial.deleteRecords(1), 1);
  await trial.expect(trial.lastStableOffset(), 1);
  await trial.expect(producer.abort(), "NONE");
  await trial.expect(trial.offsetAt(START), 1);
  await trial.expect(trial.fetch(1), { highWatermark: 3, stable: 3, batches: [1, 2], aborted: [[0, 0]] });
}

async function interleaved(trial) {
  const [a, b, c] = [await trial.producer("a"), await trial.producer("b"), await trial.producer("c")];
  for (const producer of [a, b, c, a, b]) await producer.write();
  await trial.expect(b.abort(), "NONE");
  await trial.expect(trial.lastStableOffset(), 0);
  await trial.expect(a.commit(), "NONE");
  await trial.expect(trial.lastStableOffset(), 2);
  await trial.expect(trial.fetch(0), { highWatermark: 7, stable: 2, batches: [0, 1], aborted: [[1, 1]] });
  await trial.expect(b.write(), 7);
  await trial.expect(c.abort(), "NONE");
  await trial.expect(trial.fetch(6), { highWatermark: 9, stable: 7, batches: [6], aborted: [[2, 2]] });
}

async function acrossSegments(trial) {
  const [long, short] = [await trial.producer("long"), await trial.producer("short")];
  for (let round = 0; round < 4; round++) {
    await long.write();
    await short.write();
    await trial.expect(round % 2 ? short.commit() : short.abort(), "NONE");
  }
  await trial.expect(long.abort(), "NONE");
  // The long transaction's entry is in the last segment's .txnindex.
  const aborted = [
    [1, 1],
    [0, 0],
  ];
  await trial.expect(trial.fetch(0), { highWatermark: 13, stable: 13, batches: [0, 1, 2], aborted });
  await trial.expect(trial.fetch(9), { highWatermark: 13, stable: 13, batches: [9, 10, 11], aborted: [[0, 0]] });
}

async function compacted(trial) {
  const { cluster, topic } = trial;
  const [a, b, open] = [await trial.producer("a"), await trial.producer("b"), await trial.producer("open")];
  await a.write("kept");
  await b.write("kept");
  await a.write("replaced");
  await a.commit();
  await b.abort();
  await trial.writePlain("replaced");
  await trial.expect(open.write("kept"), 6);
  for (let count = 0; count < 3; count++) await trial.writePlain("replaced");
  const before = files(cluster, topic);
  await cluster.alter(topic, "cleanup.policy", "compact");
  await changed(cluster, topic, before);
  await trial.expect(trial.lastStableOffset(), 6);
}

async function fenced(trial) {
  const zombie = await trial.producer("a");
  await trial.expect(zombie.write(), 0);
  const successor = await trial.newcomer("a");
  await trial.expect(successor.init(), "CONCURRENT_TRANSACTIONS");
  await successor.markersWritten();
  await trial.expect(successor.state(), "CompleteAbort 1");
  await trial.expect(successor.init(), "NONE");
  await trial.expect(successor.state(), "Empty 2");
  await trial.expect(zombie.produce("late"), "INVALID_PRODUCER_EPOCH");
  await trial.expect(zombie.addPartitions(), "PRODUCER_FENCED");
  await trial.expect(zombie.addOffsets(trial.topic), "PRODUCER_FENCED");
  await trial.expect(zombie.commitOffset(trial.topic, 1), "INVALID_PRODUCER_EPOCH");
  await trial.expect(zombie.commit(), "PRODUCER_FENCED");
  await trial.expect(zombie.abort(), "PRODUCER_FENCED");
  await trial.expect(zombie.init({ id: zombie.id, epoch: zombie.epoch }), "PRODUCER_FENCED");
  // Older clients do not know that error (KIP-588).
  await trial.expect(zombie.addPartitions([0], { version: 1 }), "INVALID_PRODUCER_EPOCH");
  await trial.expect(zombie.addOffsets(trial.topic, { version: 1 }), "INVALID_PRODUCER_EPOCH");
  await trial.expect(zombie.commit({ version: 1 }), "INVALID_PRODUCER_EPOCH");
  await trial.expect(zombie.init({ version: 3, id: zombie.id, epoch: zombie.epoch }), "INVALID_PRODUCER_EPOCH");
  await trial.expect(successor.write(), 2);
  await trial.expect(successor.commit(), "NONE");
}

/** KIP-360. */
async function ownNextEpoch(trial) {
  const producer = await trial.producer("a");
  const own = () => ({ id: producer.id, epoch: producer.epoch });
  const first = own();
  await trial.expect(producer.init(first), "NONE");
  await trial.expect(producer.init(first), "NONE");
  await trial.expect(producer.state(), "Empty 1");
  await trial.expect(producer.write(), 0);
  await trial.expect(producer.init(own()), "CONCURRENT_TRANSACTIONS");
  await producer.markersWritten();
  await trial.expect(producer.init(own()), "NONE");
  await trial.expect(producer.state(), "Empty 2");
  await trial.expect(producer.init({ id: producer.id + 1, epoch: producer.epoch }), "PRODUCER_FENCED");
  await trial.expect(producer.write(), 2);
  await trial.expect(producer.commit(), "NONE");
}

async function timedOut(trial) {
  const producer = await trial.producer("a", { timeout: 3000 });
  await trial.expect(producer.write(), 0);
  await until(async () => (await producer.state()) === "CompleteAbort 1");
  await trial.expect(producer.produce("late"), "INVALID_PRODUCER_EPOCH");
  // Under version 2 these look like retries of the request that raised the epoch.
  await trial.expect(producer.commit(), trial.byVersion("PRODUCER_FENCED", "INVALID_TXN_STATE"));
  await trial.expect(producer.abort(), trial.byVersion("PRODUCER_FENCED", "NONE"));
}

async function retries(trial) {
  const producer = await trial.producer("a");
  const beforeWriting = producer.copy();
  await trial.expect(producer.write(), 0);
  await trial.expect(beforeWriting.write(), 0);
  for (const [ending, other] of [
    ["commit", "abort"],
    ["abort", "commit"],
  ]) {
    await producer.write();
    const retry = producer.copy();
    await trial.expect(producer[ending](), "NONE");
    await trial.expect(retry[other](), "INVALID_TXN_STATE");
    await trial.expect(retry[ending](), "NONE");
    await trial.expect(retry.epoch, producer.epoch);
  }
  await trial.expect(trial.lastStableOffset(), 5);
}

async function nothingToEnd(trial) {
  const producer = await trial.producer("a");
  await trial.expect(producer.commit(), "INVALID_TXN_STATE");
  await trial.expect(producer.abort(), trial.byVersion("INVALID_TXN_STATE", "NONE"));
  await trial.expect(producer.state(), trial.byVersion("Empty 0", "CompleteAbort 1"));
  await trial.expect(producer.write(), 0);
  await trial.expect(producer.commit(), "NONE");
  await trial.expect(producer.commit(), trial.byVersion("NONE", "INVALID_TXN_STATE"));
  await trial.expect(producer.abort(), trial.byVersion("INVALID_TXN_STATE", "NONE"));
  await trial.expect(producer.abort({ epoch: producer.epoch + 1 }), "PRODUCER_FENCED");
  // A partition that was added gets its marker, though it has no record.
  await trial.expect(producer.addPartitions(), "NONE");
  await trial.expect(producer.abort(), "NONE");
  await trial.expect(trial.fetch(2), { highWatermark: 3, stable: 3, batches: [2], aborted: [] });
}

async function wrongRequests(trial) {
  const { cluster, topic } = trial;
  const unknown = (await trial.newcomer("unknown")).copy({ id: 999_999, epoch: 0 });
  await trial.expect(unknown.state(), "TRANSACTIONAL_ID_NOT_FOUND");
  await trial.expect(unknown.write(), "INVALID_PRODUCER_ID_MAPPING");
  await trial.expect(unknown.sendOffset(topic, 1), "INVALID_PRODUCER_ID_MAPPING");
  await trial.expect(unknown.commit(), "INVALID_PRODUCER_ID_MAPPING");
  await trial.expect(unknown.init({ timeout: 3_600_000 }), "INVALID_TRANSACTION_TIMEOUT");
  await trial.expect(unknown.init({ timeout: 0 }), "INVALID_TRANSACTION_TIMEOUT");
  await trial.expect(unknown.init({ transaction: "" }), "INVALID_REQUEST");
  await trial.expect(unknown.init({ id: 5 }), "INVALID_REQUEST");

  const producer = await trial.producer("a");
  await trial.expect(producer.addPartitions([0, 9]), "OPERATION_NOT_ATTEMPTED,UNKNOWN_TOPIC_OR_PARTITION");
  await trial.expect(producer.copy({ id: producer.id + 1 }).write(), "INVALID_PRODUCER_ID_MAPPING");
  await trial.expect(producer.produce("key", { transaction: null }), "TRANSACTIONAL_ID_AUTHORIZATION_FAILED");
  const misled = producer.copy({ coordinator: cluster.brokers.find((address) => address !== producer.coordinator) });
  for (const asked of [
    misled.init(),
    misled.addPartitions(),
    misled.addOffsets(topic),
    misled.commit(),
    misled.state(),
  ])
    await trial.expect(asked, "NOT_COORDINATOR");
  await trial.expect(producer.state(), "Empty 0");
  await trial.expect(producer.write(), 0);
  await trial.expect(producer.produce("outside", { attributes: 0 }), "INVALID_TXN_STATE");
  await trial.expect(producer.copy({ sequence: 5 }).write(), "OUT_OF_ORDER_SEQUENCE_NUMBER");
  await trial.expect(producer.commit(), "NONE");
  await trial.expect(producer.copy({ sequence: 5 }).write(), "OUT_OF_ORDER_SEQUENCE_NUMBER");
  await trial.expect(producer.abort(), "NONE");
}

/** None of these begins a transaction. */
async function wrongPartitions(trial) {
  const { cluster, topic: group } = trial;
  const producer = await trial.producer("a");
  const [unknown, internal] = ["unknown", "__consumer_offsets"].map((topic) => producer.copy({ topic }));
  await trial.expect(internal.addPartitions(), "TOPIC_AUTHORIZATION_FAILED");
  await trial.expect(unknown.produce("key"), "UNKNOWN_TOPIC_OR_PARTITION");
  await trial.expect(producer.produce("key", { broker: 2 }), "NOT_LEADER_OR_FOLLOWER");
  await trial.expect(unknown.commitOffset(group, 1), "UNKNOWN_TOPIC_OR_PARTITION");
  await trial.expect(producer.state(), "Empty 0");
  unknown.coordinator = cluster.brokers.find((address) => address !== producer.coordinator);
  await trial.expect(unknown.addPartitions(), "UNKNOWN_TOPIC_OR_PARTITION");
}

async function oddRequests(trial) {
  const { topic: group } = trial;
  const producer = await trial.producer("a");
  await trial.expect(producer.addPartitions([0, 0]), "NONE,NONE");
  await trial.expect(producer.produce("key", { acks: 1 }), 0);
  await trial.expect(producer.copy({ sequence: -1 }).produce("unnumbered"), "INVALID_RECORD");
  await trial.expect(producer.sendOffset(group, 1, { metadata: "m".repeat(5000) }), "OFFSET_METADATA_TOO_LARGE");
  await trial.expect(producer.commitOffset("", 1), "INVALID_GROUP_ID");
  // Only a transaction's first batch is verified.
  await trial.expect(producer.produce("key", { transaction: "" }), 1);
  await trial.expect(producer.commit(), "NONE");
  await trial.expect(producer.produce("outside", { attributes: 0 }), 3);
  await trial.expect(producer.produce("key", { transaction: "" }), "INVALID_REQUEST");
  await trial.expect(producer.copy({ id: -1, epoch: -1, sequence: -1 }).produce("of no producer"), 4);
  await trial.expect(trial.lastStableOffset(), 5);
  await trial.expect(producer.copy({ epoch: 9, sequence: 0 }).produce("from the future"), "INVALID_PRODUCER_EPOCH");
  await trial.expect(producer.copy({ transaction: "" }).state(), "INVALID_REQUEST");
}

async function deletedMeanwhile(trial) {
  const { cluster, topic: group } = trial;
  const producer = await trial.producer("a");
  await trial.expect(producer.sendOffset(group, 5), "NONE");
  const { groups } = await ask(await cluster.coordinator(group), "DeleteGroups", { groups: [group] });
  await trial.expect(errorName(groups[0].error), "NONE");
  await trial.expect(trial.committedOffset({ stable: true }), -1);
  const doomed = producer.copy({ topic: `${trial.topic}-doomed` });
  await cluster.create(doomed.topic, [1]);
  await until(async () => (await doomed.write()) === 0);
  await ask(cluster.at(1), "DeleteTopics", { topics: [doomed.topic] });
  await trial.expect(producer.commit(), "NONE");
  await trial.expect(trial.committedOffset({ stable: true }), -1);
}

/** Only under version 2 must a producer that the partition does not know start at sequence 0. */
async function firstSequence(trial) {
  const producer = (await trial.producer("a")).copy({ sequence: 5 });
  await trial.expect(producer.write(), trial.byVersion(0, "OUT_OF_ORDER_SEQUENCE_NUMBER"));
  await trial.expect(producer.abort(), "NONE");
}

/** Each of these would leave a transaction hanging (KIP-890). */
async function unverified(trial) {
  const producer = await trial.producer("a");
  await trial.expect(producer.produce("unannounced", { version: 10 }), "INVALID_TXN_STATE");
  await trial.expect(producer.produce("unannounced", { version: 11 }), "TRANSACTION_ABORTABLE");
  await trial.expect(producer.commitOffset(trial.topic, 1, { version: 3 }), "INVALID_TXN_STATE");
  await trial.expect(producer.commitOffset(trial.topic, 1, { version: 4 }), "TRANSACTION_ABORTABLE");
  await trial.expect(producer.write(), 0);
  const delayed = producer.copy();
  await trial.expect(producer.abort(), "NONE");
  await trial.expect(delayed.produce("delayed"), trial.byVersion("INVALID_TXN_STATE", "INVALID_PRODUCER_EPOCH"));
  // Under version 1 nothing tells the delayed batch from one of the next transaction.
  await trial.expect(producer.addPartitions(), "NONE");
  await trial.expect(delayed.produce("delayed"), trial.byVersion(2, "INVALID_PRODUCER_EPOCH"));
  await trial.expect(producer.commit(), "NONE");
}

async function offsets(trial) {
  const { cluster, topic: group } = trial;
  const producer = await trial.producer("a");
  await trial.expect(producer.sendOffset(group, 5), "NONE");
  await trial.expect(trial.committedOffset({ stable: false }), -1);
  await trial.expect(trial.committedOffset({ stable: true }), "UNSTABLE_OFFSET_COMMIT");
  await trial.expect(producer.commit(), "NONE");
  await trial.expect(trial.committedOffset({ stable: true }), 5);

  await trial.expect(producer.sendOffset(group, 7), "NONE");
  await trial.expect(trial.committedOffset({ stable: false }), 5);
  await trial.expect(producer.abort(), "NONE");
  await trial.expect(trial.committedOffset({ stable: true }), 5);

  // Of two commits, the later in the log counts, whenever its transaction ends.
  await trial.expect(producer.sendOffset(group, 8), "NONE");
  const asTool = { group, generation: -1, member: "" };
  await askAbout(await cluster.coordinator(group), "OffsetCommit", trial.topic, { offset: 9, metadata: "" }, asTool);
  await trial.expect(trial.committedOffset({ stable: true }), "UNSTABLE_OFFSET_COMMIT");
  await trial.expect(producer.commit(), "NONE");
  await trial.expect(trial.committedOffset({ stable: true }), 9);
}

/** KIP-447. */
async function offsetsOfAMember(trial) {
  const { cluster, topic: group } = trial;
  const producer = await trial.producer("a");
  await trial.expect(producer.sendOffset(group, 1, { generation: 1, member: "who" }), "ILLEGAL_GENERATION");
  const coordinator = await cluster.coordinator(group);
  const protocols = [{ name: "range", metadata: "\0\0\0\0\0\0\0\0\0\0" }];
  const joining = {
    group,
    instance: "one",
    member: "",
    session: 60_000,
    rebalance: 60_000,
    type: "consumer",
    protocols,
  };
  const { member, generation } = await ask(coordinator, "JoinGroup", joining);
  await ask(coordinator, "SyncGroup", { group, generation, member, instance: "one" });
  await trial.expect(producer.sendOffset(group, 2, { generation, member: "who" }), "UNKNOWN_MEMBER_ID");
  await trial.expect(producer.sendOffset(group, 3, { generation: generation + 1, member }), "ILLEGAL_GENERATION");
  await trial.expect(
    producer.sendOffset(group, 4, { generation, member: "who", instance: "one" }),
    "FENCED_INSTANCE_ID",
  );
  await trial.expect(
    producer.sendOffset(group, 5, { generation, member, topic: "unknown" }),
    "UNKNOWN_TOPIC_OR_PARTITION",
  );
  // A producer from before that KIP names no member.
  await trial.expect(producer.sendOffset(group, 6), "NONE");
  await trial.expect(producer.sendOffset(group, 7, { generation, member }), "NONE");
  await trial.expect(producer.commit(), "NONE");
  await trial.expect(trial.committedOffset({ stable: true }), 7);
}

async function markersByHand(trial) {
  const producer = await trial.producer("a");
  await trial.expect(producer.write(), 0);
  await trial.expect(producer.writeAbortMarker(5), "NONE");
  await trial.expect(trial.lastStableOffset(), 2);
  await trial.expect(producer.writeAbortMarker(4), "TRANSACTION_COORDINATOR_FENCED");
  await trial.expect(producer.copy({ epoch: 3 }).writeAbortMarker(5), "NONE");
  await trial.expect(producer.writeAbortMarker(5), "INVALID_PRODUCER_EPOCH");
  await trial.expect(producer.copy({ topic: "unknown" }).writeAbortMarker(5), "UNKNOWN_TOPIC_OR_PARTITION");
  await trial.expect(producer.writeAbortMarker(5, 2), "UNKNOWN_TOPIC_OR_PARTITION");
}

async function listed(trial) {
  const [open, idle] = [await trial.producer("open"), await trial.producer("idle")];
  await open.write();
  const list = async ({ coordinator, id }, states) => {
    const { error, unknownStates, transactions } = await ask(coordinator, "ListTransactions", { states, ids: [id] });
    return [errorName(error), unknownStates, transactions.map(({ transaction }) => transaction)];
  };
  await trial.expect(list(open, []), ["NONE", [], [open.transaction]]);
  await trial.expect(list(open, ["Ongoing", "Dead", "Asleep"]), ["NONE", ["Asleep"], [open.transaction]]);
  await trial.expect(list(idle, ["Ongoing"]), ["NONE", [], []]);
  const described = async (producer) => {
    const { timeout, startedAt, topics } = await producer.describe();
    return [timeout, startedAt >= START, topics];
  };
  await trial.expect(described(open), [600_000, true, [{ topic: trial.topic, partitions: [0] }]]);
  await trial.expect(described(idle), [600_000, false, []]);
  await open.commit();
  await trial.expect(described(open), [600_000, true, []]);
}

/** The decision is logged, and the partition has too few replicas in sync to take the marker. */
async function whileAMarkerWaits(trial) {
  const { cluster, topic } = trial;
  const producer = await trial.producer("a");
  await trial.expect(producer.write(), 0);
  await cluster.fault("stop", 2);
  await cluster.settled(topic, ({ isr }) => isr === "1");
  await producer.findCoordinator();
  const retry = producer.copy();
  await trial.expect(producer.end(true), "NONE");
  await trial.expect(producer.state(), trial.byVersion("PrepareCommit 0", "PrepareCommit 1"));
  await trial.expect(retry.end(true), "CONCURRENT_TRANSACTIONS");
  await trial.expect(retry.end(false), "CONCURRENT_TRANSACTIONS");
  await trial.expect(producer.end(false), "CONCURRENT_TRANSACTIONS");
  const stranger = producer.copy({ id: producer.id + 1 });
  await trial.expect(stranger.end(true), trial.byVersion("INVALID_PRODUCER_ID_MAPPING", "CONCURRENT_TRANSACTIONS"));
  await trial.expect(stranger.addPartitions(), "CONCURRENT_TRANSACTIONS");
  await trial.expect(stranger.init({ id: stranger.id, epoch: 0 }), "CONCURRENT_TRANSACTIONS");
  await trial.expect(producer.addPartitions(), "CONCURRENT_TRANSACTIONS");
  await trial.expect(producer.sendOffset(topic, 1), "CONCURRENT_TRANSACTIONS");
  await trial.expect(producer.init(), "CONCURRENT_TRANSACTIONS");
  await cluster.fault("start", 2);
  await producer.markersWritten();
  await trial.expect(trial.lastStableOffset(), 2);
}

function createTopicFor(story, cluster, topic) {
  if (story === whileAMarkerWaits) return cluster.create(topic, [1, 2], { "min.insync.replicas": 2 });
  const hasSmallSegments = story === acrossSegments || story === compacted;
  return cluster.create(topic, [1], hasSmallSegments ? { [cluster.segmentBytes]: SMALL_SEGMENT_BYTES } : {});
}

function answeredAsExpected({ answers }) {
  assert.deepEqual(
    answers.map(({ got }) => got),
    answers.map(({ expected }) => expected),
  );
  return answers.length > 0;
}

/** `conclude` gives what else must be the same, when the story is over. */
function inBothVersions(stories, conclude) {
  const trials = {};
  for (const [name, story] of Object.entries(stories)) {
    for (const protocol of [1, 2]) {
      const run = async (cluster) => {
        const topic = `${story.name}-v${protocol}`;
        await createTopicFor(story, cluster, topic);
        await cluster.coordinator(topic);
        const trial = new TransactionTrial(cluster, protocol, topic);
        await story(trial);
        return { answers: trial.answers, ...(await conclude(trial)) };
      };
      trials[`${name}, in version ${protocol}`] = [answeredAsExpected, run];
    }
  }
  return trials;
}

export const TRANSACTIONS = inBothVersions(
  {
    "a commit and an abort": commitAndAbort,
    "a transaction that is open at the log's start": openAtTheStart,
    "interleaved producers": interleaved,
    "a transaction across segments": acrossSegments,
    "compaction up to an open transaction": compacted,
    "a fenced producer": fenced,
    "a producer that asks for its own next epoch": ownNextEpoch,
    "a transaction that times out": timedOut,
    "retries of Produce and EndTxn": retries,
    "EndTxn with nothing to end": nothingToEnd,
    "wrong requests": wrongRequests,
    "wrong partitions": wrongPartitions,
    "odd requests": oddRequests,
    "a group and a topic that are deleted meanwhile": deletedMeanwhile,
    "a first sequence that is not 0": firstSequence,
    "unverified writes": unverified,
    "offsets in a transaction": offsets,
    "offsets of a group's member": offsetsOfAMember,
    "markers that are written by hand": markersByHand,
    "listing and describing": listed,
  },
  async (trial) => ({ producers: await trial.producerStates(), files: trial.files() }),
);

/** A marker has its coordinator's epoch, which depends on where each cluster had put that. So files are not compared. */
export const TRANSACTIONS_UNDER_FAULTS = inBothVersions({ "while a marker waits": whileAMarkerWaits }, () => ({}));
