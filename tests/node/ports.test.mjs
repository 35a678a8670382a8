// A broker's port, as its broker fails and comes back.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { test } from "node:test";
import kafkajs from "kafkajs";
import { converse, spawned, started } from "./servers.mjs";
import { ask, askOn, dial, until } from "./wire.mjs";

const CURES = { stop: "start broker-1", kill: "start broker-1", "power-off": "start broker-1", isolate: "heal" };
const portOf = (address) => Number(address.split(":")[1]);

test("a broker that is down or isolated refuses connections, and comes back on the same port", async (context) => {
  const server = await started(context);
  const addresses = server.brokers;
  for (const [fault, cure] of Object.entries(CURES)) {
    await server.run(`${fault} broker-1`);
    await assert.rejects(dial(addresses[0]), /ECONNREFUSED/, fault);
    await ask(addresses[1], "Metadata", {});
    await server.run(cure);
    (await dial(addresses[0])).destroy();
    assert.deepEqual(server.brokers, addresses);
  }
});

test("ports follow a script while it is still running", async (context) => {
  const server = await started(context);
  const cancelling = new AbortController();
  const script = "kill broker-1\nkill broker-2\nstep 20ms exact\nstart broker-2\nbroker add\nstep 1h exact";
  const running = server.run(script, { signal: cancelling.signal });
  await until(() => server.brokers.length === 4, 10_000);
  await assert.rejects(dial(server.brokers[0]), /ECONNREFUSED/);
  for (const index of [1, 3]) (await until(() => dial(server.brokers[index]), 10_000)).destroy();
  cancelling.abort();
  await assert.rejects(running, { name: "AbortError" });
});

test("a connection outlasts its closed port while the broker is isolated", async (context) => {
  const server = await started(context);
  const socket = await dial(server.brokers[0]);
  await askOn(socket, "Metadata", {});
  await server.run("isolate broker-1");
  await server.run("heal");
  assert.equal((await askOn(socket, "Metadata", {})).brokers.length, 3);
  socket.destroy();
});

test("KafkaJS gets past a first bootstrap server that is powered off", async (context) => {
  const server = await started(context);
  await server.run("topic create t assignment=2:3\npower-off broker-1");
  const kafka = new kafkajs.Kafka({
    brokers: server.brokers,
    logLevel: 0,
    requestTimeout: 5000,
    retry: { retries: 1 },
  });
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  context.after(() => producer.disconnect());
  await producer.connect();
  await producer.send({ topic: "t", messages: [{ value: "one" }] });
  await server.run("expect topic t records=1");
});

test("a broker whose port was taken while it was down comes back on another, and says so", async (context) => {
  const { child, complaints, brokers, control } = await spawned(context, "--control-port", "0", "--quiet");
  const formerPort = portOf(brokers[0]);
  await converse(control, "stop broker-1\n");
  const squatter = createServer().listen(formerPort, "127.0.0.1");
  context.after(() => squatter.close());
  await once(squatter, "listening");

  await converse(control, "start broker-1\n");
  const { port } = await until(async () => (await ask(brokers[1], "Metadata", {})).brokers.find(({ id }) => id === 1));
  assert.notEqual(port, formerPort);
  assert.equal((await ask(`127.0.0.1:${port}`, "Metadata", {})).brokers.length, 3);
  child.kill("SIGTERM");
  assert.equal(await complaints, `Port ${formerPort} is taken, so broker-1 now listens on ${port}.\n`);
});
