// Each of Kafka's commands is typed into the console, and given to the real tool against the same server.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { Cluster } from "logarium";
import { scratch } from "../node/helpers.mjs";
import { started } from "../node/servers.mjs";
import { until } from "../node/wire.mjs";
import { JAVA_OPTIONS } from "./java.mjs";

const MAINS = {
  "kafka-topics": "org.apache.kafka.tools.TopicCommand",
  "kafka-configs": "kafka.admin.ConfigCommand",
  "kafka-console-consumer": "org.apache.kafka.tools.consumer.ConsoleConsumer",
  "kafka-consumer-groups": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
  "kafka-get-offsets": "org.apache.kafka.tools.GetOffsetShell",
  "kafka-dump-log": "org.apache.kafka.tools.DumpLogSegments",
};

/** The real tools print to two streams, and list some things in the order of a hash map. */
function comparable(text) {
  const lines = text.split("\n").filter((line) => line.trim() && !line.startsWith("SLF4J"));
  const sorted = (_, list) =>
    list
      .split(/,(?=[\w.]+=)/)
      .sort()
      .join();
  // `serve` has no DescribeTopicPartitions, without which the real tool cannot know an ELR.
  const withoutElr = (line) => line.replace(/\tElr: .*\tLastKnownElr: .*/, "\tElr and LastKnownElr");
  return lines
    .map((line) =>
      withoutElr(line)
        .trimEnd()
        .replace(/(?<=Configs: )(.*)/, sorted),
    )
    .sort();
}

async function real(line, ...more) {
  const [tool, ...words] = line.split(" ");
  const running = promisify(execFile)("java", [...JAVA_OPTIONS, MAINS[tool], ...words, ...more]);
  const { stdout, stderr } = await running.catch((failure) => failure);
  return stdout + stderr;
}

test("what only looks prints what the real tool prints", async (context) => {
  const server = await started(context, { settings: { "group.initial.rebalance.delay.ms": 0 } });
  await server.run(`topic create t partitions=2 replicas=3 cleanup.policy=compact,delete min.insync.replicas=3
    topic create a-topic-with-a-long-name replicas=2 retention.ms=1d
    cluster alter log.segment.bytes=2MiB
    broker alter 2 leader.replication.throttled.rate=1000
    produce t partition=0 key=k values=one,two header.h=x count=3
    consumer add reading topic=t group=busy auto.offset.reset=earliest group.instance.id=i
    consumer add gone topic=t group=idle auto.offset.reset=earliest`);
  await until(() => server.run("expect group busy t-0 committed=3\nexpect group idle t-0 committed=3"));
  await server.run("stop gone\nstop broker-3");
  const lines = [
    "kafka-topics --list",
    "kafka-topics --describe --exclude-internal",
    "kafka-topics --describe --under-min-isr-partitions",
    "kafka-topics --describe --topic none",
    "kafka-configs --describe --entity-type topics --entity-name t",
    "kafka-configs --describe --entity-type brokers --entity-name 2",
    "kafka-configs --describe --entity-type brokers --entity-default",
    "kafka-consumer-groups --list --state",
    "kafka-consumer-groups --describe --all-groups",
    "kafka-consumer-groups --describe --group busy --members",
    "kafka-consumer-groups --reset-offsets --group idle --topic t:0 --shift-by -2 --dry-run",
    "kafka-consumer-groups --reset-offsets --group busy --topic t --to-earliest --dry-run",
    "kafka-get-offsets --topic-partitions t:0-1,a-.*",
    "kafka-get-offsets --topic t --time earliest",
    "kafka-console-consumer --topic t --partition 0 --offset 1 --max-messages 2 --formatter-property print.key=true --formatter-property print.timestamp=true --formatter-property print.offset=true --formatter-property print.headers=true",
  ];
  for (const line of lines) {
    const [{ text }] = await server.run(line);
    await context.test(line, async () =>
      assert.deepEqual(comparable(text), comparable(await real(line, "--bootstrap-server", server.brokers[0]))),
    );
  }
});

test("what changes the cluster prints the same, and leaves the same", async (context) => {
  const [ours, theirs] = [await started(context), await started(context)];
  const lines = [
    "kafka-topics --create --topic my.topic --replica-assignment 1:2,2:3 --config segment.ms=5000",
    "kafka-topics --alter --topic my.topic --partitions 3",
    "kafka-configs --alter --topic my.topic --add-config cleanup.policy=[compact,delete] --delete-config segment.ms",
    "kafka-consumer-groups --reset-offsets --group g --topic my.topic --to-latest --execute",
    "kafka-consumer-groups --delete --group g",
  ];
  const state = async (server) =>
    (await server.run("kafka-topics --describe --topic my.topic\nkafka-consumer-groups --list")).map(({ text }) =>
      text.replace(/TopicId: \S+/, ""),
    );
  for (const line of lines) {
    const [{ text }] = await ours.run(line);
    assert.deepEqual(comparable(text), comparable(await real(line, "--bootstrap-server", theirs.brokers[0])), line);
    assert.deepEqual(await state(ours), await state(theirs), line);
  }
});

test("kafka-dump-log prints what DumpLogSegments prints", async (context) => {
  const cluster = await Cluster.open();
  await cluster.run(`topic create t index.interval.bytes=1
    producer add x transactional.id=x compression.type=lz4
    produce t key=k value=null header.h=1 header.i=2
    begin x
    produce t by=x count=2 burst=2
    abort x
    produce t
    stop broker-1`);
  const folder = scratch(context);
  const files = [...cluster.files("broker-1/t-0/")].filter(([path]) => /\.(log|\w*index)$/.test(path));
  for (const [path, bytes] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
  assert.equal(files.length, 4);
  const line = `kafka-dump-log --print-data-log --files ${files.map(([path]) => join(folder, path))}`;
  const [{ text }] = await cluster.run(line);
  assert.equal(`${text}\n`, (await real(line)).replace(/^SLF4J.*\n/gm, ""));
});
