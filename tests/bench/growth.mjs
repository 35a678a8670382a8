// What one unit costs when there are ten times as many.
import { instance, medianOf, run, short, timed } from "./timing.mjs";

const { Engine } = await instance();
const lookups = (records) =>
  Array.from({ length: 2000 }, (_, at) => `fetch t-0 offset=${(at * 7919) % records} limit=1`).join("\n");
const consumers = (count) =>
  Array.from({ length: count }, (_, at) => `consumer add c${at} topic=t group=g${at}`).join("\n");
const wide = (count) => `topic create t partitions=${count} replicas=3\nstep 2m`;

/** The name, the smaller size, the set-up, the work, and whether that is so many units or always the same. */
const ROWS = [
  [
    "A record, among more records",
    100_000,
    () => "topic create t replicas=3",
    (n) => `produce t count=${n} burst=1000 size=32`,
    true,
  ],
  [
    "A segment, among more segments",
    500,
    () => "topic create t segment.bytes=100",
    (n) => `produce t count=${n} size=32`,
    true,
  ],
  ["An idle minute, among more partitions", 100, wide, () => "step 1m exact", false],
  [
    "A lone record, among more partitions",
    100,
    // A first record changes the metadata, since its producer needs an id.
    (n) => `${wide(n)}\nproduce t\nstep 2m`,
    () => "produce t count=1000 keys=100",
    false,
  ],
  [
    "A delivery, among more consumers",
    6,
    (n) => `topic create t\n${consumers(n)}\nstep 2m`,
    () => "produce t count=300 every=100ms",
    true,
  ],
  [
    "An hour, in a longer run",
    10,
    () => "topic create t replicas=3\nproduce t count=forever every=1m\nstep 2m",
    (n) => `step ${n}h`,
    true,
  ],
  [
    "A lookup, among more records and segments",
    50_000,
    (n) => `topic create t segment.bytes=64KiB\nproduce t count=${n} burst=50 size=32`,
    lookups,
    false,
  ],
];

for (const [name, size, setup, work, isPerUnit] of ROWS) {
  const cost = (count) =>
    medianOf(3, () => {
      const engine = run(new Engine(), setup(count));
      return timed(() => run(engine, work(count)))
        .then((ms) => ms / (isPerUnit ? count : 1))
        .finally(() => engine.free());
    });
  // The larger goes first, to warm the compiler for both.
  const [large, small] = [await cost(10 * size), await cost(size)];
  console.log(`${name}: ${short(large / small)} times the cost, from ${short(size)} to ${short(10 * size)}`);
}

const fresh = await instance();
const full = run(new fresh.Engine(), "topic create t replicas=3\nproduce t count=1000000 burst=1000 size=160\nstep 1s");
full.submit("show topic t", false);
const stored = 3 * full.resume(1).outcomes[0].fields.bytes;
console.log(
  `Memory with ${short(stored / 2 ** 20)} MiB stored: ${short(fresh.memory.buffer.byteLength / stored)} times that, rewind included`,
);

const lasting = await instance();
const playing = run(
  new lasting.Engine(),
  "topic create t replicas=3 retention.ms=10m segment.bytes=4KiB\nconsumer add c topic=t group=g\nproduce t count=forever every=2s",
);
const sizes = [1, 4, 5].map(
  (days) => run(playing, `step ${days}d`) && short(lasting.memory.buffer.byteLength / 2 ** 20),
);
console.log(`Memory with a record every 2 s, under retention, after 1, 5 and 10 days: ${sizes.join(", ")} MiB`);
