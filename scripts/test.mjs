// npm test
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ensureChromium, ensureFirefox, offerChromiumShell, offerWebKit } from "./setup/browsers.mjs";
import {
  ensureNodeModules,
  ensureRust,
  ensureRustLinters,
  ensureWasmBindgen,
  ensureWasmOpt,
  ensureWasmPack,
} from "./setup/build-tools.mjs";
import { root, run, stop, which } from "./setup/shell.mjs";

ensureNodeModules();
ensureRust();
ensureWasmPack();
ensureWasmBindgen();
ensureWasmOpt();
if (!which("wasm-opt")) stop("Install Binaryen. Its wasm-opt keeps a figure within the weight that is tested.");
ensureRustLinters();
ensureChromium();
offerChromiumShell();
ensureFirefox();
offerWebKit();

const nodeTests = readdirSync(join(root, "tests", "node")).filter((name) => name.endsWith(".test.mjs"));
const inBrowser = "wasm-pack test --headless --mode no-install";
const steps = [
  "cargo fmt --all --check",
  "npx biome ci --error-on-warnings",
  "cargo clippy --locked --workspace --all-targets --all-features -- -D warnings",
  "cargo clippy --locked -p logarium-wasm --all-targets --target wasm32-unknown-unknown -- -D warnings",
  "cargo test --locked --workspace",
  `${inBrowser} --chrome crate/wasm --lib`,
  `${inBrowser} --firefox crate/wasm --lib`,
  "node scripts/build.mjs",
  "npx tsc",
  `node --test --test-concurrency=4 --test-reporter=spec ${nodeTests.map((name) => `tests/node/${name}`).join(" ")}`,
  "npx playwright test",
];
for (const step of steps) {
  console.log(`\n$ ${step}`);
  const [program = "", ...args] = step.split(" ");
  const startedAt = performance.now();
  run(program, args);
  console.log(`That took ${Math.round((performance.now() - startedAt) / 1000)} s.`);
}
