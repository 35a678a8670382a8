// Kafka writes the records of a share group and a streams group, and its DumpLogSegments judges our reading of them.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { dumpedRecords } from "../node/helpers.mjs";
import { dial, integer, until } from "../node/wire.mjs";
import { Broker } from "./advice/broker.mjs";
import { Partition } from "./advice/partition.mjs";
import { tool, toolBeside } from "./java.mjs";

// The parts of a flexible version (KIP-482), for lengths below 127.
const NULL = Buffer.of(0);
const NULL_STRUCT = Buffer.of(0xff);
const text = (value) => [Buffer.of(value.length + 1), Buffer.from(value)];
const list = (...items) => [Buffer.of(items.length + 1), items];
const struct = (...fields) => [fields, Buffer.of(0)];
const present = (...fields) => [Buffer.of(1), struct(...fields)];

/** Joins with a StreamsGroupHeartbeat, as Kafka Streams would. True if the coordinator accepts it. */
async function joinStreamsGroup(broker, member, endpoint) {
  const topic = (name, partitions) =>
    struct(text(name), integer(partitions, 4), integer(1, 2), list(struct(text("retention.ms"), text("7000000"))));
  const copartitioned = struct(list(integer(0, 2)), list(), list());
  const reading = struct(
    text("s0"),
    list(text("in")),
    list(),
    list(),
    list(text("app-by-key")),
    list(),
    list(copartitioned),
  );
  const counting = struct(
    text("s1"),
    list(),
    list(),
    list(topic("app-counts", 0)),
    list(),
    list(topic("app-by-key", 2)),
    list(),
  );
  const header = struct(integer(88, 2), integer(0, 2), integer(1, 4), Buffer.from("\0\x04test"));
  const request = struct(
    [text("app"), text(member), integer(0, 4), integer(0, 4), NULL, text("rack-1"), integer(30_000, 4)],
    present(integer(0, 4), list(reading, counting)),
    [list(), list(), list(), text("process-1"), endpoint, list(struct(text("zone"), text("west")))],
    [NULL, NULL, Buffer.of(0)],
  );
  const body = Buffer.concat([header, request].flat(Number.POSITIVE_INFINITY));
  const socket = await dial(broker.address);
  socket.write(Buffer.concat([integer(body.length, 4), body]));
  const [answer] = await once(socket, "data");
  socket.destroy();
  return answer.readInt16BE(13) === 0;
}

/** Every number, string and id in Kafka's JSON. */
function leaves(value) {
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(leaves) : [String(value)];
}

/** The same of one of our lines, with its dates as milliseconds. */
function ourLeaves(line) {
  const values = line
    .replace(/^\w+ /, "")
    .replace(/\(a tombstone\)$/, "")
    .replace(/\w+=/g, "");
  const words = values.match(/"[^"]*"|[^\s,[\]{}]+/g).map((word) => word.replaceAll('"', ""));
  return words.map((word) => (/^\d{4}-.*Z$/.test(word) ? String(Date.parse(word)) : word));
}

test("share groups' and streams groups' records have the values that Kafka reads", async (context) => {
  const broker = await Broker.started(context);
  await Partition.filled(broker, "in");
  const server = ["--bootstrap-server", broker.address];
  const fromTheStart = ["--alter", "--group", "shared", "--add-config", "share.auto.offset.reset=earliest"];
  tool("kafka.admin.ConfigCommand", [...server, ...fromTheStart]);
  const consuming = ["--topic", "in", "--group", "shared", "--max-messages", "5", "--release"];
  await toolBeside("consumer.ConsoleShareConsumer", [...server, ...consuming]);
  await until(() => joinStreamsGroup(broker, "first", present(text("localhost"), integer(8080, 2))));
  const offsets = new Partition(broker, "__consumer_offsets");
  // Tasks are assigned once the coordinator has created the topology's own topics.
  await until(async () => {
    await joinStreamsGroup(broker, "second", NULL_STRUCT);
    return dumpedRecords(offsets.folder).some(({ decoded }) => /CurrentMember.*activeTasks=\[\{/.test(decoded));
  });
  await broker.stop();

  const types = new Set();
  for (const [partition, decoder] of [
    [offsets, "--offsets-decoder"],
    [new Partition(broker, "__share_group_state"), "--share-group-state-decoder"],
  ]) {
    const ours = dumpedRecords(partition.folder).map(({ decoded }) => decoded);
    // Kafka's 64-bit hashes do not fit a JavaScript number.
    const dump = tool("DumpLogSegments", ["--files", partition.file(0, "log"), decoder]).replace(
      /:(-?\d{16,})/g,
      ':"$1"',
    );
    const theirs = [...dump.matchAll(/^\| offset.* key: (.*) payload: (.*)$/gm)];
    assert.equal(ours.length, theirs.length);
    for (const [at, [, key, value]] of theirs.entries()) {
      const expected = [key, value]
        .filter((json) => json !== "<DELETE>")
        .flatMap((json) => leaves(JSON.parse(json).data));
      assert.deepEqual(ourLeaves(ours[at]).sort(), expected.sort(), `${ours[at]}\n${key} ${value}`);
      types.add(ours[at].split(" ")[0]);
    }
  }
  const ofEveryGroup = [
    "Metadata",
    "MemberMetadata",
    "TargetAssignmentMetadata",
    "TargetAssignmentMember",
    "CurrentMemberAssignment",
  ];
  const all = ["ShareGroup", "StreamsGroup"].flatMap((group) => ofEveryGroup.map((type) => group + type));
  all.push("ShareGroupStatePartitionMetadata", "StreamsGroupTopology", "ShareSnapshot", "ShareUpdate");
  assert.deepEqual([...types].sort(), all.sort());
});
