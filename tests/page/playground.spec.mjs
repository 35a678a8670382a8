import { expect, run, test } from "./fixtures.mjs";
import { warmTest } from "./warm.mjs";

test("a first visit shows a live cluster", async ({ page, app }) => {
  await expect(page.locator(".cluster .chip")).toHaveText([/broker-1/, /broker-2/, /broker-3/]);
  await expect(app.button("Controllers: 3 of 3 up")).toBeVisible();
  await expect(page.locator(".partition")).toHaveCount(3);
  await expect(app.group("Group billing")).toContainText("shares the partitions");
  await expect(app.group("c1")).toContainText("reads orders-0, orders-1");
  await expect(app.group("c2")).toContainText("reads orders-2");
  const before = await page.locator(".track .record").allTextContents();
  await app.button("Play").click();
  await expect(page.locator(".track .record")).not.toHaveText(before);
});

warmTest("create a topic, produce a keyed record, and fetch from an offset", async ({ page, app }) => {
  await app.button("Add a topic").click();
  await app.press("Create", "topic create payments", app.card);
  await page.getByRole("combobox", { name: "Topic" }).selectOption("payments");
  for (const [offset, value] of ["first", '<img src=x onerror="alert(1)">'].entries()) {
    await page.getByLabel("Value").fill(value);
    await app.button("Send").click();
    await expect(app.notice).toContainText(`Written to payments-0 at offset ${offset}.`);
  }
  await app.panel("Records");
  await page.getByRole("combobox", { name: "Partition" }).selectOption("payments-0");
  await page.getByLabel("From offset").fill("1");
  await app.press("Fetch", "fetch payments-0 offset=1");
  await expect(page.locator("tbody td")).toHaveText(["1", /day 1/, "alice", '<img src=x onerror="alert(1)">']);
  await expect(page.locator("img")).toHaveCount(0);
  await run(page, "produce payments header.from=web\nfetch payments-0 offset=2");
  await expect(page.locator("tbody td").nth(4)).toHaveText("from: web");
});

warmTest("segments roll by size and by age, and retention deletes them", async ({ page, app }) => {
  const segments = app.group("orders-0").locator(".main .segment");
  const before = await segments.count();
  await app.press("+1m", "step 1m");
  expect(await segments.count()).toBeGreaterThan(before);

  await app.type("topic create idle segment.ms=30m\nproduce idle");
  await app.press("+1h", "step 1h");
  await expect(app.group("orders-2")).toContainText(/log starts at \d+/);
  await expect(page.getByLabel("Segment 0 of orders-2")).toHaveCount(0);
  await expect(app.group("idle-0")).toContainText("rolls at the next append");
  await app.type("produce idle");
  await expect(app.group("idle-0").locator(".segment .records")).toHaveText(["0", "1"]);
  expect(await app.type("fetch orders-2 offset=0")).toContain("OFFSET_OUT_OF_RANGE");
});

warmTest("a killed consumer is expelled, and its partitions move", async ({ app }) => {
  await app.button("c2").click();
  await app.press("Kill", "kill c2");
  await expect(app.group("c2")).toContainText(/expelled in 4\d s/);
  await expect(app.group("c1")).not.toContainText("orders-2");
  await app.press("+1m", "step 1m");
  await expect(app.group("c1")).toContainText("reads orders-0, orders-1, orders-2");
});

warmTest("a killed broker is fenced, and its partitions fail over", async ({ page, app }) => {
  await app.button("broker-1").click();
  await app.press("Kill", "kill broker-1");
  await expect(page.locator(".cluster")).toContainText(/fenced in \d+ s/);
  await app.press("+1m", "step 1m");
  await expect(page.locator(".cluster")).toContainText("down, fenced");
  await expect(app.group("orders-0").locator(".main .who")).toHaveText(/broker-2\s+leader/);
  await expect(app.group("orders-0")).toContainText("2 of 3 replicas in sync");
});

warmTest("a segment opens to its bytes, beside their fields", async ({ page, app }) => {
  await app.group("orders-0").locator(".record").first().click();
  await expect(page.locator(".fields .selected")).toContainText('offset 0, key "key-');
  await expect(page.locator(".fields")).toContainText(/crc 0x\w{8}, valid/);
  await page.locator('.digits [data-at="16"]').click();
  await expect(page.locator(".digits .selected")).toHaveText(["02"]);
  await expect(page.locator(".fields .selected")).toContainText("magic 2");
});

warmTest("a reload finds topics, records and committed offsets", async ({ page, app }) => {
  await app.type(`topic create kept replicas=3
    consumer add k topic=kept group=keepers auto.offset.reset=earliest
    produce kept key=a value="still here"
    step 20s`);
  await expect(app.button("Saved")).toBeVisible();
  await page.reload();
  await app.button("Pause").click();
  expect(await app.type("fetch kept-0 offset=0")).toContain('value="still here"');
  expect(await app.type("show group keepers kept-0")).toContain("committed=1");
  expect(await app.type("show ledger")).toContain("lost=0 duplicated=0 reordered=0 redelivered=0");
});

warmTest("a mistake is named, and a card stays open to mend it", async ({ app }) => {
  await app.button("Add a topic").click();
  await app.card.getByLabel("retention.ms").fill("soon");
  await app.button("Create").click();
  await expect(app.card.getByRole("alert")).toContainText('but found "soon"');
  await expect(app.group("payments-0")).toHaveCount(0);
});

warmTest("a long step can be cancelled", async ({ page, app }) => {
  await app.panel("Console");
  await page.getByLabel("Command", { exact: true }).fill("step 300d exact");
  await page.keyboard.press("Enter");
  await app.button("Cancel").click();
  await expect(app.notice).toContainText("Cancelled");
  await app.choose("More about time", "+1s");
  await expect(app.notice).toContainText("step 1s");
  await expect(page.locator(".cancel")).toHaveCount(0);
  await page.keyboard.press("Escape");
});

warmTest("nothing overflows a phone, and the time controls stay in reach", async ({ page, app }) => {
  await page.setViewportSize({ width: 390, height: 720 });
  await app.press("+1m", "step 1m");
  for (const name of [
    "Bytes",
    "Records",
    "Events",
    "Ledger",
    "Quorum",
    "Group",
    "Keys",
    "Index",
    "Requests",
    "Console",
  ]) {
    await app.panel(name);
    await expect(page.locator(`.panel.${name.toLowerCase()}`)).toBeVisible();
    const sideways = (all) => all.map((each) => each.scrollWidth - each.clientWidth);
    expect(await page.locator("html, .middle, .panel").evaluateAll(sideways)).toEqual([0, 0, 0]);
    await expect(app.button("+1h")).toBeInViewport();
  }
});

test("the single file works from file://", async ({ page }) => {
  await page.goto(new URL("../../dist/logarium.html", import.meta.url).href);
  await expect(page.locator(".partition")).toHaveCount(3);
});

test("a plain page needs one script tag", async ({ page, site }) => {
  await page.goto(
    site.add(`<script type="module" src="${site.dist}logarium.js"></script>
      <logarium-playground view="log" focus="orders-0">
        <script type="text/logarium">
          cluster brokers=1
          topic create orders segment.bytes=512 retention.ms=1d
          produce orders count=20 every=1h
          say "Twenty hours of orders. Retention deletes whole segments, never single records."
          button "+6 hours" step 6h
          button "Send one" produce orders value=hello
        </script>
      </logarium-playground>`),
  );
  await expect(page.locator(".track .record")).toHaveCount(20);
  await page.getByRole("button", { name: "+6 hours" }).click({ clickCount: 2 });
  await page.getByRole("button", { name: "Send one" }).click();
  await expect(page.locator(".track .record")).toHaveCount(15);
});

test("the library saves to IndexedDB and opens again", async ({ page, site }) => {
  await page.goto(site.add(""));
  const value = await page.evaluate(async (url) => {
    const { Cluster } = await import(url);
    const first = await Cluster.open({ storage: "idb://library" });
    await first.run("topic create t\nproduce t value=kept");
    await first.close();
    const [fetched] = await (await Cluster.open({ storage: "idb://library" })).run("fetch t-0 offset=0");
    return fetched.records[0].value;
  }, `${site.dist}logarium.js`);
  expect(value).toBe("kept");
});

warmTest("forms offer what will work, take units as the console does, and act once", async ({ page, app }) => {
  for (const name of ["c3", "c4"]) {
    await app.button("Add a consumer").click();
    await app.press("Add", `consumer add ${name}`, app.card);
  }
  await app.button("Add a topic").click();
  await app.card.getByLabel("retention.ms").fill("1 h");
  await app.button("Create", app.card).dblclick();
  await expect(app.notice).toContainText("Created payments");
  await app.press("Send", "produce payments");
  await app.press("Add a broker", "broker add");
  await app.button("Share").click();
  expect((await page.getByLabel("Script").inputValue()).match(/topic create payments/g)).toHaveLength(1);
});

warmTest("the questions about a record follow the selection", async ({ page, app }) => {
  await app.group("orders-0").locator(".record").nth(9).click();
  await expect(app.button("Follow record 9")).toBeVisible();
  await page.getByLabel("Offset, time, byte or text").fill("3");
  await app.button("Go").click();
  await expect(app.button("Follow record 3")).toBeVisible();
  await page.getByLabel("Offset, time, byte or text").fill("0");
  await app.button("Go").click();
  await expect(app.button("Follow record 0")).toBeVisible();
});

warmTest("a long command says that it is running, and a wipe says that it wiped", async ({ page, app }) => {
  expect((await run(page, "wipe broker-1")).text).toBe("broker-1 was given an empty disk.");
  const stepping = run(page, "step 300d exact").catch(() => {});
  await expect(app.notice).toHaveText("step 300d exact Running…");
  await app.button("Cancel").click();
  await stepping;
});
