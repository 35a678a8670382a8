// Drives one engine: scripts take turns, and long ones run in slices so that the page stays alive.
import type { Engine } from "../../engine/logarium.js";
import { ScriptError } from "./errors.js";
import type { Bindings } from "./load.js";
import { Pacer } from "./pacer.js";
import type { Failure, Outcome } from "./types.js";

const EVENTS_PER_CALL = 200;

export interface DriveOptions {
  signal?: AbortSignal;
  onOutcome?: (outcome: Outcome) => void;
  /** Stop at the first `pause`, and give back the rest of the script. */
  untilPause?: boolean;
}

export interface Driven {
  outcomes: Outcome[];
  rest: string | undefined;
}

export class Driver {
  /** Called after each bit of work. */
  onProgress: () => void = () => {};
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly bindings: Bindings,
    readonly engine: Engine,
  ) {}

  run(script: string, options: DriveOptions = {}): Promise<Driven> {
    return this.inTurn(async () => {
      options.signal?.throwIfAborted();
      const rest = this.#submit(script, options.untilPause ?? false);
      return { outcomes: await this.drive(options), rest };
    });
  }

  inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  #submit(script: string, untilPause: boolean): string | undefined {
    try {
      return this.engine.submit(script, untilPause);
    } catch (error) {
      throw error instanceof Error ? error : new ScriptError(error as Failure, []);
    }
  }

  /** Works until the engine has nothing left to do. */
  async drive({ signal, onOutcome }: DriveOptions = {}): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    const pacer = new Pacer();
    while (true) {
      const progress = this.engine.resume(EVENTS_PER_CALL);
      for (const outcome of progress.outcomes) {
        outcomes.push(outcome);
        onOutcome?.(outcome);
      }
      this.onProgress();
      if (progress.failure) throw new ScriptError(progress.failure, outcomes);
      if (progress.done) return outcomes;
      if (!pacer.isDue) continue;
      await pacer.rest();
      if (signal?.aborted) this.engine.cancel();
      signal?.throwIfAborted();
    }
  }
}
