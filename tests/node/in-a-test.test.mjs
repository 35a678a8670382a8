// `Server`, as a developer's own tests use it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { ScriptError, Server } from "logarium";
import { root, scratch } from "./helpers.mjs";
import { produce, started } from "./servers.mjs";
import { ask } from "./wire.mjs";

const QUICK = { brokers: 1, settings: { "group.initial.rebalance.delay.ms": 0 } };

async function settingOf({ brokers }, name) {
  const { resources } = await ask(brokers[0], "DescribeConfigs", {
    resources: [{ type: 4, name: "1", names: [name] }],
  });
  return resources[0].configs[0].value;
}

test("it serves while the test's thread is blocked", async (context) => {
  const server = await started(context, QUICK);
  const program = `import kafkajs from "kafkajs";
    const kafka = new kafkajs.Kafka({ brokers: ${JSON.stringify(server.brokers)}, logLevel: 0 });
    const [producer, consumer] = [kafka.producer(), kafka.consumer({ groupId: "g" })];
    await producer.connect();
    await producer.send({ topic: "t", messages: [{ value: "hello" }] });
    await consumer.subscribe({ topic: "t", fromBeginning: true });
    await consumer.run({ eachMessage: async ({ message }) => process.stdout.write(message.value, () => process.exit()) });`;
  const options = { cwd: root, input: program, encoding: "utf8", timeout: 60_000 };
  assert.equal(execFileSync(process.execPath, ["--input-type=module"], options), "hello");
});

test("it serves while the test's timers are fake", async (context) => {
  context.mock.timers.enable({ apis: ["setTimeout", "setImmediate", "setInterval", "Date"] });
  const server = await Server.start(QUICK);
  await server.run("topic create t\nstep 20ms exact");
  assert.equal((await produce(server.brokers[0], "one")).error, 0);
  await server.close();
});

test("settings reach a new cluster and a stored one, and a wrong one is named", async (context) => {
  const data = join(scratch(context), "data");
  const first = await started(context, { data, settings: { "num.partitions": 4, "log.retention.ms": "1h" } });
  assert.deepEqual(
    [await settingOf(first, "num.partitions"), await settingOf(first, "log.retention.ms")],
    ["4", "3600000"],
  );
  await first.close();
  const second = await started(context, { data, settings: { "num.partitions": 2 } });
  assert.deepEqual(
    [await settingOf(second, "num.partitions"), await settingOf(second, "log.retention.ms")],
    ["2", "3600000"],
  );
  await second.close();

  await assert.rejects(Server.start({ settings: { "num.partition": 1 } }), /num\.partitions/);
  await assert.rejects(Server.start({ settings: { "num.partitions": "1\nbroker add" } }), /whole number/);
  await assert.rejects(Server.start({ settings: { "a b": 1 } }), TypeError);
  await assert.rejects(Server.start({ settings: new Map([["num.partitions", 1]]) }), TypeError);
});

test("subscribe tells of what real clients do, and files has their bytes", async (context) => {
  const server = await started(context, QUICK);
  await server.run("topic create t");
  const texts = [];
  const unsubscribe = server.subscribe(({ text }) => texts.push(text));
  await produce(server.brokers[0], "a needle");
  await server.run("show topic t");
  assert.equal(texts.filter((text) => /appended offset 0 to t-0/.test(text)).length, 1, texts.join("\n"));
  unsubscribe();
  const count = texts.length;
  await server.run("produce t");
  assert.equal(texts.length, count);

  const files = server.files("broker-1/t-0/");
  assert.ok([...files.keys()].every((path) => path.startsWith("broker-1/t-0/")));
  assert.ok(Buffer.from(files.get("broker-1/t-0/00000000000000000000.log")).includes("a needle"));
});

test("errors and cancelling cross the thread, and disposing closes", async (context) => {
  const server = await started(context, QUICK);
  await assert.rejects(server.run("topic create t\nexpect topic t records=9"), (error) => {
    assert.ok(error instanceof ScriptError);
    assert.deepEqual([error.kind, error.line, error.outcomes.length], ["expect", 2, 2]);
    return true;
  });
  const cancelling = new AbortController();
  const reason = new Error("enough");
  const onOutcome = () => cancelling.abort(reason);
  await assert.rejects(
    server.run("produce t\nstep 1h exact", { signal: cancelling.signal, onOutcome }),
    (error) => error === reason,
  );
  const port = Number(server.brokers[0].split(":")[1]);
  await assert.rejects(Server.start({ port }), /is taken/);

  const unfinished = assert.rejects(server.run("step 1h exact"), /closed/);
  await server[Symbol.asyncDispose]();
  await Promise.all([server.closed, unfinished]);
  assert.throws(() => server.files(), /closed/);
  await assert.rejects(ask(server.brokers[0], "Metadata", {}), /ECONNREFUSED/);
});
