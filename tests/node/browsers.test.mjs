// The example post in the browsers that Playwright cannot drive here, through their own WebDrivers.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { test } from "node:test";
import { which } from "../../scripts/setup/shell.mjs";
import { serve } from "../page/site.mjs";
import { freePort } from "./helpers.mjs";
import { until } from "./wire.mjs";

const BROWSERS = {
  Firefox: [["geckodriver", "--host=127.0.0.1"], { "moz:firefoxOptions": { args: ["-headless"] } }],
  WebKit: [["xvfb-run", "-a", "WebKitWebDriver", "--host=127.0.0.1"], {}],
};

for (const [name, [[program, ...args], alwaysMatch]] of Object.entries(BROWSERS)) {
  const skip =
    name === "WebKit" &&
    !(which("WebKitWebDriver") && which("xvfb-run")) &&
    "webkit2gtk-driver and xvfb are not installed";
  test(`in ${name}, a figure works and the playground saves`, { skip }, async (context) => {
    const [site, port] = [await serve(), await freePort()];
    const driver = spawn(program, [...args, `--port=${port}`], { stdio: "ignore", detached: true });
    const call = async (path, body, method = "POST") => {
      const { value } = await (
        await fetch(`http://127.0.0.1:${port}/session${path}`, {
          method,
          headers: { "content-type": "application/json" },
          body: JSON.stringify(body),
        })
      ).json();
      if (value?.error) throw new Error(value.message);
      return value;
    };
    let session;
    context.after(async () => {
      if (session) await call(`/${session.sessionId}`, undefined, "DELETE");
      process.kill(-driver.pid);
      site.close();
    });
    session = await until(() => call("", { capabilities: { alwaysMatch } }));
    const open = (page) => call(`/${session.sessionId}/url`, { url: site.dist + page });
    const run = (code) =>
      call(`/${session.sessionId}/execute/sync`, {
        args: [],
        script: `const figure = document.querySelector("logarium-playground"), all = (selector) => [...figure.shadowRoot.querySelectorAll(selector)]; ${code}`,
      });
    const records = () => run(`return all(".track .record").filter((each) => each.offsetWidth > 8).length`);

    await open("post.html");
    // A figure plays only once it is in sight.
    await run(`figure.scrollIntoView()`);
    const playedTo = (time) =>
      until(() => run(`return all("time")[0].textContent.includes("${time}") && all(".cancel").length === 0`));
    await playedTo("day 1, 19:00");
    await until(async () => (await records()) === 10);
    for (const time of ["day 2, 01:00", "day 2, 07:00"]) {
      await run(`all("button").find((each) => each.textContent === "+6 hours").click()`);
      await playedTo(time);
    }
    await until(async () => (await records()) === 6);
    await run(`all(".segment")[0].click()`);
    await until(() => run(`return /crc 0x\\w+, valid/.test(all(".fields")[0].textContent.replace(/\\s+/g, " "))`));

    await open("index.html");
    await run(`return figure.run("step 1s").then(() => figure.pause())`);
    const isInSight = `(each) => { const box = each.getBoundingClientRect(); return box.width > 0 && box.top >= 0 && box.top < innerHeight }`;
    await until(() => run(`return all(".wire .line").some(${isInSight})`));
    await until(() => run(`return all(".play")[0].textContent === "Play" && all(".cancel").length === 0`));
    // A token is gone again within a second, so it is noted as it comes.
    await run(`const [layer] = all(".stage .motion");
      new MutationObserver(() => (window.hasMoved ||= all(".token.batch").length > 0)).observe(layer, { childList: true });
      all(".sending .primary")[0].click();`);
    await until(() => run(`return all(".record.sent").some(${isInSight})`));
    assert.equal(await run("return window.hasMoved"), true);
    await run(`return figure.run("topic create kept\\nproduce kept value=here").then(() => figure.save())`);
    await open("index.html?again");
    assert.equal(
      await run(`return figure.run("fetch kept-0 offset=0").then(([answer]) => answer.records[0].value)`),
      "here",
    );
  });
}
