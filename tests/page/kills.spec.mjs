// A real Chromium is killed while it saves. `npm run test:kills` does so 50 times.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, test } from "./fixtures.mjs";

const KILLS = Number(process.env.LOGARIUM_KILLS ?? 4);

/** Each save adds 8 records to each of two topics, on different brokers. A whole save has as many in both. */
const writer = (library) => `<script type="module">
  import { Cluster } from "${library}";
  try {
    const cluster = await Cluster.open({ storage: "idb://killed" });
    if (location.hash === "#new") await cluster.run("cluster controllers=1 log.retention.check.interval.ms=1s log.initial.task.delay.ms=0 log.segment.delete.delay.ms=0 log.segment.bytes=300KiB log.retention.bytes=1MiB\\ntopic create a assignment=1:2\\ntopic create b assignment=3:1");
    const ends = async () => (await cluster.run("show partition a-0\\nshow partition b-0\\nexpect ledger lost=0")).slice(0, 2).map(({ fields }) => fields["log-end"]);
    console.log("[found " + await ends() + "]");
    while (true) {
      await cluster.run("produce a count=8 size=20KiB\\nproduce b count=8 size=20KiB\\nstep 2s");
      console.log("[saving]");
      await cluster.save();
      console.log("[saved " + (await ends())[0] + "]");
    }
  } catch (error) {
    console.log("[failed " + error + "]");
  }
</script>`;

test(`${KILLS} kills during writes each leave a whole save, no older than the last that was confirmed`, async ({
  site,
}) => {
  test.setTimeout(30_000 * KILLS);
  const [profile, address] = [mkdtempSync(join(tmpdir(), "logarium-")), site.add(writer(`${site.dist}logarium.js`))];
  const flags = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--no-first-run",
    "--enable-logging=stderr",
    `--user-data-dir=${profile}`,
  ];
  let confirmed = 0;
  for (let life = 0; life <= KILLS; life++) {
    const browser = spawn(process.env.CHROMIUM, [...flags, address + (life === 0 ? "#new" : "")], {
      detached: true,
      stdio: ["ignore", "ignore", "pipe"],
    });
    const exited = once(browser, "close");
    const kill = () => browser.signalCode ?? process.kill(-browser.pid, "SIGKILL");
    let [saves, timer] = [0, undefined];
    try {
      for await (const line of createInterface(browser.stderr)) {
        const [, what, detail] = /"\[(found|saving|saved|failed) ?(.*?)\]"/.exec(line) ?? [];
        expect(what, detail).not.toBe("failed");
        if (what === "found") {
          const [a, b] = detail.split(",").map(Number);
          expect([a % 8, a - b, a >= confirmed]).toEqual([0, 0, true]);
        }
        if (what === "saved") confirmed = Number(detail);
        // Each life is ended a little further into a save.
        if (what === "saving" && ++saves === 3) timer = setTimeout(kill, (life * 7) % 23);
      }
    } finally {
      clearTimeout(timer);
      if (saves < 3) kill();
      await exited;
    }
    expect(saves).toBeGreaterThanOrEqual(3);
  }
  rmSync(profile, { recursive: true });
});
