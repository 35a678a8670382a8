// The commands that an author has for a figure's reader.
import { expect, expectSeen, figure, library, playground, records, run, test } from "./fixtures.mjs";

const ONE_BROKER = "cluster brokers=1 controllers=1\ntopic create t";
const open = (page, site, script, attributes = 'view="log"', around = "") =>
  page.goto(site.add(library(site) + figure(attributes, script) + around));
const caption = (page) => page.locator(".caption p");

test("a figure is bare: its subject, its caption and its buttons, with no room left over", async ({ page, site }) => {
  await open(page, site, `${ONE_BROKER}\nproduce t count=3\nsay "Three."\nbutton "One more" produce t`);
  await expect(records(page)).toHaveCount(3);
  await expect(page.locator(".page").locator(":is(button, a, input, select):not(.scene *)")).toHaveText(["One more"]);
  const [whole, words, scene] = await Promise.all(
    [".page", ".caption", ".scene"].map((part) => page.locator(part).boundingBox()),
  );
  expect(whole.y + whole.height - (words.y + words.height)).toBeLessThanOrEqual(1);
  expect(words.y - whole.y - scene.height).toBeLessThanOrEqual(38);

  await playground(page).press("One more", "produce");
  await page.getByRole("button", { name: "Reset" }).click();
  await expect(records(page)).toHaveCount(3);
});

test("play is watched, rests at an event, tells its captions in turn, and can be replayed or overtaken", async ({
  page,
  site,
}) => {
  const script = `topic create t assignment=1:2
    say "Before."
    kill broker-1
    play 1h over=3s
    say "After."`;
  await open(page, site, script);
  const watch = () =>
    page.locator("logarium-playground").evaluate(async ({ shadowRoot }) => {
      const seen = [];
      const text = (selector) => shadowRoot.querySelector(selector)?.textContent;
      while (text(".caption p") !== "After." || seen.length === 0) {
        if (text(".caption p") === "Before.") seen.push([text(".narration time"), text(".narration p")]);
        await new Promise(requestAnimationFrame);
      }
      return seen;
    });
  const seen = await watch();
  const times = [...new Set(seen.map(([time]) => time))];
  expect(times.length).toBeGreaterThan(4);
  expect(times).toEqual(times.toSorted());
  // An even pace would pass over the ninth second, in which the broker is fenced.
  expect(seen.some(([time, event]) => /00:00:(09|1.)/.test(time) && event.includes("broker-1"))).toBe(true);

  const end = await page.locator(".narration time").innerText();
  await page.getByRole("button", { name: "Replay" }).click();
  expect((await watch()).length).toBeGreaterThan(0);
  await page.getByRole("button", { name: "Replay" }).click();
  await expect(caption(page)).toHaveText("Before.");
  expect((await run(page, "show partition t-0")).fields.leader).toBe(2);
  await expect(page.locator(".narration time")).toHaveText(end);
});

test("a play waits until it is in sight, and with reduced motion is not shown unasked", async ({ page, site }) => {
  const script = `${ONE_BROKER}\nsay "Before."\nplay 1s over=300ms\nsay "After."`;
  await open(page, site, script, 'view="log" style="margin-top:101vh"');
  await expect(caption(page)).toHaveText("Before.");
  await page.waitForTimeout(800);
  await expect(caption(page)).toHaveText("Before.");
  await page.locator(".caption").scrollIntoViewIfNeeded();
  await expect(caption(page)).toHaveText("After.");

  await page.emulateMedia({ reducedMotion: "reduce" });
  await page.reload();
  await page.evaluate(() => scrollTo(0, 0));
  await expect(page.getByRole("button", { name: "Replay" })).toBeAttached();
  await expect(caption(page)).toHaveText("After.");
});

test("a highlight brings its subject into view, even one that is not drawn, and rings it", async ({ page, site }) => {
  await page.setViewportSize({ width: 390, height: 720 });
  await open(
    page,
    site,
    "topic create t partitions=30 replicas=2\nproduce t partition=29 count=90\nconsumer add c topic=t",
  );
  for (const [subject, selector] of [
    ["record t-29 3..4", '[data-partition="t-29"] [data-offset="4"]'],
    ["consumer c", '[data-client="c"]'],
    ["node leader:quorum", ".voter.leader"],
    ["ledger", ".tallies"],
  ]) {
    await run(page, `highlight ${subject} "<b>this</b>"`);
    await expectSeen(page.locator(`${selector}[data-highlighted]`));
    await expect(page.locator(".pointer")).toHaveText("<b>this</b>");
    await expect(page.locator(".pointer")).toBeInViewport({ ratio: 1 });
    const isRinged = async () => {
      const [ring, inner] = await Promise.all(
        [".rings rect", selector].map((part) => page.locator(part).boundingBox()),
      );
      const margins = [inner.y - ring.y, ring.y + ring.height - inner.y - inner.height];
      return margins.every((margin) => margin >= 2 && margin <= 6);
    };
    await expect.poll(isRinged, { message: subject }).toBe(true);
  }
  await run(page, "produce t");
  await expect(page.locator(".spotlight")).toHaveCount(0);
});

test("a control reruns to the current page, keeps the focus, and takes back a value that is refused", async ({
  page,
  site,
}) => {
  const script = `slider n 1..9 value=3
    ${ONE_BROKER}
    produce t count=$n
    expect topic t records=3
    pause
    choice more 1|2|many
    produce t count=$more
    say "$n and $more, for $5."`;
  await open(page, site, script);
  await page.getByRole("button", { name: "Next" }).click();
  await expect(caption(page)).toHaveText("3 and 1, for $5.");
  const slider = page.getByRole("slider", { name: "n" });
  for (const _ of [4, 5, 6]) await slider.press("ArrowRight");
  await expect(caption(page)).toHaveText("6 and 1, for $5.");
  await expect(slider).toBeFocused();
  await page.getByRole("button", { name: "2", exact: true }).click();
  await expect(records(page)).toHaveCount(8);

  await page.getByRole("button", { name: "many" }).click();
  await expect(page.locator(".notice .bad")).toContainText(/Line 8.*"many"/);
  await expect(page.getByRole("button", { name: "2", exact: true })).toHaveAttribute("aria-pressed", "true");
  await expect(records(page)).toHaveCount(8);
  await page.getByRole("button", { name: "Previous" }).click();
  await expect(records(page)).toHaveCount(6);
});

test("compared runs stand side by side on one clock, and each does what the reader does", async ({ page, site }) => {
  const script = `choice keep 1h|1d
    compare keep
    ${ONE_BROKER} retention.ms=$keep
    produce t count=2
    button "Send" produce t key=$keep`;
  await open(page, site, script, 'view="log" controls="back jumps"');
  const app = playground(page);
  const [short, long] = [app.group("keep: 1h"), app.group("keep: 1d")];
  await expect(records(long)).toHaveCount(2);
  expect((await short.boundingBox()).y).toBe((await long.boundingBox()).y);
  await app.press("Send", "produce");
  await expect(records(short).last()).toHaveAttribute("data-key", "1h");
  await expect(records(long).last()).toHaveAttribute("data-key", "1d");
  await run(page, "step 2h");
  await expect(records(short)).toHaveCount(0);
  await expect(long.locator(".label")).toContainText("2h");
  await records(long).last().click();
  await expect(page.locator(".fields")).toContainText('"1d"');

  for (let stops = 0; (await records(short).count()) === 0; stops++) {
    expect(stops).toBeLessThan(5);
    const before = await page.locator(".clock time").getAttribute("title");
    await app.button("Back").click();
    await expect(page.locator(".clock time")).not.toHaveAttribute("title", before);
  }
  await expect(long.locator(".label")).not.toContainText("2h");
});

test("a prediction is judged on the next page, and a goal by the engine", async ({ page, site }) => {
  const script = `${ONE_BROKER}
    ask "How many?" "One" "Two" answer=Two
    pause
    produce t count=2
    button "Send" produce t
    goal "Exactly three" topic t records=3
    hint "Send one." produce t`;
  await open(page, site, script);
  const app = playground(page);
  await app.button("One").click();
  await expect(page.locator(".prediction")).toHaveText("✕ The answer is: Two");
  await app.button("Previous").click();
  await expect(page.locator(".prediction")).toHaveCount(0);
  await app.button("Two").click();
  await expect(page.locator(".prediction")).toContainText("You were right");

  await run(page, "produce t count=2");
  await expect(page.getByRole("img", { name: "To do:" })).toBeVisible();
  await app.button("Try again").click();
  await expect(records(page)).toHaveCount(2);
  await app.button("Send").click();
  await expect(page.locator(".task")).toContainText("Solved!");
});

test("a caption takes bold, code and web links, and nothing else", async ({ page, site }) => {
  const rest = "[x](javascript:alert(1)) [y](data:text/html,z) <i>i</i> _u_ *e* 2 ** 3";
  await open(page, site, `say "**b** \`**c**\` [l](https://example.org/a_(b)) ${rest}"`);
  await expect(caption(page)).toHaveText(`b **c** l ${rest}`);
  const marked = (all) => all.map((each) => [each.localName, each.textContent, each.href]);
  expect(await caption(page).locator("*").evaluateAll(marked)).toEqual([
    ["b", "b", undefined],
    ["code", "**c**", undefined],
    ["a", "l", "https://example.org/a_(b)"],
  ]);
});

test("prose points at a thing, runs a command, and turns the pages as it scrolls", async ({ page, site }) => {
  const prose = `<button data-figure="f" data-highlight='record t-0 0 "first"'>Point</button>
    <a href="#" data-figure="f" data-run="produce t">Run</a>
    ${[2, 3].map((number) => `<p data-figure="f" data-page="${number}" style="height:100vh;margin:100vh 0">${number}</p>`).join("")}`;
  const script = `${ONE_BROKER}\nsay One\npause\nproduce t\nsay Two\npause\nsay Three`;
  await open(page, site, script, 'id="f" view="log" page="2" style="position:sticky;top:0"', prose);
  await expect(caption(page)).toHaveText("Two");
  await page.getByRole("button", { name: "Point" }).hover();
  await expect(page.locator(".pointer")).toHaveText("first");
  await page.getByRole("link", { name: "Run" }).click();
  await expect(records(page)).toHaveCount(2);
  await expect(page.locator(".pointer")).toHaveCount(0);
  for (const [number, words] of [
    [3, "Three"],
    [2, "Two"],
  ]) {
    await page.locator(`[data-page="${number}"]`).evaluate((step) => step.scrollIntoView());
    await expect(caption(page)).toHaveText(words);
  }
});

test("a script comes from a file, and a failure is told in a reader's words", async ({ page, site }) => {
  site.put("/good.scenario", `\ufeff${ONE_BROKER}\r\n\r\nproduce t count=2\r\n`);
  site.put("/wrong.scenario", `${ONE_BROKER}\n\nexpect topic t records=1`);
  site.put("/wide.scenario", Buffer.from(`\ufeff${ONE_BROKER}`, "utf16le"));
  const tags = ["good", "wrong", "wide", "late"].map(
    (name) => `<logarium-playground id="${name}" src="/${name}.scenario"></logarium-playground>`,
  );
  await page.goto(site.add(library(site) + tags.join("")));
  await expect(records(page.locator("#good"))).toHaveCount(2);
  await expect(page.locator("#wrong .notice")).toContainText("Line 4: Expected records=1, but it is 0.");
  await expect(page.locator("#wide").getByRole("alert")).toContainText("Save /wide.scenario as UTF-8");
  await expect(page.locator("#late").getByRole("alert")).toContainText(/script could not be downloaded.*HTTP 404/);
  site.put("/late.scenario", `${ONE_BROKER}\nproduce t`);
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(records(page.locator("#late"))).toHaveCount(1);
});

test("a lesson's page, values and progress survive a reload, and only a first visit offers lesson one", async ({
  page,
  site,
}) => {
  await page.emulateMedia({ reducedMotion: "reduce" });
  const app = playground(page);
  const offer = app.button("New to Kafka? Start lesson one");
  await page.goto(site.dist);
  await offer.click();
  await expect(page).toHaveURL(/#lesson=what-kafka-is-for$/);
  await app.button("Next").click();
  await expect(page.locator(".pages small")).toHaveText(/^2 of/);
  await page.reload();
  await expect(page.locator(".pages small")).toHaveText(/^2 of/);

  await page.goto(`${site.dist}#lesson=acks-1`);
  await expect(page.locator(".pages small")).toHaveText(/^1 of/);
  for (let number = 2; (await page.locator(".task").count()) === 0; number++) {
    await app.button("Next").click();
    await expect(page.locator(".pages small")).toContainText(`${number} of`);
  }
  const acknowledged = page.locator(".tallies li").first();
  await expect(acknowledged).toHaveText("7 acknowledged");
  // With acks=all, the three orders that only the leader has are not acknowledged.
  await app.button("all").click();
  await expect(acknowledged).toHaveText("4 acknowledged");
  await page.reload();
  await expect(acknowledged).toHaveText("4 acknowledged");
  await expect(app.button("all")).toHaveAttribute("aria-pressed", "true");
  await app.button("Crash the leader").click();
  await expect(page.locator(".task")).toContainText("Solved!");
  // A try at a task leaves nothing behind to be kept.
  await expect(page).toHaveURL(/#lesson=acks-1$/);

  await page.goto(site.dist);
  await app.button("Learn").click();
  await expect(page.locator(".catalogue li:has(.right)")).toHaveCount(1);
  await expect(page.locator(".catalogue li").first()).toContainText("page 2");
  await expect(offer).toHaveCount(0);
});

test("the label of a button or a control takes code and bold, and no link", async ({ page, site }) => {
  const script = `slider n 1..5 value=2 "\`count\` of records"
    ${ONE_BROKER}
    produce t count=$n
    button "Send **one** to \`t\`, [now](https://example.org)" produce t`;
  await open(page, site, script);
  await expect(records(page)).toHaveCount(2);
  await expect(page.locator(".caption :is(.control, button) code")).toHaveText(["count", "t"]);
  await expect(page.locator(".caption a")).toHaveCount(0);
  await page.getByRole("slider", { name: "count of records", exact: true }).fill("4");
  await expect(records(page)).toHaveCount(4);
  await playground(page).button("Send one to t, now").click();
  await expect(records(page)).toHaveCount(5);
});

test("a group's mark says that it is a committed offset, and a lone consumer's where it is", async ({ page, site }) => {
  const script = `${ONE_BROKER}
    consumer add c1 topic=t group=billing auto.offset.reset=earliest
    consumer add audit topic=t auto.offset.reset=earliest
    produce t count=2
    step 20s
    produce t
    step 100ms`;
  await open(page, site, script);
  await expect(page.locator(".readers > div")).toHaveText([/billing committed 2/, /audit at 3/]);
});

test("the view bytes opens the first segment that has any, and its Go is whole on a phone", async ({ page, site }) => {
  await page.setViewportSize({ width: 378, height: 900 });
  await open(page, site, "cluster brokers=1\ntopic create t partitions=2\nproduce t partition=1", 'view="bytes"');
  await expect(page.getByLabel("Folder")).toHaveValue("t-1/");
  const go = playground(page).button("Go");
  expect(await go.evaluate((button) => button.scrollWidth - button.clientWidth)).toBe(0);
  expect((await go.boundingBox()).width).toBeGreaterThan(36);
});

for (const [view, opening] of [
  ["log", "view bytes"],
  ["log", "view bytes broker-1 t-0/00000000000000000000.log"],
  ["bytes", ""],
]) {
  test(`Previous gives the bytes as they were, with view="${view}" and "${opening}"`, async ({ page, site }) => {
    const later = "view bytes broker-1 t-0/00000000000000000000.log offset=2";
    await open(page, site, `${ONE_BROKER}\nproduce t count=3\n${opening}\npause\n${later}`, `view="${view}"`);
    const shown = () => page.locator(".bytes :is(.field, .cursor)").allInnerTexts();
    await expect(page.locator(".digits .cursor")).toBeVisible();
    const first = await shown();
    await playground(page).button("Next").click();
    await expect.poll(shown).not.toEqual(first);
    await playground(page).button("Previous").click();
    await expect.poll(shown).toEqual(first);
  });
}

test("a voter's role and epoch are on one line, inside the ring's box", async ({ page, site }) => {
  await page.setViewportSize({ width: 378, height: 900 });
  const cuts = ["1 controller-2", "1 controller-3", "2 controller-3"].map((ends) => `cut controller-${ends}`);
  await open(page, site, `cluster brokers=1 controllers=3\n${cuts.join("\n")}\nstep 20s`, 'view="quorum"');
  await expect(page.locator(".voter.prospective").first()).toBeVisible();
  const ring = await page.locator(".drawing").boundingBox();
  for (const words of await page.locator(".voter .standing").all()) {
    const { x, width, height } = await words.boundingBox();
    expect(height).toBeLessThan(20);
    expect(x).toBeGreaterThanOrEqual(ring.x);
    expect(x + width).toBeLessThanOrEqual(ring.x + ring.width);
  }
});
