// Java's consumer, with patterns and in a group of both protocols.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { scratch } from "../node/helpers.mjs";
import { started } from "../node/servers.mjs";
import { until } from "../node/wire.mjs";
import { JAVA_OPTIONS, tool } from "./java.mjs";

const settings = {
  "offsets.topic.num.partitions": 1,
  "group.initial.rebalance.delay.ms": 0,
  "group.consumer.min.heartbeat.interval.ms": 300,
  "group.consumer.heartbeat.interval.ms": 300,
};

function reader(context, server, protocol, pattern, got = []) {
  const source = fileURLToPath(new URL("programs/Reader.java", import.meta.url));
  const child = spawn("java", [...JAVA_OPTIONS, source, server.brokers.join(), protocol, pattern]);
  context.after(() => child.kill("SIGKILL"));
  createInterface(child.stdout).on("line", (line) => got.push(line));
  return { complaints: text(child.stderr), close: () => child.stdin.end() && once(child, "exit") };
}

/** As Kafka's own decoder reads it. */
function offsetsTopic(context, server) {
  const name = "00000000000000000000.log";
  const folder = join(scratch(context), "__consumer_offsets-0");
  mkdirSync(folder);
  writeFileSync(join(folder, name), server.files().get(`broker-1/__consumer_offsets-0/${name}`));
  return tool("DumpLogSegments", ["--offsets-decoder", "--files", join(folder, name)]);
}

test("the coordinator matches a pattern against whole names, also of new topics and after it has moved", async (context) => {
  const server = await started(context, { settings });
  const create = (topic) => server.run(`topic create ${topic} replicas=3\nproduce ${topic} value=${topic}`);
  const got = [];
  await create("orders-1");
  await create("old-orders-1");
  const { close } = reader(context, server, "consumer", "orders-\\d+", got);
  await until(() => got.length > 0);
  assert.match(offsetsTopic(context, server), /"regularExpression":"orders-\\\\d\+".*"topics":\["orders-1"\]/);
  await server.run("stop coordinator:g");
  await create("orders-2");
  await until(() => got.length > 1);
  await close();
  assert.deepEqual(got, ["orders-1", "orders-2"]);
  assert.match(await reader(context, server, "consumer", "a)|(b").complaints, /InvalidRegularExpression/);
});

test("a live group goes to the consumer protocol and back, and each record is read once", async (context) => {
  const server = await started(context, { settings });
  await server.run("topic create t partitions=4 replicas=3");
  const [sent, got] = [[], []];
  const settled = async (expectations) => {
    await until(() => server.run(expectations));
    for (const partition of [0, 1, 2, 3]) {
      sent.push(`value-${sent.length}`);
      await server.run(`produce t partition=${partition} value=${sent.at(-1)}`);
    }
    await until(() => got.length >= sent.length);
  };
  const classic = reader(context, server, "classic", "t", got);
  await settled("expect group g protocol=classic state=Stable\nexpect consumer classic partitions=4");
  const modern = reader(context, server, "consumer", "t", got);
  await settled(
    "expect group g protocol=consumer state=Stable\nexpect consumer classic partitions=2\nexpect consumer consumer partitions=2",
  );
  assert.match(
    offsetsTopic(context, server),
    /"classicMemberMetadata":\{"sessionTimeoutMs":45000,"supportedProtocols":\[\{"name":"range"/,
  );
  await modern.close();
  await settled("expect group g protocol=classic state=Stable\nexpect consumer classic partitions=4");
  await classic.close();
  assert.deepEqual(got.sort(), sent.sort());
});
