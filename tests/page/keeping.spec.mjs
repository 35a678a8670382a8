// What a person did is never discarded unless they said so, and going back to try again asks no question.
import { randomOf } from "../node/helpers.mjs";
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

const acked = async (page) => (await run(page, "show ledger")).fields.acked;
const saved = (page) => expect(page.locator(".save")).toHaveText("Saved");
const name = (page) => page.locator("header .workspace");
const items = (page) => page.locator(".kept li");

/** No dialog of the browser's may open, as one does when a page is left with something unsaved. */
test.beforeEach(({ context }) => {
  context.on("dialog", (dialog) => {
    expect.soft(dialog.type(), "a question was asked").toBe("");
    return dialog.accept();
  });
});

/** Makes every write to IndexedDB fail until `window.isFull` is false again. */
function fillDisk(page) {
  return page.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    window.isFull = true;
    IDBObjectStore.prototype.put = function (...given) {
      if (window.isFull) throw new DOMException("No room.", "QuotaExceededError");
      return put.apply(this, given);
    };
  });
}

async function shareLink(page) {
  const app = playground(page);
  await app.button("Share").click();
  const link = await page.getByLabel("Link").inputValue();
  await page.keyboard.press("Escape");
  return link;
}

async function exported(page) {
  const app = playground(page);
  await page.locator(".save").click();
  const buffer = await downloaded(page, app.button("Export as a zip", app.card));
  await expect(app.card).toHaveCount(0);
  return buffer;
}

async function importZip(page, buffer, name = "imported") {
  await page.locator(".save").click();
  await page.getByLabel("Import a zip").setInputFiles({ name: `${name}.zip`, mimeType: "application/zip", buffer });
}

test.describe("with motion", () => {
  test.use(WITH_MOTION);

  warmTest("a day that was left for the past is still there after a reload", async ({ page, app }) => {
    await app.press("Send", "produce");
    await app.button("More about time").click();
    await app.press("+1d", "step 1d");
    await page.keyboard.press("Escape");
    const afterTheDay = await acked(page);
    const stops = await page.locator(".ticks i").evaluateAll((all) => all.map(({ title }) => title));
    await page
      .getByLabel("Timeline")
      .fill(String(stops.findLastIndex((title) => title.includes("Before produce")) + 2));
    await expect(page.locator(".past")).toBeVisible();
    await run(page, "fetch orders-0 offset=0");
    await saved(page);
    await expect(alert(page)).toHaveCount(0);

    await page.reload();
    await app.pause();
    expect(await acked(page)).toBeLessThan(afterTheDay);
    await app.button("1 other future").click();
    await expect(items(page)).toContainText([`${afterTheDay} records acknowledged`]);
    await app.button("Go there").click();
    await expect.poll(() => acked(page)).toBe(afterTheDay);
    await saved(page);

    // The two have changed places.
    await page.reload();
    await expect(page.locator(".time time")).toContainText("day 2");
    await app.button("1 other future").click();
    await expect(items(page)).toContainText(["fetch orders-0"]);
    await app.button("Delete", app.card).click();
    await app.button("Delete it").click();
    await expect(page.locator(".futures")).toHaveCount(0);
  });
});

test("a new future in a named workspace outlasts Back and Forward", async ({ page, app }) => {
  await app.button("Saved").click();
  await page.getByLabel("Start a new one named").fill("mine");
  await app.button("Start").click();
  await expect(name(page)).toHaveText("mine");
  await run(page, "topic create old");
  await app.button("Back").click();
  await expect(page.locator(".past")).toBeVisible();
  await run(page, "topic create kept");
  await page.goBack();
  await expect(name(page)).toHaveText("playground");
  await expect(page.locator(".futures")).toHaveCount(0);
  await page.goForward();
  await expect(app.group("kept-0")).toBeVisible();
  await expect(app.button("1 other future")).toBeVisible();
});

warmTest("work in a second tab survives a reload, and is a future in the first", async ({ page, app, site }) => {
  await keep(page, "first");
  const second = await page.context().newPage();
  await second.goto(site.dist);
  await expect(alert(second)).toContainText("open in another tab");
  await expect(keep(second, "copy")).rejects.toThrow(/another tab/);
  await expect(alert(second)).toHaveCount(0);
  await second.reload();
  expect(await values(second)).toEqual(["first", "copy"]);
  await expect(name(second)).toHaveText("playground (copy)");
  await saved(second);
  await second.close();

  await keep(page, "original");
  await app.button("Saved").click();
  await app.button("Go there").click();
  await expect(app.card).toHaveCount(0);
  expect(await values(page)).toEqual(["first", "copy"]);
});

test("a second tab takes the workspace when asked to, or by itself once the first has closed", async ({
  page,
  app,
  site,
}) => {
  await keep(page, "first");
  const second = await page.context().newPage();
  await second.goto(site.dist);
  await expect(alert(second)).toContainText("open in another tab");
  await page.reload();
  await keep(page, "second");
  await playground(second).button("Use it here instead").click();
  await expect(alert(page)).toContainText("Another tab has taken this workspace over");
  await keep(second, "third");
  await second.close();
  await expect(alert(page)).toHaveCount(0);
  await saved(page);
  expect(await values(page)).toEqual(["first", "second", "third"]);

  const third = await page.context().newPage();
  await third.goto(site.dist);
  await playground(third).button("Use it here instead").click();
  await expect(alert(page)).toContainText("taken this workspace over");
  await expect(keep(page, "after-losing-it")).rejects.toThrow(/taken this workspace over/);
  await page.reload();
  await app.pause();
  expect([(await values(page)).at(-1), (await values(third)).at(-1)]).toEqual(["after-losing-it", "third"]);
});

warmTest("work in a link is kept from the first act, and the link still opens as it was", async ({ page, app }) => {
  const link = await shareLink(page);
  await page.goto(link);
  await expect(page.locator(".visit-bar h2")).toBeVisible();
  await run(page, "show topic orders");
  await expect(page.locator(".save")).toHaveText("In memory only");
  await run(page, "topic create kept");
  await saved(page);
  await page.reload();
  await expect(app.group("kept-0")).toBeVisible();

  await page.goto(link);
  await expect(app.group("kept-0")).toHaveCount(0);
  await app.button("1 other future").click();
  await app.button("Go there").click();
  await expect(app.group("kept-0")).toBeVisible();
});

warmTest(
  "work in a lesson comes back at its page, and only the reader's own work is kept",
  async ({ page, app, site }) => {
    await page.goto(`${site.dist}#lesson=segments`);
    for (const [label, number] of [
      ["Next", 2],
      ["Previous", 1],
      ["Next", 2],
    ]) {
      await app.button(label).click();
      await expect(page.locator(".pages small")).toContainText(`${number} of`);
      await expect(page.locator(".cancel")).toHaveCount(0);
    }
    await expect(page.locator(".futures")).toHaveCount(0);
    await run(page, "topic create mine");
    await saved(page);

    await page.reload();
    await expect(page.locator(".pages small")).toContainText("2 of");
    await expect(app.group("mine-0")).toBeVisible();
    await expect(page.locator(".caption")).toContainText("did not fit");
    await expect(page.locator(".futures")).toHaveCount(0);
    await app.button("Previous").click();
    await expect(app.group("mine-0")).toHaveCount(0);
    await app.button("1 other future").click();
    await expect(items(page)).toContainText(["topic create mine"]);
  },
);

warmTest("the way back from a lesson leads to the workspace that was used last", async ({ page, app }) => {
  await keep(page, "first");
  const zip = await exported(page);
  await importZip(page, zip);
  await expect(name(page)).toHaveText("imported");
  await app.button("Learn").click();
  await app.button("Segments and rolling").click();
  await page.reload();
  await app.button("Back to my cluster").click();
  await expect(name(page)).toHaveText("imported");
  await expect(name(page)).toBeInViewport();
});

warmTest(
  "a script of its own cluster asks nothing: refused, it changes nothing, and run, it leaves a future",
  async ({ page, app }) => {
    await keep(page, "first");
    await app.panel("Console");
    const input = page.getByLabel("Command", { exact: true });
    const refused = "cluster brokers=1\ntopic create t\nfetch t-5 offset=0";
    await input.fill(refused);
    await input.press("Enter");
    await expect(app.notice).toContainText("Line 3");
    await expect(input).toHaveValue(refused);
    await expect(app.group("kept-0")).toBeVisible();
    await expect(page.locator(".futures")).toHaveCount(0);

    await app.type("cluster brokers=1\ntopic create t");
    await expect(app.group("kept-0")).toHaveCount(0);
    await app.choose("More", "Start over");
    await expect(app.group("orders-0")).toBeVisible();
    await saved(page);
    await page.reload();
    await app.button("2 other futures").click();
    await expect(items(page)).toContainText(["topic create t", "produce kept value=first"]);
  },
);

test("work that cannot be saved outlasts a lesson, an import and another workspace", async ({ page, app }) => {
  await keep(page, "first");
  const zip = await exported(page);
  await fillDisk(page);
  await run(page, "produce kept value=unsaved");
  await expect(alert(page)).toContainText("no more room");
  await importZip(page, zip);
  await expect(page.locator(".caption")).toContainText("imported files");
  await expect(page.locator(".save")).toHaveText("Not saved");
  await page.evaluate(() => Object.assign(location, { hash: "workspace=other" }) && undefined);
  await expect(name(page)).toContainText("other");
  await page.locator(".save").click();
  await expect(items(page)).toContainText([/playground.*value=unsaved.*In memory only/s, /Imported.*In memory only/s]);
  await app.button("Go there").click();
  await expect(name(page)).toHaveText("playground");
  await page.evaluate(() => Object.assign(window, { isFull: false }) && undefined);
  await saved(page);
  await expect
    .poll(() => page.evaluate(() => dispatchEvent(new Event("beforeunload", { cancelable: true }))))
    .toBe(true);
  await expect.poll(() => page.evaluate(async () => (await navigator.locks.query()).held.length)).toBe(1);
  await page.reload();
  expect(await values(page)).toEqual(["first", "unsaved"]);
  await page.locator(".save").click();
  await expect(items(page)).toContainText(["Imported: imported"]);
});

test("a figure that is removed saves its futures, and what it cannot save waits for the next", async ({
  page,
  site,
}) => {
  const figure = '<logarium-playground view="log" storage="idb://figure"></logarium-playground>';
  const replace = () =>
    page.evaluate(async (figure) => {
      const old = document.querySelector("logarium-playground");
      old.addEventListener("logarium-error", ({ detail }) => Object.assign(window, { reported: detail.name }));
      old.remove();
      await new Promise((resolve) => setTimeout(resolve, 300));
      document.body.insertAdjacentHTML("beforeend", figure);
    }, figure);
  await page.goto(site.add(`<script type="module" src="${site.dist}logarium.js"></script>${figure}`));
  await expect(page.locator(".partition").first()).toBeVisible();
  await run(page, "topic create kept\nmark here\nproduce kept value=old\nrewind here\nproduce kept value=new");
  await replace();
  expect(await values(page)).toEqual(["new"]);
  await expect(page.locator(".futures")).toHaveText("1 other future");

  await fillDisk(page);
  await run(page, "produce kept value=unsaved");
  await replace();
  expect([await values(page), await page.evaluate(() => window.reported)]).toEqual([
    ["new", "unsaved"],
    "QuotaExceededError",
  ]);
  const asksBeforeClosing = () => page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
  await page.evaluate(() => document.querySelector("logarium-playground").remove());
  await page.waitForTimeout(300);
  expect(await asksBeforeClosing()).toBe(true);
  await page.evaluate(() => Object.assign(window, { isFull: false }) && undefined);
  await expect.poll(asksBeforeClosing).toBe(false);
  await page.reload();
  await expect(page.locator(".partition").first()).toBeVisible();
  expect(await values(page)).toEqual(["new", "unsaved"]);
});

warmTest("at the limit, the oldest future goes only after it has been named", async ({ page, app }) => {
  test.slow();
  const leave = (from, to) =>
    run(page, Array.from({ length: to - from + 1 }, (_, at) => `produce t count=${from + at}\nrewind here`).join("\n"));
  await app.type("cluster brokers=1 controllers=1\ntopic create t\nmark here");
  await leave(1, 98);
  await saved(page);
  await expect(app.button("99 other futures")).toBeVisible();
  await expect(alert(page)).toHaveCount(0);
  await leave(99, 101);
  await expect(alert(page)).toContainText(/the 3 oldest go.* 2 records acknowledged/);
  await app.button("102 other futures").click();
  await expect(items(page).filter({ hasText: "goes next" })).toHaveCount(3);

  await page.reload();
  await run(page, "mark here");
  await leave(102, 102);
  await expect(alert(page)).toContainText(/the oldest goes.* 3 records acknowledged/);
  await app.button("100 other futures").click();
  await app.button("Delete", items(page).first()).click();
  await app.button("Delete it").click();
  await expect(alert(page)).toHaveCount(0);
  await app.button("99 other futures").click();
  await expect(items(page).filter({ hasText: "goes next" })).toHaveCount(0);
});

test("persistent storage is asked for once there is work, and an import shows its progress", async ({ page, site }) => {
  await page.addInitScript(() => {
    window.askedToPersist = 0;
    navigator.storage.persist = async () => ++window.askedToPersist > 0;
  });
  const app = playground(page);
  await app.open(site.dist);
  await saved(page);
  expect(await page.evaluate(() => window.askedToPersist)).toBe(0);
  await keep(page, "first");
  await keep(page, "second");
  expect(await page.evaluate(() => window.askedToPersist)).toBe(1);

  const zip = await exported(page);
  await page.evaluate(() => {
    // The import is held at its twentieth file.
    const { arrayBuffer } = Response.prototype;
    let unpacked = 0;
    Response.prototype.arrayBuffer = async function () {
      if (++unpacked === 20) await new Promise((goOn) => Object.assign(window, { goOn }));
      return arrayBuffer.call(this);
    };
  });
  await importZip(page, zip);
  await expect(app.notice).toContainText(/Importing: [1-9].* of/);
  await expect(page.getByRole("progressbar")).toBeInViewport();
  await page.waitForFunction(() => window.goOn);
  await page.evaluate(() => window.goOn());
  await expect(name(page)).toHaveText("imported");
  await expect(page.getByRole("progressbar")).toHaveCount(0);
});

const goThere = async (page, text) => {
  const app = playground(page);
  await page.locator(".save").click();
  await app.button("Go there", items(page).filter({ hasText: text })).click();
  await expect(app.card).toHaveCount(0);
};

async function turnPage(page, label, number) {
  await playground(page).button(label).click();
  await expect(page.locator(".pages small")).toContainText(`${number} of`);
  await expect(page.locator(".cancel")).toHaveCount(0);
}

warmTest("a future that another tab has gone on with opens as that tab left it", async ({ page, app, site }) => {
  await page.goto(`${site.dist}#lesson=segments`);
  await turnPage(page, "Next", 2);
  await run(page, "topic create early");
  await turnPage(page, "Previous", 1);
  await saved(page);

  const second = await page.context().newPage();
  await playground(second).open(site.dist);
  await goThere(second, "topic create early");
  await expect(second.locator(".pages small")).toContainText("2 of");
  await run(second, "topic create later");
  await saved(second);
  await second.close();

  await goThere(page, "topic create later");
  await expect(app.group("later-0")).toBeVisible();
});

test("Back from an anchor of the page leaves the cluster as it is, also without storage", async ({ page, site }) => {
  for (const hash of ["", "#lesson=segments"]) {
    const figure = '<a href="#note">Note</a><logarium-playground use-url view="log"></logarium-playground>';
    await page.goto(site.add(`<script type="module" src="${site.dist}logarium.js"></script>${figure}`) + hash);
    await expect(page.locator(".partition").first()).toBeVisible();
    await run(page, "topic create kept\nproduce kept value=first");
    await page.getByText("Note", { exact: true }).click();
    await page.goBack();
    expect(await values(page)).toEqual(["first"]);
  }
});

test("a cluster that is saved under a new name takes its futures along, and the old name stays deleted", async ({
  page,
  app,
  site,
}) => {
  await page.goto(`${site.dist}#workspace=a`);
  await expect(name(page)).toHaveText("a");
  await run(page, "mark m\ntopic create mine\nrewind m\ntopic create other");
  await saved(page);
  await page.locator(".save").click();
  await page.getByLabel("Save this cluster as").fill("b");
  await app.button("Save", app.card).click();
  await expect(name(page)).toHaveText("b");
  await page.locator(".save").click();
  await app.button("Delete a").click();
  await app.button("Delete it").click();
  await expect(app.card).toHaveCount(0);
  await page.goBack();
  await expect(name(page)).toHaveText("playground");
  await page.goForward();
  await expect(name(page)).toHaveText("b");
  await page.reload();
  await app.button("1 other future").click();
  await expect(items(page)).toContainText(["topic create mine"]);
});

warmTest("a figure offers what was imported into it", async ({ page, app, site }) => {
  await keep(page, "first");
  const buffer = await exported(page);
  const figure = '<logarium-playground view="log,bytes" storage="idb://figure"></logarium-playground>';
  await page.goto(site.add(`<script type="module" src="${site.dist}logarium.js"></script>${figure}`));
  await expect(page.locator(".partition").first()).toBeVisible();
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "z.zip"));
      return transfer;
    },
    [...buffer],
  );
  await page.locator(".page").dispatchEvent("drop", { dataTransfer });
  await expect(page.locator(".caption")).toContainText("imported files");
  await page.evaluate(() => document.querySelector("logarium-playground").save());
  await page.reload();
  await app.button("1 other future").click();
  await app.button("Go there").click();
  await expect(app.group("kept-0")).toBeVisible();
});

test.describe("with motion", () => {
  test.use(WITH_MOTION);

  warmTest(
    "what only a script of the page did leaves no future, before or after a reload",
    async ({ page, app, site }) => {
      await saved(page);
      await page.reload();
      await app.choose("More", "Start over");
      await expect(page.locator(".caption")).not.toContainText("Welcome back");
      await saved(page);
      await expect(page.locator(".futures")).toHaveCount(0);

      // It rewinds.
      await page.goto(`${site.dist}#lesson=power-loss`);
      for (const number of [2, 3, 4]) await turnPage(page, "Next", number);
      await run(page, "topic create mine");
      await saved(page);
      await page.reload();
      await expect(app.group("mine-0")).toBeVisible();
      await saved(page);
      await expect(page.locator(".futures")).toHaveCount(0);
    },
  );
});

test("a second tab of work in a link stands for that work, and starts over as the link", async ({ page, app }) => {
  await app.type("cluster brokers=1\ntopic create shared");
  await page.goto(await shareLink(page));
  await expect(page.locator(".visit-bar h2")).toBeVisible();
  await keep(page, "first");
  const second = await page.context().newPage();
  await second.goto(page.url());
  await playground(second).button("Use it here instead").click();
  await saved(second);
  expect([second.url(), await values(second)]).toEqual([page.url(), ["first"]]);
  await page.close();

  await playground(second).button("Back to my cluster").click();
  await expect(name(second)).toHaveText("playground");
  await goThere(second, "A shared link");
  await expect(second.locator(".visit-bar h2")).toBeVisible();
  await playground(second).choose("More", "Start over");
  await expect(playground(second).group("kept-0")).toHaveCount(0);
  await expect(playground(second).group("shared-0")).toBeVisible();
});

test("Back from an import leads to the work that was there before", async ({ page, app, site }) => {
  const zip = await exported(page);
  await page.goto(`${site.dist}#lesson=segments`);
  await expect(page.locator(".pages small")).toContainText("1 of");
  await keep(page, "first");
  await importZip(page, zip);
  await expect(name(page)).toHaveText("imported");
  await page.goBack();
  await expect(app.group("kept-0")).toBeVisible();
});

const SEEDS = Number(process.env.LOGARIUM_KEEPING_SEEDS ?? 4);
const MOVES = 14;

for (let seed = 0; seed < SEEDS; seed++) {
  test(`every acknowledged record of every future can still be reached, seed ${seed}`, async ({ context, site }) => {
    test.slow();
    const random = randomOf(seed);
    const pick = (list) => list[Math.floor(random() * list.length)];
    const errors = [];
    // Nothing plays by itself, so that the seed decides everything. A step writes records too.
    const address = site.add(`<script type="module" src="${site.dist}logarium.js"></script>
      <logarium-playground storage="idb://test" use-url><script type="text/logarium">
        cluster brokers=1 controllers=1
        topic create kept retention.ms=-1
        produce kept count=forever every=20m
        step 1s
      </script></logarium-playground>`);
    const settle = async (page) => {
      await page.evaluate(() => customElements.whenDefined("logarium-playground").then(() => {}));
      await run(page, "help pause");
      await page.evaluate(() => new Promise(requestAnimationFrame));
      await expect(page.locator(".save")).toHaveText(/^(Saved|In memory only)$/);
    };
    const newTab = async (url = address) => {
      const page = await context.newPage();
      page.on("pageerror", (error) => errors.push(error.stack));
      await page.goto(url);
      await settle(page);
      return page;
    };
    /** It only looks, and so is no act. */
    const records = async (page) => {
      const end = (await run(page, "show partition kept-0")).fields["high-watermark"];
      const lines = Array.from({ length: end }, (_, offset) => `show record kept-0 ${offset}`).join("\n");
      const shown = await page.evaluate((lines) => document.querySelector("logarium-playground").run(lines), lines);
      return shown.map(({ fields }, offset) => `${offset} ${fields.timestamp} ${fields.value}`);
    };

    const tabs = [await newTab()];
    const missing = new Set();
    const act = async (page, script) => {
      await run(page, script);
      for (const record of await records(page)) missing.add(record);
    };
    const moves = {
      act: (page, turn) => act(page, `produce kept value=act-${turn}`),
      step: (page) => act(page, `step ${pick([25, 45, 70])}m`),
      async "go back"(page, turn) {
        const slider = page.getByLabel("Timeline");
        // The first stops are before there is a topic.
        const last = Number(await slider.getAttribute("max"));
        const first = await page
          .locator(".ticks i")
          .evaluateAll((all) => all.findIndex(({ title }) => title.includes("Before produce")) + 1);
        await slider.fill(String(Math.min(last, first + Math.floor(random() * (last - first)))));
        await settle(page);
        await pick([moves.act, moves.step])(page, turn);
      },
      reload: (page) => page.reload(),
      async "browser Back"(page) {
        if (!(await page.evaluate(() => navigation.canGoBack))) return;
        await page.evaluate(
          () => new Promise((resolve) => addEventListener("hashchange", () => setTimeout(resolve), history.back())),
        );
      },
      "second tab": async () => tabs.length < 3 && tabs.push(await newTab()),
      async "open a link"(page) {
        // A cluster that began from a zip has none.
        await playground(page).button("Share").click();
        await expect(page.getByLabel("Script")).toBeVisible();
        const [link] = await page.getByLabel("Link").evaluateAll((all) => all.map(({ value }) => value));
        await page.keyboard.press("Escape");
        if (link) await page.goto(link);
      },
      async import(page, turn) {
        await importZip(page, await exported(page), `zip-${turn}`);
        await expect(name(page)).toHaveText(`zip-${turn}`);
      },
    };
    for (let turn = 0; turn < MOVES; turn++) {
      const [move, page] = [pick([...Object.keys(moves), "act", "go back", "go back"]), pick(tabs)];
      await test.step(`${move}, in tab ${tabs.indexOf(page)}`, async () => {
        await moves[move](page, turn);
        await settle(page);
      });
    }
    expect(missing.size).toBeGreaterThan(0);
    for (const page of tabs) await page.close({ runBeforeUnload: true });
    await expect.poll(() => context.pages().length).toBe(0);

    // A new tab goes to each workspace, and then to each kept cluster, oldest first. Going there makes it the newest.
    const page = await newTab();
    const app = playground(page);
    const visit = async (button) => {
      await page.locator(".save").click();
      await button.click();
      await expect(app.card).toHaveCount(0);
      await settle(page);
      for (const record of await records(page)) missing.delete(record);
    };
    for (const record of await records(page)) missing.delete(record);
    await page.locator(".save").click();
    await expect(page.locator(".workspaces li").first()).toBeVisible();
    const [others, kept] = [
      await page.locator(".workspaces li:has(button) span").allInnerTexts(),
      await items(page).count(),
    ];
    await page.keyboard.press("Escape");
    for (const other of others) await visit(app.button(`Open ${other}`));
    for (let turn = 0; turn < kept && missing.size > 0; turn++) await visit(app.button("Go there", items(page).last()));
    expect([[...missing], errors]).toEqual([[], []]);
  });
}
