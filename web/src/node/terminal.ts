// What the commands share: exit codes, and output that is safe in a terminal and in a pipe.

import { messageOf } from "../engine/errors.js";
import { ScriptError } from "../engine/script-error.js";
import { escaped } from "../text.js";

export const EXIT_FAILED = 1;
export const EXIT_BAD_INPUT = 2;

/** Control characters become escapes. In JSON those mean the same as the characters. */
export function harmless(text: string): string {
  const unsafe = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
  return text.replace(unsafe, escaped);
}

export function print(text: string): void {
  process.stdout.write(`${harmless(text)}\n`);
}

export function complain(text: string): void {
  process.stderr.write(`${harmless(text)}\n`);
}

export function wholeNumber(flag: string, text: string | undefined, greatest: number): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d+$/.test(text) || Number(text) > greatest) {
    throw new Error(`--${flag} takes a whole number up to ${greatest}, but found "${text}".`);
  }
  return Number(text);
}

/** What stands in JSON for a line that gave no outcome. */
export function failureOf(error: unknown): object {
  const { kind = "input", line = 1, column = 1 } = error instanceof ScriptError ? error : {};
  return { kind: "failure", failure: kind, line, column, text: messageOf(error) };
}
