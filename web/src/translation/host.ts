// What a translation needs of the engine, and how it refuses its input.
import type { Engine } from "../../engine/logarium.js";

export type Host = Pick<Engine, "catalog" | "problemIn" | "complete" | "insert" | "refuse" | "files" | "batches">;

/** Its message never quotes a value that may be a secret. */
export class Mistake extends Error {
  /** `line` counts from the start of the section that has it, until `at` has placed it in the whole text. */
  constructor(
    message: string,
    readonly line = 1,
  ) {
    super(message);
  }

  static at<T>(firstLine: number, read: () => T): T {
    try {
      return read();
    } catch (error) {
      throw error instanceof Mistake ? new Mistake(error.message, firstLine + error.line - 1) : error;
    }
  }
}

const SECRET = /pass(word|wd|phrase)|secret|token|jaas|credential|api.?key|user.?info|private.key|ssl\.[\w.]*key\b/i;

export function mayBeSecret(text: string): boolean {
  return SECRET.test(text);
}
