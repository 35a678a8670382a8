import { expect, test, WITHOUT_MOTION } from "./fixtures.mjs";
import { warmTest } from "./warm.mjs";

test.use(WITHOUT_MOTION);

warmTest("a key's way to its partition is shown as it is typed", async ({ page, app }) => {
  await app.type("topic create wide partitions=15");
  await page.getByRole("combobox", { name: "Topic" }).selectOption("wide");
  await page.getByLabel("Key").fill("TT0124");
  await expect(app.group("shop")).toContainText("This key goes to wide-10");
  await app.panel("Keys");
  await expect(app.detail.locator(".hash")).toContainText(/murmur2\s*\d+\s+mod 15 = 10/);
  await app.detail.getByText("Other clients hash otherwise").click();
  await expect(app.detail).toContainText("54 54 30 31 32 34");
  await expect(app.detail).toContainText(/crc32\s+\d+ mod 15 = 9/);
  await app.button("Send").click();
  await expect(app.notice).toContainText("Written to wide-10");
});

warmTest("a batch fills while it lingers, and metadata goes stale until a request fails", async ({ app }) => {
  await app.type("producer add p linger.ms=10s\nproduce orders by=p partition=0 count=3 every=1s wait=false\nstep 3s");
  await expect(app.group("p")).toContainText(/3 records for orders-0, lingers for 7s/);
  await app.type("step 8s\nkill leader:orders-0\nstep 15s");
  await app.button("stale metadata", app.group("p")).click();
  await expect(app.detail.locator("tbody tr").first()).toHaveText(/orders-0\s*broker-1\s*broker-2/);
  await app.type("produce orders by=p partition=0");
  await expect(app.group("p")).not.toContainText("stale");
});

warmTest("lingering makes fuller batches and costs latency", async ({ app }) => {
  await app.type("topic create fast partitions=3 replicas=3\ntopic delete orders\nproducer add p");
  await app.button("p").click();
  await app.tab("Settings");
  for (const [run, linger] of ["1", "50"].entries()) {
    await app.detail.getByLabel("acks").selectOption("1");
    await app.detail.getByLabel("linger.ms").fill(linger);
    await app.button("Run").click();
    await expect(app.detail.locator("circle")).toHaveCount(run + 1);
  }
  const column = async (at) =>
    (await app.detail.locator(`td:nth-child(${at})`).allTextContents()).map(Number.parseFloat);
  for (const [short, long] of [await column(4), await column(5)]) expect(long).toBeGreaterThan(2 * short);
});

warmTest("assignment and ownership part, and a frozen member still believes", async ({ page, app }) => {
  const group = app.group("Diagram of billing");
  await app.button("Group billing").click();
  await expect(app.group("Member c1")).toContainText(/heartbeat in \d s/);
  await group.getByRole("button", { name: /orders-2/ }).click();
  await app.press("Release for c2", "release c2 orders-2");
  await expect(app.group("Group billing")).toContainText("assigned to c2, not claimed");
  await app.type("produce orders partition=2 count=50 every=1s");
  await app.panel("Group");
  await group.getByRole("button", { name: /orders-2/ }).click();
  await expect(app.detail).toContainText(/at most 5\d/);
  await app.press("Claim for c1", "claim c1 orders-2");
  await expect(app.detail.getByRole("alert")).toContainText("not assigned to c1");
  await page.keyboard.press("Escape");
  await app.type("freeze c1\nstep 1m");
  await app.panel("Group");
  await expect(group.getByRole("button", { name: "orders-0, owned by c2" })).toBeVisible();
  await expect(group).toContainText("orders-0: c1 believes it owns this");
});

warmTest("compaction leaves gaps, and shows its before and after", async ({ app }) => {
  await app.type("topic create state cleanup.policy=compact segment.bytes=400\nproduce state keys=2 count=9\nstep 20s");
  await expect(app.group("state-0").locator(".gap")).toHaveCount(6);
  await app.button("compacted: before and after").click();
  await expect(app.detail).toContainText("8 records in 2 segments");
  await expect(app.detail.locator(".cells").last().locator(".keyed")).toHaveText(["6", "7"]);
});
