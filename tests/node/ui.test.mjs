// Who may reach the page of a server, and what a tab can do to the server.
import assert from "node:assert/strict";
import { once } from "node:events";
import { statSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { freePort } from "./helpers.mjs";
import { produce, spawned, started } from "./servers.mjs";
import { openTab, VIEW } from "./tab.mjs";

async function statusOf(address, headers) {
  const [response] = await once(get(address, { headers, agent: false }), "response");
  return response.resume().statusCode;
}

test("only its own origin, under its own host and with the secret, gets in", async (context) => {
  const { ui } = await spawned(context, "--ui", "0", "--brokers", "1");
  assert.match(ui, /^http:\/\/127\.0\.0\.1:\d+\/[\w-]{22}\/$/);
  const { origin, port } = new URL(ui);
  const wrong = `${origin}/${"A".repeat(22)}/`;
  assert.deepEqual(
    await Promise.all(
      [ui, `${ui}live.js`, `${ui}../cli.js`, `${ui}%2e%2e%2fcli.js`, origin, wrong].map((each) => statusOf(each)),
    ),
    [200, 200, 403, 404, 403, 403],
  );
  assert.equal(await statusOf(ui, { host: `rebound.example:${port}` }), 403);
  assert.equal(await statusOf(ui, { origin: "http://other.example" }), 403);

  const rebound = { origin: `http://rebound.example:${port}`, headers: { host: `rebound.example:${port}` } };
  for (const options of [{}, { origin: "http://other.example" }, { origin: "http://127.0.0.1:1" }, rebound])
    await assert.rejects(openTab(ui, options), /403/);
  await assert.rejects(openTab(wrong), /403/);
  const { call } = await openTab(ui);
  assert.equal((await call("ask", "view", VIEW)).answer.brokers.length, 1);
});

test("a port keeps its secret from run to run, and another port has another", async (context) => {
  const port = await freePort();
  const first = await started(context, { brokers: 1, ui: port });
  await first.close();
  const [again, other] = [
    await started(context, { brokers: 1, ui: port }),
    await started(context, { brokers: 1, ui: 0 }),
  ];
  assert.equal(again.ui, first.ui);
  assert.notEqual(new URL(other.ui).pathname, new URL(first.ui).pathname);
  assert.equal(statSync(join(process.env.XDG_STATE_HOME, "logarium/ui-key")).mode & 0o077, 0);
});

test("a wrong question costs only its answer, and nonsense only its tab", async (context) => {
  const server = await started(context, { brokers: 1, ui: 0 });
  await server.run("topic create t\nproduce t");
  const { call, socket } = await openTab(server.ui);
  for (const question of [
    ["ask", "view", null],
    ["ask", "view", { ...VIEW, window: 1e12 }],
    ["ask", "view", { ...VIEW, expanded: [7] }],
    ["ask", "free"],
    ["ask", "constructor"],
    ["inspect", "page", {}],
    ["close"],
  ])
    assert.ok((await call(...question)).error, JSON.stringify(question));
  assert.equal((await call("ask", "ledger")).answer.acked, 1);
  socket.send("nonsense");
  await once(socket, "close");
  assert.equal((await produce(server.brokers[0], "fine")).error, 0);
});

test("a tab that never reads holds no client up, and its command ends with it", async (context) => {
  const server = await started(context, { ui: 0 });
  await server.run("topic create t assignment=1:2:3\nproduce t count=500 burst=100");
  const { call, socket } = await openTab(server.ui);
  void call("run", "step 1h exact");
  socket.pause();
  for (let count = 0; count < 150; count++) void call("ask", "view", { ...VIEW, window: 500 });
  for (let count = 0; count < 50; count++) assert.equal((await produce(server.brokers[0], "fine")).error, 0);
  socket.terminate();
  await server.run("expect topic t records=550");
});
