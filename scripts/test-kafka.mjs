// npm run test:kafka
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ensureKafka, ensureKcat } from "./setup/kafka.mjs";
import { root, run } from "./setup/shell.mjs";

await import("./build.mjs");
ensureKafka();
ensureKcat();
if (process.argv.includes("--full")) process.env.LOGARIUM_FULL = "1";
const tests = readdirSync(join(root, "tests", "kafka")).filter((name) => name.endsWith(".test.mjs"));
run("node", ["--test", "--test-reporter=spec", "--test-concurrency=1", ...tests.map((name) => `tests/kafka/${name}`)]);
