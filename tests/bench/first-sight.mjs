// How soon a reader on a slow phone sees the example post's first figure, with its poster in the page, in a file, and missing.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { median, short } from "./timing.mjs";

const SLOW_NETWORK = { offline: false, latency: 150, downloadThroughput: 1.6e6 / 8, uploadThroughput: 750e3 / 8 };
const dist = new URL("../../dist/", import.meta.url);

/** It runs in the page. The times are those of painting. */
function watch() {
  window.seen = { shift: 0 };
  const observe = (type, onEntry) =>
    new PerformanceObserver((list) => list.getEntries().forEach(onEntry)).observe({ type, buffered: true });
  observe("layout-shift", ({ value }) => (window.seen.shift += value));
  observe("element", ({ identifier, startTime }) => (window.seen[identifier] ??= startTime));
  addEventListener("logarium-ready", () => requestAnimationFrame(() => (window.seen.live ??= performance.now())));
}

async function visit(browser, address) {
  const context = await browser.newContext({ viewport: { width: 390, height: 720 } });
  const page = await context.newPage();
  const devtools = await context.newCDPSession(page);
  await devtools.send("Network.enable");
  await devtools.send("Network.emulateNetworkConditions", SLOW_NETWORK);
  await devtools.send("Emulation.setCPUThrottlingRate", { rate: 4 });
  await page.addInitScript(watch);
  await page.goto(address);
  await page.waitForFunction(() => window.seen.live, undefined, { polling: 500, timeout: 120_000 });
  await page.waitForTimeout(1000);
  return page.evaluate(() => window.seen).finally(() => context.close());
}

export async function measureFirstSight(browser, site) {
  // As a host would serve them.
  const post = readFileSync(new URL("post.html", dist), "utf8");
  const names = ["logarium.js", "logarium.wasm", ...new Set(post.match(/post\/[\w-]+\.\w+/g))];
  const poster = "post/files-362.svg";
  for (const name of [...names, poster])
    site.put(`/zipped/${name}`, gzipSync(readFileSync(new URL(name, dist))), { "content-encoding": "gzip" });
  // Without its introduction, the first figure and the text below it are on the first screen.
  const timed = post
    .replace(/<h1>.*?<h2>/s, '<h2 elementtiming="prose">')
    .replace("<img ", '<img elementtiming="poster" ');
  for (const [label, html] of [
    ["with its poster in the page", timed],
    ["with its poster in a file", timed.replace(/srcset="data:[^"]*"/, `srcset="${poster}"`)],
    ["without a poster", timed.replace(/<picture>.*?<\/picture>/gs, "")],
  ]) {
    site.put("/zipped/post.html", gzipSync(html), { "content-encoding": "gzip" });
    const visits = [];
    while (visits.length < 5) visits.push(await visit(browser, `${site.origin}/zipped/post.html`));
    const [prose, picture, live] = [(seen) => seen.prose, (seen) => seen.poster ?? seen.live, (seen) => seen.live].map(
      (time) => median(visits.map(time)),
    );
    const shift = Math.max(...visits.map((seen) => seen.shift)).toFixed(3);
    console.log(
      `First sight, ${label}: a picture after ${short(picture / prose)} times the prose's ${short(prose)} ms, live after ${short(live)} ms, and a shift of at most ${shift}`,
    );
  }
}
