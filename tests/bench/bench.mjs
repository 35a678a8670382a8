// Each row is a ratio of things that are timed in the same run. docs/performance.md has the current figures.
import { cpus } from "node:os";

const PARTS = ["engine", "growth", "production", "page", "saving", "peers", "watching"];
const wanted = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
if (!wanted.every((part) => PARTS.includes(part))) throw new Error(`Choose from: ${PARTS.join(", ")}.`);

console.log(`Node ${process.version} on ${cpus().length} cores of ${cpus()[0].model}`);
for (const part of wanted) await import(`./${part}.mjs`);
