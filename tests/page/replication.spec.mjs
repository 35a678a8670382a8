import { expect, run, test, WITH_MOTION, WITHOUT_MOTION } from "./fixtures.mjs";
import { warmTest } from "./warm.mjs";

test.use(WITHOUT_MOTION);

warmTest("a diverged tail is drawn, is truncated, and its loss leads to the election", async ({ page, app }) => {
  await app.type(`topic create t assignment=1:2
    producer add hasty acks=1
    produce t count=3
    step 1s
    cut broker-1 broker-2
    produce t count=2 by=hasty
    step 2s`);
  const partition = app.group("t-0");
  await expect(partition.locator(".uncommitted")).toHaveText(["3", "4"]);
  await expect(partition).toContainText(/out of the ISR in \d+ s/);
  const lefts = await partition
    .locator('[data-offset="0"]')
    .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().left));
  expect(lefts).toEqual([lefts[0], lefts[0]]);

  await app.type("kill broker-1\nstep 15s");
  await expect(partition.locator(".diverged")).toHaveText(["3", "4"]);
  await app.type("heal\nstart broker-1\nstep 15s");
  await expect(partition.locator(".record")).toHaveText(["0", "1", "2", "0", "1", "2"]);

  await app.panel("Ledger");
  await expect(page.locator(".ledger")).toContainText("t-0 lost 2 acknowledged records from offset 3.");
  await app.button("See what led to it").click();
  await expect(page.locator(".events .selected")).toContainText("made broker-2 leader of t-0");
});

test.describe("with motion", () => {
  test.use(WITH_MOTION);

  warmTest("the quorum view shows an election", async ({ page, app }) => {
    await app.button("Controllers: 3 of 3 up").click();
    await expect(page.locator(".quorum")).toContainText("Topic orders");
    await expect(page.locator(".voter.follower")).toContainText(["voted for", "voted for"]);
    await expect(page.locator(".copy .record")).toHaveCount(30);
    await page.locator(".voter.leader button").click();
    await app.press("Power off", "power-off controller-");
    await app.button("Controllers: 2 of 3 up, no leader").click();
    await run(page, "step 1s");
    await expect(page.locator(".ring-box")).toContainText(/times out in \d s/);
    await run(page, "step 5s");
    await expect(page.locator(".ring-box .token.vote").first()).toBeAttached();
    await expect(page.locator(".voter.leader")).toContainText(/leader, epoch [2-9]/);
    await expect(page.locator(".quorum tbody tr").first()).toContainText("LeaderChange");
  });
});

warmTest("each fault is on the thing that it hits", async ({ page, app }) => {
  const chip = page.locator(".cluster .chip", { hasText: /^\s*broker-2/ });
  const faults = [
    ["Freeze", "freeze broker-2", "frozen"],
    ["Thaw", "thaw broker-2", /^\s*broker-2\s*$/],
    ["Isolate", "isolate broker-2", "isolated"],
    ["Cut", "cut broker-2 broker-1", "cut from broker-1"],
    ["Slow", "slow broker-2 network=500ms", "slow network 500ms"],
    ["Skew", "skew broker-2 +2h", "clock ahead 2h"],
    ["Heal", "heal", /broker-2\s+clock ahead 2h\s*$/],
    ["Limit", "disk broker-2 capacity=16KiB", "disk of 16 KiB"],
    ["Stop", "stop broker-2", "down"],
    ["Wipe", "wipe broker-2", "down"],
    ["Start", "start broker-2", "starting"],
  ];
  await chip.click();
  await app.detail.getByText("More faults").click();
  for (const [label, command, shown] of faults) {
    await app.press(label, command, app.detail);
    await expect(chip).toContainText(shown);
  }
  await app.button("shop").click();
  await app.press("Lose a response", "drop-response shop");
});
