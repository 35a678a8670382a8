import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { logarium, scratch } from "./helpers.mjs";
import { converse, produce, spawned, started } from "./servers.mjs";
import { ask, askAbout, batch, dial, frame, integer, until } from "./wire.mjs";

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

test("past 1 GiB, Produce gets a storage error", async (context) => {
  const server = await started(context, { brokers: 8 });
  await server.run("topic create t assignment=1:2:3:4:5:6:7:8 max.message.bytes=9MiB");
  const records = batch([[null, Buffer.alloc(8 << 20)]]);
  const errors = [];
  while (errors.length < 17) errors.push((await askAbout(server.brokers[0], "Produce", "t", { records })).error);
  assert.deepEqual(errors, [...Array(16).fill(0), 56]);
});

test("a step ages what is stored, and a later record lives its whole retention, on every replica and after a restart", async (context) => {
  const data = join(scratch(context), "data");
  const first = await started(context, { data });
  await first.run("topic create t assignment=1:2:3 retention.ms=1d segment.ms=1h message.timestamp.before.max.ms=1h");
  await produce(first.brokers[0], "old");
  await first.run("step 2d\nexpect partition t-0 log-start=1");
  const sent = batch([[null, "new"]]);
  assert.equal((await askAbout(first.brokers[0], "Produce", "t", { records: sent })).error, 0);
  await first.run("step 10m\nexpect partition t-0 log-start=1 records=1");
  // From the checksum on, a broker changes no byte.
  assert.deepEqual(
    (await askAbout(first.brokers[0], "Fetch", "t", { offset: 1 })).records.subarray(17),
    sent.subarray(17),
  );

  // This one rolls a segment of its own. A follower copies it late, and must give it the age that it has on the leader.
  await first.run("stop broker-3\nstep 12h");
  await produce(first.brokers[0], "newer");
  await first.run("expect partition t-0 segments=2\nstep 6h\nstart broker-3");
  await until(() => first.run("expect partition t-0 isr=1,2,3"));
  await first.close();
  assert.equal(logarium(["dump", "--verify", join(data, "broker-1")]).status, 0);

  const second = await started(context, { data });
  const onAll = (fields) => [1, 2, 3].map((id) => `expect partition t-0 on=broker-${id} ${fields}`).join("\n");
  await second.run(`step 5h\n${onAll("log-start=1 records=2")}\nstep 2h\n${onAll("log-start=2 records=1")}`);
  await second.run("stop broker-1\nstop broker-2");
  assert.equal((await produce(second.brokers[2], "newest")).error, 0);
  await second.run("step 10h\nexpect partition t-0 log-start=2\nstep 2h\nexpect partition t-0 log-start=3");
  await second.run("step 11h\nexpect partition t-0 records=1\nstep 2h\nexpect partition t-0 records=0");
  await second.close();
});

test("after a step, compaction keeps a record's age, and a fast clock is still refused", async (context) => {
  const server = await started(context, { brokers: 1 });
  const [address] = server.brokers;
  await server.run(`step 30d
    topic create t cleanup.policy=compact,delete retention.ms=7d segment.bytes=350 min.cleanable.dirty.ratio=0
    produce t key=B value=1`);
  await askAbout(address, "Produce", "t", { records: batch([["A", "real"]]) });
  await server.run(`produce t key=B value=2
    produce t key=B size=200
    produce t key=C size=200
    step 20m
    expect record t-0 1 key=A
    expect partition t-0 records=3`);
  const ahead = batch([["D", "ahead"]], { time: Date.now() + 2 * 3_600_000 });
  assert.equal((await askAbout(address, "Produce", "t", { records: ahead })).error, 32);
});

test("after a step, records age from when they were written, whoever stamped them", async (context) => {
  const server = await started(context, { brokers: 1 });
  const [address] = server.brokers;
  await server.run(`topic create t retention.ms=1d segment.ms=1h
    topic create compacted cleanup.policy=compact min.compaction.lag.ms=1d segment.ms=1h min.cleanable.dirty.ratio=0
    step 30d
    produce t value=simulated
    step 2h`);
  await produce(address, "by the calendar", { time: Date.now() + (30 * 24 + 2) * 3_600_000 });
  await server.run("step 2h");
  await produce(address, "backdated by 20 hours", { time: Date.now() - 20 * 3_600_000 });
  for (const _ of [1, 2, 3]) {
    await askAbout(address, "Produce", "compacted", { records: batch([["key", "value"]]) });
    await server.run("step 2h");
  }
  await server.run(`expect partition t-0 log-start=0
    expect partition compacted-0 records=3
    step 15h
    expect partition t-0 log-start=1
    expect partition compacted-0 records=3
    step 6h
    expect partition t-0 log-start=3
    expect partition compacted-0 records=2`);
});
