import assert from "node:assert/strict";
import { once } from "node:events";
import fs, { cpSync, existsSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { Server } from "logarium";
import { LiveCluster } from "../../dist/node/live-cluster.js";
import { dumpedRecords, logarium, root, scratch } from "./helpers.mjs";
import { converse, produce, spawned, started } from "./servers.mjs";
import { ask, askAbout, until } from "./wire.mjs";

test("what was acknowledged survives kill -9, and a second server is refused", async (context) => {
  const [data, acked] = [join(scratch(context), "data"), []];
  for (let life = 0; life < 4; life++) {
    const { child, brokers, control } = await spawned(context, "--data", data, "--control-port", "0");
    if (life === 0) {
      await converse(control, "topic create t assignment=1:2:3 segment.bytes=2KiB\n");
      assert.match(logarium(["serve", "--port", "0", "--data", data]).stderr, /Another server is using/);
    }
    const exited = once(child, "exit");
    const writer = async (name) => {
      for (let count = 0; ; count++) {
        const value = `${life} ${name} ${count}`;
        if ((await produce(brokers[0], value)).error === 0) acked.push(value);
        if (acked.length >= 60 * (life + 1)) setTimeout(() => child.kill("SIGKILL"), life);
      }
    };
    await Promise.allSettled(["a", "b", "c"].map(writer));
    await exited;
  }
  await (await Server.start({ data })).close();
  for (const broker of ["broker-1", "broker-3"]) {
    const stored = new Set(dumpedRecords(join(data, broker, "t-0")).map(({ value }) => value));
    assert.deepEqual([acked.length >= 240, acked.filter((value) => !stored.has(value))], [true, []]);
  }
});

test("a folder in format 1 opens, even with a journal left in it", async (context) => {
  const data = scratch(context);
  cpSync(join(root, "tests/fixtures/data-1"), data, { recursive: true });
  const server = await started(context, { data });
  const [fetched] = await server.run("fetch kept-0 offset=0");
  assert.deepEqual(
    fetched.records.map(({ value }) => value),
    ["first", "from the journal"],
  );
  assert.ok(!existsSync(join(data, "logarium.journal")));
  await server.run("producer add tx transactional.id=x\nbegin tx\nproduce kept by=tx\ncommit tx");
  await server.run("expect record kept-0 3 control=commit");
  await server.close();
});

test("a folder with a journal of format 2 and a clock lag opens, and its records keep their age", async (context) => {
  const data = scratch(context);
  cpSync(join(root, "tests/fixtures/data-journal-2"), data, { recursive: true });
  const stored = () => readFileSync(join(data, "broker-1/t-0/00000000000000000000.log"), "latin1");
  assert.doesNotMatch(stored(), /from the journal/);
  // The day on which it was made. By their stamps, its records are 30 days older than its calendar, and retention.ms is 1 day.
  context.mock.method(Date, "now", () => Date.UTC(2026, 11, 29));
  const server = await LiveCluster.start({ data });
  context.after(() => server.close());
  assert.match(stored(), /first.*from the journal/s);
  await server.run("expect partition t-0 records=2\nstep 10m\nexpect partition t-0 records=2");
  await server.close();
});

test("a folder that is someone else's, or from the future, is left alone", async (context) => {
  const data = scratch(context);
  writeFileSync(join(data, "notes.txt"), "mine");
  await assert.rejects(Server.start({ data }), /not Logarium's/);
  writeFileSync(join(data, "logarium.json"), '{"format":4}');
  await assert.rejects(Server.start({ data }), /newer Logarium/);
  assert.deepEqual(
    [readdirSync(data).sort(), readFileSync(join(data, "logarium.json"), "utf8")],
    [["logarium.json", "notes.txt"], '{"format":4}'],
  );
});

test("a folder that cannot be written stops the server, and nothing is left waiting", async (context) => {
  const data = join(scratch(context), "data");
  const server = await Server.start({ data });
  rmSync(data, { recursive: true });
  await Promise.all([
    assert.rejects(server.closed, { code: "ENOENT" }),
    assert.rejects(server.run("kill broker-1"), /closed/),
  ]);
});

test("a folder at the limit starts, serves reads and deletions, and says once why it refuses records", async (context) => {
  const data = join(scratch(context), "data");
  const flags = ["--data", data, "--control-port", "0", "--brokers", "8", "--quiet"];
  const stop = async ({ child, complaints }) => {
    child.kill();
    assert.deepEqual([(await complaints).match(/1 GiB/g), (await complaints).split("\n").length], [["1 GiB"], 2]);
  };
  const first = await spawned(context, ...flags);
  await converse(first.control, "topic create t assignment=1:2:3:4:5:6:7:8\ntopic create other assignment=1\n");
  assert.match(await converse(first.control, "produce t count=200 size=900KiB\n"), /^error: .*1 GiB/);
  await stop(first);

  const second = await spawned(context, ...flags);
  const [address] = second.brokers;
  assert.deepEqual([(await produce(address, "a")).error, (await produce(address, "b")).error], [56, 56]);
  assert.match(await converse(second.control, "produce other\n"), /^error: .*1 GiB/);
  assert.ok((await askAbout(address, "Fetch", "t", { offset: 0 })).records.length > 900 * 1024);
  assert.match(await converse(second.control, "delete-records t-0 before=5\n"), /starts at offset 5/);
  assert.equal((await ask(address, "DeleteTopics", { topics: ["t"] })).topics[0].error, 0);
  assert.match(await converse(second.control, "step 100ms exact\nproduce other\n"), /Written to other-0/);
  await stop(second);
});

test("followers that would take the disks far past the limit wait for room, and the server keeps answering", async (context) => {
  const server = await started(context, { brokers: 8 });
  await server.run("topic create t assignment=1\ntopic create small assignment=1\nproduce t count=300 size=900KiB");
  await server.run("reassign t-0 1:2:3:4:5:6:7:8");
  // Which followers get how far is a race, so it is their sum that counts.
  const shows = Array.from({ length: 8 }, (_, at) => `show partition t-0 on=broker-${at + 1}`).join("\n");
  const copied = async () => (await server.run(shows)).reduce((sum, { fields }) => sum + fields.bytes, 0) / 2 ** 20;
  await until(async () => (await produce(server.brokers[0], "a")).error === 56);
  await server.run("step 2s exact");
  const before = await copied();
  await server.run("step 1s exact");
  assert.equal(await copied(), before);
  // The limit, the room for replication, and one fetch of each follower. All the copies would be 2,110 MiB.
  assert.ok(before > 1024 && before < 1024 + 128 + 8, `${before} MiB`);
  await server.run("topic delete t");
  await until(() => server.run("produce small"));
});

test("segments that retention deletes are not written to the folder again", async (context) => {
  const data = scratch(context);
  const server = await started(context, { data, brokers: 1 });
  await server.run(
    "topic create t retention.ms=1 file.delete.delay.ms=1d\nproduce t\nstep 10m\nexpect topic t records=0",
  );
  assert.deepEqual(
    readdirSync(join(data, "broker-1/t-0")).filter((name) => name.includes(".log")),
    ["00000000000000000001.log"],
  );
  await server.close();
});

test("a copy of a running server's folder can be served", { skip: process.platform !== "linux" }, async (context) => {
  const [data, copy] = [scratch(context), scratch(context)];
  const { child, control } = await spawned(context, "--data", data, "--control-port", "0");
  await converse(control, "topic create t\nproduce t\n");
  child.kill("SIGSTOP");
  cpSync(data, copy, { recursive: true });
  child.kill("SIGCONT");
  const server = await Server.start({ data: copy });
  await server.run("expect topic t records=1");
  await server.close();
  child.kill();
  await once(child, "exit");
});

test("a server in another thread is refused, until the first has gone", async (context) => {
  const data = scratch(context);
  const inThread = async () => {
    const code = `import(${JSON.stringify(join(root, "dist/node/index.js"))})
      .then(({ Server }) => Server.start({ data: ${JSON.stringify(data)} }))
      .then(() => "started", (error) => error.message)
      .then((text) => require("node:worker_threads").parentPort.postMessage(text))`;
    const worker = new Worker(code, { eval: true });
    const [outcome] = await once(worker, "message");
    await worker.terminate();
    return outcome;
  };
  const server = await Server.start({ data });
  assert.match(await inThread(), /Another server is using/);
  await server.close();
  assert.equal(await inThread(), "started");
  await (await Server.start({ data })).close();
});

test("a server in another container is refused while it touches its lock, and stops if it has lost that", async (context) => {
  const data = scratch(context);
  const lock = join(data, "logarium.lock");
  const first = await Server.start({ data });
  // As its lock reads from another container, where its id is this process's too.
  const elsewhere = JSON.stringify({ pid: process.pid, place: "another container", descriptor: 999 });
  writeFileSync(lock, elsewhere);
  await assert.rejects(Server.start({ data }), /Another server is using/);

  // As if it had been paused for a minute, and another had come and died meanwhile.
  rmSync(lock);
  writeFileSync(lock, elsewhere);
  utimesSync(lock, Date.now() / 1000 - 60, Date.now() / 1000 - 60);
  await Promise.all([assert.rejects(first.closed, /lost its lock/), assert.rejects(first.run("topic create t"))]);
  const second = await Server.start({ data });
  await assert.rejects(second.run("show topic t"), /no topic/);
  await second.close();
});

test("on a disk that ignores case, a topic that differs only by case is refused", async (context) => {
  const [caring, ignoring] = [scratch(context), join(scratch(context), "data")];
  await (await Server.start({ data: ignoring })).close();
  // Such a disk has the lock under this name too.
  writeFileSync(join(ignoring, "LOGARIUM.LOCK"), "");
  const diskIgnoresCase = existsSync(join(ignoring, "Logarium.Json"));
  for (const [data, error] of [
    [caring, diskIgnoresCase ? 17 : 0],
    [ignoring, 17],
  ]) {
    const server = await Server.start({ data });
    await server.run("topic create orders\nrestart all");
    const [answer] = (
      await ask(server.brokers[0], "CreateTopics", { topics: [{ topic: "Orders", count: 1, replicas: 1 }] })
    ).topics;
    assert.equal(answer.error, error);
    if (error) assert.match(answer.message, /collides with the topic orders.*ignores case/);
    await server.close();
  }
});

test("a full or read-only folder is named, and a write that failed halfway costs nothing that was acknowledged", async (context) => {
  const data = scratch(context);
  const failing = (name, code, callsUntilThen) => {
    const real = fs[name];
    const mock = context.mock.method(fs, name, (...given) => {
      if (callsUntilThen-- > 0) return real(...given);
      throw Object.assign(new Error(`${code}: ${name}`), { code });
    });
    syncBuiltinESMExports();
    return () => {
      mock.mock.restore();
      syncBuiltinESMExports();
    };
  };
  const names = (cause) => (error) => error.message.includes(data) && error.message.includes(cause);
  const mend = failing("openSync", "EROFS", 0);
  await assert.rejects(LiveCluster.start({ data }), names("read-only")).finally(mend);

  for (const [round, writes] of [1, 3, 8, 12].entries()) {
    const server = await LiveCluster.start({ data });
    await server.run(`topic create t assignment=1:2:3\nexpect topic t records>=${round}`);
    assert.equal((await produce(server.brokers[0], "kept")).error, 0);
    const mend = failing("writeSync", "ENOSPC", writes);
    const stopped = assert.rejects(server.closed, names("disk is full"));
    await assert.rejects(server.run("produce t count=20"));
    await stopped.finally(mend);
  }
});

test("a journal in format 1 that a loss of power left torn does not keep the folder shut", async (context) => {
  const data = scratch(context);
  cpSync(join(root, "tests/fixtures/data-1"), data, { recursive: true });
  writeFileSync(join(data, "logarium.journal"), readFileSync(join(data, "logarium.journal")).subarray(0, 30));
  writeFileSync(join(data, "logarium.lock"), "");
  utimesSync(join(data, "logarium.lock"), 0, 0);
  const server = await Server.start({ data });
  await server.run("expect record kept-0 0 value=first");
  await server.close();
});
