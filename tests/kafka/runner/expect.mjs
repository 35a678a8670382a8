// Checks one `expect` line against Kafka.
import { brokerList, payload, size, unquoted } from "./parse.mjs";
import { SUBJECTS } from "./subjects.mjs";
import { waitFor } from "./wait.mjs";

/**
 * Real processors take time, so what a line expects may come about this much later. All its fields must then hold in
 * one reading. The time is taken out of the next `step`, so that it does not add up.
 */
export const GRACE_MS = 2000;

const ORDERINGS = {
  "<": (actual, wanted) => actual < wanted,
  "<=": (actual, wanted) => actual <= wanted,
  ">": (actual, wanted) => actual > wanted,
  ">=": (actual, wanted) => actual >= wanted,
};

function isEqual(field, actual, written) {
  if (field === "key" || field === "value") return actual === payload(written);
  if (actual === null || written === "none") return String(actual ?? "none") === written;
  if (field === "isr" || field === "elr")
    return actual === String(brokerList(written).sort((one, other) => one - other));
  if (field === "replicas") return String(actual) === String(brokerList(written));
  if (typeof actual === "number") return actual === size(written.replace(/^broker-/, ""));
  // A node may be given by its number alone.
  if (/^(broker|controller)-\d+$/.test(actual) && actual.endsWith(`-${written}`)) return true;
  return String(actual).toLowerCase() === unquoted(written).toLowerCase();
}

export function holds({ field, comparison, value }, actual) {
  if (actual === undefined || Number.isNaN(actual)) return false;
  if (comparison in ORDERINGS) return typeof actual === "number" && ORDERINGS[comparison](actual, size(value));
  return isEqual(field, actual, value) === (comparison === "=");
}

async function misses(run, { words: [subject, ...names], options, checks }) {
  const fields = await SUBJECTS[subject](run, names, options.on);
  const shown = (actual) => (actual === undefined ? "cannot be read" : `is ${actual ?? "none"}`);
  return checks
    .filter((check) => check.field !== "on" && !holds(check, fields[check.field]))
    .map(({ field }) => `${field} ${shown(fields[field])}`);
}

/** Returns what Kafka has instead, or nothing if the line holds. */
export async function disagreement(run, line) {
  let found;
  const agrees = async () => {
    found = await misses(run, line).catch((error) => [error.message]);
    return found.length === 0;
  };
  // The answer to the last command will not change.
  await waitFor(agrees, line.words[0] === "last" ? 0 : GRACE_MS);
  return found.join(", ");
}
