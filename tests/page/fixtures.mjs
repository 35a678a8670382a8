// A few words for using the playground.
import { buffer } from "node:stream/consumers";
import { test as base, expect } from "@playwright/test";
import { serve } from "./site.mjs";

export function playground(page) {
  const button = (name, within = page) => within.getByRole("button", { name, exact: true }).first();
  const notice = page.locator(".notice [role=status]");
  const idle = () => expect(page.locator(".cancel")).toHaveCount(0);
  const tab = (name) => page.locator(".tabs button", { hasText: name }).click();
  /** Opens one of the cluster's tabs. */
  const panel = async (name) => {
    const [title, menu] = [
      page.locator(".detail h2", { hasText: /^(The cluster|Your files)$/ }),
      page.getByLabel("Details of the cluster"),
    ];
    await page.evaluate(() => new Promise(requestAnimationFrame));
    if ((await title.or(menu).count()) === 0) await page.locator(".to-details").click();
    await (page.viewportSize().width < 620 ? menu.selectOption(name) : tab(name));
  };
  /** The playground plays once it has opened, unless the reader has asked for reduced motion. */
  const pause = async () => {
    const plays = await page.evaluate(async () => {
      if (!matchMedia("(prefers-reduced-motion: reduce)").matches) return true;
      await customElements.whenDefined("logarium-playground");
      // This waits until it has opened.
      await document.querySelector("logarium-playground").pause();
      await new Promise(requestAnimationFrame);
      return false;
    });
    if (plays) await button("Pause").click();
  };
  return {
    pause,
    button,
    notice,
    tab,
    panel,
    detail: page.locator(".detail"),
    /** Clicks a button that is in a menu. */
    async choose(menu, name) {
      await button(menu).click();
      await button(name, page.getByRole("dialog")).click();
    },
    card: page.getByRole("dialog"),
    group: (name) => page.getByRole("group", { name, exact: true }),
    async open(url) {
      await page.goto(url);
      await pause();
    },
    /** Clicks a button that issues a command, and waits for the command. */
    async press(name, command, within = page) {
      await button(name, within).click();
      await expect(notice.locator("code")).toContainText(command);
      await idle();
    },
    /** Types commands into the console, and returns the last one's answer. */
    async type(script) {
      await panel("Console");
      await page.getByLabel("Command", { exact: true }).fill(`${script}\nhelp pause`);
      await page.evaluate(() => new Promise(requestAnimationFrame));
      await page.getByLabel("Command", { exact: true }).press("Enter");
      await page.evaluate(() => new Promise(requestAnimationFrame));
      await idle();
      await expect(notice.locator("code")).toHaveText("help pause");
      return page.locator(".transcript pre").nth(-2).textContent();
    },
  };
}

/** For `test.use`, in tests that are not about what moves. Drawing motion is about a quarter of a test's cost. */
export const WITHOUT_MOTION = { reducedMotion: "reduce" };
export const WITH_MOTION = { reducedMotion: "no-preference" };

export const test = base.extend({
  // Only `warmTest` uses it. It is declared for all, since tests with other worker fixtures would need workers of their own.
  tab: [
    async ({ browser }, use) => {
      const [site, context] = [await serve(), await browser.newContext()];
      await use({ site, page: await context.newPage() });
      await context.close();
      site.close();
    },
    { scope: "worker" },
  ],
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  site: async ({}, use) => {
    const site = await serve();
    await use(site);
    site.close();
  },
  page: async ({ page }, use) => {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack));
    await use(page);
    expect(errors).toEqual([]);
  },
  app: async ({ page, site }, use) => {
    const app = playground(page);
    await app.open(site.dist);
    await use(app);
  },
});

/** Runs a script through the element's own method, and gives the last outcome once the page shows what it left. */
export function run(page, script) {
  return page.evaluate(async (script) => {
    const outcomes = await document.querySelector("logarium-playground").run(script);
    await new Promise(requestAnimationFrame);
    return outcomes.at(-1);
  }, script);
}

export const ORDERS = "cluster brokers=1 controllers=1\ntopic create orders\nproduce orders count=3";
/** On its second page, three acknowledged records are lost. */
export const LOST_WRITES = `topic create orders assignment=1:2:3 min.insync.replicas=2
  producer add shop acks=1
  produce orders by=shop count=4
  step 1s
  cut broker-1 broker-2
  cut broker-1 broker-3
  produce orders by=shop count=3 burst=3 wait=false
  step 100ms
  pause
  kill broker-1
  step 15s
  view ledger`;
export const figure = (attributes = 'view="log"', script = ORDERS) =>
  `<logarium-playground ${attributes}><script type="text/logarium">${script}</script></logarium-playground>`;
export const library = (site, query = "") => `<script type="module" src="${site.dist}logarium.js${query}"></script>`;
export const records = (within) => within.locator(".track .record");

export const alert = (page) => page.locator(".alert");
export const values = async (page, partition = "kept-0", offset = 0) =>
  (await run(page, `fetch ${partition} offset=${offset}`)).records.map(({ value }) => value);

export async function keep(page, value) {
  await run(page, `${value === "first" ? "topic create kept\n" : ""}produce kept value=${value}`);
  await page.evaluate(() => document.querySelector("logarium-playground").save());
}

/** The bytes of the file that a click downloads. */
export async function downloaded(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return buffer(await download.createReadStream());
}

export { expect };

/** Within the viewport, at least `height` pixels high, and not under anything else. */
export async function expectSeen(locator, height = 10) {
  const isSeen = (element, height) => {
    const box = element.getBoundingClientRect();
    const points = [box.top + 2, box.top + height - 2].map((y) => [box.left + box.width / 2, y]);
    const isOnTop = (point) => {
      const covering = element.getRootNode().elementsFromPoint(...point);
      return element.contains(covering.find((each) => !each.closest(".wires")) ?? null);
    };
    return box.height >= height && points.every(isOnTop);
  };
  await expect.poll(() => locator.evaluate(isSeen, height), { message: `${locator} is not in sight` }).toBe(true);
}

/** Gives a function that lets the engine's download through. */
export async function holdEngine(page) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route("**/logarium.wasm", (route) => released.then(() => route.continue()));
  return release;
}

/** The words and buttons of the stage that a wire runs through, each after that wire's ends. */
export function crossedByWires(page) {
  return page.locator(".stage").evaluateAll((stages) =>
    stages.flatMap((stage) => {
      const things = [...stage.querySelectorAll(".cluster button")].map((button) => [
        button.textContent,
        button.getBoundingClientRect(),
      ]);
      const walker = document.createTreeWalker(stage, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        const node = walker.currentNode;
        if (node.parentElement.closest(".wires, .motion, .in-flight, .track, .readers") || !node.data.trim()) continue;
        const range = new Range();
        range.selectNode(node);
        for (const box of range.getClientRects()) things.push([node.data, box]);
      }
      return [...stage.querySelectorAll(".wire .line")].flatMap((line) => {
        const points = Array.from({ length: line.getTotalLength() / 2 }, (_, at) =>
          line.getPointAtLength(2 * at).matrixTransform(line.getScreenCTM()),
        );
        const isCrossed = ([, { left, right, top, bottom }]) =>
          points.some(({ x, y }) => x > left + 1 && x < right - 1 && y > top + 2 && y < bottom - 2);
        return things.filter(isCrossed).map(([text]) => `${line.parentElement.dataset.ends}: ${text.trim()}`);
      });
    }),
  );
}
