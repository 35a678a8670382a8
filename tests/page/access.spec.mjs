import AxeBuilder from "@axe-core/playwright";
import { expect, run, test, WITHOUT_MOTION } from "./fixtures.mjs";
import { warmTest } from "./warm.mjs";

// Text that is still fading in would fail the check of contrast.
test.use(WITHOUT_MOTION);

async function violations(page, part = "html") {
  // The builder would send axe's half a megabyte to the page for each part.
  const axeSource = (await page.evaluate(() => "axe" in window)) ? ";" : undefined;
  const { violations } = await new AxeBuilder({ page, axeSource })
    .include(part)
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  return violations.flatMap(({ id, nodes }) =>
    nodes.slice(0, 3).map(({ target, failureSummary }) => `${id}: ${target} ${failureSummary}`),
  );
}

const within = (selector) => ({ fromShadowDom: ["logarium-playground", selector] });

// The second look is for colours and sizes, so it needs fewer of the parts.
const LOOKS = [
  [
    "light",
    1440,
    ["Bytes", "Records", "Events", "Ledger", "Quorum", "Group", "Keys", "Index", "Requests", "Console"],
    ["Learn", "Saved", "Share", "More", "More about time", "Embed"],
  ],
  ["dark", 390, ["Bytes"], ["Learn"]],
];

for (const [colorScheme, width, panels, cards] of LOOKS) {
  warmTest(`axe finds nothing, ${colorScheme} at ${width} px`, async ({ page, app, site }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await run(page, "kill broker-1\nstep 5s\nfetch orders-1 offset=0\nview replicas");
    const found = await violations(page);
    for (const name of panels) {
      await app.panel(name);
      await expect(page.locator(`.panel.${name.toLowerCase()}`)).toBeVisible();
      found.push(...(await violations(page, within(".detail"))));
    }
    for (const name of cards) {
      await (name === "Embed" ? app.choose("More", name) : app.button(name).click());
      await expect(app.card).toBeVisible();
      found.push(...(await violations(page, within(".card"))));
      await page.keyboard.press("Escape");
    }
    await page.goto(`${site.dist}post.html`);
    await expect(page.locator(".partition").first()).toBeVisible();
    expect([...new Set([...found, ...(await violations(page))])]).toEqual([]);
  });
}

warmTest("the keyboard alone can break a broker and go back in time", async ({ page, app }) => {
  const reach = async (control) => {
    for (let presses = 0; !(await control.evaluate((element) => element.matches(":focus"))); presses++) {
      expect(presses).toBeLessThan(150);
      await page.keyboard.press("Tab");
    }
  };
  await app.button("Learn").focus();
  await reach(app.button("broker-1"));
  await page.keyboard.press("Enter");
  await reach(app.button("Kill"));
  await page.keyboard.press("Enter");
  await expect(page.locator(".chip.down")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.locator(".chip.down")).toBeFocused();
  await reach(page.getByLabel("Timeline"));
  await page.keyboard.press("ArrowLeft");
  await expect(page.locator(".past")).toContainText("Before kill broker-1");
  await expect(page.locator(".notice [aria-live=polite]")).not.toBeEmpty();
  await reach(app.button("Return to the present"));
  await page.keyboard.press("Enter");
  await expect(page.locator(".time")).toBeFocused();
});

test("with reduced motion, nothing plays until asked", async ({ page, site }) => {
  await page.goto(site.dist);
  await run(page, "help");
  await expect(page.locator(".play")).toHaveText("Play");
});
