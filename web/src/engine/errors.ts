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

/** Stops waiting when the signal says so. The work itself goes on. */
export async function unlessAborted(work: Promise<unknown>, signal?: AbortSignal): Promise<void> {
  await new Promise((resolve, reject) => {
    signal?.addEventListener("abort", resolve);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", resolve));
    if (signal?.aborted) resolve(undefined);
  });
  signal?.throwIfAborted();
}

/** A misspelt option would otherwise be ignored. */
export function refuseOthers(options: object): void {
  const [name] = Object.keys(options);
  if (name !== undefined) throw new TypeError(`There is no option "${name}".`);
}
