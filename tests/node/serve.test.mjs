import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { Server } from "logarium";
import { cli, dumpedRecords, logarium, root, scratch } from "./helpers.mjs";
import { ask, askAbout, batch, dial, frame, integer, until } from "./wire.mjs";

async function started(context, options) {
  const server = await Server.start(options);
  context.after(() => server.close());
  return server;
}

async function spawned(context, ...args) {
  const child = spawn(process.execPath, [cli, "serve", "--port", "0", ...args], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  context.after(() => child.kill("SIGKILL"));
  const [line] = await once(createInterface(child.stdout), "line");
  const [, brokers, controlPort] = /^ready brokers=(\S+)(?: control-port=(\d+))?$/.exec(line);
  return { child, brokers: brokers.split(","), control: `127.0.0.1:${controlPort}` };
}

const converse = async (address, lines) => text((await dial(address)).end(lines));
const produce = (address, value) =>
  askAbout(address, "Produce", "t", { partition: 0, records: batch([[null, value]]) });

test("a day is skipped on the calendar alone, and a real client shows like a simulated one", async (context) => {
  const server = await started(context);
  await server.run("topic create t assignment=1:2:3 retention.ms=1h\nconsumer add c topic=t group=g");
  assert.equal((await produce(server.brokers[0], "old")).error, 0);
  await askAbout(server.brokers[0], "Fetch", "t", { partition: 0, offset: 0 });
  await server.run(`expect producer test acked=1
    expect consumer test t-0 received=1 position=1
    step 1d
    expect partition t-0 log-start=1 isr=1,2,3
    expect ledger acked=1 lost=0`);
  await assert.rejects(server.run("mark now"), /real time/);
  await server.run("drop-response test");
  await assert.rejects(produce(server.brokers[0], "unheard"), /hung up|ECONNRESET/);
  await server.run("broker add");
  assert.equal((await ask(server.brokers[3], "Metadata", {})).brokers.length, 4);
});

test("the control port answers in text or JSON, and hangs up on HTTP", async (context) => {
  const { control } = await spawned(context, "--control-port", "0", "--brokers", "1");
  const lines = (
    await converse(control, "topic create t\r\nnonsense\njson\nproduce t\nexpect topic t records=5")
  ).split("\n");
  assert.match(`${lines[0]} ${lines[1]}`, /^Created t.* error: /);
  assert.deepEqual([JSON.parse(lines[3]).offset, JSON.parse(lines[4]).failure], [0, "expect"]);
  assert.equal(await converse(control, "POST / HTTP/1.1\r\nHost: x\r\n\r\ntopic delete t\n").catch(() => ""), "");
  assert.match(await converse(control, "show topic t\n"), /records=1/);
});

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
});

test("a folder that is someone else's, or from the future, is left alone", async (context) => {
  const data = scratch(context);
  writeFileSync(join(data, "notes.txt"), "mine");
  await assert.rejects(Server.start({ data }), /not Logarium's/);
  writeFileSync(join(data, "logarium.json"), '{"format":2}');
  await assert.rejects(Server.start({ data }), /newer Logarium/);
  assert.deepEqual(
    [readdirSync(data).sort(), readFileSync(join(data, "logarium.json"), "utf8")],
    [["logarium.json", "notes.txt"], '{"format":2}'],
  );
});

test("a bad frame or a client that never reads costs only that connection", async (context) => {
  const server = await started(context, { brokers: 1 });
  const [address] = server.brokers;
  await server.run("topic create t\nproduce t count=8 size=100KiB");
  for (const bytes of [
    integer(2 ** 31 - 1, 4),
    integer(0, 4),
    Buffer.from("GET / HTTP/1.1\r\n\r\n"),
    Buffer.from("0000000e0003000100000001ffff7fffffff", "hex"),
  ]) {
    const socket = (await dial(address)).resume();
    socket.write(bytes);
    await until(() => socket.destroyed);
  }
  (await dial(address)).end(frame("Metadata", {}).subarray(0, 9));

  const deaf = (await dial(address)).pause();
  deaf.write(
    Buffer.concat(Array(5000).fill(frame("Fetch", { topics: [{ topic: "t", partitions: [{ offset: 0 }] }] }))),
  );
  for (let count = 0; count < 50; count++) assert.equal((await produce(address, "fine")).error, 0);
  // Had all 5,000 been answered, it would be 40,000 records and 4 GB.
  await server.run("expect consumer test received>0 received<2000");
  deaf.destroy();
});

test("acks=0 to a frozen broker is held back, not piled up", async (context) => {
  const server = await started(context, { brokers: 1 });
  await server.run("topic create t\nfreeze broker-1");
  const socket = await dial(server.brokers[0]);
  const request = frame("Produce", {
    acks: 0,
    topics: [{ topic: "t", partitions: [{ records: batch([[null, Buffer.alloc(900_000)]]) }] }],
  });
  for (let count = 0; count < 60; count++) socket.write(request);
  await server.run("step 500ms exact");
  assert.ok(socket.writableLength > 0);
  await server.run("thaw broker-1");
  await until(() => server.run("expect topic t records=60"));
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

test("past 1 GiB, Produce gets a storage error", async (context) => {
  const server = await started(context, { brokers: 8 });
  await server.run("topic create t assignment=1:2:3:4:5:6:7:8 max.message.bytes=9MiB");
  const records = batch([[null, Buffer.alloc(8 << 20)]]);
  const errors = [];
  while (errors.length < 17) errors.push((await askAbout(server.brokers[0], "Produce", "t", { records })).error);
  assert.deepEqual(errors, [...Array(16).fill(0), 56]);
});
