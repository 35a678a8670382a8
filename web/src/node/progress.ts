// A line on standard error that says how far a long command has come. Only a terminal gets it.
import { clearLine, cursorTo } from "node:readline";
import { duration } from "../element/words.js";

/** A command that is done sooner shows nothing. */
const QUIET_MS = 1000;
const REDRAW_MS = 200;

export class ProgressLine {
  #startedAt = performance.now();
  #drawnAt: number | undefined;
  #calendarAtStart: number;

  /** `calendar` gives the simulated time. */
  constructor(private readonly calendar: () => number) {
    this.#calendarAtStart = calendar();
  }

  update(): void {
    const now = performance.now();
    const isDue = this.#drawnAt === undefined ? now - this.#startedAt > QUIET_MS : now - this.#drawnAt > REDRAW_MS;
    if (!isDue || !process.stderr.isTTY) return;
    this.#drawnAt = now;
    const simulated = duration(Math.max(0, this.calendar() - this.#calendarAtStart));
    cursorTo(process.stderr, 0);
    process.stderr.write(`${simulated} simulated in ${Math.round((now - this.#startedAt) / 1000)} s`);
    clearLine(process.stderr, 1);
  }

  /** Call it before anything else is printed. The count then starts again, for the next command. */
  clear(): void {
    if (this.#drawnAt !== undefined) {
      cursorTo(process.stderr, 0);
      clearLine(process.stderr, 1);
    }
    this.#drawnAt = undefined;
    this.#startedAt = performance.now();
    this.#calendarAtStart = this.calendar();
  }
}
