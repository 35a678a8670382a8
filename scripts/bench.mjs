// npm run bench
import { join } from "node:path";
import { buildEngine } from "./build/engine.mjs";
import { root, run } from "./setup/shell.mjs";

await import("./build.mjs");
await buildEngine(join(root, "target", "bench-engine"), ["bench"]);
run("node", ["tests/bench/bench.mjs", ...process.argv.slice(2)]);
