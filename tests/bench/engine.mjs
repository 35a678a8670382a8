// The engine beside the floor that the machine sets, and beside its own slow paths.
import { drive, instance, median, run, short, timed } from "./timing.mjs";

const { Bench, Engine } = await instance();
const RECORDS = 400_000;

/** In MB/s, of the bytes that `work` says that it moved. */
async function speed(work) {
  let bytes;
  const ms = await timed(() => (bytes = work()));
  return bytes / ms / 1000;
}

function endToEnd(engine) {
  run(engine, `produce t count=${RECORDS} burst=2000 size=128\nstep 1s\nexpect consumer c received=${RECORDS}`);
  engine.submit("show topic t", false);
  return engine.resume(1).outcomes[0].fields.bytes;
}

const rounds = [];
for (let round = 0; round < 9; round++) {
  const bench = new Bench();
  const speeds = [
    await speed(() => bench.floor(4096)),
    await speed(() => bench.append(4096)),
    await speed(() => bench.read()),
  ];
  bench.free();
  const engine = run(new Engine(), "topic create t replicas=3\nconsumer add c topic=t group=g\nstep 10s");
  rounds.push([...speeds, await speed(() => endToEnd(engine))]);
  engine.free();
}
// The first rounds grow the memory and warm the compiler.
const [floor, ...speeds] = [0, 1, 2, 3].map((at) => median(rounds.slice(2).map((speeds) => speeds[at])));
console.log(`Copy plus CRC-32C: ${short(floor)} MB/s`);
for (const [at, name] of [
  "Append with validation",
  "Read with CRC",
  "Producer to three replicas to consumer",
].entries()) {
  console.log(`${name}: ${short(speeds[at])} MB/s, ${short((100 * speeds[at]) / floor)}% of that`);
}

for (const [name, setup, days] of [
  ["An idle week", "", 7],
  ["8 days with a record a minute", "produce t count=forever every=1m", 8],
]) {
  const time = (step) => {
    const engine = run(
      new Engine(),
      `topic create t partitions=12 replicas=3\nconsumer add c topic=t group=g\nstep 2m\n${setup}`,
    );
    return timed(() => run(engine, step)).finally(() => engine.free());
  };
  const [exact, jumping] = [(await time("step 6h exact")) * 4 * days, await time(`step ${days}d`)];
  console.log(`${name}: ${short(jumping)} ms, ${short(exact / jumping)} times quicker than exact`);
}

const BUSY =
  "topic create t partitions=6 replicas=3\nconsumer add a topic=t group=g\nconsumer add b topic=t group=g\nproduce t count=forever every=100ms keys=50\nstep 1h";
const busy = new Engine();
const replay = await timed(() => run(busy, BUSY));
const [end, seeks] = [busy.now(), []];
for (let turn = 1; turn < 200; turn++) {
  seeks.push(await timed(() => drive(busy, busy.seek(end - ((turn * 7919) % 3600) * 1000, 99))));
}
console.log(
  `The slowest of ${seeks.length} seeks in a busy hour: ${short(Math.max(...seeks))} ms, ${short(replay / Math.max(...seeks))} times quicker than a replay`,
);
