import type { Failure, Outcome } from "./types.js";

/** A script could not be understood, and changed nothing, or one of its `expect` lines failed. */
export class ScriptError extends Error {
  override readonly name = "ScriptError";
  readonly kind: "input" | "expect";
  readonly line: number;
  readonly column: number;
  /** The results of the commands before it. */
  readonly outcomes: Outcome[];

  constructor(failure: Failure, outcomes: Outcome[]) {
    super(failure.message);
    this.kind = failure.kind;
    this.line = failure.line;
    this.column = failure.column;
    this.outcomes = outcomes;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function nameOf(error: unknown): string {
  return error instanceof Error ? error.name : "";
}
