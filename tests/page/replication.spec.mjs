import { expect, test } from "./fixtures.mjs";

test("a diverged tail is drawn, is truncated, and its loss leads to the election", async ({ page, app }) => {
  await app.type(`topic create t assignment=1:2
    producer add hasty acks=1
    produce t count=3
    step 1s
    cut broker-1 broker-2
    produce t count=2 by=hasty
    step 2s`);
  const partition = app.group("t-0");
  await partition.getByRole("button", { name: /in sync/ }).click();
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

  await page.getByRole("button", { name: /^Ledger/ }).click();
  await expect(page.locator(".ledger")).toContainText("t-0 lost 2 acknowledged records from offset 3.");
  await app.button("See what led to it").click();
  await expect(page.locator(".events .selected")).toContainText("made broker-2 leader of t-0");
});

test("the quorum view shows an election", async ({ page, app }) => {
  await app.button("3 of 3 up").click();
  await expect(page.locator(".quorum")).toContainText("Topic orders");
  await expect(page.locator(".controllers .leader")).toContainText("quorum check");
  await expect(page.locator(".controllers .follower")).toContainText(["fetch timer", "fetch timer"]);
  await page.locator(".controllers .leader .chip").click();
  await app.press("Power off", "power-off controller-");
  await expect(page.locator(".cluster")).toContainText("2 of 3 up, no leader");
  await app.press("+1s", "step 1s");
  await expect(page.locator(".controllers")).toContainText(/times out in \d s/);
  await app.press("+1m", "step 1m");
  await expect(page.locator(".controllers .leader")).toContainText(/leader in epoch [2-9]\s+voted for/);
  await expect(page.locator(".quorum tbody tr").first()).toContainText("LeaderChange");
});

test("each fault is on the thing that it hits", async ({ page, app }) => {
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
  for (const [label, command, shown] of faults) {
    await chip.click();
    await app.card.getByText("More faults").click();
    await app.press(label, command, app.card);
    await expect(chip).toContainText(shown);
  }
  await app.button("shop").click();
  await app.press("Lose a response", "drop-response shop");
});
