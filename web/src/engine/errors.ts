// Small things for dealing with errors.

import type { Outcome } from "./types.js";

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function nameOf(error: unknown): string {
  return error instanceof Error ? error.name : "";
}

/** Kafka answered with an error, or an `expect` did not hold. */
export function isError(outcome: Outcome): boolean {
  return ("error" in outcome && !!outcome.error) || (outcome.kind === "expectation" && !outcome.holds);
}
