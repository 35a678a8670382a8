import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync, zipSync } from "fflate";
import { FIRST, legacyWrapper, partitionFiles, writeLargeSegment } from "../node/segments.mjs";
import { expect, test, WITHOUT_MOTION } from "./fixtures.mjs";
import { warmTest } from "./warm.mjs";

test.use(WITHOUT_MOTION);

const chosen = (page) => page.locator(".fields .selected");
const note = (page) => page.locator(".bytes .note");

async function goTo(page, kind, wanted) {
  await page.getByRole("combobox", { name: "Go to" }).selectOption(kind);
  await page.getByLabel("Offset, time, byte or text").fill(wanted);
  await page.keyboard.press("Enter");
}

async function open(app, files, label = "Files or a zip") {
  await app.button("Inspect files").click();
  await app.card.getByLabel(label).setInputFiles(files);
}

warmTest("hex and fields lead to each other by keyboard, and explain their working", async ({ page, app }) => {
  await app.type('topic create t\nproduce t key="" value=null');
  await app.group("t-0").locator(".record").click();
  await page.locator('.digits [data-at="16"]').click();
  await expect(chosen(page)).toContainText("magic 2");
  await page.keyboard.press("ArrowRight");
  await expect(chosen(page)).toContainText(/Stored (0x\w+)\. Computed \1 from bytes 21 to 67/);
  await expect(page.locator(".digits .covered")).toHaveCount(47);
  await chosen(page).focus();
  await page.keyboard.press("ArrowDown");
  await expect(chosen(page)).toContainText("Bit 4, transactional: no");
  await expect(page.locator(".digits .selected")).toHaveCount(2);
  await page.keyboard.press("ArrowLeft");
  await expect(chosen(page)).toContainText("batch offset 0");
  await goTo(page, "byte", "66");
  await expect(chosen(page)).toContainText(/valueLength -1 \(null\).*0000001 = 1\. Zigzag makes that -1/);
  await expect(page.locator(".fields")).toContainText("keyLength 0 (empty)");
});

warmTest("a compressed batch opens to its records, which can be searched", async ({ page, app }) => {
  await app.type("topic create t\nproducer add p compression.type=zstd\nproduce t by=p count=200 burst=200");
  await app.group("t-0").locator(".record").last().click();
  await expect(chosen(page)).toContainText('offset 199, key null, value "message-199"');
  await expect(page.locator(".raw")).toContainText("decompressed");
  await goTo(page, "text", "sage-15");
  await expect(chosen(page)).toContainText("offset 15,");
  await page.keyboard.press("Enter");
  await expect(chosen(page)).toContainText("offset 150,");
  await app.button("Show the stored bytes").click();
  await expect(chosen(page)).toContainText(/records \d+ bytes of zstd/);
});

warmTest("a lookup is followed step by step, and an index entry leads to its batch", async ({ page, app }) => {
  await app.type("topic create t segment.bytes=1KiB index.interval.bytes=100\nproduce t count=30 every=1m");
  await app.group("t-0").locator(".record").first().click();
  await goTo(page, "offset", "20");
  await expect(chosen(page)).toContainText("offset 20,");
  await app.button("How was it found?").click();
  await expect(note(page)).toContainText("Choose the segment");
  await app.button("Next step ›").click();
  await expect(note(page)).toContainText("Search the offset index");
  await expect(chosen(page)).toContainText(/offset \d+ is at/);
  const offset = /offset (\d+) is at/.exec(await chosen(page).textContent())[1];
  await app.button("Go to its batch").click();
  await expect(chosen(page)).toContainText(`batch offset ${offset},`);
  await goTo(page, "time", "2026-01-01 00:10:00");
  await expect(chosen(page)).toContainText("offset 10,");
  for (const [time, offset] of [
    ["banana 1", undefined],
    ["2026-01-01T02:05+02:00", 5],
    ["2026-02-31", undefined],
    ["2026-01-01 00:06:30,500", 7],
  ]) {
    await goTo(page, "time", time);
    await expect(note(page)).toContainText(offset ? `Arrive at offset ${offset}.` : "Give a time such as");
  }
});

warmTest("a changed byte fails its checksum, stops a fetch, and is cut off by recovery", async ({ page, app }) => {
  await app.type("topic create t\nproduce t count=5");
  await app.group("t-0").locator('[data-offset="3"]').click();
  await expect(chosen(page)).toContainText("offset 3,");
  await app.button("Damage").click();
  await app.press("Change", "corrupt broker-1");
  await expect(page.locator(".verdict")).toContainText(/checksum is wrong[\s\S]*At risk: offset 3\./);
  await app.press("Fetch it", "fetch t-0 offset=0");
  await expect(app.notice).toContainText("CORRUPT_MESSAGE: at offset 3");
  await app.press("Crash and restart", "step 15s");
  await expect(app.group("t-0").locator(".record")).toHaveCount(3);
  await expect(page.locator(".verdict")).toHaveCount(0);
});

// It has a new tab, since a script that an earlier test had loaded would hide a request.
test("a folder gets its verdict, loads as a topic, and nothing is uploaded", async ({ page, app }, info) => {
  const files = await partitionFiles("topic create t segment.bytes=400\nproduce t count=12");
  files.get(`${FIRST}.log`)[150] ^= 1;
  const folder = info.outputPath("payments-3");
  mkdirSync(folder, { recursive: true });
  for (const [name, bytes] of files) writeFileSync(join(folder, name), bytes);
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await open(app, folder, "A folder");
  await expect(page.locator(".verdict")).toContainText(
    /At risk: offset 1\. Readable beyond it: 10 records.*delete 2 later segments/,
  );
  await app.button("Show it").click();
  await expect(chosen(page)).toContainText("the checksum is wrong");
  await app.button("Load as a topic").click();
  await app.press("Load", "show partition payments-0", app.card);
  expect(await app.type("fetch payments-0 offset=0")).toMatch(/^11 records[\s\S]*@0 .*\n.*@2 /);
  expect(await app.type("produce payments")).toContain("at offset 12");
  expect(requests).toEqual([]);
});

warmTest("a padded zip's wrong index entry is found, and a missing segment is named", async ({ page, app }) => {
  const files = await partitionFiles("topic create t segment.bytes=400 index.interval.bytes=100\nproduce t count=12");
  const [, middle, last] = [...files.keys()].filter((name) => name.endsWith(".log")).map((name) => name.slice(0, 20));
  files.set(`${last}.index`, Buffer.concat([files.get(`${last}.index`)], 10 << 20));
  const openZip = () => {
    const buffer = Buffer.from(zipSync({ "t-0": Object.fromEntries(files) }));
    return open(app, { name: "t.zip", mimeType: "application/zip", buffer });
  };
  for (const name of files.keys()) if (name.startsWith(middle)) files.delete(name);
  await openZip();
  await expect(page.locator(".verdict.incomplete")).toContainText(/A segment is missing[\s\S]*Zeros pad 1 file/);

  files.get(`${FIRST}.index`)[7] += 7;
  await openZip();
  await expect(page.locator(".verdict.damaged")).toContainText(`stop the broker, delete t-0/${FIRST}.index`);
  await goTo(page, "offset", "3");
  await expect(note(page)).toContainText("The index is wrong");
  await app.button("Show it").click();
  await expect(chosen(page)).toContainText("offset 2 is at byte");
});

warmTest("a dropped zip of old messages opens and loads, and server.log is named", async ({ page, app }) => {
  const zip = zipSync({
    "top/old-0/00000000000000000040.log": legacyWrapper(1, 40, ["a", "<b>b</b>"]),
    "__MACOSX/top/._x": new Uint8Array(4),
  });
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "logs.zip"));
      return transfer;
    },
    [...zip],
  );
  await page.locator(".page").dispatchEvent("drop", { dataTransfer });
  await expect(page.locator(".verdict")).toHaveText(/Healthy: 1 file, with 2 records/);
  await goTo(page, "offset", "41");
  await expect(chosen(page)).toContainText('offset 41, key null, value "<b>b</b>"');
  await app.button("Load as a topic").click();
  await app.press("Load", "show partition old-0", app.card);
  await expect(app.notice).toContainText("log-start=40 log-end=42 high-watermark=42");
  await open(app, {
    name: "server.log",
    mimeType: "text/plain",
    buffer: Buffer.from("[2026-01-01 00:00:00,000] INFO started"),
  });
  await expect(page.locator(".verdict")).toContainText("Records are in the numbered .log files");
});

warmTest("a file, a broker and the cluster download", async ({ page, app }) => {
  await app.group("orders-0").locator(".record").first().click();
  await expect(chosen(page)).toBeVisible();
  const saved = async (label) => {
    await app.button("Download").click();
    const [file] = await Promise.all([page.waitForEvent("download"), app.button(label).click()]);
    await expect(app.card).toHaveCount(0);
    return readFileSync(await file.path());
  };
  const [file, broker, cluster] = [
    await saved("This file"),
    unzipSync(await saved("All of broker-1")),
    unzipSync(await saved("The whole cluster")),
  ];
  expect(file[16]).toBe(2);
  expect(Buffer.from(broker[`broker-1/orders-0/${FIRST}.log`])).toEqual(file);
  expect(["broker-2/meta.properties" in broker, "controller-3/meta.properties" in cluster]).toEqual([false, true]);
});

test("a segment of 1 GiB shows before it is read, and is checked in little memory", async ({ page, site }, info) => {
  test.slow();
  const path = info.outputPath(`${FIRST}.log`);
  const count = await writeLargeSegment(path, 2 ** 30);
  await page.addInitScript(() => {
    const { instantiate } = WebAssembly;
    WebAssembly.instantiate = async (...args) => (window.instance = await instantiate(...args));
  });
  await page.goto(site.dist);
  await page.getByRole("button", { name: "Inspect files" }).click();
  await page.getByLabel("Files or a zip").setInputFiles(path);
  await expect(chosen(page)).toContainText("offsets 0 to 119");
  await page.locator(".verdict").getByRole("button", { name: "Cancel" }).click();
  await page.getByRole("button", { name: "Go on" }).click();
  await expect(page.locator(".verdict")).toContainText(`Healthy: 1 file, with ${count} records`, { timeout: 120_000 });
  await goTo(page, "offset", "7,000,000");
  await expect(chosen(page)).toContainText("offset 7000000,");
  expect(await page.evaluate(() => window.instance.exports.memory.buffer.byteLength)).toBeLessThan(100e6);
  rmSync(path);
});
