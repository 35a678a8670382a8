// Transactions on the stage and in the inspector.
import { expect, expectSeen, run } from "./fixtures.mjs";
import { warmTest } from "./warm.mjs";

const CLUSTER = "cluster brokers=3\ntopic create t partitions=2 replicas=3";
async function startWith(app, script) {
  await app.type(script);
  await app.button("Close the details").click();
}
const record = (page, offset) => page.locator(`.main[data-partition="t-0"] [data-offset="${offset}"]`);

for (const [width, height] of [
  [390, 720],
  [1366, 768],
]) {
  warmTest(
    `at ${width}x${height}, a transaction is begun, filled, aborted and committed without typing a command`,
    async ({ page, app }) => {
      await page.setViewportSize({ width, height });
      await page.emulateMedia({ reducedMotion: "reduce" });
      await startWith(app, "cluster brokers=3\ntopic create t replicas=3");
      await app.button("Add a producer").click();
      await app.card.getByLabel("transactional.id").fill("pay");
      await app.press("Add", "producer add", app.card);
      await app.press("Begin", "begin p1");
      await app.press("Send", "produce");
      await expect(record(page, 0)).toHaveClass(/\bopen\b/);
      await expectSeen(page.getByText("last stable offset 0"));
      await expectSeen(page.locator('.commit-phases [aria-current="step"]', { hasText: "open" }));

      await app.press("Abort", "abort p1");
      await app.press("Begin", "begin p1");
      await app.press("Send", "produce");
      await app.press("Commit", "commit p1");
      const kinds = ["aborted", "abort-marker", "committed", "commit-marker"];
      for (const [offset, kind] of kinds.entries()) {
        await expect(record(page, offset)).toHaveClass(new RegExp(` ${kind} `));
        await expectSeen(record(page, offset), 20);
      }
      await expect(page.getByText("last stable offset 0")).toHaveCount(0);
      const [line, marker] = [
        await page.locator(".main .last-stable").boundingBox(),
        await record(page, 3).boundingBox(),
      ];
      expect(Math.abs(line.x - marker.x - marker.width)).toBeLessThan(6);
    },
  );
}

warmTest(
  "a commit is seen to reach the coordinator, and then its markers to reach the partitions",
  async ({ page, app }) => {
    await startWith(app, `${CLUSTER}\nproducer add p transactional.id=pay\nbegin p`);
    await run(page, "produce t by=p partition=0\nproduce t by=p partition=1\nstep 1s");
    await expect(page.locator(".token")).toHaveCount(0);
    await page.locator(".stage .motion").evaluate((layer) => {
      window.flights = [];
      const note = (token) => {
        const { delay, duration } = token.getAnimations()[0].effect.getTiming();
        window.flights.push({
          name: token.className,
          text: token.textContent,
          departs: delay,
          arrives: delay + duration,
        });
      };
      new MutationObserver((changes) => changes.flatMap((change) => [...change.addedNodes]).map(note)).observe(layer, {
        childList: true,
      });
    });
    await app.button("Commit").click();
    await expect(page.locator(".token.marker")).toHaveCount(2);
    const flights = await page.evaluate(() => window.flights);
    const request = flights.find(({ text }) => text === "end");
    for (const marker of flights.filter(({ name }) => name.includes(" marker "))) {
      expect(marker.text).toBe("commit");
      expect(marker.departs).toBeGreaterThanOrEqual(request.arrives - 1);
    }
    await expect(page.locator('.commit-phases [aria-current="step"]')).toHaveText("markers written");
  },
);

warmTest("Why names the transaction that holds a consumer back", async ({ app }) => {
  const reader = "consumer add reader topic=t auto.offset.reset=earliest isolation.level=read_committed";
  await startWith(app, `${CLUSTER}\nproducer add p transactional.id=pay\nbegin p\nproduce t by=p\n${reader}\nstep 1s`);
  await app.button("reader").click();
  await app.tab("Why");
  await expectSeen(app.detail.getByText(/The transaction of pay begins at offset 0/));
});

warmTest("a consumer with an output is a processor", async ({ page, app }) => {
  await startWith(app, "cluster brokers=1\ntopic create in\ntopic create out\nproduce in value=tea");
  await app.button("Add a consumer").click();
  await app.card.getByLabel("Writes each record on to").selectOption("out");
  await app.card.getByLabel("Guarantee").selectOption("exactly-once");
  await app.press("Add", "processor add", app.card);
  await run(page, "step 10s\nexpect record out-0 0 value=TEA\nexpect record out-0 1 control=commit");
  await expectSeen(page.getByText("writes to out, exactly once"));
});

warmTest("a marker's bytes lead to its transaction's first batch, in another segment", async ({ page, app }) => {
  await startWith(
    app,
    "cluster brokers=1\ntopic create t segment.bytes=100\nproducer add p transactional.id=pay\nbegin p",
  );
  await run(page, "produce t by=p count=2\nabort p");
  await record(page, 2).click();
  await expectSeen(page.getByText("with 2 records from offset 0 on. The marker at offset 2 aborts it."));
  await app.button("Its first batch").click();
  await expect(page.locator(".fields .selected")).toContainText("offset 0, transactional");
  await app.button("Its marker").click();
  await expect(page.locator(".fields .selected")).toContainText("offset 2, control");
});
