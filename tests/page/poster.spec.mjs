// A picture from `logarium render`, against the live figure that it stands in for.
import { logariumInThread } from "../node/helpers.mjs";
import { expect, library, WITHOUT_MOTION } from "./fixtures.mjs";
import { warmTest as test } from "./warm.mjs";

const MOST_SHIFT = 15;

const SEGMENTS = `cluster brokers=1
topic create orders segment.bytes=512 retention.ms=1d index.interval.bytes=150
produce orders count=20 every=1h
fetch orders-0 offset=16
say "Twenty hours of orders. Retention deletes **whole segments**, never single \`records\`."
button "+6 hours" step 6h`;

const GROUP = `cluster brokers=3
topic create orders partitions=2
producer add shop
consumer add first group=billing topic=orders
consumer add second group=billing topic=orders
step 10s
produce orders by=shop keys=ann,bo,cy,di count=9
cut broker-1 broker-2
kill second
step 8s
say "One member has stopped."
highlight consumer second "silent"`;

const COMPARED = `choice acks 1|all
compare acks
slider orders 1..9 value=3
cluster brokers=3
topic create orders assignment=1:2:3
producer add shop acks=$acks
produce orders by=shop keys=ann,bo count=$orders
layers producers logs followers watermark ledger legend
play 1s
highlight record orders-0 1..2 "these two"
say "The same orders, twice."
ask "Which is safer?" "acks=1" "acks=all"
pause
say "The second."`;

const AWKWARD = String.raw`cluster brokers=1
topic create ${"long-".repeat(40)}name
produce ${"long-".repeat(40)}name key="<&\"\u0001🎉日本"
consumer add reader group="<b>&'${"g".repeat(90)}" topic=${"long-".repeat(40)}name
step 10s
highlight group "<b>&'${"g".repeat(90)}" "]]> & ${"label ".repeat(20)}"
say "</text> & \uffff ${"W".repeat(120)}"`;

const FIGURES = [
  ...["log", "log time", "index", "bytes", "records"].map((view) => ["segments", SEGMENTS, view]),
  ...["map", "log group", "cluster produce", "group", "quorum", "keys", "ledger", "events", "requests"].map((view) => [
    "a group",
    GROUP,
    view,
  ]),
  ["compared runs", COMPARED, "log"],
];

function rendered(script, view, width) {
  const { status, stdout, stderr } = logariumInThread(
    ["render", "-", "--view", view, "--width", String(width), "--out", "-"],
    script,
  );
  expect([status, stderr]).toEqual([0, ""]);
  return stdout;
}

/** In the page. */
function readPicture(svg) {
  const parsed = new DOMParser().parseFromString(svg, "image/svg+xml");
  const error = parsed.querySelector("parsererror")?.textContent;
  const picture = document.body.appendChild(parsed.documentElement);
  const { left, right, height } = picture.getBoundingClientRect();
  const texts = [...picture.querySelectorAll("text")];
  const sticksOut = (text) => text.getBoundingClientRect().left < left || text.getBoundingClientRect().right > right;
  const words = texts
    .map((text) => text.textContent)
    .join("")
    .replace(/\s/g, "");
  return { error, height, words, outside: texts.filter(sticksOut).map((text) => text.textContent) };
}

/** In the page: the words that are wholly in sight, and the height without any room that was only held for it. */
function readFigure(figure) {
  const root = figure.shadowRoot;
  const isInSight = (box, element) => {
    if (!element) return true;
    const around = element.getBoundingClientRect();
    // A browser's own controls differ a little in size, so a panel's last line may or may not be in the picture.
    const margin = element.matches(".scroller, .note") ? 40 : -1;
    const isInside = box.top >= around.top - 1 && box.bottom <= around.bottom - margin && box.right <= around.right + 1;
    return (getComputedStyle(element).overflowY === "visible" || isInside) && isInSight(box, element.parentElement);
  };
  const words = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    for (const { 0: word, index } of node.parentElement?.checkVisibility() ? node.data.matchAll(/\S+/g) : []) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      const box = range.getBoundingClientRect();
      if (box.width > 0 && isInSight(box, node.parentElement)) words.push(word);
    }
  }
  const heightOf = (selector) => root.querySelector(selector)?.offsetHeight ?? 0;
  const panel = Number.parseInt(root.querySelector(".page").style.getPropertyValue("--panel"), 10);
  const least = Number.parseInt(getComputedStyle(root.querySelector(".middle")).minHeight, 10) || 0;
  const stage = heightOf(".scene") && Math.max(heightOf(".scene"), least);
  const spare = heightOf(".body") - stage - heightOf(".detail > :not(.panel)") - panel;
  return { words, height: figure.offsetHeight - spare };
}

/** In the page. It takes the place of whatever the last test left. */
function showFigure(html) {
  document.body.innerHTML = html;
  return new Promise((resolve) => document.body.firstChild.addEventListener("logarium-ready", () => resolve()));
}

test.use({ ...WITHOUT_MOTION, viewport: { width: 800, height: 1600 } });
// They run in one worker, since each worker that draws pictures has to compile the engine for Node.
test.describe.configure({ mode: "default" });

for (const width of [680, 362]) {
  for (const [name, script, view] of FIGURES) {
    test(`${name} as ${view}, ${width} wide, has the live figure's words and height`, async ({ page, site }) => {
      const post = site.add(library(site), {}, "/post");
      if (page.url() !== post) await page.goto(post);
      await page.evaluate(
        showFigure,
        `<logarium-playground view="${view}" style="width:${width}px"><script type="text/logarium">${script}</script></logarium-playground>`,
      );
      const picture = await page.evaluate(readPicture, rendered(script, view, width));
      expect([picture.error, picture.outside]).toEqual([undefined, []]);
      await expect(page.locator(".caption .words")).toBeVisible();
      // The figure draws again once it has measured its rows.
      await expect(async () => {
        const figure = await page.locator("logarium-playground").evaluate(readFigure);
        expect(figure.words.length).toBeGreaterThan(10);
        expect(figure.words.filter((word) => !picture.words.includes(word))).toEqual([]);
        expect(Math.abs(figure.height - picture.height)).toBeLessThanOrEqual(MOST_SHIFT);
      }).toPass({ timeout: 5000 });
    });
  }

  test(`awkward text stays well formed and inside a picture ${width} wide`, async ({ page }) => {
    for (const view of ["log group", "group", "keys"]) {
      const { error, outside, words } = await page.evaluate(readPicture, rendered(AWKWARD, view, width));
      expect([error, outside]).toEqual([undefined, []]);
      expect(words).toContain(`</text>&\ufffd${"W".repeat(120)}`);
    }
  });
}
