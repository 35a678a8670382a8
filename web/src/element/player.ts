// Lets the cluster's time pass with real time, by taking small steps.
import type { Scene } from "./scene.js";

const TICK_MS = 100;
/** After a stall, such as a laptop's sleep, it goes on from where it was. */
const LONGEST_TICK_MS = 250;

export class Player {
  isPlaying = false;
  speed = 1;
  #isVisible = false;
  #isLooping = false;

  constructor(private readonly scene: Scene) {}

  play(): void {
    this.isPlaying = true;
    this.scene.redraw();
    void this.#loop();
  }

  pause(): void {
    this.isPlaying = false;
    this.scene.playback.stop();
    this.scene.redraw();
  }

  setSpeed(speed: number): void {
    this.speed = speed;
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
    let [last, owedMs] = [performance.now(), 0];
    while (this.isPlaying && this.#isVisible) {
      await new Promise((resolve) => setTimeout(resolve, TICK_MS));
      const now = performance.now();
      owedMs = (owedMs % 1) + Math.min(now - last, LONGEST_TICK_MS) * this.speed;
      last = now;
      if (this.isPlaying && this.#mayStep && owedMs >= 1) await this.#step(Math.floor(owedMs));
    }
    this.#isLooping = false;
  }

  /** A step would start the default cluster, where a later page may have its own. */
  get #mayStep(): boolean {
    const { running, engine, scriptPages, playback } = this.scene;
    return !running && !playback.current && (engine.hasCluster() || !scriptPages.hasNext);
  }

  async #step(ms: number): Promise<void> {
    const { scene } = this;
    const command = `step ${ms}ms`;
    // A step that takes long gives way to the person, who wants to pause or to do something else.
    const giveWay = new AbortController();
    const watch = setInterval(() => (!this.isPlaying || scene.running) && giveWay.abort(), TICK_MS);
    try {
      if (scene.engine.isInPast()) await scene.travel.forward(ms);
      else {
        await scene.driver.run(command, { signal: giveWay.signal, onStart: () => scene.keepReproduction(command) });
        scene.autosave.soon();
      }
    } catch (error) {
      if (error === giveWay.signal.reason) return scene.autosave.soon();
      this.pause();
      scene.fail(error, command);
    } finally {
      clearInterval(watch);
    }
  }
}
