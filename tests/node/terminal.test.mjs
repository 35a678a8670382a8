// What `serve` logs, and `logarium console`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { cli, logarium } from "./helpers.mjs";
import { produce, spawned } from "./servers.mjs";
import { ask, askAbout, batch, dial, until } from "./wire.mjs";

const portOf = (address) => address.split(":")[1];

async function hungUpOn(address, hex) {
  const socket = (await dial(address)).resume();
  socket.write(Buffer.from(hex, "hex"));
  await until(() => socket.destroyed);
}

test("serve logs clients, refusals and elections, each once and as text", async (context) => {
  const { child, complaints, brokers } = await spawned(context, "--override", "message.max.bytes=200");
  assert.equal(logarium(["console"], "topic create t assignment=1:2").status, 0);
  await produce(brokers[0], "small");
  for (let count = 0; count < 5; count++) assert.equal((await produce(brokers[0], "x".repeat(300))).error, 10);
  await askAbout(brokers[0], "Produce", "t", { records: batch([[null, "v"]]) }, { clientId: "evil\n\u001b[2J" });
  // DescribeClientQuotas, and the start of a TLS handshake.
  await hungUpOn(brokers[0], "0000000a0030000000000001ffff");
  await hungUpOn(brokers[0], "1603010200");
  logarium(["console"], "stop broker-1");
  child.kill("SIGTERM");

  const lines = (await complaints).split("\n").slice(0, -1);
  const count = (pattern) => lines.filter((line) => pattern.test(line)).length;
  assert.equal(count(/^\d\d:\d\d:\d\d (INFO|WARN) \P{Cc}*$/u), lines.length);
  for (const pattern of [
    /INFO test connected/,
    /WARN test got MESSAGE_TOO_LARGE for its Produce of "t-0".*max\.message\.bytes/,
    /connected, with the client.id "evil\\n/,
    /WARN broker-1 hung up on a client, which sent DescribeClientQuotas/,
    /WARN broker-1 hung up .* TLS/,
    /made broker-2 leader of t-0/,
  ])
    assert.equal(count(pattern), 1, `${pattern} in\n${lines.join("\n")}`);
  assert.equal(count(/appended/), 0);
});

test("with --quiet it logs nothing, and a log that nobody reads holds nothing up", async (context) => {
  const quiet = await spawned(context, "--quiet");
  await ask(quiet.brokers[0], "Metadata", {});
  quiet.child.kill("SIGTERM");
  assert.equal(await quiet.complaints, "");

  const unread = spawn(process.execPath, [cli, "serve", "--port", "0", "--brokers", "1"]);
  context.after(() => unread.kill("SIGKILL"));
  await once(unread.stdout, "data");
  const topic = "t".repeat(240);
  const script = `topic create ${topic} segment.bytes=100\nproducer add p linger.ms=0\nproduce ${topic} by=p count=2000 every=1ms`;
  assert.equal(logarium(["console"], script).status, 0);
  unread.kill("SIGTERM");
  assert.deepEqual(await once(unread, "exit"), [0, null]);
});

test("console finds the server, lists what it has, and exits as run does", async (context) => {
  assert.match(logarium(["console"], "topics").stderr, /No logarium serve of yours is running/);
  const first = await spawned(context, "--control-port", "0", "--override", "group.initial.rebalance.delay.ms=0");
  const script =
    "\ufefftopic create t partitions=2\r\n# a comment\r\n\r\nconsumer add c topic=t group=g\r\nstep 1s exact\r\ntopics\r\ngroups\r\nclients";
  const { status, stdout } = logarium(["console"], script);
  assert.equal(status, 0);
  assert.match(
    stdout,
    /^t partitions=2 replicas=1 bytes=0\ng state=Stable protocol=classic members=1 lag=0\nc state=up received=0 group=g\n$/m,
  );
  const failed = logarium(["console"], "expect topic t records=1\ntopic delete t");
  assert.deepEqual([failed.status, logarium(["console"], "nonsense").status], [1, 2]);

  const second = await spawned(context);
  assert.match(logarium(["console"], "topics").stderr, /Several servers are running/);
  assert.equal(logarium(["console", "--port", portOf(second.brokers[0])], "topics").stdout, "There is no topic.\n");
  assert.match(logarium(["console", "--control-port", portOf(first.control)], "topics").stdout, /^t partitions=2/m);
  second.child.kill("SIGKILL");
  await once(second.child, "exit");
  assert.match(logarium(["console"], "topics").stdout, /^t partitions=2/m);
});
