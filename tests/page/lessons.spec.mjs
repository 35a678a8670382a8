// Every page of every lesson, on a phone and on a laptop.
import { readLessons } from "../../scripts/build/lessons.mjs";
import { crossedByWires, expect, playground, test, WITHOUT_MOTION } from "./fixtures.mjs";
import { visitAnew, warmTest } from "./warm.mjs";

/** The page that is shown, and what is wrong with it. It runs in the browser, where one call costs less than many. */
async function readPage() {
  const root = document.querySelector("logarium-playground").shadowRoot;
  const all = (selector) => [...(root?.querySelectorAll(selector) ?? [])];
  // biome-ignore lint/performance/useDomNodeTextContent: only what is rendered counts
  const shownIn = (selector) => all(selector).map((part) => part.innerText);
  const readWords = () => shownIn(".body, .narration, .page > .caption");
  // The page draws again once it has measured its rows.
  const earlierWords = readWords();
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  const words = readWords();

  const isInSight = (part) => {
    const box = part.getBoundingClientRect();
    const frames = [
      part.closest(".middle, .scroller, .caption")?.getBoundingClientRect(),
      { top: 0, bottom: innerHeight },
    ];
    const isWithin = (frame) => !frame || (box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1);
    return box.height >= 10 && box.left >= -1 && box.right <= innerWidth + 1 && frames.every(isWithin);
  };
  const wanted = all("[data-highlighted], .pointer, .caption :is(p, .question, button, input, li)");
  const scrolls = (part) => part.scrollHeight > part.clientHeight + 1;
  const isUnderLabel = (part) => {
    const { left, right, top, bottom } = part.getBoundingClientRect();
    const middle = (top + bottom) / 2;
    const labels = all(".pointer").map((label) => label.getBoundingClientRect());
    return labels.some((box) => box.left < right && box.right > left && box.top < middle && box.bottom > middle);
  };
  const faults = [
    ...all(".share > *, .readers span")
      .filter(isUnderLabel)
      .map((part) => `under a label: ${part.textContent}`),
    ...wanted.filter((part) => !isInSight(part)).map((part) => `out of sight: ${part.textContent.trim().slice(0, 60)}`),
    ...all(".middle")
      .filter(scrolls)
      .map((part) => `the picture is ${part.scrollHeight - part.clientHeight} px too high`),
    ...all(".notice .bad").map((part) => `an error: ${part.textContent}`),
    ...(document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : []),
  ];
  return {
    title: all(".visit-bar h2")[0]?.textContent,
    place: shownIn(".pages small")[0],
    isAtRest: all(".cancel").length === 0 && String(words) === String(earlierWords),
    kinds: [...new Set(all("[data-highlighted]").map((each) => each.dataset.highlighted))].sort(),
    labels: shownIn(".pointer"),
    words,
    hasBytes: all(".bytes").length > 0,
    hasTask: all(".task").length > 0,
    faults,
  };
}

/** For each page, what its last run of `highlight` lines points at, and with which labels. */
function highlightsOf(script) {
  return script.split(/^pause$/m).map((page) => {
    const lines = [
      ...page
        .split(/^highlight none$/m)
        .at(-1)
        .matchAll(/^highlight (\w+).*?(?:"(.*)")?$/gm),
    ];
    return {
      kinds: [...new Set(lines.map(([, kind]) => kind))].sort(),
      labels: lines.flatMap(([, , label]) => label ?? []).filter((label) => !label.includes("$")),
    };
  });
}

const PHONE = { ...WITHOUT_MOTION, viewport: { width: 390, height: 720 }, hasTouch: true };
const LAPTOP = { ...WITHOUT_MOTION, viewport: { width: 1366, height: 768 } };

// On the phone each lesson is loaded anew, as from a link. Once is enough for that, so the laptop keeps its tab.
for (const [size, lessonTest, visit] of [
  ["390x720", test.extend(PHONE), (page, site, hash) => page.goto(site.dist + hash)],
  ["1366x768", warmTest.extend(LAPTOP), visitAnew],
]) {
  test.describe(`at ${size}`, () => {
    for (const { name, title, script } of readLessons()) {
      lessonTest(
        `${name}: its words and their subject are in sight, Previous is exact, and its task can be solved`,
        async ({ page, site }) => {
          const app = playground(page);
          const highlights = highlightsOf(script);
          /** Waits for that page to be at rest and to show what is `expected`, and gives all that it shows. */
          const arrive = async (number, expected) => {
            let shown;
            const look = async () => (shown = await page.evaluate(readPage));
            await expect
              .poll(look, { message: `page ${number}`, intervals: [50, 100] })
              .toMatchObject({ title, place: `${number} of ${highlights.length}`, isAtRest: true, ...expected });
            return shown;
          };

          await visit(page, site, `#lesson=${name}`);
          const pages = [];
          let tasks = 0;
          for (const [at, { kinds, labels }] of highlights.entries()) {
            expect(kinds, `page ${at + 1} points at something`).not.toEqual([]);
            const shown = await arrive(at + 1, { kinds, labels: expect.arrayContaining(labels), faults: [] });
            expect(await crossedByWires(page), `wires on page ${at + 1}`).toEqual([]);
            if (shown.hasBytes) await expect(page.locator(".hex")).toBeInViewport();
            pages.push(shown.words);

            if (shown.hasTask) {
              tasks++;
              await expect(page.locator(".task.solved")).toHaveCount(0);
              await app.button("Hint").click();
              while (
                !(await page.getByRole("button", { name: /^(Next hint|Show me)$/ }).innerText()).includes("Show")
              ) {
                const hint = await page.locator(".hint-text").innerText();
                await app.button("Next hint").click();
                await expect(page.locator(".hint-text")).not.toHaveText(hint);
              }
              await app.button("Show me").click();
              await expect(page.locator(".task.solved")).toBeVisible();
              await expect(page.locator(".cancel")).toHaveCount(0);
              await expect(page.locator(".task li").last()).toBeInViewport();
            }
            if (at + 1 < highlights.length) await page.locator(".onward").click();
          }
          expect(tasks).toBeGreaterThan(0);

          for (let number = highlights.length - 1; number > 0; number--) {
            await app.button("Previous", page.locator(".pages")).click();
            await arrive(number, { words: pages[number - 1] });
          }
        },
      );
    }
  });
}

test("the last lesson ends with the way to the list of all", async ({ page, site }) => {
  await page.emulateMedia({ reducedMotion: "reduce" });
  const app = playground(page);
  const { name, script } = readLessons().at(-1);
  await page.goto(`${site.dist}#lesson=${name}`);
  for (let number = 2; number <= highlightsOf(script).length; number++) {
    await app.button("Next").click();
    await expect(page.locator(".pages small")).toContainText(`${number} of`);
    await expect(page.locator(".cancel")).toHaveCount(0);
  }
  await app.button("All lessons").click();
  await app.button("What Kafka is for", app.card).click();
  await expect(page).toHaveURL(/#lesson=what-kafka-is-for$/);
});

test("on a laptop, a topic's label stands above it, and not on the wire that leads to it", async ({ page, site }) => {
  await page.setViewportSize({ width: 1366, height: 768 });
  await page.emulateMedia({ reducedMotion: "reduce" });
  await page.goto(`${site.dist}#lesson=what-kafka-is-for`);
  const label = await page.locator(".pointer", { hasText: "a topic" }).boundingBox();
  expect(label.y + label.height).toBeLessThanOrEqual((await page.locator(".topic").boundingBox()).y);
});
