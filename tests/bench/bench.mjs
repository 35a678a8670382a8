// Each row is a ratio of two things that are timed in the same run. docs/performance.md has the current figures.
import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { Cluster } from "logarium";
import bind from "../../target/bench-engine/bind.js";

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

async function log() {
  const bindings = bind();
  await bindings.default({
    module_or_path: readFileSync(new URL("../../target/bench-engine/logarium_bg.wasm", import.meta.url)),
  });
  const rounds = [];
  for (let round = 0; round < 11; round++) {
    const bench = new bindings.Bench();
    const speeds = [];
    for (const work of [() => bench.floor(4096), () => bench.append(4096), () => bench.read()]) {
      const { ms, result } = await timed(work);
      speeds.push(result / ms / 1000);
    }
    rounds.push(speeds);
    bench.free();
  }
  // The first rounds grow the memory and warm the compiler.
  const [floor, append, read] = [0, 1, 2].map((at) => median(rounds.slice(2).map((speeds) => speeds[at])));
  const row = (name, speed) =>
    console.log(`${name}: ${speed.toFixed(0)} MB/s, ${((100 * speed) / floor).toFixed(0)}% of copy plus CRC-32C`);
  console.log(`Copy plus CRC-32C: ${floor.toFixed(0)} MB/s`);
  row("Append with validation", append);
  row("Read with CRC", read);
}

async function jump(name, setup, days) {
  const time = async (step) => {
    const cluster = await Cluster.open();
    await cluster.run(`topic create t partitions=12 replicas=3\nconsumer add c topic=t group=g\nstep 2m\n${setup}`);
    return (await timed(() => cluster.run(step))).ms;
  };
  const [exact, jumping] = [(await time("step 6h exact")) * 4 * days, await time(`step ${days}d`)];
  console.log(`${name}: ${jumping.toFixed(1)} ms, ${(exact / jumping).toFixed(0)} times quicker than exact`);
}

console.log(`Node ${process.version} on ${cpus().length} cores of ${cpus()[0].model}`);
await log();
await jump("An idle week", "", 7);
await jump("8 days with a record a minute", "produce t count=forever every=1m", 8);
