import { expect, figure, holdEngine, LOST_WRITES, library, ORDERS, records, run, test } from "./fixtures.mjs";
import { serve } from "./site.mjs";

test("a figure that waits for the engine shows its caption", async ({ page, site }) => {
  const release = await holdEngine(page);
  const script = String.raw`topic create t
    say "Not this one."
    say "Each \"record\" has an <b>offset</b>."
    pause
    say "Nor this."`;
  await page.goto(
    site.add(
      `${library(site)}<logarium-playground view="log"><script type="text/logarium">${script}</script></logarium-playground>`,
    ),
  );
  const caption = page.locator(".caption p");
  await expect(caption).toHaveText('Each "record" has an <b>offset</b>.');
  const waiting = await caption.boundingBox();
  release();
  await expect(page.locator(".partition")).toBeVisible();
  await expect(caption).toHaveText('Each "record" has an <b>offset</b>.');
  expect(await caption.boundingBox()).toEqual(waiting);
});

test("a figure is a good guest", async ({ page, site }) => {
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.addInitScript(() => {
    const listen = EventTarget.prototype.addEventListener;
    window.keyListeners = 0;
    EventTarget.prototype.addEventListener = function (type, ...rest) {
      if (type.startsWith("key") && [undefined, window, document, document.body].includes(this)) window.keyListeners++;
      return listen.call(this, type, ...rest);
    };
  });
  const address =
    site.add(`${library(site)}<style>* { color: red; font-size: 40px; letter-spacing: 5px } button { display: none }</style>
    <input autofocus><h2 class="record">Before</h2><div style="height:4000px"></div>${figure('view="log time" autoplay').repeat(10)}<p id="after">After</p>`);
  await page.goto(address);
  await page.evaluate(() =>
    customElements.whenDefined("logarium-playground").then(() => new Promise(requestAnimationFrame)),
  );
  const top = () => page.locator("#after").evaluate((element) => element.offsetTop);
  const before = await top();
  // The engine comes while the reader is still far above, but no cluster starts.
  await expect.poll(() => requests.filter((url) => url.includes("wasm"))).toHaveLength(1);
  await expect(page.getByText("Starting the cluster")).toHaveCount(10);

  for (const each of await page.locator("logarium-playground").all()) {
    await each.scrollIntoViewIfNeeded();
    await expect(records(each)).toHaveCount(3);
  }
  expect(await top()).toBe(before);
  expect(requests.filter((url) => url.includes("wasm") || !url.startsWith(site.origin))).toEqual([
    `${site.dist}logarium.wasm`,
  ]);
  await expect(page.locator(".topic h2").first()).toHaveCSS("letter-spacing", "normal");
  await expect(page.getByText("Before", { exact: true })).toHaveCSS("display", "block");
  await expect(page.locator("body > input")).toBeFocused();
  const traces = await page.evaluate(async () => [
    location.href,
    localStorage.length,
    (await indexedDB.databases()).length,
    document.cookie,
    window.keyListeners,
  ]);
  expect(traces).toEqual([address, 0, 0, "", 0]);

  // Only those on screen play.
  const [first, last] = [page.locator(".time time").first(), page.locator(".time time").last()];
  const stood = await first.getAttribute("title");
  await expect(last).not.toHaveText(await last.innerText());
  await expect(first).toHaveAttribute("title", stood);
});

test("it survives being moved, removed and loaded twice, and the post's own text drives it", async ({ page, site }) => {
  await page.goto(
    site.add(
      `${library(site)}${library(site, "?again")}${figure('view="log" controls="none" theme="dark" style="--logarium-background:#102030"')}<div></div>`,
    ),
  );
  await expect(records(page)).toHaveCount(3);
  const heard = await page.evaluate(async () => {
    const [element, heard] = [document.querySelector("logarium-playground"), []];
    for (const type of ["event", "outcome", "error"])
      document.addEventListener(`logarium-${type}`, () => heard.push(type));
    element.remove();
    await new Promise((resolve) => setTimeout(resolve, 50));
    document.querySelector("div").append(element);
    await element.run("produce orders\nkill broker-1");
    await element.run("nonsense").catch((error) => heard.push(error.name));
    return heard;
  });
  expect(heard.sort()).toEqual(["ScriptError", "error", "event", "outcome", "outcome"]);
  await expect(records(page)).toHaveCount(4);
  await expect(page.locator(".page")).toHaveCSS("background-color", "rgb(16, 32, 48)");
  await expect(page.getByRole("button", { name: "Reset" })).toHaveCount(0);
  await page.evaluate(() => document.querySelector("logarium-playground").reset());
  await expect(records(page)).toHaveCount(3);
});

test("a mistake shows in the figure, and an endless script can be cancelled", async ({ page, site }) => {
  await page.goto(
    site.add(
      library(site) +
        figure('view="log"', "topic create t\nprodcue t") +
        figure('view="lgo"') +
        figure('view="log" lesson="nope"'),
    ),
  );
  await expect(page.getByText(/Line 2, column 1: .*Did you mean "produce"/)).toBeVisible();
  await expect(page.getByRole("alert")).toHaveText([/"lgo" is not a view/, /There is no lesson "nope"/]);
  await page.goto(site.add(library(site) + figure('view="log"', "step 30000d exact")));
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByText("Cancelled.")).toBeVisible();

  // A command that follows at once, before the cancelled one has ended, is carried out.
  const endless = run(page, "step 30000d exact").catch((error) => error.message);
  const next = await page.getByRole("button", { name: "Cancel" }).evaluate((cancel) => {
    cancel.click();
    return document.querySelector("logarium-playground").run("topic create after");
  });
  expect([await endless, next.length]).toEqual([expect.stringContaining("AbortError"), 1]);
});

test("from another origin, with the wrong MIME type, and on to the playground", async ({ page, site }) => {
  const other = await serve({ ".wasm": "text/plain" });
  await page.goto(site.add(library(other) + figure('view="log" controls="open"')));
  await run(page, "produce orders");
  const [opened] = await Promise.all([
    page.waitForEvent("popup"),
    page.getByRole("link", { name: "Open in the playground" }).click(),
  ]);
  await expect(records(opened)).toHaveCount(4);
  other.close();
});

test("under a strict policy, which must allow wasm", async ({ page, site }) => {
  const under = (sources) =>
    page.goto(
      site.add(library(site) + figure(), { "content-security-policy": `default-src 'none'; script-src ${sources}` }),
    );
  await under("'self' 'wasm-unsafe-eval'");
  await expect(records(page)).toHaveCount(3);
  await expect(page.locator(".track .records")).toHaveCSS("width", "154px");
  await under("'self'");
  await expect(page.getByRole("alert")).toContainText("'wasm-unsafe-eval'");
});

for (const width of [708, 390]) {
  test(`the example post's figures fit at ${width} px, and its prose drives them`, async ({ page, site }) => {
    await page.setViewportSize({ width, height: 720 });
    await page.emulateMedia({ reducedMotion: "reduce" });
    await page.goto(`${site.dist}post.html`);
    const figures = await page.locator("logarium-playground").all();
    expect(figures).toHaveLength(6);
    const overflow = (all) =>
      all.map((each) => Math.max(each.scrollHeight - each.clientHeight, each.scrollWidth - each.clientWidth));
    for (const each of figures) {
      await each.scrollIntoViewIfNeeded();
      await expect(each.locator(".caption p")).not.toBeEmpty();
      await expect(each.locator(".notice .bad")).toHaveCount(0);
      await expect.poll(() => each.locator(".page, .middle").evaluateAll(overflow)).toEqual([0, 0]);
    }
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);

    for (const pointer of await page.locator("[data-highlight]").all()) {
      await pointer.click();
      await expect(page.locator("#files .pointer")).toHaveText(
        (await pointer.getAttribute("data-highlight")).split('"')[1],
      );
    }
    await page.getByRole("button", { name: "twelve hours pass" }).click();
    await expect(page.locator("#files .start")).toHaveText("log starts at 4");
    for (const name of ["Hint", "Next hint", "Show me"]) await page.getByRole("button", { name, exact: true }).click();
    await expect(page.locator("#deadline .task")).toContainText("Solved!");

    // While a paragraph's words are in the middle of the room below the figure, the figure is at their page.
    for (const number of [2, 3, 4]) {
      await page.locator(`[data-page="${number}"]`).evaluate((paragraph) => {
        const words = new Range();
        words.selectNodeContents(paragraph);
        scrollBy(0, words.getBoundingClientRect().top - 0.75 * innerHeight);
      });
      await expect(page.locator("#loss .pages small")).toHaveText(`${number} of 4`);
      await expect(page.locator("#loss")).toBeInViewport({ ratio: 0.99 });
    }
  });
}

for (const width of [696, 390]) {
  test(`with any panel and in any room, a figure's log and controls are in reach at ${width} px`, async ({
    page,
    site,
  }) => {
    await page.setViewportSize({ width, height: 8000 });
    const roomy = ["log quorum time", "log bytes time", "log ledger events time"].map((view) =>
      figure(`view="${view}"`),
    );
    const lesson = figure('lesson="batch-bytes" view="log time"');
    await page.goto(
      site.add(library(site) + roomy.join("") + lesson + figure('view="log bytes time" style="height:460px"')),
    );
    await expect(page.locator(".fields")).toHaveText([/baseOffset/, /baseOffset/, /baseOffset/]);
    await expect(page.locator(".panel")).toHaveCount(5);
    const measured = await page.locator(".figure").evaluateAll((all) =>
      all.map((each) => {
        const box = (selector) => each.querySelector(selector).getBoundingClientRect();
        const hidden = each.scrollHeight - each.clientHeight;
        each.scrollTo(0, hidden);
        return {
          scrolls: hidden > 0,
          showsLog: box(".middle").height >= 170,
          showsControls: box(".foot").bottom <= each.getBoundingClientRect().bottom,
          reachesPanel: box(".panel").bottom <= box(".foot").top + 1,
        };
      }),
    );
    const inReach = { showsLog: true, showsControls: true, reachesPanel: true };
    expect(measured).toEqual([false, false, false, false, true].map((scrolls) => ({ scrolls, ...inReach })));
  });
}

test("a rerun comes into sight in a figure, and there is a way back from it", async ({ page, site }) => {
  await page.goto(
    site.add(`${library(site)}<div style="width:680px">${figure('view="log ledger"', LOST_WRITES)}</div>`),
  );
  const button = (name) => page.getByRole("button", { name, exact: true });
  await button("Next").click();
  await expect(page.locator(".pages")).toContainText("2 of");
  await button("Rerun").click();
  await expect(button("Open that run")).toBeInViewport({ ratio: 0.9 });
  await button("Open that run").click();
  await button("Back to the figure").click();
  await expect(page.locator(".pages")).toContainText("2 of");
  await button("Open that run").click();
  await expect(button("Back to the figure")).toBeVisible();
  await button("Reset").click();
  await expect(page.locator(".pages")).toContainText("1 of");
});

test("calls take effect in their order, even while it loads", async ({ page, site }) => {
  await page.goto(site.add(library(site) + figure()));
  for (const _ of ["loading", "loaded"]) {
    const answer = await page.evaluate(async () => {
      const element = document.querySelector("logarium-playground");
      element.run("produce orders count=10").catch(() => {});
      element.reset();
      return (await element.run("produce orders"))[0];
    });
    expect(answer.offset).toBe(3);
    await expect(records(page)).toHaveCount(4);
  }
});

test("a group without a coordinator has no known lag", async ({ page, site }) => {
  const script =
    "topic create t replicas=3\nconsumer add c topic=t group=g auto.offset.reset=earliest\nproduce t count=50\nstep 30s";
  await page.goto(site.add(library(site) + figure('view="group"', script)));
  const lag = page.locator("button.share > :last-child");
  await expect(lag).toHaveText("0");
  await run(page, "kill coordinator:g");
  await expect(lag).toHaveText("–");
  await run(page, "step 30s");
  await expect(lag).toHaveText("0");
});

test("a framework can set its focus, and its first page can come before its cluster", async ({ page, site }) => {
  const script = 'say "Wait for it."\npause\ncluster brokers=1\ntopic create t partitions=3';
  await page.goto(site.add(library(site) + figure('view="log"', script)));
  await page.getByRole("button", { name: "Next" }).click();
  await expect(page.locator(".partition")).toHaveCount(3);
  await page.locator("logarium-playground").evaluate((element) => {
    element.focus = "t-1";
    element.focus();
  });
  await expect(page.locator(".partition")).toHaveCount(1);
});

test("a lesson that did not load can be tried again, and is then ready", async ({ page, site }) => {
  await page.route("**/lesson-offsets.js", (route) => route.abort(), { times: 1 });
  await page.goto(
    site.add(`${library(site)}<logarium-playground view="log" lesson="offsets"></logarium-playground>
    <script>addEventListener("logarium-ready", () => (document.title = "Ready"))</script>`),
  );
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page).toHaveTitle("Ready");
});

test("a page of introduction does not spoil the cluster that follows it", async ({ page, site }) => {
  await page.goto(site.add(library(site) + figure('view="log time" autoplay', `say "Hello"\npause\n${ORDERS}`)));
  const button = (name) => page.getByRole("button", { name, exact: true });
  await expect(button("Pause")).toBeVisible();
  const start = await page.locator("time").innerText();
  await page.waitForTimeout(500);
  await expect(page.locator("time")).toHaveText(start);
  await button("Next").click();
  await expect(records(page)).toHaveCount(3);

  await button("Previous").click();
  await run(page, "topic create early");
  await button("Next").click();
  await expect(records(page)).toHaveCount(3);
  await expect(page.locator(".topic h2")).toHaveText([/orders/]);
});
