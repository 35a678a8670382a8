import type { Translation } from "../translation/translation.js";
import type { Failure, Outcome } from "./types.js";

/** A line of a script was refused, or an `expect` failed. */
export class ScriptError extends Error {
  override readonly name = "ScriptError";
  readonly kind: "input" | "expect";
  readonly line: number;
  readonly column: number;
  /** The results of the lines that ran, a failed `expect` among them. */
  readonly outcomes: Outcome[];

  /**
   * What to show of the line, if the script had a paste or one of Kafka's commands. The line itself may hold a secret.
   * @internal
   */
  readonly shownLine: string | undefined;

  /** @internal */
  constructor(failure: Failure, outcomes: Outcome[], shownLine?: string) {
    super(failure.message);
    this.shownLine = shownLine;
    this.kind = failure.kind;
    this.line = failure.line;
    this.column = failure.column;
    this.outcomes = outcomes;
  }
}

/** @internal */
export function errorOf(failure: Failure, outcomes: Outcome[], translation?: Translation): ScriptError {
  const located = translation?.locate(failure);
  return new ScriptError(located?.failure ?? failure, outcomes, located?.shownLine);
}

/**
 * Throws if the text could not be translated. Its line may hold a secret, and is not shown.
 * @internal
 */
export function checked(translation: Translation | undefined): Translation | undefined {
  if (translation?.mistake) throw new ScriptError(translation.mistake, [], "");
  return translation;
}
