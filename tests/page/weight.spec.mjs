// A figure starts on the light engine, and moves to the whole one when the reader asks for more.
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, run, test } from "./fixtures.mjs";

const dist = new URL("../../dist/", import.meta.url);
const weigh = (name) => gzipSync(readFileSync(new URL(name, dist))).length;
const library = (site) => `<script type="module" src="${site.dist}logarium.js"></script>`;
const FIGURE = `<logarium-playground view="log time"><script type="text/logarium">
  topic create orders segment.bytes=512 retention.ms=1d
  produce orders count=5 every=1h
</script></logarium-playground>`;
const records = (page) => page.locator(".track .record");

function loaded(page, site) {
  const names = [];
  page.on("request", (request) => request.url().startsWith(site.dist) && names.push(new URL(request.url()).pathname));
  return () => names.map((name) => name.slice(new URL(site.dist).pathname.length));
}

test("all that a first figure loads is at most 450 KB, gzipped", async ({ page, site }) => {
  const lessons = readdirSync(new URL("parts/", dist)).filter((name) => name.startsWith("lesson-"));
  const [heaviest] = lessons.toSorted((a, b) => weigh(`parts/${b}`) - weigh(`parts/${a}`));
  const lesson = heaviest.slice("lesson-".length, -".js".length);
  for (const address of [site.add(library(site) + FIGURE), `${site.dist}embed.html?view=log&lesson=${lesson}`]) {
    const names = loaded(page, site);
    await page.goto(address);
    await run(page, "step 1h");
    expect(names()).toContain("logarium-light.wasm");
    expect(names().reduce((sum, name) => sum + weigh(name), 0)).toBeLessThanOrEqual(450_000);
  }
});

test("the run, its past and its marks come along to the whole engine", async ({ page, site }) => {
  const names = loaded(page, site);
  await page.goto(site.add(library(site) + FIGURE));
  await run(page, "mark here\nproduce orders value=undone\nrewind here\nproduce orders value=kept");
  await page.getByRole("button", { name: "Back" }).click();
  await expect(records(page)).toHaveCount(5);
  expect(names()).not.toContain("logarium.wasm");

  await records(page).last().click();
  await expect(page.locator(".fields")).toContainText("message-4");
  await expect(records(page)).toHaveCount(5);
  await page
    .getByRole("button", { name: /present/i })
    .first()
    .click();
  await expect(records(page)).toHaveCount(6);
  await run(page, "rewind here");
  await expect(records(page)).toHaveCount(5);
  expect(names().filter((name) => name.endsWith(".wasm"))).toEqual(["logarium-light.wasm", "logarium.wasm"]);
});

test("a figure that plays for long moves to the whole engine, which ends its journal", async ({ page, site }) => {
  const names = loaded(page, site);
  await page.goto(site.add(library(site) + FIGURE));
  const play = (ticks) =>
    page.evaluate(async (ticks) => {
      const figure = document.querySelector("logarium-playground");
      while (ticks-- > 0) await figure.run("step 1ms");
    }, ticks);
  await play(1000);
  expect(names()).not.toContain("logarium.wasm");
  await play(9000);
  await expect.poll(names).toContain("logarium.wasm");
  await run(page, "produce orders\nwhy partition orders-0");
  await expect(records(page)).toHaveCount(6);
});

test("without the whole engine a figure says so and goes on, and it can be asked for again", async ({ page, site }) => {
  const zipped = "producer add z compression.type=zstd\nproduce orders by=z";
  await page.route(/logarium(\.wasm|-wasm\.js)/, (route) => route.abort());
  await page.goto(site.add(library(site) + FIGURE));
  await expect(run(page, zipped)).rejects.toThrow();
  await page.getByRole("button", { name: "Why? (partition orders-0)" }).click();
  await expect(page.getByRole("dialog")).toContainText("did not load");
  await run(page, "produce orders");
  await expect(records(page)).toHaveCount(6);

  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.locator(".reasons")).toContainText("leads");
  await run(page, zipped);
  await expect(records(page)).toHaveCount(7);
});

test("a slow download is told of, can be cancelled, and holds up no other figure", async ({ page, site }) => {
  await page.route(/logarium\.wasm/, () => {});
  await page.goto(site.add(`${library(site)}${FIGURE}<div style="height:4000px"></div>${FIGURE}`));
  const asked = page.evaluate(() =>
    document
      .querySelector("logarium-playground")
      .run("why partition orders-0")
      .catch((error) => error.name),
  );
  await expect(page.locator(".notice").first()).toContainText("Loading the rest");
  await page.getByRole("button", { name: "Cancel" }).click();
  expect(await asked).toBe("AbortError");
  const second = page.locator("logarium-playground").last();
  await second.scrollIntoViewIfNeeded();
  await expect(records(second)).toHaveCount(5);
});

test("a figure whose engine did not load can try again", async ({ page, site }) => {
  await page.route(/logarium-light/, (route) => route.fulfill({ status: 503 }));
  await page.goto(site.add(library(site) + FIGURE));
  await expect(page.getByRole("alert")).toContainText("HTTP 503");
  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(records(page)).toHaveCount(5);
});
