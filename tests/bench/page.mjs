// The page in Chromium, beside PGlite and beside bare IndexedDB. Every visit is cold: it has a context of its own.
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { chromium } from "@playwright/test";
import { ensureChromium } from "../../scripts/setup/browsers.mjs";
import { serve } from "../page/site.mjs";
import { measureFirstSight } from "./first-sight.mjs";
import { median, short } from "./timing.mjs";

ensureChromium();
const [site, browser] = [await serve(), await chromium.launch({ executablePath: process.env.CHROMIUM })];
const pglite = new URL("../../node_modules/@electric-sql/pglite/dist/", import.meta.url);
for (const name of readdirSync(pglite).filter((name) => /\.(js|wasm|data)$/.test(name)))
  site.put(`/pglite/${name}`, readFileSync(new URL(name, pglite)));

async function visit(address, work, browse = () => browser.newContext()) {
  const context = await browse();
  const page = await context.newPage();
  await page.addInitScript(() => {
    window.when = {};
    addEventListener("logarium-ready", () => (window.when.ready = performance.now()));
  });
  await page.goto(address);
  return work(page).finally(() => context.close());
}

const until = async (page, name) =>
  (await page.waitForFunction((name) => window.when[name], name, { polling: 100, timeout: 120_000 })).jsonValue();

/** The page reports by itself. To poll it, Playwright would first load a large script of its own there. */
async function timeTo(code) {
  const context = await browser.newContext();
  const page = await context.newPage();
  const told = page.waitForEvent("console", { predicate: (line) => line.type() === "debug", timeout: 120_000 });
  await page.goto(site.add(`<script type="module">${code}; console.debug(performance.now())</script>`));
  return told.then((line) => Number(line.text())).finally(() => context.close());
}

const library = `import { Cluster } from "${site.dist}logarium.js"; const cluster = await Cluster.open()`;
const starts = [];
while (starts.length < 5) {
  starts.push([
    await timeTo(""),
    await timeTo(library),
    await timeTo(`${library}; await cluster.run("topic create t\\nproduce t\\nexpect ledger acked=1")`),
    await timeTo(`import { PGlite } from "/pglite/index.js"; await new PGlite().query("select 1")`),
  ]);
}
const [empty, opened, ours, theirs] = [0, 1, 2, 3].map((at) => median(starts.map((round) => round[at])));
console.log(
  `Navigation to the first acknowledged record: ${short(ours)} ms, ${short(theirs / ours)} times quicker than PGlite's first query`,
);

console.log(`Of that, an empty page takes ${short(empty)} ms, and one that only opens a cluster ${short(opened)}`);

const visits = [];
while (visits.length < 3) {
  visits.push(
    await visit(site.dist, async (page) => {
      const cold = await until(page, "ready");
      const session = await page.context().newCDPSession(page);
      const frames = await page.evaluate(async () => {
        let count = 0;
        for (const end = performance.now() + 3000; performance.now() < end; count++)
          await new Promise(requestAnimationFrame);
        return count / 3;
      });
      const week = await page.evaluate(async () => {
        const [element, start] = [document.querySelector("logarium-playground"), performance.now()];
        await element.run("step 7d");
        const ms = performance.now() - start;
        await element.pause();
        await element.save();
        return ms;
      });
      await page.waitForTimeout(1500);
      await session.send("Performance.enable");
      const busy = async () =>
        (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ScriptDuration").value;
      const before = await busy();
      await page.waitForTimeout(2000);
      return { cold, week, frames, idle: 1000 * ((await busy()) - before) };
    }),
  );
}
/** The button shows the week as a time-lapse, which waits between its parts. */
async function pressWeek(page) {
  await until(page, "ready");
  await page.waitForTimeout(3000);
  await page.getByRole("button", { name: "More about time" }).click();
  return page.getByRole("button", { name: "+7d" }).evaluate((button) => {
    const start = performance.now();
    button.click();
    return new Promise((resolve) => addEventListener("logarium-outcome", () => resolve(performance.now() - start)));
  });
}
const presses = [];
while (presses.length < 3) presses.push(await visit(site.dist, pressWeek));

const [cold, week, frames, idle] = ["cold", "week", "frames", "idle"].map((name) =>
  median(visits.map((each) => each[name])),
);
console.log(
  `step 7d on the opening scene: ${short(week)} ms, ${short(week / cold)} times the cold start of ${short(cold)} ms`,
);
console.log(`The +7d button: ${short(median(presses))} ms, ${short(median(presses) / cold)} times that cold start`);
console.log(`The opening scene: ${short(frames)} frames a second. Paused, it ran ${short(idle)} ms of script in 2 s`);

for (const rate of [1, 4]) {
  const { frames, longest } = await visit(site.dist, async (page) => {
    await until(page, "ready");
    await page.waitForTimeout(2000);
    await (await page.context().newCDPSession(page)).send("Emulation.setCPUThrottlingRate", { rate });
    return page.evaluate(async () => {
      let [count, longest] = [0, 0];
      new PerformanceObserver((tasks) => {
        longest = Math.max(longest, ...tasks.getEntries().map(({ duration }) => duration));
      }).observe({ type: "longtask" });
      for (const end = performance.now() + 10_000; performance.now() < end; count++)
        await new Promise(requestAnimationFrame);
      return { frames: count / 10, longest };
    });
  });
  const tasks = longest > 0 ? `the longest task took ${short(longest)} ms` : "no task took over 50 ms";
  console.log(`Playing for 10 s with the CPU slowed ${rate} times: ${short(frames)} frames a second, and ${tasks}`);
}

await measureFirstSight(browser, site);

// An ordinary context keeps IndexedDB in memory, so this one has a profile on disk.
const onDisk = () => chromium.launchPersistentContext("", { executablePath: process.env.CHROMIUM });
const rounds = await visit(
  site.add(""),
  (page) =>
    page.evaluate(async (library) => {
      const [{ Cluster }, rounds] = [await import(library), []];
      const timed = async (work, start = performance.now()) => work().then(() => performance.now() - start);
      const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const noise = (size) => Uint8Array.from({ length: size }, () => Math.random() * 256);
      const [value, hex] = [noise(256 << 10), noise(64 << 10).toHex()];
      for (const name of ["a", "b", "c", "d", "e"]) {
        const cluster = await Cluster.open({ storage: `idb://${name}` });
        await cluster.run(`cluster brokers=1 controllers=1\ntopic create t\nproduce t count=1024 value=hex:${hex}`);
        const save = await timed(() => cluster.save());
        await cluster.close();
        const load = await timed(() => Cluster.open({ storage: `idb://${name}` }));

        const opening = indexedDB.open(name);
        opening.onupgradeneeded = () => opening.result.createObjectStore("values");
        const database = await done(opening);
        const put = await timed(() => {
          const transaction = database.transaction("values", "readwrite", { durability: "strict" });
          for (let key = 0; key < 256; key++) transaction.objectStore("values").put(value, key);
          return new Promise((resolve) => (transaction.oncomplete = resolve));
        });
        rounds.push([
          put / save,
          (await timed(() => done(database.transaction("values").objectStore("values").getAll()))) / load,
        ]);
      }
      return rounds;
    }, `${site.dist}logarium.js`),
  onDisk,
);
const [saving, loading] = [0, 1].map((at) => short(100 * median(rounds.map((round) => round[at]))));
console.log(`64 MiB: saved at ${saving}% and loaded at ${loading}% of bare IndexedDB's speed`);

const [script, engine] = ["logarium.js", "logarium.wasm"].map(
  (name) => gzipSync(readFileSync(new URL(`../../dist/${name}`, import.meta.url))).length / 1000,
);
console.log(`Gzipped, the script is ${short(script)} KB and the engine ${short(engine)}`);

await browser.close();
site.close();
