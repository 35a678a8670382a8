// Moving along the timeline, and to other futures. The engine replays; this only says where to.
import { Driver } from "../engine/driver.js";
import { Pacer } from "../engine/pacer.js";
import type { FutureView, TimelineView } from "../engine/types.js";
import { loadCopy } from "../engine/workspace.js";
import { keptPlace, type Version } from "./keeping/kept-store.js";
import type { Scene } from "./scene.js";

/** More commands than any script has. */
export const ALL_COMMANDS = 2 ** 31;
const EVENTS_PER_COMPARING = 20;

export class TimeTravel {
  /** The stop that the slider is at, until the cluster has caught up with it. */
  wanted: number | undefined;
  #trips = 0;
  #known: { key: string; timeline: TimelineView } | undefined;

  constructor(private readonly scene: Scene) {}

  /** What is played is the engine's past, but not to the reader. */
  get isInPast(): boolean {
    return this.scene.engine.isInPast() && !this.scene.playback.current;
  }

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

  /** A cluster that another version has saved can go back to its start only once its script is known to lead to it. */
  async compareWithReplay(): Promise<void> {
    const { scene } = this;
    if (scene.stopped.aborted || !scene.engine.needsComparing()) return;
    const pacer = new Pacer();
    try {
      while (!scene.stopped.aborted && scene.engine.compareWithReplay(EVENTS_PER_COMPARING)) {
        if (pacer.isDue) await pacer.rest();
      }
    } catch (error) {
      return scene.fail(error);
    }
    scene.autosave.soon();
    scene.redraw();
  }

  /** Those that the engine holds, oldest first. */
  get futures(): FutureView[] {
    return this.scene.engine.futures();
  }

  /** For one that the engine holds, exactly as it was left. */
  async returnToFuture(id: number): Promise<void> {
    if (await this.switchTo(id)) this.#onReturned();
  }

  /** Resolves to whether it got there. */
  async switchTo(id: number): Promise<boolean> {
    const { driver, keeper, player } = this.scene;
    let hasArrived = false;
    player.pause();
    await this.#travel((signal) =>
      driver.inTurn(async () => {
        if (!this.futures.some((future) => future.id === id)) return;
        driver.engine.returnToFuture(id);
        await driver.drive({ signal });
        keeper.dropFuture(id);
        hasArrived = true;
      }),
    );
    return hasArrived;
  }

  /** For one in the kept store. Its nodes restart from their files, as after a reload. */
  async returnToKept(version: Version): Promise<void> {
    const { driver, keeper, player, workspace } = this.scene;
    player.pause();
    await this.#travel((signal) =>
      driver.inTurn(async () => {
        const kept = await loadCopy(workspace.bindings, keptPlace(version.id));
        if (!kept) throw new Error("That future has been deleted, perhaps in another tab.");
        await new Driver(kept).drive({ signal });
        driver.engine.adopt(kept);
        keeper.superseded.add(version);
        this.#onReturned();
      }),
    );
  }

  #onReturned(): void {
    this.scene.scriptPages.isFollowed = false;
    // The other runs have no such future.
    this.scene.endComparison();
    this.scene.noteAct();
    void this.compareWithReplay();
    this.scene.autosave.soon(0);
  }

  /** Runs work that is not the person's. Of the futures that it leaves, only the first can hold anything that they did. */
  async leaving<T>(work: () => Promise<T>): Promise<T> {
    const { keeper } = this.scene;
    const { hasOwnWork } = keeper;
    const known = new Set(this.futures.map(({ id }) => id));
    const result = await work();
    if (this.scene.stopped.aborted) return result;
    const left = this.futures.filter(({ id }) => !known.has(id));
    for (const { id } of left.slice(hasOwnWork ? 1 : 0)) keeper.dropFuture(id);
    return result;
  }

  /** The last answers were for the time that is left. A trip that fails or is cancelled says so in their place. */
  #travel(go: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
    const { scene } = this;
    return scene.busy((signal) =>
      go(signal).finally(() => {
        scene.notice = undefined;
        scene.forgetAnswers();
      }),
    );
  }
}
