// The package, as someone gets it who has neither this checkout nor Rust.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "@playwright/test";
import { build, createServer, preview } from "vite";
import { NODE_PROGRAMS, SCRIPTS } from "./examples.mjs";
import { root } from "./helpers.mjs";

const app = mkdtempSync(join(tmpdir(), "logarium-"));
after(() => rmSync(app, { recursive: true }));
const inApp = (program, args, input) => execFileSync(program, args, { cwd: app, input, encoding: "utf8" });
const command = join(app, "node_modules/.bin/logarium");

writeFileSync(join(app, "package.json"), '{ "type": "module" }');
// From git, npm builds it first, which takes minutes. `npm run test:git` does that.
const packed = () => `./${JSON.parse(inApp("npm", ["pack", root, "--ignore-scripts", "--json"]))[0].filename}`;
const source = process.argv.includes("--from-git") ? `git+file://${root}` : packed();
const installation = spawnSync("npm", ["install", "--no-audit", "--no-fund", source], { cwd: app, encoding: "utf8" });
assert.equal(installation.status, 0, installation.stderr);

test("it installs without a warning", () => {
  assert.doesNotMatch(installation.stdout + installation.stderr, /warn/i);
});

test("the command runs", async (context) => {
  assert.equal(inApp(command, ["--version"]).trim(), JSON.parse(readFileSync(join(root, "package.json"))).version);
  assert.match(inApp(command, ["--help"]), /logarium serve/);
  assert.match(inApp(command, ["run", "-"], "topic create t\nproduce t\nexpect topic t records=1"), /As expected/);
  const ui = spawn(command, ["ui", "--port", "0"]);
  context.after(() => ui.kill());
  const [address] = /http\S+/.exec(await once(ui.stdout, "data"));
  assert.match(await (await fetch(address)).text(), /<logarium-playground/);
  const dist = join(app, "node_modules/logarium/dist");
  const site = readdirSync(dist, { recursive: true }).filter((name) => /^(?!node\/|types\/).*\./.test(name));
  assert.ok(site.includes("parts/lesson-raft.js"));
  for (const name of site) {
    const served = Buffer.from(await (await fetch(address + name)).arrayBuffer());
    assert.ok(served.equals(readFileSync(join(dist, name))), name);
  }
});

test("the library imports in Node, with types, and so does the browser's build", () => {
  const program = `import { Cluster, Server } from "logarium";
    const [, written] = await (await Cluster.open()).run("topic create t\\nproduce t");
    await (await Server.start()).close();
    console.log(written?.kind === "answer" && written.offset);`;
  writeFileSync(join(app, "use.ts"), program);
  writeFileSync(
    join(app, "disposing.ts"),
    `import { Server } from "logarium";
    await using server = await Server.start({ brokers: 1, settings: { "group.initial.rebalance.delay.ms": 0 } });
    server.subscribe((event) => event.text.length);`,
  );
  writeFileSync(
    join(app, "page.ts"),
    `import "logarium";
    document.querySelector("logarium-playground")?.addEventListener("logarium-event", ({ detail }) => detail.text.length);`,
  );
  for (const [module, file] of [
    ["nodenext", "use.ts"],
    ["nodenext", "disposing.ts"],
    ["preserve", "page.ts"],
  ])
    inApp(join(root, "node_modules/.bin/tsc"), [
      "--noEmit",
      "--strict",
      "--module",
      module,
      "--target",
      "es2022",
      file,
    ]);
  const withBoth = `await import("./node_modules/logarium/dist/logarium.js");${program}`;
  assert.equal(inApp(process.execPath, ["--input-type=module"], withBoth), "0\n");
});

test("every script and Node program in the docs runs", () => {
  assert.ok(SCRIPTS.length >= 10 && NODE_PROGRAMS.length >= 3);
  const scripts = `import { Cluster } from "logarium";
    for (const { page, text } of ${JSON.stringify(SCRIPTS)}) {
      const cluster = await Cluster.open();
      await cluster.run(text).catch((error) => Promise.reject(new Error(page + ": " + error.message)));
    }`;
  for (const program of [scripts, ...NODE_PROGRAMS.map(({ text }) => text)])
    inApp(process.execPath, ["--input-type=module"], program);
});

test("a Vite app shows a figure with no configuration, served and built", async (context) => {
  writeFileSync(
    join(app, "index.html"),
    `<script type="module">import "logarium";</script><logarium-playground view="log"></logarium-playground>`,
  );
  const where = { host: "127.0.0.1", port: 0 };
  const options = { root: app, logLevel: "error", server: where, preview: where };
  await build(options);
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM_SHELL ?? process.env.CHROMIUM });
  const servers = [await (await createServer(options)).listen(), await preview(options)];
  context.after(() => Promise.all([browser, ...servers].map((each) => each.close())));
  for (const server of servers) {
    const page = await browser.newPage();
    await page.goto(server.resolvedUrls.local[0]);
    await page.locator(".partition").nth(2).waitFor();
    assert.equal(await page.locator(".partition").count(), 3);
  }
});
