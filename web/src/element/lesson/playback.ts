// Shows what `play` has done. The engine has taken the whole step by then, so this is a replay of the past. That lets it
// know where to slow down, and lets the next action end it at any time, with no effect on the run.
import type { HighlightTarget } from "../../engine/types.js";
import type { Scene } from "../scene.js";
import { type Beat, beatsOf } from "./pacing.js";
import type { OutcomeOf } from "./story.js";

const SEARCHED_EVENTS = 2000;

export interface Play extends Pick<OutcomeOf<"play">, "command" | "from" | "to" | "acts" | "overMs"> {
  /** What the script had said and pointed at when it began. */
  caption: string;
  highlights: readonly HighlightTarget[];
}

export class Playback {
  /** Those of the page, or of the reader's last command. */
  plays: Play[] = [];
  /** The one that is being shown. */
  current: Play | undefined;
  /** Resolves when nothing is being shown. */
  ended: Promise<unknown> = Promise.resolve();
  #stopping = new AbortController();
  #isWellInSight = false;
  /** Ends the wait that is under way. */
  #wake = () => {};

  constructor(private readonly scene: Scene) {}

  get isWellInSight(): boolean {
    return this.#isWellInSight;
  }

  setWellInSight(isWellInSight: boolean): void {
    if (isWellInSight && !this.#isWellInSight) this.#wake();
    this.#isWellInSight = isWellInSight;
  }

  /** Resolves once the first moment is there to be drawn. The rest follows when the reader can see it. */
  async start(): Promise<void> {
    this.stop();
    const [first] = this.plays;
    if (!first) return;
    const events = this.scene.engine.events(0, false, SEARCHED_EVENTS);
    const shows = this.plays.map((play) => {
      const within = events.filter(({ at }) => at > play.from && at <= play.to);
      return { play, beats: beatsOf(play.from, play.to, play.overMs, within) };
    });
    this.#stopping = new AbortController();
    const { signal } = this.#stopping;
    this.current = first;
    await this.#seek(first.from, first.acts, signal);
    this.ended = this.#showAll(shows, signal).catch((error: unknown) => this.scene.fail(error));
  }

  /** Back to the present, at once. */
  stop(): void {
    if (!this.current) return;
    this.current = undefined;
    this.#stopping.abort();
    this.#wake();
    try {
      this.scene.engine.seek(Number.MAX_SAFE_INTEGER, 0);
    } catch {
      // The engine has crashed, which is told elsewhere.
    }
    this.scene.redraw();
  }

  async #showAll(shows: { play: Play; beats: Beat[] }[], signal: AbortSignal): Promise<void> {
    while (!this.#isWellInSight && !signal.aborted) await this.#wait();
    let dueAt = performance.now();
    for (const { play, beats } of shows) {
      for (const { at, holdMs, isNotable } of beats) {
        if (signal.aborted) return;
        dueAt += holdMs;
        // A slow machine leaves ticks out, and so ends on time.
        if (!isNotable && performance.now() > dueAt) continue;
        this.current = play;
        await this.#seek(at, play.acts, signal);
        if (!signal.aborted) await this.#wait(dueAt - performance.now());
      }
    }
    if (!signal.aborted) this.stop();
  }

  #wait(ms?: number): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
      if (ms !== undefined) setTimeout(resolve, ms);
    });
  }

  #seek(at: number, acts: number, signal: AbortSignal): Promise<void> {
    const { driver } = this.scene;
    return driver.inTurn(async () => {
      if (signal.aborted) return;
      driver.engine.seek(at, acts);
      await driver.drive();
    });
  }
}
