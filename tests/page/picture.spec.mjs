// The stage and its motion, by what is in sight on a laptop and on a phone.
import { crossedByWires, expect, expectSeen, figure, library, run, test } from "./fixtures.mjs";
import { warmTest } from "./warm.mjs";

const SIZES = { laptop: { width: 1366, height: 768 }, phone: { width: 390, height: 720 } };

/** From now on, notes each token that is set in motion, with when it leaves and where it ends. */
const watchTokens = (page) =>
  page.locator(".stage .motion").evaluate((layer) => {
    window.tokens = [];
    new MutationObserver((changes) => {
      for (const token of changes.flatMap((change) => [...change.addedNodes])) {
        const { effect } = token.getAnimations()[0];
        const [x, y] = effect
          .getKeyframes()
          .at(-1)
          .transform.match(/-?[\d.]+/g)
          .map(Number);
        const origin = layer.getBoundingClientRect();
        window.tokens.push({
          kind: token.classList[2] ?? token.classList[1],
          text: token.textContent,
          delay: effect.getTiming().delay,
          x: origin.x + x,
          y: origin.y + y,
        });
      }
    }).observe(layer, { childList: true });
  });
const tokens = (page, kind) => page.evaluate((kind) => window.tokens.filter((token) => token.kind === kind), kind);
const settled = (page) =>
  page.waitForFunction(() => document.querySelector("logarium-playground").shadowRoot.getAnimations().length === 0);

test.describe("on a laptop", () => {
  test.use({ viewport: SIZES.laptop });

  warmTest(
    "the first screen has the whole cluster, and at most 35 controls beside the records",
    async ({ page, app }) => {
      for (const name of ["shop", "orders-0", "orders-1", "orders-2", "c1", "c2"])
        await expectSeen(app.group(name), 40);
      await expectSeen(page.locator(".legend"), 30);
      expect(
        await page.locator(".page :is(button:not(.segment), input, select, textarea, a):visible").count(),
      ).toBeLessThanOrEqual(35);
      // For each partition: one from the producer, two to the followers, one to a consumer.
      await expect(page.locator(".wire")).toHaveCount(12);
    },
  );

  warmTest(
    "a record travels to its leader and the followers, and only then is acknowledged and read",
    async ({ page, app }) => {
      await run(page, "cancel shop all\nstep 1s");
      await settled(page);
      await watchTokens(page);
      await app.press("Send", "produce");
      await run(page, "step 5ms");
      await expect.poll(() => tokens(page, "deliver")).toHaveLength(1);
      const [[produce], copies, [ack]] = await Promise.all(
        ["produce", "copy", "ack"].map((kind) => tokens(page, kind)),
      );
      expect(copies.map(({ delay }) => produce.delay < delay && delay < ack.delay)).toEqual([true, true]);
      await settled(page);
      const box = await page.locator(".leader .record.sent").boundingBox();
      expect(Math.hypot(produce.x - box.x - box.width / 2, produce.y - box.y - box.height / 2)).toBeLessThan(6);
    },
  );

  test("a follower's high watermark is never seen ahead of its leader's", async ({ page, app }) => {
    await run(page, "cancel shop all\nstep 1s");
    await settled(page);
    await app.group("orders-0").evaluate((partition) => {
      const placeOf = (watermark) => watermark.getBoundingClientRect().x;
      const watch = () => {
        const furthest = Math.max(...[...partition.querySelectorAll(".watermark")].map(placeOf));
        const lead = furthest - placeOf(partition.querySelector(".leader .watermark"));
        window.greatestLead = Math.max(window.greatestLead ?? 0, lead);
        requestAnimationFrame(watch);
      };
      watch();
    });
    await app.press("Send", "produce");
    await run(page, "step 600ms");
    await page.evaluate(() => new Promise(requestAnimationFrame));
    await settled(page);
    expect(await page.evaluate(() => window.greatestLead)).toBeLessThan(1);
  });

  test("an hour is a time-lapse that says what it changed, and leaves the bytes of one step", async ({ page, app }) => {
    await run(page, "mark before");
    await watchTokens(page);
    await page.locator(".time time").evaluate((clock) => {
      window.times = new Set();
      new MutationObserver(() => window.times.add(clock.textContent)).observe(clock, {
        subtree: true,
        characterData: true,
      });
    });
    await app.press("+1h", "step 1h");
    await expect(app.notice).toContainText(/\d+ records acknowledged, \d+ segments rolled, \d+ segments deleted\./);
    expect(await page.evaluate(() => window.times.size)).toBeGreaterThan(2);
    expect(await tokens(page, "deleted")).not.toHaveLength(0);
    const files = async () => [
      (await run(page, "files broker-1")).text,
      (await run(page, "fetch orders-2 offset=50")).text,
    ];
    const watched = await files();
    await run(page, "rewind before\nstep 1h");
    expect(await files()).toEqual(watched);
  });

  warmTest("a change of leader and of owner, a truncation and a compaction are each seen", async ({ page, app }) => {
    await run(
      page,
      "topic create t assignment=1:2\ntopic create state cleanup.policy=compact segment.bytes=400 assignment=3\nproducer add hasty acks=1\nproduce t count=3\nproduce state keys=2 count=9",
    );
    await run(page, "cut broker-1 broker-2\nproduce t count=2 by=hasty");
    await expect(app.group("t-0").locator(".uncommitted")).toContainText(["3", "4"]);
    await watchTokens(page);
    await run(page, "kill broker-1\nkill c2\nstep 1m");
    const handovers = async () => (await tokens(page, "handover")).map(({ text }) => text);
    await expect.poll(handovers).toEqual(expect.arrayContaining(["leader", "orders-2"]));
    expect(await tokens(page, "compacted")).not.toHaveLength(0);
    await app
      .group("t-0")
      .getByRole("button", { name: /in sync/ })
      .click();
    await expect(app.group("t-0").locator(".diverged")).toHaveCount(2);
    await settled(page);
    await run(page, "heal\nstart broker-1\nstep 15s");
    await expect.poll(async () => (await tokens(page, "truncated")).map(({ text }) => text)).toEqual(["3", "4"]);
  });

  warmTest("with reduced motion nothing moves, and what changed is marked", async ({ page, app }) => {
    await page.emulateMedia({ reducedMotion: "reduce" });
    await watchTokens(page);
    await app.press("Send", "produce");
    await expectSeen(page.locator(".leader .record.sent[data-changed]"));
    expect(await page.evaluate(() => window.tokens)).toEqual([]);
  });

  test("a paused page runs no script", async ({ page, app }) => {
    await expect(app.button("Saved")).toBeVisible();
    await settled(page);
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable");
    const scriptTime = async () =>
      (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ScriptDuration").value;
    const spentInASecond = async () => {
      const before = await scriptTime();
      await new Promise((resolve) => setTimeout(resolve, 1000));
      return (await scriptTime()) - before;
    };
    await expect.poll(spentInASecond).toBe(0);
  });

  warmTest("a link is cut by touching it, and the cut is drawn in both arrangements", async ({ page, app }) => {
    const wire = page.locator('.wire[data-ends="broker-3 shop"]');
    const { x, y } = await wire.locator(".line").evaluate((path) => {
      const { x, y } = path.getPointAtLength(path.getTotalLength() * 0.8).matrixTransform(path.getScreenCTM());
      return { x, y };
    });
    await page.mouse.click(x, y);
    await app.press("Cut", "cut broker-3 shop", app.detail);
    await expect(wire.locator(".mark")).toBeInViewport();
    await app.button("Arrange by broker").click();
    await expect(app.group("broker-1").locator(".replica")).toHaveCount(3);
    await expect(page.locator(".wire.cut .mark")).toBeInViewport();
    await app.tab("Requests");
    await app.detail.locator("summary", { hasText: "Produce response" }).first().click();
    await expect(app.detail.locator("[open]")).toContainText(/partition\s*orders-2\s*error_code\s*NONE\s*base_offset/);
  });

  warmTest(
    "partitions are added and clients removed by direct controls, and the focus stays in the page",
    async ({ page, app }) => {
      await app.press("Add a partition to orders", "partitions=4");
      await expect(app.group("orders-3")).toBeVisible();
      await app.button("c2").click();
      await app.press("Remove", "remove c2");
      await expect(app.group("c2")).toHaveCount(0);
      await expect(page.locator(".page :focus")).toHaveCount(1);
      await app.button("Close the details").click();
      await expect(page.locator(".page:focus, .page :focus")).toHaveCount(1);
    },
  );

  warmTest("going back leaves the form as it was", async ({ page, app }) => {
    await run(page, "topic create payments\nproducer add till");
    await page.getByRole("combobox", { name: "Topic" }).selectOption("payments");
    await page.getByRole("combobox", { name: "Producer" }).selectOption("till");
    await page.getByLabel("Key").fill("bob");
    await page.getByLabel("Timeline").fill("0");
    await expect(page.locator(".sending")).toContainText("payments does not exist yet");
    await app.button("Return to the present").click();
    await expect(page.getByLabel("Key")).toHaveValue("bob");
    await app.press("Send", "produce payments key=bob value=hello by=till");
  });

  warmTest("what if compares one moment, and goes with its future", async ({ page, app }) => {
    await run(
      page,
      "cancel shop all\ntopic create t assignment=1:2\nproducer add p acks=1\nproduce t count=forever every=1s by=p\nfreeze broker-2\nproduce t by=p",
    );
    await app.panel("Ledger");
    const askedAt = await page.locator(".time time").innerText();
    await app.button("Rerun").click();
    // With acks=all the last command waits for seconds, in which more is sent.
    await expect(page.locator(".what-if small")).toContainText("Both as of");
    await expect(page.locator(".what-if small")).not.toContainText(askedAt);
    const [was, wouldBe] = await page
      .locator(".what-if tr", { hasText: "acknowledged" })
      .locator("b")
      .allTextContents();
    expect(Number(was)).toBeGreaterThanOrEqual(Number(wouldBe));
    await app.button("Back").click();
    await expect(page.locator(".what-if table")).toHaveCount(0);
  });

  warmTest(
    "twelve brokers, a thousand partitions and fifty consumers are summed up, and can be searched",
    async ({ page, app }) => {
      test.slow();
      const consumers = Array.from({ length: 50 }, (_, at) => `consumer add w${at} topic=wide group=many`);
      await run(page, ["broker add\n".repeat(9), "topic create wide partitions=1000", ...consumers].join("\n"));
      await expect(app.group("Group many").locator(".client")).toHaveCount(4);
      await page.getByLabel("Find a topic or partition").fill("WIDE-987");
      await expectSeen(app.group("wide-987"), 40);
      await app.panel("Records");
      await page.getByRole("combobox", { name: "Partition" }).selectOption("wide-999");
    },
  );
});

for (const [name, viewport] of Object.entries(SIZES)) {
  test.describe(`at the size of a ${name}`, () => {
    test.use({ viewport });

    warmTest("the bars take at most a quarter of the height, also in the past", async ({ page, app }) => {
      await app.press("Send", "produce");
      await app.button("Back").click();
      await expectSeen(app.button("Return to the present"));
      const heights = await page.locator("header, .foot").evaluateAll((all) => all.map((each) => each.offsetHeight));
      expect(heights[0] + heights[1]).toBeLessThanOrEqual(viewport.height / 4);
    });

    warmTest("no word of the opening scene is cut short", async ({ page, app }) => {
      await expectSeen(app.group("orders-0"), 40);
      const cutShort = (all) =>
        all
          .filter((each) => getComputedStyle(each).textOverflow === "ellipsis" && each.scrollWidth > each.clientWidth)
          .map((each) => each.textContent);
      expect(await page.locator("header *, .stage *").evaluateAll(cutShort)).toEqual([]);
    });

    warmTest("a new topic with a long name, and the record sent to it, come into view", async ({ page, app }) => {
      const topic = "prod.payments.customer_invoice_events.v1";
      await run(page, "topic create filler partitions=20");
      await app.button("Add a topic").click();
      await app.card.getByLabel("Name").fill(topic);
      await app.press("Create", "topic create", app.card);
      await expectSeen(app.group(`${topic}-0`), 40);
      await app.press("Send", "produce");
      await expectSeen(page.locator(".record.sent").first(), 20);
      await run(page, `consumer add long topic=${topic} group=${topic}\nstep 10s`);
      const overflow = (all) => all.map((each) => each.scrollWidth - each.clientWidth);
      expect(await page.locator("html, .middle, .producers, .brokers, .consumers").evaluateAll(overflow)).toEqual([
        0, 0, 0, 0, 0,
      ]);
    });

    warmTest("a refusal is in sight, and an emptied setting goes back to its default", async ({ page, app }) => {
      await app.button("orders").click();
      await app.detail.getByLabel("retention.ms", { exact: true }).fill("soon");
      await app.button("Apply").click();
      await expectSeen(app.detail.getByRole("alert"));
      await app.detail.getByLabel("retention.ms", { exact: true }).fill("");
      await app.press("Apply", "retention.ms=null");
      await expect(app.detail.getByLabel("retention.ms", { exact: true })).toHaveValue("7d");
      await app.panel("Records");
      await page.getByLabel("From offset").fill("abc");
      await app.button("Fetch").click();
      await expectSeen(app.detail.getByRole("alert"));
    });

    warmTest(
      "a damaged file's bytes are in sight with its segment, and then what recovery did",
      async ({ page, app }) => {
        const file = "orders-0/00000000000000000000.log";
        await run(page, `corrupt broker-1 ${file} at=160\nview bytes broker-1 ${file}`);
        await expect(page.locator(".verdict.damaged")).toBeVisible();
        await expectSeen(page.locator(".hex"), 80);
        await expectSeen(app.group("orders-0").locator(".main .track"), 40);
        await run(page, "kill broker-1\nstart broker-1\nstep 20s");
        await expect(app.group("Recovery")).toContainText(/kept 0 to 0\s*cut from 1\s*copied back 1 to \d+/);
        await expectSeen(app.group("Recovery"), 40);
      },
    );

    warmTest("a cut wire keeps off the buttons and the words", async ({ page, app }) => {
      await run(page, "cut broker-1 controller-1\ncut broker-3 c1\ncut broker-2 c2\ncut shop c1");
      await expect(app.button("Heal the network")).toBeVisible();
      await expect(page.locator(".wire.cut").nth(2)).toBeAttached();
      await expect.poll(() => crossedByWires(page)).toEqual([]);
    });

    test("a figure's wires keep off the words, in both arrangements", async ({ page, site }) => {
      const script = `topic create customer-orders partitions=2 replicas=2 retention.ms=1d
        producer add shop
        producer add till
        consumer add a topic=customer-orders group=billing
        consumer add b topic=customer-orders group=billing
        produce customer-orders by=shop keys=4 count=4
        produce customer-orders by=till keys=4 count=4
        step 10s
        layers producers logs consumers settings`;
      for (const view of ["map", "log"]) {
        await page.goto(site.add(library(site) + figure(`view="${view}" style="max-width:680px"`, script)));
        await expect(page.locator(".wire").nth(5)).toBeAttached();
        await expect.poll(() => crossedByWires(page)).toEqual([]);
      }
    });

    test("each diagram is a figure's view", async ({ page, site }) => {
      const script = `cluster brokers=2
        topic create t partitions=3 replicas=2 index.interval.bytes=150
        producer add p
        consumer add a topic=t group=g
        consumer add b topic=t group=g
        produce t by=p count=10 partition=0 size=10
        step 10s`;
      const open = async (view) => {
        await page.goto(
          site.add(`<script type="module" src="${site.dist}logarium.js"></script>
          <logarium-playground view="${view}"><script type="text/logarium">${script}</script></logarium-playground>`),
        );
        await run(page, "help pause");
      };
      await open("keys");
      await page.getByRole("button", { name: "Send" }).click();
      await expectSeen(page.locator(".target.chosen .record.sent"), 20);

      await open("index");
      await page.getByRole("slider").fill("7");
      await expectSeen(page.locator(".entry.chosen"), 20);
      await expect(page.locator(".entry.chosen b, .stored.found b")).toHaveText(["6", "7"]);

      await open("group");
      await run(page, "kill b\nstep 5s");
      await expectSeen(page.getByText(/expelled in \d+ s/));
      await expectSeen(page.locator(".phases [aria-current=step]"));
      await expect(page.locator(".curves .late")).toHaveCount(1);

      await open("quorum");
      await expectSeen(page.locator(".voter.leader button"), 40);
      await expectSeen(page.locator(".copy").last(), 20);

      await open("map");
      await expectSeen(page.locator(".broker").first(), 100);
      await expect(page.locator('.wire[data-ends="broker-1 p"]')).toBeInViewport();
    });
  });
}
