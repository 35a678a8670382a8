// A server for dist/ and for pages that a test writes, and a few words for using the playground.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { test as base, expect } from "@playwright/test";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

/** dist/ is served from a sub-path, since it must work from any. */
export async function serve(types = {}) {
  const pages = new Map();
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://127.0.0.1").pathname;
    const file = new URL(path.replace("/some/path/", "../../dist/").replace(/\/$/, "/index.html"), import.meta.url);
    const body = pages.get(path)?.body ?? (path.startsWith("/some/path/") && (await readFile(file).catch(() => false)));
    const type = { ...TYPES, ...types }[extname(file.pathname)] ?? "text/html";
    const headers = { "content-type": type, "access-control-allow-origin": "*", ...pages.get(path)?.headers };
    response.writeHead(body ? 200 : 404, headers).end(body || "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    dist: `${origin}/some/path/`,
    add(html, headers, path = `/page-${pages.size}`) {
      const head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>Post</title>';
      pages.set(path, { body: path.endsWith(".js") ? html : head + html, headers });
      return origin + path;
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

export function playground(page) {
  const button = (name, within = page) => within.getByRole("button", { name, exact: true }).first();
  const notice = page.locator(".notice [role=status]");
  const idle = () => expect(page.locator(".cancel")).toHaveCount(0);
  const panel = async (name) => {
    if ((await button(name, page.locator(".tabs")).getAttribute("aria-expanded")) !== "true")
      await button(name, page.locator(".tabs")).click();
  };
  return {
    button,
    notice,
    panel,
    card: page.getByRole("dialog"),
    group: (name) => page.getByRole("group", { name, exact: true }),
    async open(url) {
      await page.goto(url);
      await button("Pause").click();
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

export const test = base.extend({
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

export { expect };
