// npm run simulate -- [COUNT] [FIRST SEED]
import { spawn } from "node:child_process";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { ensureRust } from "./setup/build-tools.mjs";
import { root, run, stop } from "./setup/shell.mjs";

const [count = 1000, first = 0] = process.argv.slice(2).map(Number);
if (![count, first].every((number) => Number.isSafeInteger(number) && number >= 0)) {
  stop("Usage: npm run simulate -- [COUNT] [FIRST SEED]");
}
ensureRust();
run("cargo", ["build", "--locked", "-p", "logarium-session", "--profile", "simulate", "--example", "simulate"]);

const program = join(process.env.CARGO_TARGET_DIR ?? join(root, "target"), "simulate", "examples", "simulate");
const share = Math.ceil(count / availableParallelism());
for (let from = first; from < first + count; from += share) {
  const seeds = [from, Math.min(from + share, first + count)].map(String);
  spawn(program, seeds, { stdio: "inherit" }).on("exit", (code) => {
    if (code !== 0) process.exitCode = 1;
  });
}
