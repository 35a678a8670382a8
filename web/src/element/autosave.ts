// Saves shortly after each change, and knows what to tell the person about it.
import { messageOf } from "../engine/errors.js";
import type { Scene } from "./scene.js";

const WHILE_PLAYING_MS = 1000;
const RETRY_MS = 5000;

export class Autosave {
  /** Why the last save failed. */
  failure: string | undefined;
  /** Commands that are not committed yet. Time that has merely passed does not count, or "saved" would flicker. */
  #waiting = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly scene: Scene) {}

  get state(): "memory" | "failed" | "saving" | "saved" {
    if (!this.scene.workspace.store) return "memory";
    if (this.failure) return "failed";
    const isBehind = !this.scene.player.isPlaying && !this.scene.workspace.isSaved;
    return this.#waiting > 0 || this.scene.running || isBehind ? "saving" : "saved";
  }

  soon(delayMs = WHILE_PLAYING_MS): void {
    if (!this.scene.workspace.store) return;
    if (delayMs === 0) {
      this.#waiting++;
      void this.#save().then(() => this.#waiting--);
      return;
    }
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.#save();
    }, delayMs);
  }

  async #save(): Promise<void> {
    try {
      await this.scene.workspace.save();
      this.failure = undefined;
    } catch (error) {
      this.failure = messageOf(error);
      this.soon(RETRY_MS);
    }
    this.scene.redraw();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
