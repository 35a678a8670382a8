// What tools ask, each with what it is told.
import { ask, askAbout, batch, until } from "../../node/wire.mjs";

const [TOPIC, BROKER] = [2, 4];
const DELETE = 1;
const TIME = Date.now() - 60_000;
const SUBSCRIPTION = Buffer.from("\0\0\0\0\0\x01\0\x05timed\xff\xff\xff\xff", "latin1");

export async function prepareAdmin(cluster) {
  await cluster.create("timed", [1]);
  await cluster.create("unread", [1]);
  for (const late of [0, 900, 900, 500]) await cluster.produce(1, "timed", "v", {}, { time: TIME + late });
}

const offsetAt =
  (time, version, topic = "timed") =>
  async (cluster) => {
    const answer = await askAbout(cluster.at(1), "ListOffsets", topic, { time }, { version });
    return [answer.error, answer.offset, answer.time, answer.epoch];
  };
const create = (cluster, topics, request) =>
  ask(cluster.at(1), "CreateTopics", {
    version: 5,
    topics: topics.map((topic) => ({ count: 2, replicas: 3, ...topic })),
    ...request,
  });
const createWith = (name, value) => async (cluster) =>
  (await create(cluster, [{ topic: "tried", configs: [{ name, value }] }], { dry: 1 })).topics[0].error;
const alter = async (cluster, type, name, config) =>
  (await ask(cluster.at(1), "AlterConfigs", { resources: [{ type, name, configs: [config] }] })).resources[0].error;
async function describe(cluster, broker, type, name, setting) {
  const { resources } = await ask(cluster.at(broker), "DescribeConfigs", {
    resources: [{ type, name, names: [setting] }],
  });
  const [{ value, source, type: valueType }] = resources[0].configs;
  return [value, source, valueType];
}

/** Makes a stable group of one member. */
async function settle(cluster, group, type, metadata) {
  const address = await cluster.coordinator(group);
  const join = (request) =>
    ask(address, "JoinGroup", {
      group,
      session: 30_000,
      rebalance: 30_000,
      member: "",
      type,
      protocols: [{ name: "only", metadata }],
      ...request,
    });
  const { member } = await join({});
  const { generation } = await join({ member });
  await ask(address, "SyncGroup", { group, generation, member, assignments: [{ member, assignment: "" }] });
  const commit = (topic) =>
    askAbout(address, "OffsetCommit", topic, { offset: 1, metadata: "" }, { group, generation, member });
  return { address, join, commit };
}
const deleteOffset = (address, group, topic) =>
  ask(address, "OffsetDelete", { group, topics: [{ topic, partitions: [{}] }] });

export const ADMIN = {
  "the first offset with the greatest timestamp": [[0, 1, TIME + 900, 0], offsetAt(-3, 7)],
  "the greatest timestamp of an empty log": [[0, -1, -1, -1], offsetAt(-3, 7, "unread")],
  "the greatest timestamp, in too old a version": [[35, -1, -1, -1], offsetAt(-3, 6)],
  "the earliest local offset": [[0, 0, -1, 0], offsetAt(-4, 8)],
  "the latest tiered offset": [[0, -1, -1, -1], offsetAt(-5, 9)],
  "an unknown negative time": [[35, -1, -1, -1], offsetAt(-77, 9)],
  "the leader epoch of the latest offset": [[0, 4, -1, 0], offsetAt(-1, 4)],
  "the leader epoch of a time": [[0, 1, TIME + 900, 0], offsetAt(TIME + 1, 4)],

  "a policy in capitals": [40, createWith("cleanup.policy", "COMPACT")],
  "a codec in capitals": [40, createWith("compression.type", "GZIP")],
  "a timestamp type in small letters": [40, createWith("message.timestamp.type", "createtime")],
  "a flag in capitals": [0, createWith("unclean.leader.election.enable", "TRUE")],
  "values with spaces around them": [0, createWith("cleanup.policy", " compact , delete ")],
  "a setting without a value": [40, createWith("retention.ms", null)],
  "segment.jitter.ms=0": [0, createWith("segment.jitter.ms", "0")],
  "preallocate=false": [0, createWith("preallocate", "false")],
  "remote.storage.enable=false": [0, createWith("remote.storage.enable", "false")],
  "the settings that a topic has, and their defaults": [
    (settings) => settings.length === 33,
    async (cluster) => {
      const [{ configs }] = (await create(cluster, [{ topic: "tried" }], { dry: 1 })).topics;
      return configs.map(({ name, value }) => `${name}=${value}`).sort();
    },
  ],
  "auto-creation is said to be on": [
    ["true", 5, 1],
    (cluster) => describe(cluster, 1, BROKER, "1", "auto.create.topics.enable"),
  ],
  "a setting of one broker's": [
    [0, ["12345", 2, 3], ["4096", 5, 3], ["12345", 2, 3], 0, ["4096", 5, 3]],
    async (cluster) => {
      const [name, seen] = ["log.index.interval.bytes", []];
      const once = (value) => until(async () => (await describe(cluster, 1, BROKER, "1", name))[0] === value);
      seen.push(await alter(cluster, BROKER, "1", { name, value: "12345" }));
      await once("12345");
      seen.push(await describe(cluster, 1, BROKER, "1", name), await describe(cluster, 2, BROKER, "2", name));
      seen.push(await describe(cluster, 1, TOPIC, "timed", "index.interval.bytes"));
      seen.push(await alter(cluster, BROKER, "1", { name, operation: DELETE }));
      await once("4096");
      return [...seen, await describe(cluster, 1, BROKER, "1", name)];
    },
  ],
  "min.insync.replicas for one broker": [
    40,
    (cluster) => alter(cluster, BROKER, "1", { name: "min.insync.replicas", value: "2" }),
  ],
  "a static setting of a broker's": [
    42,
    (cluster) => alter(cluster, BROKER, "1", { name: "replica.lag.time.max.ms", value: "9000" }),
  ],
  "deleting a throttle that was never set": [
    0,
    (cluster) => alter(cluster, BROKER, "1", { name: "leader.replication.throttled.rate", operation: DELETE }),
  ],

  "one name twice": [
    [["twice 42"], 3],
    async (cluster) => [
      (await create(cluster, [{ topic: "twice" }, { topic: "twice" }])).topics.map(
        ({ topic, error }) => `${topic} ${error}`,
      ),
      (await ask(cluster.at(1), "Metadata", { topics: ["twice"] })).topics[0].error,
    ],
  ],
  "the counts of a topic that is only validated": [
    [0, 2, 3],
    async (cluster) => {
      const [{ error, count, replicas }] = (await create(cluster, [{ topic: "tried" }], { dry: 1 })).topics;
      return [error, count, replicas];
    },
  ],
  "a deleted topic is unknown, even to a request that creates it": [
    3,
    async (cluster) => {
      const errorOf = async (create) =>
        (await ask(cluster.at(1), "Metadata", { topics: ["doomed"], create })).topics[0].error;
      await cluster.create("doomed", [1]);
      await ask(cluster.at(1), "DeleteTopics", { topics: ["doomed"] });
      await until(() => errorOf(0));
      return errorOf(1);
    },
  ],
  "an election for all leaves out the healthy partitions": [
    [],
    async (cluster) =>
      (await ask(cluster.at(1), "ElectLeaders", { topics: null })).topics.find(({ topic }) => topic === "timed")
        .partitions,
  ],
  "authorized operations": [
    [8096, 3576, 3400],
    async (cluster) => {
      const metadata = await ask(cluster.at(1), "Metadata", {
        version: 8,
        topics: ["timed"],
        onCluster: 1,
        onTopics: 1,
      });
      const { groups } = await ask(await cluster.coordinator("any"), "DescribeGroups", {
        version: 3,
        groups: ["any"],
        withOperations: 1,
      });
      return [metadata.operations, metadata.topics[0].operations, groups[0].operations];
    },
  ],
  ACLs: [
    54,
    async (cluster) =>
      (await ask(cluster.at(1), "DescribeAcls", { type: 1, pattern: 1, operation: 1, permission: 1 })).error,
  ],
  "the size of a replica": [
    [{ topic: "timed", partitions: [{ partition: 0, size: 4 * batch([["key", "v"]]).length, lag: 0, future: 0 }] }],
    async (cluster) =>
      (await ask(cluster.at(1), "DescribeLogDirs", { topics: [{ topic: "timed", partitions: [0, 9] }] })).folders[0]
        .topics,
  ],

  "a group of Connect workers": [
    ["connect", 23, 68],
    async (cluster) => {
      const { address, join } = await settle(cluster, "workers", "connect", "not a subscription");
      return [
        (await ask(address, "DescribeGroups", { groups: ["workers"] })).groups[0].type,
        (await join({ type: "consumer" })).error,
        (await deleteOffset(address, "workers", "timed")).error,
      ];
    },
  ],
  "deleting offsets": [
    [69, [86, 0, 3], [1, -1]],
    async (cluster) => {
      const unknown = (await deleteOffset(await cluster.coordinator("readers"), "readers", "timed")).error;
      const { address, commit } = await settle(cluster, "readers", "consumer", SUBSCRIPTION);
      const [errors, offsets] = [[], []];
      for (const topic of ["timed", "unread"]) await commit(topic);
      for (const topic of ["timed", "unread", "unknown"])
        errors.push((await deleteOffset(address, "readers", topic)).topics[0].partitions[0].error);
      for (const topic of ["timed", "unread"])
        offsets.push((await askAbout(address, "OffsetFetch", topic, 0, { group: "readers" })).offset);
      return [unknown, errors, offsets];
    },
  ],
};
