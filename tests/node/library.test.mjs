import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Cluster, ScriptError, Server } from "logarium";
import { root } from "./helpers.mjs";

test("every scenario file passes in wasm too", async () => {
  const folder = join(root, "tests/scenarios");
  for (const name of readdirSync(folder)) {
    const outcomes = await (await Cluster.open()).run(readFileSync(join(folder, name), "utf8"));
    assert.ok(
      outcomes.some((outcome) => outcome.holds),
      name,
    );
  }
});

test("a Kafka error is a result, and bad input rejects", async () => {
  const cluster = await Cluster.open({ storage: "memory" });
  const [, fetched] = await cluster.run("topic create t\nfetch t-0 offset=9");
  assert.deepEqual([fetched.kind, fetched.error], ["answer", "OFFSET_OUT_OF_RANGE"]);
  await assert.rejects(
    cluster.run("produce t\nproduce u"),
    (error) => error instanceof ScriptError && error.line === 2,
  );
  await assert.rejects(cluster.run("expect topic t records=1"), { kind: "expect" });
  await Promise.all([cluster.close(), assert.rejects(cluster.run("produce t"), /closed/)]);
  await assert.rejects(Cluster.open({ storage: "disk" }), TypeError);
  await assert.rejects(Cluster.open({ sead: 1 }), /no option "sead"/);
  await assert.rejects(Server.start({ broker: 1 }), /no option "broker"/);
  await assert.rejects(Cluster.open({ storage: "idb://x" }), /no IndexedDB/);
});

test("a subscriber gets every event once, in order, until it stops", async () => {
  const [cluster, events] = [await Cluster.open(), []];
  const stop = cluster.subscribe((event) => events.push(event));
  await cluster.run("topic create t replicas=3\nproduce t count=1000");
  assert.deepEqual(
    events.map(({ id }) => id),
    [...events.keys()],
  );
  assert.equal(events.filter(({ text }) => text.includes("appended")).length, 1000);
  stop();
  const count = events.length;
  await cluster.run("produce t");
  assert.equal(events.length, count);
});

test("scripts take turns, and one can be cancelled", async () => {
  const cluster = await Cluster.open();
  const endless = cluster.run("topic create t\nstep 300d exact", { signal: AbortSignal.timeout(300) });
  const next = cluster.run("produce t");
  await assert.rejects(endless, { name: "TimeoutError" });
  assert.equal((await next)[0].offset, 0);
});

test("a subscriber hears what follows a rewind, and nothing twice", async () => {
  const [cluster, heard] = [await Cluster.open(), []];
  await cluster.run("topic create t\nmark early\nproduce t count=50\nkill broker-2\nmark late");
  cluster.subscribe(({ text }) => heard.push(text));
  await cluster.run("rewind early\nkill broker-3\nrewind late");
  assert.deepEqual(heard, ["broker-3 was killed."]);
  await assert.rejects(cluster.run("step 1s", { signall: null }), /no option "signall"/);
  await cluster.close({ save: false });
});
