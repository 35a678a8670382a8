// Tests that share one tab in each worker. In a new tab, loading and compiling the page costs more than most tests do.
import { expect, playground, test } from "./fixtures.mjs";

/** In the page. It puts a new playground in place of the old one, with nothing stored, as on a first visit. */
async function replacePlayground(hash) {
  const old = document.querySelector("logarium-playground");
  // This waits for one that is still opening. One that could not open has nothing to pause.
  await old.pause().catch(() => {});
  const place = document.createComment("");
  old.replaceWith(place);
  // It saves before it lets go of its locks.
  do await new Promise((resolve) => setTimeout(resolve, 10));
  while ((await navigator.locks.query()).held.length > 0);
  for (const { name } of await indexedDB.databases()) {
    await new Promise((onsuccess) => Object.assign(indexedDB.deleteDatabase(name), { onsuccess }));
  }
  localStorage.clear();
  sessionStorage.clear();
  history.replaceState(null, "", location.pathname + hash);
  place.replaceWith(old.cloneNode());
}

/** Like `page.goto(site.dist + hash)` in a new profile, but the scripts and the engine stay compiled. */
export async function visitAnew(page, site, hash = "") {
  if (page.url().split("#")[0] !== site.dist) await page.goto(site.dist);
  await page.evaluate(replacePlayground, hash);
}

/**
 * It has the fixtures of `test`, and follows the options `viewport` and `reducedMotion`. It is not for a test that adds
 * init scripts or routes, changes globals, uses the browser's history or closes its page.
 */
export const warmTest = test.extend({
  site: ({ tab }, use) => use(tab.site),
  context: ({ tab }, use) => use(tab.page.context()),
  page: async ({ tab: { page }, context, viewport, reducedMotion }, use) => {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack));
    await page.setViewportSize(viewport);
    await page.emulateMedia({ reducedMotion, colorScheme: "light" });
    await page.mouse.move(0, 0);
    await use(page);
    for (const other of context.pages()) if (other !== page) await other.close();
    // The tab waits while other tests run, and should cost nothing meanwhile.
    await page.evaluate(() => void Promise.allSettled([document.querySelector("logarium-playground")?.pause()]));
    page.removeAllListeners("pageerror").removeAllListeners("request");
    context.removeAllListeners("dialog");
    expect(errors).toEqual([]);
  },
  app: async ({ page, site }, use) => {
    await visitAnew(page, site);
    const app = playground(page);
    await app.pause();
    await use(app);
  },
});
