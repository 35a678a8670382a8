import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import bindLight from "../../web/engine/light/bind.js";
import bindWhole from "../../web/engine/page/bind.js";
import { root } from "./helpers.mjs";

const [light, whole] = [bindLight(), bindWhole()];
await light.default({ module_or_path: readFileSync(join(root, "dist/logarium-light.wasm")) });
await whole.default({ module_or_path: readFileSync(join(root, "dist/logarium.wasm")) });

const OPTIONS = { window: 20, windowEnds: {}, expanded: [], firstPartition: 0, withInternalTopics: true, focus: null };

function outcome(engine, line) {
  engine.submit(line, false);
  return [engine.resume(2 ** 32 - 1), engine.view({ ...OPTIONS, withMessages: true })];
}

test("the light engine does all that it accepts exactly as the whole one does", () => {
  const paths = ["tests/scenarios", "web/lessons/course", "web/lessons/incidents"].flatMap((folder) =>
    readdirSync(join(root, folder)).map((name) => join(root, folder, name)),
  );
  let finished = 0;
  for (const path of paths) {
    const engines = [new light.Engine(), new whole.Engine()];
    // A command that only looks can be skipped. Any other would have moved the run to the whole engine.
    const lines = readFileSync(path, "utf8")
      .split("\n")
      .filter((line) => !/^(why|dump|files|metadata|help|view)\b/.test(line));
    const end = lines.findIndex((line) => light.needsWholeEngine(line));
    for (const line of end < 0 ? lines : lines.slice(0, end)) {
      assert.deepEqual(...engines.map((engine) => outcome(engine, line)), `${path}: ${line}`);
    }
    assert.deepEqual(...engines.map((engine) => engine.files("")), path);
    for (const engine of engines) engine.free();
    finished += Number(end < 0);
  }
  assert.ok(finished > 0.75 * paths.length, `only ${finished} of ${paths.length} ran to their end`);
});

test("it knows what it cannot run", () => {
  for (const script of [
    "step 1s\nWHY topic t",
    "within 5s restart all",
    "dump broker-1 meta.properties",
    "view bytes",
    "help",
    "producer add p Compression.Type=zstd",
    "retention.ms=1000\nsegment.bytes=512",
  ]) {
    assert.equal(light.needsWholeEngine(script), true, script);
  }
  for (const script of ['say "why compression?"', "pause\nwhy topic t", 'button "Ask" why topic t', "step soon"]) {
    assert.equal(light.needsWholeEngine(script), false, script);
  }
});

test("each reads the other's links", () => {
  for (const [from, to] of [
    [light, whole],
    [whole, light],
  ]) {
    const script = "step 1s\n".repeat(20_000);
    assert.deepEqual(to.decodeLink(from.encodeLink(script, "{}")), { script, view: "{}", isFromOtherEngine: false });
  }
});
