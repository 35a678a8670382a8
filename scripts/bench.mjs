// npm run bench
import { run } from "./setup/shell.mjs";

await import("./build.mjs");
run("node", ["tests/bench/bench.mjs", ...process.argv.slice(2)]);
