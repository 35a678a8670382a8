// What a tab of `serve --ui` costs the server's clients.
import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { cli } from "../node/helpers.mjs";
import { ask, askOn, batch, dial } from "../node/wire.mjs";
import { median, short } from "./timing.mjs";

const ROUNDS = 9;
/** Opening a tab costs a few drawings at once. Rounds are long, so that the figure is that of a tab that stays. */
const ROUND_MS = 3000;
/** Retention keeps a round's gigabytes within the server's limit. */
const RETENTION = [
  "log.initial.task.delay.ms=0",
  "log.retention.check.interval.ms=100",
  "log.segment.bytes=1048576",
  "log.retention.bytes=4194304",
  "log.segment.delete.delay.ms=0",
].flatMap((setting) => ["--override", setting]);
const LOADS = [
  ["One record to a request", 1],
  ["500 records to a request", 500],
];

async function serving(...flags) {
  const child = spawn(process.execPath, [cli, "serve", "--port", "0", "--quiet", ...RETENTION, ...flags]);
  const [, brokers, ui] = /brokers=(\S+)(?: ui=(\S+))?/.exec(await once(child.stdout, "data"));
  return { child, address: brokers.split(",")[0], ui };
}

const tab = fork(new URL("./watching-tab.mjs", import.meta.url));

/** With no address, the tab closes. */
async function watch(ui = "") {
  tab.send(ui);
  await once(tab, "message");
}

/** Requests a second, from four connections to a topic of 12 partitions with three replicas. */
async function speed({ address, ui }, records) {
  const assignments = Array.from({ length: 12 }, (_, partition) => ({ partition, brokers: [1, 2, 3] }));
  await ask(address, "CreateTopics", { topics: [{ topic: "t", count: -1, replicas: -1, assignments }] });
  await watch(ui);
  const [started, counts] = [performance.now(), { requests: 0 }];
  const send = async () => {
    const socket = await dial(address);
    while (performance.now() - started < ROUND_MS) {
      const partitions = [{ partition: counts.requests++ % 12, records }];
      const { topics } = await askOn(socket, "Produce", { acks: -1, topics: [{ topic: "t", partitions }] });
      if (topics[0].partitions[0].error) throw new Error(`Produce got error ${topics[0].partitions[0].error}.`);
    }
    socket.destroy();
  };
  await Promise.all([1, 2, 3, 4].map(send));
  const perSecond = (1000 * counts.requests) / (performance.now() - started);
  await watch();
  await ask(address, "DeleteTopics", { topics: ["t"] });
  return perSecond;
}

const [alone, watched] = [await serving(), await serving("--ui", "0")];
for (const [name, count] of LOADS) {
  const records = batch(Array(count).fill([null, "x".repeat(128)]));
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push([await speed(alone, records), await speed(watched, records)]);
  // The first rounds warm the compiler.
  const share = median(rounds.slice(2).map(([without, withTab]) => withTab / without));
  console.log(
    `${name}: ${short(median(rounds.map(([without]) => without)))} requests a second, and ${short(100 * share)}% of that with a tab`,
  );
}
for (const child of [alone.child, watched.child, tab]) child.kill();
