// A step that is watched. It is taken in parts, which leave the same bytes as one step of their sum.
import type { Driven, DriveOptions, Driver } from "../engine/driver.js";
import type { Outcome } from "../engine/types.js";
import { prefersReducedMotion } from "./speeds.js";

const PARTS = 10;
const SHOW_EACH_MS = 80;
/** On a slow machine, or over a busy stretch, the rest is then taken at once. */
const LONGEST_SHOW_MS = 1500;

/** Its one outcome is that of `command`, and says what has changed. */
export function timeLapse(driver: Driver, command: string, ms: number, options: DriveOptions): Promise<Driven> {
  const { engine } = driver;
  const { signal } = options;
  return driver.inTurn(async () => {
    signal?.throwIfAborted();
    options.onStart?.(command);
    const [firstEvent, { acked }] = [engine.nextEventId(), engine.ledger()];
    const showEnds = performance.now() + LONGEST_SHOW_MS;
    for (let leftMs = ms; leftMs > 0; ) {
      // The next action never waits for the show.
      const hurries = driver.isAwaited || performance.now() > showEnds || document.hidden || prefersReducedMotion();
      const partMs = hurries ? leftMs : Math.min(leftMs, Math.ceil(ms / PARTS));
      engine.submit(`step ${partMs}ms`, false);
      await driver.drive({ signal });
      leftMs -= partMs;
      if (leftMs > 0) await new Promise((resolve) => setTimeout(resolve, SHOW_EACH_MS));
      signal?.throwIfAborted();
    }
    const outcome: Outcome = { kind: "done", line: 1, command, text: engine.changes(firstEvent, acked) };
    options.onOutcome?.(outcome);
    return { outcomes: [outcome], rest: undefined };
  });
}
