// Moving along the timeline. The engine replays; this only says where to.
import type { TimelineView } from "../engine/types.js";
import type { Scene } from "./scene.js";

/** More commands than any script has. */
const ALL_COMMANDS = 2 ** 31;

export class Travel {
  /** The stop that the slider is at, until the cluster has caught up with it. */
  wanted: number | undefined;
  #trips = 0;
  #known: { key: string; timeline: TimelineView } | undefined;

  constructor(private readonly scene: Scene) {}

  get timeline(): TimelineView {
    const { engine } = this.scene;
    const key = [engine.revision(), engine.now(), engine.nextEventId(), this.#trips].join();
    if (this.#known?.key !== key) this.#known = { key, timeline: engine.timeline() };
    return this.#known.timeline;
  }

  /** While a slider is dragged, only the latest stop is gone to. */
  async toStop(index: number): Promise<void> {
    const isUnderWay = this.wanted !== undefined;
    this.wanted = index;
    this.scene.player.pause();
    if (isUnderWay) return;
    await this.#travel(async (signal) => {
      for (let reached: number | undefined; reached !== this.wanted; ) {
        reached = this.wanted;
        const { stops } = this.timeline;
        const stop = stops[Math.max(0, reached ?? 0)];
        await this.#seek(stop && stop !== stops.at(-1) ? stop.at : Number.MAX_SAFE_INTEGER, stop?.acts ?? 0, signal);
      }
    });
    this.wanted = undefined;
    this.scene.redraw();
  }

  back(): Promise<void> {
    const { index, isAtStop } = this.timeline;
    return this.toStop((this.wanted ?? index + Number(!isAtStop)) - 1);
  }

  toPresent(): Promise<void> {
    return this.toStop(this.timeline.stops.length);
  }

  /** Replays what happened next. */
  forward(ms: number): Promise<void> {
    return this.#seek(this.scene.engine.now() + ms, ALL_COMMANDS);
  }

  async #seek(at: number, acts: number, signal?: AbortSignal): Promise<void> {
    const { driver } = this.scene;
    await driver.inTurn(async () => {
      driver.engine.seek(at, acts);
      await driver.drive({ signal }).finally(() => this.#trips++);
    });
  }

  async returnToFuture(index: number): Promise<void> {
    const { scene } = this;
    await this.#travel(() => scene.driver.inTurn(async () => scene.engine.returnToFuture(index)));
    scene.autosave.soon(0);
    scene.show({ card: undefined });
  }

  /** The last answers were for the time that is left. A trip that fails or is cancelled says so in their place. */
  #travel(go: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
    return this.scene.busy((signal) =>
      go(signal).finally(() => this.scene.show({ notice: undefined, fetched: undefined })),
    );
  }
}
