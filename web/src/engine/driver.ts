// Drives one engine: scripts take turns, and long ones run in slices so that the page stays alive.

import type { Engine } from "../../engine/logarium.js";
import type { Translation } from "../translation/translation.js";
import { Pacer } from "./pacer.js";
import { checked, errorOf } from "./script-error.js";
import { Turns } from "./turns.js";
import type { EventView, Failure, Outcome, Progress } from "./types.js";

/** An event costs a microsecond or, in a large cluster, milliseconds. The budget follows, to keep a call this short. */
const CALL_MS = 4;
const MAX_BUDGET = 500;

export interface DriveOptions {
  signal?: AbortSignal;
  /** Called when it is the script's turn, with what pastes in it have become. That has no secrets. */
  onStart?: (script: string) => void;
  onOutcome?: (outcome: Outcome) => void;
  /** Stop at the first `pause`, and give back the rest of the script. */
  untilPause?: boolean;
  /** Run it on a cluster of its own. The present becomes a future, unless the script is refused. */
  afresh?: boolean;
}

export interface Driven {
  outcomes: Outcome[];
  rest: string | undefined;
}

export class Driver {
  /** Called after each bit of work. */
  onProgress: (isDone: boolean) => void = () => {};
  /** Called with each new event. Routine ones are so many that they must be asked for. */
  onEvent: ((event: EventView) => void) | undefined;
  tellsRoutineEvents = false;
  readonly #turns = new Turns();
  #budget = 50;
  #waiting = 0;

  constructor(readonly engine: Engine) {}

  run(script: string, options: DriveOptions = {}): Promise<Driven> {
    return this.inTurn(async () => {
      options.signal?.throwIfAborted();
      const translation = this.engine.isForeign(script) ? await this.#translate(script, options) : undefined;
      options.onStart?.(translation?.script ?? script);
      const rest = this.#submit(script, options, translation);
      return { outcomes: await this.drive(options, translation), rest };
    });
  }

  async #translate(script: string, { afresh }: DriveOptions): Promise<Translation | undefined> {
    const part = await import("../translation/translation.js").catch((error: unknown) => {
      // Offline, a mistyped command still gets its own message.
      if (!this.engine.problemIn(script)) throw error;
    });
    return checked(part?.Translation.of(script, this.engine, afresh));
  }

  inTurn<T>(work: () => Promise<T>): Promise<T> {
    this.#waiting++;
    return this.#turns.take(() => {
      this.#waiting--;
      return work();
    });
  }

  /** Whether other work waits for its turn. */
  get isAwaited(): boolean {
    return this.#waiting > 0;
  }

  #submit(typed: string, { untilPause = false, afresh }: DriveOptions, translation?: Translation): string | undefined {
    const script = translation?.script ?? typed;
    try {
      return afresh ? this.engine.submitAfresh(script, untilPause) : this.engine.submit(script, untilPause);
    } catch (error) {
      throw error instanceof Error ? error : errorOf(error as Failure, [], translation);
    }
  }

  #resume(): Progress {
    const { engine, onEvent } = this;
    const [firstEvent, started, budget] = [engine.nextEventId(), performance.now(), this.#budget];
    const progress = engine.resume(budget);
    if (performance.now() - started > CALL_MS) this.#budget = Math.ceil(this.#budget / 2);
    else if (!progress.done) this.#budget = Math.min(2 * this.#budget, MAX_BUDGET);
    // A replay or a rewind tells nothing new.
    if (onEvent && !engine.isInPast() && !progress.isRewind) {
      const count = Math.max(0, engine.nextEventId() - firstEvent);
      for (const event of count > 0 ? engine.events(firstEvent, this.tellsRoutineEvents, count) : []) onEvent(event);
    }
    return progress;
  }

  /** Works until the engine has nothing left to do. */
  async drive({ signal, onOutcome }: DriveOptions = {}, translation?: Translation): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    const pacer = new Pacer();
    while (true) {
      const progress = this.#resume();
      for (const outcome of translation?.outcomesOf(progress, this.engine) ?? progress.outcomes) {
        outcomes.push(outcome);
        onOutcome?.(outcome);
      }
      this.onProgress(progress.done);
      if (progress.failure) throw errorOf(progress.failure, outcomes, translation);
      if (progress.done) return outcomes;
      if (!pacer.isDue) continue;
      await pacer.rest();
      if (signal?.aborted) this.engine.cancel();
      signal?.throwIfAborted();
    }
  }
}
