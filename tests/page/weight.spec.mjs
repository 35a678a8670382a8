// What a figure downloads, and when.
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, library, records, run, test } from "./fixtures.mjs";

const dist = new URL("../../dist/", import.meta.url);
const weigh = (name) => gzipSync(readFileSync(new URL(name, dist))).length;
const FIGURE = `<logarium-playground view="log time"><script type="text/logarium">
  topic create orders segment.bytes=512 retention.ms=1d
  produce orders count=5 every=1h
</script></logarium-playground>`;

function loaded(page, site) {
  const names = [];
  page.on("request", (request) => request.url().startsWith(site.dist) && names.push(new URL(request.url()).pathname));
  return () => names.map((name) => name.slice(new URL(site.dist).pathname.length));
}

test("all that a figure loads, bytes and why included, is at most 800 KB, gzipped", async ({ page, site }) => {
  const lessons = readdirSync(new URL("parts/", dist)).filter((name) => name.startsWith("lesson-"));
  const [heaviest] = lessons.toSorted((a, b) => weigh(`parts/${b}`) - weigh(`parts/${a}`));
  const lesson = heaviest.slice("lesson-".length, -".js".length);
  for (const address of [site.add(library(site) + FIGURE), `${site.dist}embed.html?view=log&lesson=${lesson}`]) {
    const names = loaded(page, site);
    await page.goto(address);
    await run(page, "step 1h\nwhy quorum\nview bytes");
    await expect(page.locator(".hex")).toBeVisible();
    expect(names()).toContain("logarium.wasm");
    expect(names().reduce((sum, name) => sum + weigh(name), 0)).toBeLessThanOrEqual(800_000);
  }
});

test("a figure whose engine did not load can try again", async ({ page, site }) => {
  await page.route(/logarium(\.wasm|-wasm\.js)/, (route) => route.fulfill({ status: 503 }));
  await page.goto(site.add(library(site) + FIGURE));
  await expect(page.getByRole("alert")).toContainText("HTTP 503");
  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(records(page)).toHaveCount(5);
});
