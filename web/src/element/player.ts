// Lets the cluster's time pass with real time, by taking small steps.
import { messageOf } from "../engine/errors.js";
import type { Scene } from "./scene.js";

const TICK_MS = 100;
/** After a stall, such as a laptop's sleep, it goes on from where it was. */
const LONGEST_TICK_MS = 250;

export class Player {
  isPlaying = false;
  speed = 1;
  #isVisible = true;
  #isLooping = false;

  constructor(private readonly scene: Scene) {}

  play(): void {
    this.isPlaying = true;
    this.scene.redraw();
    void this.#loop();
  }

  pause(): void {
    this.isPlaying = false;
    this.scene.redraw();
  }

  /** Time stands still while nobody can see it. */
  setVisible(isVisible: boolean): void {
    this.#isVisible = isVisible;
    void this.#loop();
  }

  async #loop(): Promise<void> {
    if (this.#isLooping) return;
    this.#isLooping = true;
    let last = performance.now();
    while (this.isPlaying && this.#isVisible) {
      await new Promise((resolve) => setTimeout(resolve, TICK_MS));
      const now = performance.now();
      if (this.isPlaying && !this.scene.running) await this.#step(Math.min(now - last, LONGEST_TICK_MS) * this.speed);
      last = now;
    }
    this.#isLooping = false;
  }

  async #step(ms: number): Promise<void> {
    const command = `step ${Math.max(1, Math.round(ms))}ms`;
    try {
      await this.scene.workspace.driver.run(command);
      this.scene.autosave.soon();
    } catch (error) {
      this.pause();
      this.scene.note({ command, text: messageOf(error), isError: true });
    }
  }
}
