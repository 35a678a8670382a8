// Saves shortly after each change, and knows what to tell the person about it.
import { messageOf, nameOf } from "../engine/errors.js";
import type { Scene } from "./scene.js";

const WHILE_PLAYING_MS = 1000;
const RETRY_MS = 5000;

export interface SaveFailure {
  kind: "taken" | "cleared" | "forked" | "other";
  text: string;
}

const FAILURES: Record<string, SaveFailure> = {
  ConflictError: { kind: "taken", text: "Another tab has taken this workspace over. What you do here is not saved." },
  ClearedError: { kind: "cleared", text: "The browser's storage was cleared. This cluster is now only in memory." },
  ForkedError: { kind: "forked", text: "This is a new future, and it is not saved. The one that you left still is." },
  QuotaExceededError: {
    kind: "other",
    text: "The browser has no more room. The last save is whole, and Logarium keeps trying. Delete a topic or a workspace.",
  },
};

export class Autosave {
  failure: SaveFailure | undefined;
  /** Commands that are not committed yet. Time that has merely passed does not count, or "saved" would flicker. */
  #waiting = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isStopped = false;

  constructor(private readonly scene: Scene) {}

  get state(): "memory" | "failed" | "saving" | "saved" {
    const { workspace, player, running, travel } = this.scene;
    if (!workspace.slot) return "memory";
    if (this.failure) return "failed";
    const isBehind = !player.isPlaying && !workspace.isSaved;
    return this.#waiting > 0 || (running && travel.wanted === undefined) || isBehind ? "saving" : "saved";
  }

  /** Whenever the scene has a new place to be saved in. */
  watch(): void {
    this.failure = undefined;
    const { workspace } = this.scene;
    if (!workspace.slot) return;
    workspace.slot.onDoubt = () => this.soon();
    workspace.slot.onLost = () => {
      this.failure = FAILURES.ConflictError;
      this.scene.player.pause();
    };
  }

  get #isHopeless(): boolean {
    return this.failure?.kind === "taken" || this.failure?.kind === "cleared";
  }

  soon(delayMs = WHILE_PLAYING_MS): void {
    if (!this.scene.workspace.slot || this.#isStopped || this.#isHopeless) return;
    if (delayMs === 0) {
      this.#waiting++;
      void this.#save().then(() => this.#waiting--);
      return;
    }
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      // A script that is refused halfway is undone, so half of one is not saved.
      if (this.scene.running) this.soon();
      else void this.#save();
    }, delayMs);
  }

  async #save(): Promise<void> {
    try {
      await this.scene.workspace.save({ isAskedFor: false });
      if (!this.#isHopeless) this.failure = undefined;
    } catch (error) {
      const text = `Saving failed: ${messageOf(error)} The last save is whole, and Logarium keeps trying.`;
      this.failure = FAILURES[nameOf(error)] ?? { kind: "other", text };
      if (this.failure.kind === "other") this.soon(RETRY_MS);
    }
    this.scene.redraw();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#isStopped = true;
  }
}
