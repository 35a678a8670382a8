// `serve` and `dump` beside Apache Kafka 4.3.1.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureKafka, ensureKcat, kafkaJars } from "../../scripts/setup/kafka.mjs";
import { Kafka } from "../kafka/clusters.mjs";
import { program } from "../kafka/java.mjs";
import { cli } from "../node/helpers.mjs";
import { FIRST, writeLargeSegment } from "../node/segments.mjs";
import { ask, askAbout, until } from "../node/wire.mjs";
import { median, short, timed } from "./timing.mjs";

ensureKafka();
ensureKcat();
const folder = mkdtempSync(join(tmpdir(), "logarium-"));
const RECORDS = 2 ** 21;
const CLASS_PATH = ["-cp", join(kafkaJars, "*")];
writeFileSync(join(folder, "records"), Buffer.alloc(RECORDS * 129, `${"x".repeat(128)}\n`));

const residentMiB = (pids) =>
  String(execFileSync("ps", ["-o", "rss=", "-p", pids.join()]))
    .trim()
    .split(/\s+/)
    .reduce((sum, kib) => sum + kib / 1024, 0);

/** Records a second. The first of four rounds only warms it up. */
async function throughput([address]) {
  const rounds = [];
  for (const topic of ["a", "b", "c", "d"]) {
    await ask(address, "CreateTopics", {
      topics: [{ topic, count: -1, replicas: -1, assignments: [{ partition: 0, brokers: [1, 2, 3] }] }],
    });
    const end = async () => (await askAbout(address, "ListOffsets", topic, { time: -1 })).offset;
    await until(async () => (await end()) === 0);
    const ms = await timed(() =>
      program("kcat", [
        "-P",
        "-b",
        address,
        "-t",
        topic,
        "-X",
        "acks=all",
        "-X",
        "queue.buffering.max.messages=3000000",
        "-l",
        join(folder, "records"),
      ]),
    );
    if ((await end()) !== RECORDS) throw new Error(`Only ${await end()} records arrived.`);
    rounds.push((1000 * RECORDS) / ms);
    await ask(address, "DeleteTopics", { topics: [topic] });
  }
  return median(rounds.slice(1));
}

async function ours(...flags) {
  let [child, line] = [];
  const ready = await timed(async () => {
    child = spawn(process.execPath, [cli, "serve", "--port", "0", ...flags]);
    [line] = await once(child.stdout, "data");
  });
  return {
    ready,
    memory: residentMiB([child.pid]),
    speed: await throughput(/brokers=(\S+)/.exec(line)[1].split(",")).finally(() => child.kill()),
  };
}

async function theirs() {
  // The heap is that of Kafka's own start script.
  const kafka = new Kafka({}, ["-Xms1G", "-Xmx1G", "-XX:+UseG1GC", ...CLASS_PATH]);
  try {
    await kafka.format();
    const ready = await timed(() => kafka.open());
    return {
      ready,
      memory: residentMiB([...kafka.processes.values()].map(({ pid }) => pid)),
      speed: await throughput(kafka.brokers),
    };
  } finally {
    await kafka.close();
  }
}

const kafka = await theirs();
console.log(
  `Kafka: ${short(kafka.speed)} records a second, ready in ${short(kafka.ready)} ms with ${short(kafka.memory)} MiB`,
);
for (const flags of [[], ["--data", join(folder, "data")]]) {
  const { speed, ready, memory } = await ours(...flags);
  console.log(
    `serve ${flags[0] ?? "in memory"}: ${short(speed / kafka.speed)} times the records, ready ${short(kafka.ready / ready)} times sooner with ${short((100 * memory) / kafka.memory)}% of the memory`,
  );
}

const segment = join(folder, `${FIRST}.log`);
await writeLargeSegment(segment, 2 ** 30);
const quietly = (name, ...args) => timed(() => execFileSync(name, args, { stdio: "ignore" }));
const dump = await quietly(process.execPath, cli, "dump", segment, "--verify");
const tool = await quietly(
  "java",
  ...CLASS_PATH,
  "org.apache.kafka.tools.DumpLogSegments",
  "--files",
  segment,
  "--deep-iteration",
);
console.log(`dump --verify on 1 GiB: ${short(dump)} ms, ${short(tool / dump)} times quicker than DumpLogSegments`);
rmSync(folder, { recursive: true });
