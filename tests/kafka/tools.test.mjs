// Kafka's own command-line tools, against `serve`.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratch } from "../node/helpers.mjs";
import { started } from "../node/servers.mjs";
import { ask, until } from "../node/wire.mjs";
import { JAVA_OPTIONS, program, tableRows } from "./java.mjs";

const TOOLS = {
  acls: "AclCommand",
  apiVersions: "BrokerApiVersionsCommand",
  deleteRecords: "DeleteRecordsCommand",
  features: "FeatureCommand",
  groups: "consumer.group.ConsumerGroupCommand",
  allGroups: "GroupsCommand",
  leaderElection: "LeaderElectionCommand",
  logDirs: "LogDirsCommand",
  offsets: "GetOffsetShell",
  quorum: "MetadataQuorumCommand",
  reassign: "reassign.ReassignPartitionsCommand",
  topics: "TopicCommand",
};

async function withTools(context) {
  const server = await started(context, { settings: { "group.initial.rebalance.delay.ms": 0 } });
  const command = (main) => (line) =>
    program("java", [
      ...JAVA_OPTIONS,
      main,
      "--bootstrap-server",
      server.brokers[1],
      ...line.split(" ").filter(Boolean),
    ]);
  const tools = Object.entries(TOOLS).map(([name, main]) => [name, command(`org.apache.kafka.tools.${main}`)]);
  const fileWith = (content) => {
    const path = join(scratch(context), "input.json");
    writeFileSync(path, JSON.stringify({ version: 1, ...content }));
    return path;
  };
  return { server, fileWith, configs: command("kafka.admin.ConfigCommand"), ...Object.fromEntries(tools) };
}

test("kafka-topics, kafka-configs and kafka-consumer-groups", async (context) => {
  const { server, topics, configs, groups } = await withTools(context);
  await topics("--create --topic t --partitions 2 --replication-factor 3 --config retention.ms=60000");
  await topics("--alter --topic t --partitions 3");
  await configs("--alter --topic t --add-config segment.ms=1234 --delete-config retention.ms");
  assert.match(
    await configs("--describe --topic t"),
    /are:\s+segment\.ms=1234 sensitive=false synonyms=\{DYNAMIC_TOPIC_CONFIG[^\n]*\s*$/,
  );
  await server.run(`consumer add old topic=t group=g auto.offset.reset=earliest
    consumer add new topic=t group=h group.protocol=consumer
    produce t partition=0 count=3
    stop broker-1`);
  assert.match(
    await topics("--describe --topic t"),
    /PartitionCount: 3.*segment\.ms=1234\s+Topic: t\s+Partition: 0\s+Leader: 2\s+Replicas: 1,2,3\s+Isr: 2,3/,
  );

  await until(() => server.run("expect group g lag=0 state=Stable"));
  assert.deepEqual((await groups("--list")).trim().split("\n").sort(), ["g", "h"]);
  assert.match(await groups("--describe --group g"), /g\s+t\s+0\s+3\s+3\s+0\s+old-/);
  assert.match(await groups("--describe --group h --members"), /\snew\s+3/);
  await server.run("stop old");
  await groups("--reset-offsets --group g --topic t --to-earliest --execute");
  await server.run("expect group g lag=3");
  assert.match(await groups("--delete --group g"), /was successful/);
  await topics("--delete --topic t");
  assert.equal((await topics("--list")).trim(), "__consumer_offsets");
});

test("kafka-reassign-partitions, kafka-log-dirs and kafka-leader-election", async (context) => {
  const { server, reassign, logDirs, leaderElection, fileWith } = await withTools(context);
  await server.run("topic create t assignment=1:2\nproduce t count=5");
  const topicsFile = fileWith({ topics: [{ topic: "t" }] });
  assert.match(
    await reassign(`--generate --topics-to-move-json-file ${topicsFile} --broker-list 2,3`),
    /Proposed.*"replicas":\[(2,3|3,2)\]/s,
  );
  const plan = `--reassignment-json-file ${fileWith({ partitions: [{ topic: "t", partition: 0, replicas: [3, 1] }] })}`;
  assert.match(await reassign(`--execute ${plan}`), /Successfully started/);
  assert.match(await reassign(`--verify ${plan}`), /t-0 is completed.*Clearing broker-level throttles/s);

  const { brokers } = JSON.parse((await logDirs("--describe --topic-list t")).trim().split("\n").at(-1));
  const [{ fields }] = await server.run("show partition t-0");
  const sizes = brokers.map(({ broker, logDirs }) => [broker, logDirs[0].partitions[0]?.size]);
  assert.deepEqual(Object.fromEntries(sizes), { 1: fields.bytes, 2: undefined, 3: fields.bytes });

  assert.match(
    await leaderElection("--election-type preferred --all-topic-partitions"),
    /^Successfully completed .* t-0\s*$/,
  );
  await server.run("expect partition t-0 leader=3");
});

test("kafka-reassign-partitions throttles a move, and clears the throttle once it has ended", async (context) => {
  const { server, reassign, fileWith } = await withTools(context);
  await server.run("topic create t assignment=1:2\nproduce t size=64KiB count=200 burst=10");
  const plan = `--reassignment-json-file ${fileWith({ partitions: [{ topic: "t", partition: 0, replicas: [1, 3] }] })}`;
  assert.match(await reassign(`--execute --throttle 1000 ${plan}`), /throttle limit was set to 1000 B\/s/);
  assert.match(await reassign(`--verify ${plan}`), /t-0 is still in progress/);
  await reassign(`--execute --additional --throttle 100000000 ${plan}`);
  await until(() => server.run("expect partition t-0 replicas=1,3"));
  assert.match(await reassign(`--verify ${plan}`), /is completed.*Clearing topic-level throttles on topic t/s);
  const outcomes = await server.run("kafka-configs --describe --topic t\nkafka-configs --describe --broker 1");
  for (const { text } of outcomes) assert.doesNotMatch(text, /throttled/);
});

test("kafka-metadata-quorum, kafka-features, kafka-broker-api-versions and kafka-acls", async (context) => {
  const { server, quorum, features, apiVersions, acls } = await withTools(context);
  const [{ fields }] = await server.run("show quorum");
  assert.match(
    await quorum("describe --status"),
    new RegExp(`LeaderEpoch:\\s+${fields.epoch}\\n.*MaxFollowerLag:\\s+0\\n`, "s"),
  );
  const replicas = tableRows(await quorum("describe --replication")).map(({ Status, Lag }) => `${Status} ${Lag}`);
  assert.deepEqual(replicas, ["Leader 0", "Follower 0", "Follower 0", "Observer 0", "Observer 0", "Observer 0"]);
  assert.match(
    await features("describe"),
    /group\.version.*FinalizedVersionLevel: 1\s.*metadata\.version.*transaction\.version.*Level: 2/s,
  );
  assert.match(await apiVersions(""), /DescribeLogDirs\(35\): 1 to 4/);
  await assert.rejects(acls("--list"), ({ stdout, stderr }) => /SecurityDisabledException/.test(stdout + stderr));
});

test("kafka-get-offsets, kafka-delete-records, and kafka-configs for one broker", async (context) => {
  const { server, offsets, deleteRecords, configs, fileWith } = await withTools(context);
  await server.run("topic create t assignment=1:2\nproduce t count=4 every=5ms");
  assert.equal((await offsets("--topic t --time max-timestamp")).trim(), "t:0:3");
  const file = fileWith({ partitions: [{ topic: "t", partition: 0, offset: 2 }] });
  assert.match(await deleteRecords(`--offset-json-file ${file}`), /low_watermark: 2/);

  await configs("--alter --broker 2 --add-config log.retention.ms=3600000");
  assert.match(await configs("--describe --broker 2"), /log\.retention\.ms=3600000 .*DYNAMIC_BROKER_CONFIG/);
  await server.run(
    "restart all\nstep 2h\nexpect partition t-0 on=broker-2 records=0\nexpect partition t-0 on=broker-1 records=2",
  );
});

test("kafka-consumer-groups beside a Connect worker, and deleting offsets", async (context) => {
  const { server, groups, allGroups } = await withTools(context);
  await server.run(
    "topic create t\nproduce t\nconsumer add c topic=t group=g auto.offset.reset=earliest\nstep 1s exact\nstop c",
  );
  const { id } = await ask(server.brokers[0], "FindCoordinator", { key: "workers" });
  const asWorker = (api, request) => ask(server.brokers[id - 1], api, { group: "workers", ...request });
  const joining = {
    session: 60_000,
    rebalance: 60_000,
    type: "connect",
    protocols: [{ name: "sessioned", metadata: "its own" }],
  };
  const { member } = await asWorker("JoinGroup", { ...joining, member: "" });
  const { generation } = await asWorker("JoinGroup", { ...joining, member });
  await asWorker("SyncGroup", { generation, member, assignments: [{ member, assignment: "no partitions" }] });

  await server.run("restart all");
  assert.match(await allGroups("--list"), /workers\s+Classic\s+connect/);
  const described = await groups("--describe --all-groups");
  assert.match(described, /g\s+t\s+0\s+1\s+1\s+0/);
  assert.doesNotMatch(described, /workers|Exception/);
  assert.match(await groups("--delete-offsets --group g --topic t"), /t\s+0\s+Successful/);
  await server.run("expect group g t-0 committed=none");
});
