// Ordinary and wrong requests, each with the error code that it gets.
import { ask, askAbout, batch } from "../../node/wire.mjs";

const one = (options) => batch([["k", "v"]], options);

export async function prepareAnswers(cluster) {
  await cluster.create("plain", [1], { "max.message.bytes": 1000 });
  await cluster.create("keyed", [1], { "cleanup.policy": "compact" });
  await cluster.create("un_der", [1]);
  for (const value of ["a", "b", "c"]) await cluster.produce(1, "plain", value);
  await cluster.coordinator("nobody");
}

const about =
  (api, topic, partition, request, broker = 1) =>
  async (cluster) =>
    (await askAbout(cluster.at(broker), api, topic, partition, request)).error;
const produce = (records, topic = "plain") => about("Produce", topic, { records });
const first = (api, request) => async (cluster) => {
  const answer = await ask(cluster.at(1), api, request);
  return (answer.topics ?? answer.resources)[0].error;
};
const create = (fields, dry) =>
  first("CreateTopics", { topics: [{ topic: "new", count: 1, replicas: 1, ...fields }], dry });
const assigned = (...lists) =>
  create({ count: -1, replicas: -1, assignments: lists.map((brokers, partition) => ({ partition, brokers })) });
const alter = (topic, name, value) =>
  first("AlterConfigs", { resources: [{ type: 2, name: topic, configs: [{ name, value }] }] });
const ofGroup = (api, request) => async (cluster) => {
  const answer = await ask(await cluster.coordinator(request.group), api, {
    member: "",
    session: 10_000,
    rebalance: 10_000,
    type: "consumer",
    ...request,
  });
  return answer.topics?.[0].partitions[0].error ?? answer.error;
};
const protocols = [{ name: "range", metadata: "\0\0\0\0\0\0\0\0\0\0" }];
const commit = (fields, partition, topic = "plain") =>
  ofGroup("OffsetCommit", {
    group: "tool",
    generation: -1,
    ...fields,
    topics: [{ topic, partitions: [{ offset: 1, metadata: "", ...partition }] }],
  });
const changed = (bytes, at, byte) => bytes.fill(byte, at, at + 1);

/** A new producer sends these in turn. The last one's error counts. */
const sequences =
  (...stamps) =>
  async (cluster) => {
    let id = -1;
    while (id < 0) ({ id } = await ask(cluster.at(1), "InitProducerId", {}));
    let error;
    for (const [epoch, sequence] of stamps) error = await produce(one({ id, epoch, sequence }))(cluster);
    return error;
  };

export const ANSWERS = {
  produce: [0, produce(one())],
  "produce to an unknown topic": [3, produce(one(), "unknown")],
  "produce to an unknown partition": [3, about("Produce", "plain", { partition: 9, records: one() })],
  "produce to a broker that does not lead": [6, about("Produce", "plain", { records: one() }, {}, 2)],
  "produce to the offsets topic": [17, produce(one(), "__consumer_offsets")],
  "produce with acks=2": [21, about("Produce", "plain", { records: one() }, { acks: 2 })],
  "produce a batch with a wrong checksum": [2, produce(changed(one(), 67, 0x55))],
  "produce a batch that is too large": [10, produce(batch([["k", "v".repeat(1000)]]))],
  "produce a batch with a wrong count": [87, produce(one({ count: 2 }))],
  "produce a batch that does not start at 0": [87, produce(one({ base: 5 }))],
  "produce two batches": [87, produce(Buffer.concat([one(), one()]))],
  "produce half a batch": [87, produce(one().subarray(0, 64))],
  "produce no batch": [87, produce(Buffer.alloc(0))],
  "produce a control batch": [87, produce(one({ attributes: 0x20 }))],
  "produce a batch that claims the broker's time": [0, produce(one({ attributes: 0x08 }))],
  "produce from two hours ahead": [32, produce(one({ time: Date.now() + 7_200_000 }))],
  "produce without a key to a compacted topic": [87, produce(batch([[null, "v"]]), "keyed")],
  "produce a sequence again": [0, sequences([0, 0], [0, 1], [0, 0])],
  "produce with a gap in the sequence": [45, sequences([0, 0], [0, 2])],
  "produce from an older producer epoch": [47, sequences([1, 0], [0, 1])],
  "produce from a new epoch, not at sequence 0": [45, sequences([0, 0], [1, 5])],
  "produce with a producer id and no sequence": [87, sequences([0, -1])],
  "describe the producers of a broker with no replica": [6, about("DescribeProducers", "plain", 0, {}, 2)],
  "describe the producers of an unknown topic": [3, about("DescribeProducers", "unknown", 0)],
  fetch: [0, about("Fetch", "plain", { offset: 1 })],
  "fetch past the end": [1, about("Fetch", "plain", { offset: 999 })],
  "fetch a negative offset": [1, about("Fetch", "plain", { offset: -5 })],
  "fetch an unknown topic": [3, about("Fetch", "unknown", {})],
  "fetch from a broker with no replica": [6, about("Fetch", "plain", {}, {}, 2)],
  "fetch with a leader epoch from the future": [75, about("Fetch", "plain", { epoch: 9 })],
  "list offsets": [0, about("ListOffsets", "plain", { time: -1 })],
  "list offsets of an unknown topic": [3, about("ListOffsets", "unknown", { time: -1 })],
  "delete records past the end": [1, about("DeleteRecords", "plain", { offset: 999 })],
  "delete records of a compacted topic": [44, about("DeleteRecords", "keyed", { offset: 0 })],
  "metadata of an unknown topic": [3, first("Metadata", { topics: ["unknown"] })],
  "metadata of an illegal name, to be created": [17, first("Metadata", { topics: ["no way"], create: 1 })],
  "create a topic, only to validate": [0, create({}, 1)],
  "create a topic that exists": [36, create({ topic: "plain" })],
  "create a topic with an illegal name": [17, create({ topic: "no way" })],
  "create a topic that collides": [17, create({ topic: "un.der" })],
  "create a topic with no partitions": [37, create({ count: 0 })],
  "create a topic with too many replicas": [38, create({ replicas: 4 })],
  "create a topic with an unknown setting": [40, create({ configs: [{ name: "nonsense", value: "1" }] })],
  "create a topic with a bad value": [40, create({ configs: [{ name: "retention.ms", value: "soon" }] })],
  "create a topic on an unknown broker": [39, assigned([9])],
  "create a topic with a broker twice": [39, assigned([1, 1])],
  "create a topic whose partitions do not start at 0": [
    39,
    create({ count: -1, replicas: -1, assignments: [{ partition: 5, brokers: [1] }] }),
  ],
  "delete an unknown topic": [3, first("DeleteTopics", { topics: ["new"] })],
  "shrink a topic": [37, first("CreatePartitions", { topics: [{ topic: "plain", count: 1, assignments: null }] })],
  "alter an unknown topic": [3, alter("unknown", "retention.ms", "1")],
  "alter to a bad value": [40, alter("plain", "cleanup.policy", "never")],
  "elect the leader that there is": [84, about("ElectLeaders", "plain", 0)],
  "join without a member id": [79, ofGroup("JoinGroup", { group: "a", protocols })],
  "join with an unknown member id": [25, ofGroup("JoinGroup", { group: "b", member: "who", protocols })],
  "join with too short a session": [26, ofGroup("JoinGroup", { group: "c", session: 10, protocols })],
  "join with no protocol": [23, ofGroup("JoinGroup", { group: "d" })],
  "join a group with no name": [24, ofGroup("JoinGroup", { group: "", protocols })],
  "heartbeat to an unknown group": [25, ofGroup("Heartbeat", { group: "e", member: "who" })],
  "sync with an unknown group": [25, ofGroup("SyncGroup", { group: "e", member: "who" })],
  "leave an unknown group": [25, ofGroup("LeaveGroup", { group: "e", member: "who" })],
  "commit as a tool": [0, commit({})],
  "commit as an unknown member": [25, commit({ generation: 1, member: "who" })],
  "commit to an unknown group, as a member": [22, commit({ group: "f", generation: 1, member: "who" })],
  "commit for an unknown topic": [3, commit({}, {}, "unknown")],
  "commit too much metadata": [12, commit({}, { metadata: "m".repeat(5000) })],
};
