import { logarium } from "../node/helpers.mjs";
import {
  downloaded,
  expect,
  figure,
  LOST_WRITES,
  library,
  playground,
  run,
  test,
  WITH_MOTION,
  WITHOUT_MOTION,
} from "./fixtures.mjs";
import { warmTest } from "./warm.mjs";

test.use(WITHOUT_MOTION);

warmTest(
  "the past is as it was, acting there starts a new future, and the old one can be had back",
  async ({ page, app }) => {
    const log = () => page.locator(".log").innerText();
    await app.choose("More about time", "+1s");
    await expect(app.notice).toContainText("step 1s");
    await expect(page.locator(".cancel")).toHaveCount(0);
    await page.keyboard.press("Escape");
    const before = await log();
    await run(page, "kill broker-1\nstep 1h");
    await expect(page.locator(".cluster")).toContainText("down, fenced");
    const after = await log();

    const slider = page.getByLabel("Timeline");
    await slider.fill(
      String(await page.locator(".ticks i").evaluateAll((all) => all.findIndex((tick) => tick.matches(".fault")))),
    );
    await expect(page.locator(".past")).toContainText("Before kill broker-1");
    await expect.poll(log).toBe(before);
    await app.button("Play").click();
    await expect(page.locator(".cluster")).toContainText("down");
    await app.button("Back").click();
    await expect(page.locator(".past")).toContainText("Before kill broker-1");

    await app.press("+1m", "step 1m");
    await expect(page.locator(".past")).toHaveCount(0);
    await expect(page.locator(".cluster")).not.toContainText("down");
    await app.button("1 other future").click();
    await app.button("Go there").click();
    await expect.poll(log).toBe(after);
    await expect(page.locator(".save")).toHaveText("Saved");
  },
);

test("a trip along the timeline that is cancelled says so", async ({ page, site }) => {
  const app = playground(page);
  await page.goto(site.add(library(site) + figure('view="log time"', "topic create t")));
  await expect(app.group("t-0")).toBeVisible();
  // Every slice of work now seems slow, so the slices shrink to one event.
  await page.evaluate(() => {
    let now = performance.now();
    performance.now = () => (now += 100);
  });
  await run(page, "step 2s\nkill broker-1\nstep 1s");
  // The replay's second slice waits for a click.
  await page.evaluate(() => {
    const { postMessage } = MessagePort.prototype;
    MessagePort.prototype.postMessage = function (message) {
      setTimeout(() => addEventListener("click", () => postMessage.call(this, message), { once: true }));
    };
  });
  await app.button("Back").click();
  await app.button("Cancel").click();
  await expect(app.notice).toContainText("Cancelled");
});

warmTest("why names a setting, which can be changed on the spot", async ({ page, app }) => {
  await app.group("orders-0").locator(".record").first().click();
  await page.getByRole("button", { name: "Why is it still here?" }).click();
  await expect(app.detail).toContainText("passes retention.ms in 44m");
  await app.detail.getByLabel("retention.ms").fill("2d");
  await page.keyboard.press("Enter");
  await expect(app.detail).toContainText("passes retention.ms in 1d 23h");
});

warmTest("events are filtered, and a record is followed to its fields", async ({ page, app }) => {
  await app.press("Send", "produce");
  await app.panel("Events");
  await page.getByLabel("Filter events").fill("rolled orders-1");
  await expect(page.locator(".list li")).toHaveText([/broker-2 rolled orders-1/]);
  await page.locator(".record.sent").first().click();
  await app.tab("Journey");
  await page.getByLabel("shop to broker-1: Produce").click();
  await expect(page.locator(".diagram [open]")).toContainText(/acks\s*-1/);
});

test("what if acks had been all", async ({ page, site }) => {
  const app = playground(page);
  await page.goto(site.add(library(site) + figure("", LOST_WRITES)));
  await app.button("Next").click();
  await app.button("Rerun").click();
  await expect(page.locator(".what-if tr", { hasText: "lost" }).locator("td")).toHaveText(["lost", "3", "0"]);
});

warmTest("a link replays to the same moment and the same byte, and the command runs it", async ({ page, app }) => {
  await run(page, 'produce orders key=alice value="</script>é"\nkill broker-2\nstep 30s');
  await app.group("orders-0").locator(".record").first().click();
  await page.locator('.digits [data-at="16"]').click();
  await expect(page.locator(".fields .selected")).toContainText("magic 2");
  const seen = (page) =>
    Promise.all([".log", ".time time", ".fields .selected"].map((part) => page.locator(part).innerText()));
  const before = await seen(page);
  await app.button("Share").click();
  const link = await page.getByLabel("Link").inputValue();
  expect(String(await downloaded(page, app.button("Download", app.card)))).toContain("kill broker-2");

  const other = await page.context().newPage();
  await other.goto(link);
  await expect.poll(() => seen(other)).toEqual(before);
  expect(logarium(["run", link, "-"], "expect node broker-2 fenced=true").status).toBe(0);

  await other.goto(link.slice(0, -9));
  await expect(other.getByRole("alert")).toContainText("damaged or cut short");
  expect(logarium(["run", link.slice(0, -9)]).status).toBe(2);
});

warmTest("the console completes and remembers", async ({ page, app }) => {
  await app.panel("Console");
  const input = page.getByLabel("Command", { exact: true });
  for (const start of ["sho", "top", "o"]) {
    await input.pressSequentially(start);
    await input.press("Tab");
  }
  await expect(input).toHaveValue("show topic orders ");
  await input.press("Enter");
  await expect(app.notice).toContainText("partitions=3");
  await input.press("ArrowUp");
  await expect(input).toHaveValue("show topic orders");
});

warmTest("a lesson turns back, survives wandering off, and leaves the saved cluster alone", async ({ page, app }) => {
  await run(page, "topic create mine");
  await app.button("Learn").click();
  await app.button("Segments and rolling").click();
  await app.button("Next").click();
  await expect(page.locator(".caption")).toContainText("did not fit");
  await app.press("Send one", "produce");
  await app.button("Previous").click();
  await expect(page.locator(".track .record")).toHaveCount(5);
  await run(page, "topic delete orders");
  await app.button("Next").click();
  await expect(page.locator(".track .record")).toHaveCount(6);
  await app.button("Back to my cluster").click();
  await expect(app.group("mine-0")).toBeVisible();
});

warmTest("a thousand partitions are summed up, and only a few are drawn", async ({ page, app }) => {
  await run(page, "topic create wide partitions=1000");
  await expect(page.locator(".overview")).toContainText("1,003 partitions");
  await page.getByLabel("Partitions shown").fill("83");
  await expect(app.group("wide-999")).toBeVisible();
  expect(await page.locator(".partition").count()).toBeLessThanOrEqual(12);
});

test.describe("with motion", () => {
  test.use(WITH_MOTION);

  warmTest("at a crawl, messages travel as dots", async ({ page, app }) => {
    await app.button("More about time").click();
    await page.getByLabel("Speed", { exact: true }).selectOption({ label: "Crawl" });
    await page.keyboard.press("Escape");
    await app.press("Send", "wait=false");
    await app.button("Play").click();
    await expect(page.locator(".in-flight .loaded").first()).toBeVisible();
  });
});
