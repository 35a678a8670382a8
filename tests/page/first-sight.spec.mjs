// A figure while its engine loads.
import { logarium } from "../node/helpers.mjs";
import { expect, expectSeen, figure, holdEngine, library, ORDERS, records, test } from "./fixtures.mjs";

const SCRIPT = `${ORDERS}\nsay "Three orders, each with an offset."\nbutton "Send two" produce orders count=2`;

function postWith(site, posterWidth) {
  const svg = logarium(["render", "-", "--width", String(posterWidth), "--out", "-"], SCRIPT).stdout;
  const [, height] = /height="(\d+)"/.exec(svg);
  site.put("/poster.svg", svg);
  site.put("/figure.scenario", SCRIPT);
  return site.add(`<meta name="viewport" content="width=device-width">${library(site)}
    <body style="max-width:680px;margin:0 auto;padding:0 14px"><p>Before.</p>
    <logarium-playground src="/figure.scenario" style="display:block">
      <img src="/poster.svg" width="${posterWidth}" height="${height}" alt="Orders" style="display:block;max-width:100%;height:auto">
    </logarium-playground><p>${"After. ".repeat(900)}</p>`);
}

for (const [width, posterWidth] of [
  [1366, 680],
  [390, 362],
  [390, 680],
]) {
  test(`at ${width} px, a poster of ${posterWidth} px is shown meanwhile, and a press on it is carried out`, async ({
    page,
    site,
  }) => {
    await page.setViewportSize({ width, height: 720 });
    const release = await holdEngine(page);
    await page.goto(postWith(site, posterWidth));
    await expect(page.getByRole("img", { name: "Orders" })).toBeInViewport({ ratio: 1 });
    await page.getByRole("button", { name: "Send two" }).click();
    release();
    await expect(records(page)).toHaveCount(5);
    await expect(page.getByRole("img", { name: "Orders" })).toBeHidden();
  });

  test(`at ${width} px, the page shifts by under 0.05 when a figure replaces a poster of ${posterWidth} px`, async ({
    page,
    site,
  }) => {
    await page.setViewportSize({ width, height: 720 });
    const release = await holdEngine(page);
    await page.goto(postWith(site, posterWidth));
    await expect(page.getByRole("button", { name: "Send two" })).toBeVisible();
    release();
    await expectSeen(records(page).last(), 10);
    const shift = await page.evaluate(async () => {
      await new Promise((resolve) => setTimeout(resolve, 300));
      const observer = new PerformanceObserver(() => {});
      observer.observe({ type: "layout-shift", buffered: true });
      return observer.takeRecords().reduce((sum, { value }) => sum + value, 0);
    });
    expect(shift).toBeLessThan(0.05);
  });
}

test("a figure whose engine cannot be downloaded keeps its poster, and says what failed", async ({ page, site }) => {
  await page.route(/logarium(\.wasm|-wasm\.js)/, (route) => route.abort());
  await page.goto(postWith(site, 680));
  await expect(page.getByRole("alert")).toContainText(
    "Logarium's engine could not be downloaded. Check your connection.",
  );
  await expect(page.getByRole("img", { name: "Orders" })).toBeVisible();
});

test("a slider that is moved and a choice that is made while the engine loads are carried out", async ({
  page,
  site,
}) => {
  const script = `slider count 1..5 value=2
    choice a x|y
    choice b x|y
    slider wait 6h..2d value=1d
    cluster brokers=1
    topic create orders
    produce orders count=$count
    say "$a $b $wait"
    button "Send to \`orders\`" produce orders`;
  const release = await holdEngine(page);
  await page.goto(site.add(library(site) + figure('view="log"', script)));
  await expect(page.getByRole("slider", { name: "wait" })).toHaveValue("43");
  await page.getByRole("slider", { name: "count" }).press("End");
  await page.getByRole("group", { name: "b", exact: true }).getByRole("button", { name: "y" }).click();
  await page.getByRole("button", { name: "Send to orders" }).click();
  release();
  await expect(records(page)).toHaveCount(6);
  await expect(page.locator(".words")).toHaveText("x y 1d");
});
