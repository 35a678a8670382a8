import type { Failure, Outcome } from "./types.js";

/** A line of a script was refused, or an `expect` failed. */
export class ScriptError extends Error {
  override readonly name = "ScriptError";
  readonly kind: "input" | "expect";
  readonly line: number;
  readonly column: number;
  /** The results of the lines that ran, a failed `expect` among them. */
  readonly outcomes: Outcome[];

  /** @internal */
  constructor(failure: Failure, outcomes: Outcome[]) {
    super(failure.message);
    this.kind = failure.kind;
    this.line = failure.line;
    this.column = failure.column;
    this.outcomes = outcomes;
  }
}
