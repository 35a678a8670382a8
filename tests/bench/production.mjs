// A cluster of the size that people run. LOGARIUM_BASELINE may name the dist/ of another commit, to compare with.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { deflated, zip64 } from "../node/zip64.mjs";
import { instance, median, run, short, timed } from "./timing.mjs";

const ownDist = fileURLToPath(new URL("../../dist", import.meta.url));
const baseline = process.env.LOGARIUM_BASELINE && resolve(process.env.LOGARIUM_BASELINE);

function scene({ brokers, partitions, consumers, groups = 1 }) {
  const members = Array.from({ length: consumers }, (_, at) => `consumer add c${at} topic=t group=g${at % groups}`);
  const workload = "produce t count=forever every=1s size=200 keys=10000";
  return [
    `cluster brokers=${brokers}`,
    `topic create t partitions=${partitions} replicas=3`,
    ...members,
    "step 30s",
    workload,
  ].join("\n");
}

const OPERATOR = scene({ brokers: 12, partitions: 1000, consumers: 50 });

for (const name of ["node", "page"]) {
  const { Engine } = await instance(name);
  const engines = [OPERATOR, scene({ brokers: 12, partitions: 100, consumers: 5 })].map((script) =>
    run(new Engine(), `${script}\nstep 3m`),
  );
  const rounds = [];
  while (rounds.length < 9) {
    const round = [];
    for (const engine of engines) round.push((await timed(() => run(engine, "step 10m"))) / 600);
    rounds.push(round);
  }
  for (const engine of engines) engine.free();
  const [large, small] = [0, 1].map((at) => median(rounds.map((round) => round[at])));
  console.log(
    `A lone record in the ${name} engine: ${short(large)} ms, ${short(large / small)} times its cost with a tenth of the partitions and consumers`,
  );
}

async function operatorsHour(dist) {
  const { Cluster } = await import(pathToFileURL(join(dist, "node", "index.js")));
  const cluster = await Cluster.open();
  await cluster.run(OPERATOR);
  return timed(() => cluster.run("step 1h")).finally(() => cluster.close());
}

const hour = await operatorsHour(ownDist);
const beside = baseline ? `, ${short((await operatorsHour(baseline)) / hour)} times quicker than the baseline` : "";
console.log(`The operator's first hour: ${short(hour / 1000)} s${beside}`);

/** The most that the command ever has resident, in MB. */
function peakOf(dist, args, input) {
  const report = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';
  const command = [process.execPath, "--import", report, join(dist, "node", "cli.js"), ...args];
  // A child starts with its parent's peak, so a small shell stands between the two.
  const output = execFileSync("sh", ["-c", '"$@"; exit', "sh", ...command], { input });
  return short((1024 * Number(String(output).trim().split("\n").at(-1))) / 1e6);
}

const peaks = (...command) =>
  `${peakOf(ownDist, ...command)} MB${baseline ? `, and the baseline ${peakOf(baseline, ...command)}` : ""}`;
const manyClients = scene({ brokers: 32, partitions: 2000, consumers: 120, groups: 12 });
console.log(
  `32 brokers, 2,000 partitions and 120 consumers, with 40 records: ${peaks(["run", "-"], `${manyClients}\nstep 40s`)}`,
);

const folder = mkdtempSync(join(tmpdir(), "logarium-"));
const { Engine } = await instance();
const full = run(
  new Engine(),
  "cluster brokers=1\ntopic create t\nproduce t count=2600000 burst=1000 size=128 keys=1000",
);
const files = [...full.files("broker-1/t-0/")];
writeFileSync(join(folder, "t.zip"), zip64(files.map(([path, bytes]) => [path, deflated(bytes)])));
const segmentMb = short(Math.max(...files.map(([, bytes]) => bytes.length)) / 1e6);
console.log(
  `dump --verify of a zip with a ${segmentMb} MB segment: ${peaks(["dump", "--verify", join(folder, "t.zip")])}`,
);
rmSync(folder, { recursive: true });
