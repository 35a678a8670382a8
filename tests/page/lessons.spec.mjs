// Every page of every lesson, on a phone and on a laptop.
import { readLessons } from "../../scripts/build/lessons.mjs";
import { crossedByWires, expect, playground, test } from "./fixtures.mjs";

/** What is wrong with the page that is shown, if anything. It runs in the browser. */
function faultsOf(element) {
  const root = element.shadowRoot;
  const all = (selector) => [...root.querySelectorAll(selector)];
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
  return [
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

// A page that has run the engine before need not compile it again.
test.use({ reuseContext: true });

for (const [width, height] of [
  [390, 720],
  [1366, 768],
]) {
  test.describe(`at ${width}x${height}`, () => {
    test.use({ viewport: { width, height }, hasTouch: width < 500, reducedMotion: "reduce" });

    for (const { name, script } of readLessons()) {
      test(`${name}: its words and their subject are in sight, Previous is exact, and its task can be solved`, async ({
        page,
        site,
      }) => {
        const app = playground(page);
        const highlights = highlightsOf(script);
        const arrive = async (number) => {
          await expect(page.locator(".pages small")).toHaveText(`${number} of ${highlights.length}`);
          await expect(page.locator(".cancel")).toHaveCount(0);
        };
        const expectInSight = (when) =>
          expect
            .poll(() => page.locator("logarium-playground").evaluate(faultsOf), { message: when, timeout: 5000 })
            .toEqual([]);
        const shown = () => page.locator(".body, .narration, .page > .caption").allInnerTexts();

        await page.goto(`${site.dist}#lesson=${name}`);
        const pages = [];
        let tasks = 0;
        for (const [at, { kinds, labels }] of highlights.entries()) {
          await arrive(at + 1);
          expect(kinds, `page ${at + 1} points at something`).not.toEqual([]);
          const drawnKinds = (all) => [...new Set(all.map((each) => each.dataset.highlighted))].sort();
          await expect.poll(() => page.locator("[data-highlighted]").evaluateAll(drawnKinds)).toEqual(kinds);
          expect(await page.locator(".pointer").allInnerTexts()).toEqual(expect.arrayContaining(labels));
          await expectInSight(`page ${at + 1}`);
          expect(await crossedByWires(page), `wires on page ${at + 1}`).toEqual([]);
          if (await page.locator(".bytes").count()) await expect(page.locator(".hex")).toBeInViewport();
          pages.push(await shown());

          if (await page.locator(".task").count()) {
            tasks++;
            await expect(page.locator(".task.solved")).toHaveCount(0);
            await app.button("Hint").click();
            while (!(await page.getByRole("button", { name: /^(Next hint|Show me)$/ }).innerText()).includes("Show")) {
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
          await app.button("Previous").click();
          await arrive(number);
          await expect.poll(shown, { message: `back at page ${number}`, timeout: 5000 }).toEqual(pages[number - 1]);
        }
      });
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
