// Real clients whose ids are the same, or nearly.
import assert from "node:assert/strict";
import { test } from "node:test";
import kafkajs from "kafkajs";
import { started } from "./servers.mjs";
import { askAbout, askOn, batch, dial, until } from "./wire.mjs";

const SETTINGS = { "group.initial.rebalance.delay.ms": 0 };

async function clientNames(server) {
  const [{ text }] = await server.run("clients");
  return text.split("\n").map((line) => line.split(" ")[0]);
}

async function send(socket, records, partition = 0) {
  const { topics } = await askOn(socket, "Produce", {
    acks: -1,
    topics: [{ topic: "t", partitions: [{ partition, records }] }],
  });
  return topics[0].partitions[0].error;
}

test("long ids keep their ends", async (context) => {
  const server = await started(context, { brokers: 1 });
  await server.run("topic create t");
  for (const role of ["producer", "consumer"]) {
    const clientId = `word-count-0f8fad5b-d9cb-469f-a165-70867728950e-StreamThread-1-${role}`;
    await askAbout(server.brokers[0], "Produce", "t", { records: batch([[null, role]]) }, { clientId });
  }
  const names = await clientNames(server);
  assert.deepEqual(
    names.map((name) => /^word-count\.\.-StreamThread-1-(\w+)$/.exec(name)?.[1]),
    ["producer", "consumer"],
  );
  await server.run(`expect producer ${names[0]} acked=1`);
});

test("two producers with one id are two, each on all its brokers, and a fault is one's alone", async (context) => {
  const server = await started(context, { brokers: 2 });
  await server.run("topic create t partitions=2 assignment=1,2");
  const sockets = await Promise.all([0, 0, 1, 1].map((broker) => dial(server.brokers[broker])));
  const of = (id, sequence) => batch([[null, "v"]], { id, epoch: 0, sequence });
  // On the second broker, the second producer comes first.
  const errors = [await send(sockets[0], of(7, 0)), await send(sockets[1], of(8, 0))];
  errors.push(
    await send(sockets[2], of(8, 0), 1),
    await send(sockets[2], of(8, 1), 1),
    await send(sockets[3], of(7, 0), 1),
  );
  assert.deepEqual(errors, [0, 0, 0, 0, 0]);
  await server.run("expect producer test acked=2\nexpect producer test-2 acked=3\nkill test");

  await assert.rejects(send(await dial(server.brokers[0]), of(7, 1)), /hung up|ECONNRESET/);
  assert.equal(await send(sockets[1], of(8, 1)), 0);
  assert.deepEqual(await clientNames(server), ["test", "test-2"]);
});

test("a client that connects again is the same one", async (context) => {
  const server = await started(context, { brokers: 1 });
  await server.run("topic create t");
  for (let count = 0; count < 20; count++)
    await askAbout(server.brokers[0], "Produce", "t", { records: batch([[null, "v"]]) });
  assert.deepEqual(await clientNames(server), ["test"]);
});

test("two members with one id each have their own partitions and records", async (context) => {
  const server = await started(context, { settings: SETTINGS });
  await server.run("topic create t partitions=2 replicas=3");
  const kafka = new kafkajs.Kafka({ brokers: server.brokers, logLevel: 0 });
  const consumers = [1, 2].map(() => kafka.consumer({ groupId: "g", maxWaitTimeInMs: 100, heartbeatInterval: 200 }));
  try {
    for (const consumer of consumers) {
      await consumer.subscribe({ topic: "t", fromBeginning: true });
      await consumer.run({ eachMessage: async () => {} });
    }
    await until(() => server.run("expect group g state=Stable members=2"));
    await server.run("produce t partition=0 count=3\nproduce t partition=1 count=3");
    await until(() => server.run("expect group g lag=0"));
    await server.run(
      "expect consumer kafkajs partitions=1 received=3\nexpect consumer kafkajs-2 partitions=1 received=3",
    );
    assert.deepEqual((await clientNames(server)).sort(), ["default", "kafkajs", "kafkajs-2"]);
    assert.match((await server.run("why consumer kafkajs-2"))[0].text, /fetched t-\d up to offset 3, and no committed/);
  } finally {
    await Promise.all(consumers.map((consumer) => consumer.disconnect()));
  }
});
