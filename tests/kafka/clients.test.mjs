// Programs that we did not write, against `serve`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { test } from "node:test";
import kafkajs from "kafkajs";
import { Server } from "logarium";
import { until } from "../node/wire.mjs";
import { JAVA_OPTIONS, program, toolBeside } from "./java.mjs";

const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"];
const PADDING = "-".repeat(200);

/**
 * A client produces with each codec, and a group reads on through the leader's death, stops, and resumes.
 * `consume` pushes "header key value" to a list until the function that it returns is called.
 */
function story(name, codecs, produce, consume) {
  test(`${name} produces, consumes in a group, outlives a leader, commits and resumes`, async (context) => {
    const server = await Server.start();
    context.after(() => server.close());
    await server.run(
      "cluster alter broker.session.timeout.ms=3s broker.heartbeat.interval.ms=500\ntopic create t assignment=1:2:3",
    );
    const [sent, got] = [[], []];
    const send = (key, codec = "none") => {
      sent.push(`${codec} ${key} ${PADDING}`);
      return produce(server.brokers, key, codec);
    };
    for (const codec of codecs) await send(`with-${codec}`, codec);
    await server.run(
      codecs.map((codec, offset) => `expect record t-0 ${offset} compression=${codec} key=with-${codec}`).join("\n"),
    );

    for (const event of ["kill leader:t-0", "start broker-1"]) {
      const stop = await consume(server.brokers, got);
      try {
        await send("before");
        await until(() => got.length >= sent.length);
        await server.run(event);
        await send("after");
        await until(() => got.length >= sent.length);
        await until(() => server.run("expect group g lag=0 members=1"));
      } finally {
        await stop();
      }
    }
    assert.deepEqual(got, sent);
    await server.run(`expect ledger acked=${sent.length} lost=0 duplicated=0\nexpect partition t-0 leader=2`);
  });
}

function listen(name, args, got, parse) {
  const child = spawn(name, args, { stdio: ["ignore", "pipe", "ignore"] });
  createInterface(child.stdout).on("line", (line) => line && got.push(parse(line)));
  return () => child.kill("SIGINT") && once(child, "exit");
}

story(
  "kcat",
  CODECS,
  (brokers, key, codec) =>
    program(
      "kcat",
      ["-P", "-E", "-b", brokers.join(), "-t", "t", "-z", codec, "-K:", "-H", `codec=${codec}`],
      `${key}:${PADDING}\n`,
    ),
  (brokers, got) =>
    listen(
      "kcat",
      ["-u", "-E", "-b", brokers.join(), "-G", "g", "-X", "auto.offset.reset=earliest", "-f", "%h %k %s\n", "t"],
      got,
      (line) => line.replace("codec=", ""),
    ),
);

const client = (brokers) => new kafkajs.Kafka({ brokers, logLevel: 0, retry: { retries: 10 } });

story(
  "kafkajs",
  ["none", "gzip"],
  async (brokers, key, codec) => {
    const producer = client(brokers).producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
    await producer.connect();
    await producer
      .send({ topic: "t", compression: CODECS.indexOf(codec), messages: [{ key, value: PADDING, headers: { codec } }] })
      .finally(() => producer.disconnect());
  },
  async (brokers, got) => {
    const consumer = client(brokers).consumer({ groupId: "g", maxWaitTimeInMs: 500 });
    await consumer.subscribe({ topic: "t", fromBeginning: true });
    await consumer.run({
      eachMessage: async ({ message }) => got.push(`${message.headers.codec} ${message.key} ${message.value}`),
    });
    return () => consumer.disconnect();
  },
);

for (const [protocol, codecs] of [
  ["classic", CODECS],
  ["consumer", ["none"]],
]) {
  const properties = (flag, ...pairs) => pairs.flatMap((pair) => [flag, pair]);
  story(
    `Java's console, under the ${protocol} protocol,`,
    codecs,
    (brokers, key, codec) =>
      toolBeside(
        "ConsoleProducer",
        [
          "--bootstrap-server",
          brokers.join(),
          "--topic",
          "t",
          "--compression-codec",
          codec,
          ...properties("--reader-property", "parse.key=true", "parse.headers=true"),
        ],
        `codec:${codec}\t${key}\t${PADDING}\n`,
      ),
    (brokers, got) => {
      const flags = [
        "--bootstrap-server",
        brokers.join(),
        "--topic",
        "t",
        "--group",
        "g",
        "--from-beginning",
        "--command-property",
        `group.protocol=${protocol}`,
      ];
      const format = properties("--formatter-property", "print.key=true", "print.headers=true");
      return listen(
        "java",
        [...JAVA_OPTIONS, "org.apache.kafka.tools.consumer.ConsoleConsumer", ...flags, ...format],
        got,
        (line) => line.replace("codec:", "").replaceAll("\t", " "),
      );
    },
  );
}

test("a topic is created on first use", async (context) => {
  const server = await Server.start({ brokers: 1 });
  context.after(() => server.close());
  await program("kcat", ["-P", "-b", server.brokers[0], "-t", "unheard-of"], "one\n");
  await server.run("expect topic unheard-of records=1\nexpect producer rdkafka acked=1");
});
