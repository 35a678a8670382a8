// node tests/kafka/runner/cli.mjs [--trace] [--task] FILE…
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { ensureKafka } from "../../../scripts/setup/kafka.mjs";
import { Runner } from "./index.mjs";
import { obstacles } from "./obstacles.mjs";
import { parse } from "./parse.mjs";
import { solvedTask } from "./task.mjs";

const { values, positionals: files } = parseArgs({
  options: { trace: { type: "boolean" }, task: { type: "boolean" } },
  allowPositionals: true,
});
ensureKafka();
const runner = await Runner.open();

async function verdict(file) {
  const lines = (values.task ? solvedTask : parse)(readFileSync(file, "utf8"));
  if (!lines) return ["has no task", []];
  const reasons = obstacles(lines);
  if (reasons.length > 0) return ["cannot be expressed", reasons];
  const disagreements = await runner.carryOut(lines, values.trace ? console.error : undefined);
  return [disagreements.length > 0 ? "Kafka disagrees" : "confirmed", disagreements];
}

async function report(file) {
  const [outcome, details] = await verdict(file).catch((error) => ["could not be run", [error.message]]);
  console.log([`${file}: ${outcome}`, ...details].join("\n  "));
  if (outcome !== "confirmed") process.exitCode = 1;
}

await Promise.all(files.map(report));
await runner.close();
