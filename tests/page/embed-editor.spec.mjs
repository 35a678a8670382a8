// Embed, and saving a picture.
import { downloaded, expect, holdEngine, records, run, test, WITHOUT_MOTION } from "./fixtures.mjs";
import { serve } from "./site.mjs";
import { warmTest } from "./warm.mjs";

test.use(WITHOUT_MOTION);

const FIGURE = `cluster brokers=1
topic create orders segment.bytes=512 retention.ms=1d

produce orders count=4 every=1h
say "Four **hours** of orders."
button "+6 hours" step 6h
pause
produce orders
say "One more."`;

async function snippetOf(page, form, start) {
  await page.getByLabel(form).check();
  await expect(page.locator('.result [aria-busy="false"]')).toBeVisible();
  await expect(page.getByLabel("Snippet")).toHaveValue(start);
  return page.getByLabel("Snippet").inputValue();
}

/** The figure as the preview, a tag, an iframe in a sandbox and a link. */
async function eachForm(page, app, check) {
  const elsewhere = await serve();
  const post = await page.context().newPage();
  await check(app.card.locator("logarium-playground"));
  const tag = await snippetOf(page, "With a script tag", /^<script/);
  expect(tag).not.toMatch(/\n\s*\n/);
  await post.goto(elsewhere.add(tag));
  await check(post);
  const frame = await snippetOf(page, "As an iframe", /^<iframe/);
  await post.goto(elsewhere.add(frame.replace("<iframe", '<iframe sandbox="allow-scripts"')));
  await check(post.frameLocator("iframe"));
  await post.goto(await snippetOf(page, "As a link", /^http/));
  await check(post);
  await post.close();
  elsewhere.close();
  return tag;
}

test("a script's buttons and later pages are in every form, and the author's open panel in none", async ({
  page,
  app,
  browser,
}) => {
  await app.panel("Console");
  await page.getByLabel("Command", { exact: true }).fill(FIGURE);
  await page.keyboard.press("Enter");
  await expect(page.locator(".pages")).toContainText("1 of 2");
  await app.choose("More", "Embed");
  await expect(page.getByLabel("Script", { exact: true })).toHaveValue(FIGURE);
  const tag = await eachForm(page, app, async (figure) => {
    await expect(records(figure)).toHaveCount(4);
    await expect(figure.locator(".detail")).toHaveCount(0);
    await expect(figure.locator(".caption button")).toHaveText(["+6 hours", "Previous", "Next"]);
    await app.button("Next", figure).click();
    await expect(figure.locator(".caption p")).toHaveText("One more.");
  });

  const [waiting, link] = [await page.context().newPage(), await page.getByLabel("Snippet").inputValue()];
  const release = await holdEngine(waiting);
  await waiting.goto(link);
  await app.button("Next", waiting).click();
  release();
  await expect(waiting.locator(".caption p")).toHaveText("One more.");

  const withoutScripts = await (await browser.newContext({ javaScriptEnabled: false })).newPage();
  await withoutScripts.setContent(tag);
  await expect(withoutScripts.getByRole("img", { name: /Four hours of orders/ })).toBeVisible();
  await withoutScripts.context().close();
});

warmTest("the selected record is in every form, whatever it holds", async ({ page, app }) => {
  await run(
    page,
    'topic delete orders\ntopic create t\nproduce t\nproduce t value="</script><script>throw 1</script>"',
  );
  await run(page, 'button "Send" produce t then step 1s');
  await records(app.group("t-0")).last().click();
  await expect(page.locator(".fields")).toContainText("throw 1");
  await app.choose("More", "Embed");
  await expect(page.getByLabel("Script", { exact: true })).not.toHaveValue(/This is a live Kafka cluster/);
  await eachForm(page, app, async (figure) => {
    await expect(figure.locator("[data-highlighted]")).toHaveText("1");
    await expect(figure.locator(".fields")).toContainText("throw 1");
    await expect(app.button("Send", figure)).toBeVisible();
  });
});

warmTest("the preview follows the script, and a mistake on any page is told with its line", async ({ page, app }) => {
  await app.choose("More", "Embed");
  const script = page.getByLabel("Script", { exact: true });
  await script.fill(FIGURE);
  await expect(records(app.card)).toHaveCount(4);
  await script.fill(`${FIGURE}\nexpect topic orders records=9`);
  await expect(app.card.getByRole("alert")).toHaveText("Line 10: Expected records=9, but it is 5.");
  await expect(page.getByLabel("Snippet")).toHaveCount(0);
  await script.fill(FIGURE.replace("count=4", "count=2"));
  await expect(records(app.card)).toHaveCount(2);
  await expect(app.card.getByRole("alert")).toHaveCount(0);
});

warmTest("the page saves what it shows as SVG and as PNG", async ({ page, app }) => {
  await app.button("More").click();
  const svg = String(await downloaded(page, app.button("Save as SVG")));
  for (const name of ["shop", "orders-2", "broker-3", "c2"]) expect(svg).toContain(`>${name}<`);
  await app.button("More").click();
  const png = await downloaded(page, app.button("Save as PNG"));
  expect([String(png.subarray(1, 4)), png.readUInt32BE(16)]).toEqual(["PNG", 2 * Number(/width="(\d+)"/.exec(svg)[1])]);
  expect(png.length).toBeGreaterThan(20_000);
});

warmTest("on a laptop, the script, its preview and Copy are in sight together", async ({ page, app }) => {
  await page.setViewportSize({ width: 1366, height: 768 });
  await app.choose("More", "Embed");
  await expect(app.card.locator(".preview .record").first()).toBeInViewport({ ratio: 1 });
  await expect(app.card.locator(".source textarea")).toBeInViewport({ ratio: 1 });
  await expect(app.button("Copy", app.card)).toBeInViewport({ ratio: 1 });
});
