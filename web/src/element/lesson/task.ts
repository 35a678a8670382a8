// How far the reader has come with the page's task.
import type { Scene } from "../scene.js";
import { writeProgress } from "./progress.js";

export class Task {
  /** For each goal, whether it holds. */
  reached: boolean[] = [];
  /** All have held at once. That stays so, whatever the reader does next. */
  isSolved = false;
  shownHints = 0;

  constructor(private readonly scene: Scene) {}

  /** Before each drawing. A moment that is only being passed through does not count. */
  check(): void {
    const { story, running, playback, engine, lesson, switcher } = this.scene;
    if (this.isSolved || story.goals.length === 0 || running || playback.current) return;
    this.reached = story.goals.map(({ check }) => engine.wouldHold(check));
    this.isSolved = this.reached.every(Boolean);
    if (this.isSolved && lesson && switcher.savesWork) writeProgress(lesson, { isDone: true });
  }

  startAgain(keepsHints: boolean): void {
    this.reached = [];
    this.isSolved = false;
    if (!keepsHints) this.shownHints = 0;
  }

  showHint(): void {
    this.shownHints++;
    this.scene.redraw();
  }

  /** Runs what one of the page's buttons or hints offers. */
  attempt(script: string, button?: string): Promise<boolean> {
    const { lesson, story, keeper } = this.scene;
    const isAttempt = lesson !== undefined && story.goals.length > 0 && !keeper.hasOwnWork;
    return this.scene.run(script, { button, isAttempt });
  }

  /** Does what the hints say, from the page's start. */
  async solve(): Promise<void> {
    const { scene } = this;
    await scene.scriptPages.restartPage();
    for (let at = 0; at < scene.story.hints.length; at++) {
      const { runs, sets } = scene.story.hints[at] ?? {};
      if (sets) await scene.scriptPages.setControl(...sets);
      if (runs) await this.attempt(runs);
      await scene.playback.ended;
    }
  }
}
