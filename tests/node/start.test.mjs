import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { chromium } from "@playwright/test";
import { root } from "./helpers.mjs";

test("npm start serves a playground that works", async (context) => {
  const options = { cwd: root, detached: true, stdio: ["ignore", "pipe", "inherit"] };
  const started = spawn(process.execPath, ["scripts/start.mjs", "--port", "0"], options);
  context.after(() => process.kill(-started.pid));
  const [said] = await Promise.race([once(started.stdout, "data"), once(started, "exit")]);
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM_SHELL ?? process.env.CHROMIUM });
  context.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(/http\S+/.exec(said)[0]);
  await page.locator(".partition").nth(2).waitFor();
  const outcomes = await page.evaluate(() => document.querySelector("logarium-playground").run("kafka-topics --list"));
  assert.match(outcomes[0].text, /orders/);
});
