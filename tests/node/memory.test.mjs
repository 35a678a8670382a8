import assert from "node:assert/strict";
import { test } from "node:test";
import { Cluster } from "logarium";
import { LiveCluster } from "../../dist/node/live-cluster.js";
import { ask, askAbout, batch, dial, frame, until } from "./wire.mjs";

const MIB = 2 ** 20;
const SNAPSHOT_BUDGET = 256 * MIB;

// A WebAssembly memory never shrinks, so its size is its peak.
let latestMemory;
const { instantiate } = WebAssembly;
WebAssembly.instantiate = async (...given) => {
  const instance = await instantiate(...given);
  latestMemory = instance.exports.memory;
  return instance;
};

async function measured() {
  const cluster = await Cluster.open();
  const memory = latestMemory;
  const assertPeak = (storedAndBuffered) => {
    const [peak, most] = [memory.buffer.byteLength, 1.5 * storedAndBuffered + SNAPSHOT_BUDGET];
    assert.ok(peak <= most, `${peak / MIB} MiB is over ${most / MIB}`);
  };
  return { cluster, assertPeak };
}

test("producers that fill the disks get the refusal, and the cluster is as it was", async () => {
  const { cluster, assertPeak } = await measured();
  await cluster.run("topic create t replicas=3\nproducer add p");
  await assert.rejects(cluster.run("produce t rate=6MiB/s\nproduce t rate=6MiB/s by=p\nstep 10m"), /1 GiB/);
  assertPeak((1024 + 2 * 32) * MIB);
  await cluster.run("produce t\nexpect topic t records=1");
});

test("snapshots of backed-up producers stay within their budget, and the past can still be had", async () => {
  const { cluster, assertPeak } = await measured();
  await cluster.run(`cluster log.retention.check.interval.ms=1s log.initial.task.delay.ms=0 log.segment.delete.delay.ms=0
    topic create t replicas=3 retention.bytes=2MiB segment.bytes=1MiB
    producer add p
    slow broker-2 network=20ms
    produce t rate=2MiB/s
    produce t rate=2MiB/s by=p
    step 30s
    mark early`);
  const [{ fields: early }] = await cluster.run("show partition t-0");
  const [, { fields }] = await cluster.run("step 10m\nshow topic t");
  // Its buffer holds 32 MiB of records of 1 KiB.
  await cluster.run(`expect producer p pending>30_000\nrewind early\nexpect partition t-0 log-end=${early["log-end"]}`);
  assert.ok(fields.bytes < 4 * MIB);
  assertPeak(3 * fields.bytes + 2 * 32 * MIB);
});

test("marks and futures keep no more alive than the budget, and lead to the same records", async () => {
  const { cluster, assertPeak } = await measured();
  const fill = (round) => `topic create t replicas=3
    produce t key=round-${round} count=50 size=900KiB
    mark round-${round}
    topic delete t
    step 1s`;
  await cluster.run(Array.from({ length: 8 }, (_, round) => fill(round)).join("\n"));
  for (const round of [0, 7, 3]) await cluster.run(`rewind round-${round}\nexpect record t-0 49 key=round-${round}`);
  // While a mark is rebuilt there are two clusters.
  assertPeak(2 * 3 * 50 * 900 * 1024);
});

const LARGE_FETCH = frame("Fetch", {
  max: 50 * MIB,
  topics: [{ topic: "t", partitions: [{ offset: 0, max: 50 * MIB }] }],
});

/** Sockets that have one client id and fetch from one broker count as clients of their own. This adds them all up. */
async function received(server) {
  const [{ text }] = await server.run("clients");
  return [...text.matchAll(/received=(\d+)/g)].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** On this thread, so that its memory can be seen. */
async function serving(context) {
  const server = await LiveCluster.start({ brokers: 1 });
  context.after(() => server.close());
  await server.run("topic create t\nproduce t count=70 size=900KiB");
  return { server, address: server.brokers[0], memory: latestMemory };
}

/** The size of the next reply, which it reads and does not keep. */
async function replySize(socket) {
  let [size, received] = [undefined, 0];
  for await (const chunk of socket) {
    size ??= chunk.readUInt32BE();
    received += chunk.length;
    if (received === 4 + size) return size;
  }
  throw new Error("The server hung up.");
}

test("many large fetches at once are all answered, within the cap", async (context) => {
  const { address, memory } = await serving(context);
  // Together their replies are four times the cap.
  const sockets = await Promise.all(Array.from({ length: 30 }, () => dial(address)));
  for (const socket of sockets) socket.write(LARGE_FETCH);
  const sizes = await Promise.all(sockets.map(replySize));
  assert.ok(sizes.every((size) => size > 900 * 1024) && sizes.some((size) => size > 50 * MIB), String(sizes));
  assert.ok(memory.buffer.byteLength < 384 * MIB, `${memory.buffer.byteLength / MIB} MiB`);
});

test("clients that do not read slow the others' fetches, and nobody is dropped", async (context) => {
  const { server, address } = await serving(context);
  const deaf = await Promise.all(Array.from({ length: 20 }, async () => (await dial(address)).pause()));
  for (const socket of deaf) socket.write(LARGE_FETCH);
  await until(async () => (await received(server)) > 100);
  assert.equal((await ask(address, "Metadata", {})).brokers.length, 1);
  const fetched = await askAbout(address, "Fetch", "t", { offset: 0, max: 50 * MIB }, { max: 50 * MIB });
  assert.equal(fetched.records.length, MIB);
  // A full reply has 56 records, and a short one has 1. Three full ones are over 128 MiB.
  await until(async () => (await received(server)) === 3 * 56 + 17 + 1);
  const sizes = await Promise.all(deaf.map(replySize));
  assert.equal(sizes.filter((size) => size > 50 * MIB).length, 3);
});

test("a small reply goes out even when clients that do not read hold all the room", async (context) => {
  const { server, address } = await serving(context);
  await server.run("topic create small\nproduce small value=tiny");
  await server.run(
    "topic alter t max.message.bytes=9MiB\nproducer add p max.request.size=9MiB\ndelete-records t-0 before=70",
  );
  await server.run("produce t count=7 size=8MiB by=p");
  const request = frame("Fetch", {
    max: 50 * MIB,
    topics: [{ topic: "t", partitions: [{ offset: 70, max: 50 * MIB }] }],
  });
  for (let count = 0; count < 14; count++) {
    const deaf = (await dial(address)).pause();
    context.after(() => deaf.destroy());
    deaf.write(request);
  }
  await until(async () => (await received(server)) >= 24);
  assert.match(String((await askAbout(address, "Fetch", "small", { offset: 0 })).records), /tiny/);
});

test("replies that a slow link holds up count towards the cap", async (context) => {
  const { server, address, memory } = await serving(context);
  await server.run("slow broker-1 network=1s");
  const sockets = await Promise.all(Array.from({ length: 30 }, () => dial(address)));
  for (const socket of sockets) socket.write(LARGE_FETCH);
  await Promise.all(sockets.map(replySize));
  assert.ok(memory.buffer.byteLength < 512 * MIB, `${memory.buffer.byteLength / MIB} MiB`);
});

test("large requests to a frozen broker do not pile up in the engine", async (context) => {
  const { server, address, memory } = await serving(context);
  await server.run("freeze broker-1");
  const records = Buffer.concat([batch([[null, "x"]]), Buffer.alloc(60 * MIB)]);
  const request = frame("Produce", { acks: 1, topics: [{ topic: "t", partitions: [{ records }] }] });
  for (let count = 0; count < 20; count++) {
    const socket = await dial(address);
    context.after(() => socket.destroy());
    await new Promise((resolve) => socket.write(request, resolve));
  }
  await server.run("thaw broker-1");
  assert.equal((await ask(address, "Metadata", {})).brokers.length, 1);
  assert.ok(memory.buffer.byteLength < 640 * MIB, `${memory.buffer.byteLength / MIB} MiB`);
});
