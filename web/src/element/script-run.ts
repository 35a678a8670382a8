// One script, run in a scene. Its outcomes become the scene's story, its view and its notice.
import { isError } from "../engine/errors.js";
import { ScriptError } from "../engine/script-error.js";
import type { Outcome } from "../engine/types.js";
import { directionsOf } from "./lesson/directions.js";
import type { Play } from "./lesson/playback.js";
import { NO_STORY, onNewPage, withOutcome } from "./lesson/story.js";
import { revealWhatWasMade } from "./reveal.js";
import type { Scene } from "./scene.js";
import { prefersReducedMotion } from "./speeds.js";
import { timeLapse } from "./time-lapse.js";
import { actions } from "./ui-state.js";

export interface ScriptOptions {
  /** It is a lesson's, a link's or a figure's own script, and so is not the person's work. */
  isAuthors?: boolean;
  /** It is a page of the script that the scene has already. */
  isPage?: boolean;
  /** It runs on a cluster of its own, and the one that is here becomes a future. */
  afresh?: boolean;
  /** It is a step of this length, to be shown as a time-lapse. */
  lapseMs?: number;
  /** What it plays is not shown. */
  isQuiet?: boolean;
  /** The label of the script's own button that runs it. */
  button?: string;
  /** It is a try at a lesson's task, by the lesson's own buttons. There are many of those, and none is work to keep. */
  isAttempt?: boolean;
}

export class ScriptRun {
  #plays: Play[] = [];
  #hasHighlighted = false;
  #hasControls = false;
  #hasPresented = false;
  /** The engine's revision when the script's turn came, and the commands that led there. */
  #revision: number | undefined;
  #earlierCommands = "";

  constructor(
    private readonly scene: Scene,
    /** Once its turn has come, pastes in it have become commands. */
    public script: string,
    private readonly options: ScriptOptions,
  ) {}

  async run(signal: AbortSignal): Promise<Outcome[]> {
    const { scene, script } = this;
    const { isAuthors, afresh, lapseMs, button } = this.options;
    const { story, lesson, ui, keeper } = scene;
    const { hasOwnWork } = keeper;
    const onStart = (translated = script) => this.#onStart(translated);
    const onOutcome = (outcome: Outcome) => this.#onOutcome(outcome);
    try {
      if (scene.comparison && !isAuthors && !afresh) await scene.comparison.mirror(script, button, signal);
      const options = { signal, untilPause: true, afresh, onStart, onOutcome };
      const { outcomes, rest = "" } = await (lapseMs
        ? timeLapse(scene.driver, script, lapseMs, options)
        : scene.driver.run(script, options));
      this.#noteAct();
      await this.#onEnd(outcomes, rest, signal);
      return outcomes;
    } catch (error) {
      const isUndone = error instanceof ScriptError && error.kind === "input";
      if (isUndone && afresh) {
        keeper.hasOwnWork = hasOwnWork;
        scene.story = story;
        scene.lesson = lesson;
        scene.dispatch(actions.chooseLayers(ui.layers), actions.drawOnly(ui.onlyTopic));
      }
      if (!isUndone && !(error instanceof WebAssembly.RuntimeError)) this.#noteAct();
      throw error;
    } finally {
      if (scene.doing === this.script) scene.doing = undefined;
    }
  }

  #onStart(script: string): void {
    const { scene } = this;
    this.script = script;
    const { isAuthors, isPage, afresh } = this.options;
    // The script before this one may have begun to play while this one waited for its turn.
    scene.playback.stop();
    this.#revision = scene.engine.revision();
    const earlier = scene.keepReproduction(script);
    this.#earlierCommands = afresh || earlier === "" ? "" : `${earlier}\n`;
    scene.doing = script.includes("\n") ? undefined : script;
    if (afresh) {
      scene.story = NO_STORY;
      if (!isAuthors) scene.lesson = undefined;
      scene.keeper.hasOwnWork = false;
      scene.forgetAnswers();
      scene.dispatch(actions.chooseLayers(undefined), actions.drawOnly(null));
    }
    if (isPage) {
      scene.story = onNewPage(scene.story);
      scene.notice = undefined;
      scene.fetched = undefined;
      scene.dispatch(actions.endHighlights(), actions.markSent(undefined), actions.seekOffset(undefined));
      if (scene.ui.subject) scene.dispatch(actions.openPanel(undefined));
    }
  }

  get #hasChangedCluster(): boolean {
    return this.#revision !== undefined && this.#revision !== this.scene.engine.revision();
  }

  #noteAct(): void {
    if (this.options.isAuthors || !this.#hasChangedCluster) return;
    if (!this.options.isAttempt) this.scene.noteAct();
    // Their labels were about the cluster as it was.
    if (!this.#hasHighlighted) this.scene.dispatch(actions.endHighlights());
  }

  async #onEnd(outcomes: Outcome[], rest: string, signal: AbortSignal): Promise<void> {
    const { scene } = this;
    const { isAuthors, isPage, afresh, isQuiet } = this.options;
    const { scriptPages, playback, story, ui } = scene;
    const pointsAtAnswer = ui.highlights.some(({ kind }) => kind === "last");
    if (isAuthors && (pointsAtAnswer || !outcomes.some(isError))) scene.notice = undefined;
    if (isAuthors || this.#hasChangedCluster) playback.plays = this.#plays;

    const hasPages = rest.trim() !== "" || this.#hasControls;
    const isNewScript = !isPage && (isAuthors || afresh || hasPages);
    if (isNewScript) scriptPages.begin(this.#earlierCommands + this.script);
    else if (!isPage && (this.#hasChangedCluster || this.#hasPresented)) scriptPages.isFollowed = false;
    if (isPage || hasPages || (isAuthors && story.goals.length > 0)) await scriptPages.addPage(rest);
    if (isPage || isNewScript) await scene.compareAnew(signal);
    else await scene.comparison?.alignClocks(signal);

    // An author's script waits to be seen. A program that runs one off screen should not wait for that.
    const isWatched = !isQuiet && !prefersReducedMotion() && (isAuthors || playback.isWellInSight);
    if (isWatched && this.#plays.length > 0 && !scene.driver.isAwaited) await playback.start();
  }

  #onOutcome(outcome: Outcome): void {
    const { scene } = this;
    const { text } = outcome;
    if (outcome.kind === "expectation" && outcome.holds && scene.lesson) return;
    if (outcome.kind === "highlight" && !this.#hasHighlighted) scene.dispatch(actions.endHighlights());
    this.#hasHighlighted ||= outcome.kind === "highlight";
    this.#hasControls ||= outcome.kind === "control";

    const story = withOutcome(scene.story, outcome);
    const directions = directionsOf(outcome);
    this.#hasPresented ||= !!story || !!directions;
    if (story) scene.story = story;
    if (directions) scene.dispatch(...directions);
    if (outcome.kind === "view" && outcome.node && outcome.path)
      void scene.inspect(outcome.node, outcome.path, outcome.offset ?? undefined);
    // Whoever is typing looks at the console.
    if (outcome.kind === "caption" && scene.ui.panel === "console" && !scene.lesson)
      scene.note({ command: "say", text, isError: false });
    if (!story && !directions && outcome.kind !== "pause") this.#onAnswer(outcome);
    scene.switcher.emit("outcome", outcome);
  }

  #onAnswer(outcome: Outcome): void {
    const { scene } = this;
    const { command, text } = outcome;
    const contents = scene.workspace.bindings.scriptContents(command);
    // The reader did not ask for an author's check, so one that holds is no news.
    const isPassedCheck = outcome.kind === "expectation" && outcome.holds && this.options.isAuthors;
    if (!isPassedCheck) scene.noteOutcome(outcome);
    if (outcome.kind === "play") {
      const highlights = this.#hasHighlighted ? scene.ui.highlights : [];
      this.#plays.push({ ...outcome, caption: scene.story.caption, highlights });
    }
    if (contents.rewinds) {
      this.#plays = [];
      scene.runNumber++;
    }
    if (outcome.kind !== "answer") return;
    scene.lastAnswer = outcome;
    if (contents.readsRecords) scene.fetched = { command, text, answer: outcome };
    if (!this.options.isAuthors) revealWhatWasMade(scene, contents, outcome);
  }
}
