// What a save costs after one more record, when ten times as much is stored.
import { chromium } from "@playwright/test";
import { ensureChromium } from "../../scripts/setup/browsers.mjs";
import { serve } from "../page/site.mjs";
import { median, short } from "./timing.mjs";

ensureChromium();
const site = await serve();
// An ordinary context keeps IndexedDB in memory, so this one has a profile on disk.
const context = await chromium.launchPersistentContext("", { executablePath: process.env.CHROMIUM });

/** Each batch is one record. 100,000 of them come to 256 MiB. */
async function saves(producers, batches) {
  const page = await context.newPage();
  await page.goto(site.add(""));
  const times = await page.evaluate(
    async ({ library, producers, batches }) => {
      const { Cluster } = await import(library);
      const cluster = await Cluster.open({ storage: `idb://${producers}-${batches}` });
      const sending = Array.from({ length: producers }, (_, at) => [
        `producer add p${at} linger.ms=0`,
        `produce t by=p${at} count=${batches / producers} every=10ms size=2614 wait=false`,
      ]);
      await cluster.run(["cluster brokers=1 controllers=1", "topic create t", ...sending.flat(), "step 1h"].join("\n"));
      await cluster.run(`expect ledger acked=${batches}`);
      await cluster.save();
      const times = [];
      while (times.length < 15) {
        const start = performance.now();
        await cluster.run("produce t by=p0");
        await cluster.save();
        times.push(performance.now() - start);
      }
      return times;
    },
    { library: `${site.dist}logarium.js`, producers, batches },
  );
  await page.close();
  return median(times);
}

for (const [name, producers] of [
  ["one producer", 1],
  ["two producers that take turns", 2],
]) {
  const [large, small] = [await saves(producers, 100_000), await saves(producers, 10_000)];
  console.log(
    `A record and a save, after 100,000 batches of ${name}: ${short(large)} ms, ${short(large / small)} times as long as after a tenth`,
  );
}
await context.close();
site.close();
