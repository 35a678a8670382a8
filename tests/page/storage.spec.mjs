import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import {
  alert,
  downloaded,
  expect,
  keep,
  playground,
  run,
  test,
  values,
  WITH_MOTION,
  WITHOUT_MOTION,
} from "./fixtures.mjs";
import { warmTest } from "./warm.mjs";

test.use(WITHOUT_MOTION);

const fixture = (name) => new URL(`../fixtures/${name}`, import.meta.url);

/** Runs `change` on the playground's two object stores, behind its back, and gives all their rows. */
function inDatabase(page, change = () => {}, argument = null, name = "logarium/playground") {
  return page.evaluate(
    async ([change, argument, name]) => {
      const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const opening = indexedDB.open(name);
      opening.onupgradeneeded = () => ["state", "chunks"].map((store) => opening.result.createObjectStore(store));
      const database = await done(opening);
      const transaction = database.transaction(["state", "chunks"], "readwrite");
      const stores = { state: transaction.objectStore("state"), chunks: transaction.objectStore("chunks") };
      await new Function(`return ${change}`)()(stores, done, argument);
      const rows = await Promise.all(
        Object.values(stores).flatMap((store) => [done(store.getAllKeys()), done(store.getAll())]),
      );
      database.close();
      return JSON.stringify(rows.map((list) => list.map(String)));
    },
    [String(change), argument, name],
  );
}

warmTest("a reload brings back the clock, clients, faults and the script", async ({ page, app }) => {
  await run(page, "step 2d\nkill broker-3\ncut broker-1 c1\nslow broker-2 disk=5ms");
  await expect(app.button("Saved")).toBeVisible();
  await page.reload();
  await app.pause();
  await expect(page.locator(".time time")).toContainText("day 3");
  await expect(page.locator(".cluster")).toContainText(/cut from c1.*broker-2.*5ms.*broker-3\s+down/s);
  await app.button("Share").click();
  await expect(page.getByLabel("Script")).toHaveValue(/^cluster.*kill broker-3.*restart all/s);
});

test("past the quota, saving fails with its reason, and goes on when there is room", async ({ page, app, site }) => {
  const browser = await page.context().newCDPSession(page);
  await page.goto(site.add(""));
  await browser.send("Storage.clearDataForOrigin", { origin: site.origin, storageTypes: "all" });
  await browser.send("Storage.overrideQuotaForOrigin", { origin: site.origin, quotaSize: 1 << 20 });
  await app.open(site.dist);
  await keep(page, "first");
  const noise = () => Buffer.from(crypto.getRandomValues(new Uint8Array(60_000))).toString("hex");
  await run(
    page,
    `topic create big replicas=3\n${Array.from({ length: 15 }, () => `produce big value=hex:${noise()}`).join("\n")}`,
  );
  await expect(alert(page)).toContainText("no more room");
  await expect(app.button("Not saved")).toBeVisible();
  await browser.send("Storage.overrideQuotaForOrigin", { origin: site.origin });
  await expect(app.button("Saved")).toBeVisible();
  await page.reload();
  await run(page, "expect topic big records=15");
});

test("where storage is blocked, it runs in memory and can be exported, even offline", async ({ page, site }) => {
  const zipWriter = page.waitForEvent("requestfinished", (request) => request.url().endsWith("zip-writer.js"));
  await page.goto(
    site.add(`<iframe sandbox="allow-scripts allow-downloads" src="${site.dist}" width="1200" height="800"></iframe>`),
  );
  const frame = page.frameLocator("iframe");
  await expect(alert(frame)).toContainText("lets nothing be stored");
  await expect(frame.locator(".partition")).toHaveCount(3);
  await zipWriter;
  site.close();
  expect(String(await downloaded(page, frame.getByRole("button", { name: "Export as a zip" })))).toContain(
    "logarium.json",
  );
});

warmTest("a cleared database is noticed, and can be saved again", async ({ page, app }) => {
  await keep(page, "first");
  await page.evaluate(
    () => new Promise((resolve) => (indexedDB.deleteDatabase("logarium/playground").onsuccess = resolve)),
  );
  await expect(alert(page)).toContainText("storage was cleared");
  await run(page, "produce kept value=second");
  await app.button("Save it again").click();
  await expect(app.button("Saved")).toBeVisible();
  await page.reload();
  expect(await values(page)).toEqual(["first", "second"]);
});

warmTest(
  "a damaged save is left as it is, and what can be read is exported and imported",
  async ({ page, app, site }) => {
    await keep(page, "first");
    await page.goto(site.add(""));
    const rows = await inDatabase(page, async ({ chunks }, done) => {
      const key = "broker-1/orders-0/00000000000000000000.log#000000";
      const bytes = await done(chunks.get(key));
      bytes[80] ^= 1;
      chunks.put(bytes, key);
    });
    await app.open(site.dist);
    await expect(alert(page)).toContainText(
      "broker-1/orders-0/00000000000000000000.log is missing or fails its checksum",
    );
    await app.press("+1m", "step 1m");
    const buffer = await downloaded(page, app.button("Export what can be read"));
    await app.button("Saved").click();
    await page.getByLabel("Import a zip").setInputFiles({ name: "rescued.zip", mimeType: "application/zip", buffer });
    await expect(page).toHaveURL(/workspace=rescued/);
    expect([await values(page), await inDatabase(page)]).toEqual([["first"], rows]);
  },
);

warmTest("a save from a newer Logarium is left as it is", async ({ page, app, site }) => {
  await keep(page, "first");
  await page.goto(site.add(""));
  await page.evaluate(
    () =>
      new Promise(
        (resolve) =>
          (indexedDB.open("logarium/playground", 2).onsuccess = ({ target }) => resolve(target.result.close())),
      ),
  );
  const rows = await inDatabase(page);
  await app.open(site.dist);
  await expect(alert(page)).toContainText("A newer Logarium");
  await app.press("+1m", "step 1m");
  expect(await inDatabase(page)).toBe(rows);
});

test("a figure that saves keeps what a reset replaces, and lets go when it is removed", async ({ page, site }) => {
  const figure = '<logarium-playground view="log" storage="idb://figure"></logarium-playground>';
  await page.goto(site.add(`<script type="module" src="${site.dist}logarium.js"></script>`));
  await page.evaluate((figure) => {
    document.body.innerHTML = figure;
    document.body.firstChild.play().catch(() => {});
    document.body.innerHTML = "";
  }, figure);
  await expect.poll(() => page.evaluate(async () => (await indexedDB.databases()).length)).toBe(1);
  await expect.poll(() => page.evaluate(async () => (await navigator.locks.query()).held.length)).toBe(0);
  await page.evaluate((figure) => document.body.insertAdjacentHTML("beforeend", figure), figure);
  await keep(page, "first");
  await page.getByRole("button", { name: "Reset" }).click();
  await expect(run(page, "show topic kept")).rejects.toThrow("no topic");
  await page.getByRole("button", { name: "1 other future" }).click();
  await page.getByRole("button", { name: "Go there" }).click();
  expect(await values(page)).toEqual(["first"]);
});

test("an element that is given other attributes leaves its saved work alone", async ({ page, site }) => {
  await page.goto(
    site.add(`<script type="module" src="${site.dist}logarium.js"></script>
    <logarium-playground view="log" storage="idb://a"><script type="text/logarium">cluster brokers=1</script></logarium-playground>`),
  );
  await page.evaluate(() => customElements.whenDefined("logarium-playground").then(() => {}));
  await keep(page, "first");
  const element = page.locator("logarium-playground");
  await element.evaluate((element) => {
    element.removeAttribute("storage");
    element.setAttribute("lesson", "offsets");
  });
  await expect(run(page, "show topic kept")).rejects.toThrow("no topic");
  await element.evaluate((element) => element.setAttribute("storage", "idb://a"));
  expect(await values(page)).toEqual(["first"]);
});

test("a save that cannot be claimed is shown as a copy, and can be tried again", async ({ page, app }) => {
  await keep(page, "first");
  await page.addInitScript(() => {
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = () => {
      IDBObjectStore.prototype.put = put;
      throw new DOMException("No room.", "QuotaExceededError");
    };
  });
  await page.reload();
  await expect(alert(page)).toContainText("this is a copy");
  expect(await values(page)).toEqual(["first"]);
  await app.button("Try again").click();
  await keep(page, "second");
  expect(await values(page)).toEqual(["first", "second"]);
});

warmTest("workspaces are made, switched between and deleted", async ({ page, app }) => {
  await keep(page, "first");
  await app.button("Saved").click();
  await page.getByLabel("Start a new one named").fill("<b>other</b>");
  await app.button("Start").click();
  await expect(app.group("kept-0")).toHaveCount(0);
  await app.button("Saved").click();
  await app.button("Open playground").click();
  expect(await values(page)).toEqual(["first"]);
  await app.button("Saved").click();
  await app.button("Delete <b>other</b>").click();
  await app.button("Delete it").click();
  await expect
    .poll(() => page.evaluate(async () => (await indexedDB.databases()).map(({ name }) => name)))
    .toEqual(["logarium/playground"]);
});

test.describe("with motion", () => {
  test.use(WITH_MOTION);

  test("after a panic, it says so, offers the script and restarts from the last save", async ({ page, site }) => {
    // The engine has no known panic, so this makes its next step trap.
    await page.addInitScript(() => {
      const instantiate = WebAssembly.instantiate;
      WebAssembly.instantiate = async (...given) => {
        const { exports } = await instantiate(...given);
        const engine_resume = (...values) => {
          if (!window.trapsNext) return exports.engine_resume(...values);
          window.trapsNext = false;
          throw new WebAssembly.RuntimeError("unreachable");
        };
        return Object.create(WebAssembly.Instance.prototype, { exports: { value: { ...exports, engine_resume } } });
      };
    });
    const app = playground(page);
    await app.open(site.dist);
    await keep(page, "first");
    await page.evaluate(() => Object.assign(window, { trapsNext: true }) && undefined);
    await app.button("+1h").click();
    await expect(alert(page)).toContainText("restarted from its last save");
    expect(String(await downloaded(page, app.button("Download the script that led to it")))).toMatch(
      /^cluster.*produce kept value=first\nstep 1h\n$/s,
    );
    expect(await values(page)).toEqual(["first"]);
  });
});

// Every later build must open these. They are never made again.
warmTest("format 2 of the zip has its open transaction, its zombie and its processor", async ({ page, app }) => {
  await app.button("Inspect files").click();
  await page.getByLabel("Files or a zip").setInputFiles(fixture("workspace-2.zip").pathname);
  await expect(page).toHaveURL(/workspace=workspace-2/);
  await run(
    page,
    `expect producer zombie transaction=failed\nexpect producer p transaction=open\nexpect ledger aborted=1 reprocessed=0
    expect partition in-0 last-stable=4\ncommit p\nstep 1m\nexpect record out-0 2 value=OPEN\nexpect topic out records=2`,
  );
});

warmTest("format 3 of the zip has the ledger's files of runs", async ({ page, app }) => {
  await app.button("Inspect files").click();
  await page.getByLabel("Files or a zip").setInputFiles(fixture("workspace-3.zip").pathname);
  await expect(page).toHaveURL(/workspace=workspace-3/);
  await run(page, "expect ledger acked=2000 lost=0 duplicated=0 reordered=0\nexpect topic t records=2000");
});

test.describe("format 1", () => {
  const isWhole = async (page, ledger = "acked=2 lost=0") => {
    expect(await values(page)).toEqual(["first", "zipped"]);
    await run(
      page,
      `expect group readers kept-0 committed=2\nexpect node broker-2 state=down\nexpect ledger ${ledger}\nexpect consumer reader received=2`,
    );
  };

  // Each part of the manifest: a loss, a deletion, a job under way, and nodes that are frozen or without power.
  const isWholeImage = async (page) => {
    await isWhole(page, "acked=6 lost=1");
    await run(
      page,
      `expect partition big-0 log-start=1 records=2\nexpect node sleeper state=frozen\nexpect node broker-3 state=down
      start idle\nstep 3h\nexpect record later-0 0 key=key-0 value=hex:00ff`,
    );
    expect((await values(page, "big-0", 1)).map((value) => value.length)).toEqual([102_400, 102_400]);
    expect((await run(page, "why ledger")).text).toContain("leader of lossy-0");
    await run(page, "start broker-2\nstart broker-3\nstep 30s\ntopic create new\nproducer add tx transactional.id=x");
    await run(page, "begin tx\nproduce new by=tx\ncommit tx\nexpect record new-0 1 control=commit");
  };

  /** Bytes are in base64. */
  const fill = (stores, _, rows) => {
    const bytesOf = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    for (const [store, key, value] of rows) stores[store].put(typeof value === "string" ? bytesOf(value) : value, key);
  };

  test("of what is kept", async ({ page, site }) => {
    await page.goto(site.add(""));
    await inDatabase(page, fill, JSON.parse(gunzipSync(readFileSync(fixture("kept-1.json.gz")))), "logarium-kept");
    await page.goto(site.dist);
    await page.getByRole("button", { name: "2 other futures" }).click();
    await page.getByRole("button", { name: "Go there" }).first().click();
    await expect(page.getByRole("group", { name: "kept-0" })).toBeVisible();
    expect(await values(page)).toEqual(["left"]);
  });

  test("of the database", async ({ page, site }) => {
    await page.goto(site.add(""));
    await inDatabase(page, fill, JSON.parse(gunzipSync(readFileSync(fixture("database-1.json.gz")))));
    await page.goto(site.dist);
    // Its script is replayed and compared with its files, and then it can be shared again.
    await expect(async () => {
      await page.keyboard.press("Escape");
      await page.getByRole("button", { name: "Share" }).click();
      await expect(page.getByRole("textbox", { name: "Link" })).toBeVisible({ timeout: 500 });
    }).toPass();
    await page.keyboard.press("Escape");
    await isWholeImage(page);
  });

  warmTest("of the zip", async ({ page, app }) => {
    await app.button("Inspect files").click();
    await page.getByLabel("Files or a zip").setInputFiles(fixture("workspace-1.zip").pathname);
    await expect(page).toHaveURL(/workspace=workspace-1/);
    await isWholeImage(page);
  });

  test("of the link, which names another engine", async ({ page, site }) => {
    await page.goto(`${site.dist}#run=${readFileSync(fixture("link-1.txt"), "utf8").trim()}`);
    await expect(alert(page)).toContainText("timing may differ");
    await expect(page.locator(".fields .selected")).toContainText("magic 2");
    await isWhole(page);
  });
});
