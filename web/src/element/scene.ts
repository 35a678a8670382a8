// One cluster in this tab, with what only such a cluster has: a script's pages, a timeline, and a place where it is saved.
import type { Engine } from "../../engine/logarium.js";
import { type ClusterSource, localSource } from "../engine/cluster-source.js";
import type { Driver } from "../engine/driver.js";
import { isError, messageOf, nameOf } from "../engine/errors.js";
import { ScriptError } from "../engine/script-error.js";
import type { HighlightTarget, Outcome } from "../engine/types.js";
import type { Workspace } from "../engine/workspace.js";
import { Files } from "../inspector/files.js";
import type { InspectedFiles } from "../inspector/inspected-files.js";
import { ClusterScene } from "./cluster-scene.js";
import type { Inspection } from "./inspection.js";
import type { Autosave } from "./keeping/autosave.js";
import type { Keeper } from "./keeping/keeper.js";
import { KeptLimit } from "./keeping/kept-limit.js";
import { Comparison } from "./lesson/comparison.js";
import { Playback } from "./lesson/playback.js";
import { ScriptPages } from "./lesson/script-pages.js";
import { NO_STORY, type OutcomeOf, type Story } from "./lesson/story.js";
import { Task } from "./lesson/task.js";
import { Player } from "./player.js";
import type { SceneSwitcher } from "./scene-switcher.js";
import { type ScriptOptions, ScriptRun } from "./script-run.js";
import { TimeTravel } from "./time-travel.js";
import { actions } from "./ui-state.js";
import type { Rerun } from "./what-if.js";

/** Long work is drawn only now and then, since drawing costs more than a slice of it. */
const GLIMPSE_EVERY_MS = 200;
/** Work that takes longer is drawn after all, so that it can be cancelled. */
const LONGEST_UNDRAWN_MS = 1500;

/** Something that the person must know, and the ways on from it. */
export interface Alert {
  text: string;
  ways: [label: string, take: () => unknown][];
  /** It says what acting here will mean, so it has done its job once the person acts. */
  endsWithFirstAct?: boolean;
}

export class Scene extends ClusterScene {
  readonly local = this;
  readonly player = new Player(this);
  readonly travel = new TimeTravel(this);
  readonly scriptPages = new ScriptPages(this);
  readonly playback = new Playback(this);
  readonly task = new Task(this);
  readonly redraw: () => void;
  readonly keeper: Keeper;
  readonly workspace: Workspace;
  readonly driver: Driver;
  readonly #source: ReturnType<typeof localSource>;
  alert: Alert | undefined;
  /** The name of the lesson that it is. */
  lesson: string | undefined;
  story: Story = NO_STORY;
  #greeting = "";
  comparison: Comparison | undefined;
  /** Of the latest command that asked the cluster. */
  lastAnswer: OutcomeOf<"answer"> | undefined;
  rerun: Rerun | undefined;
  /** Leads to what the engine is doing now. An engine that has crashed can no longer be asked. */
  reproduction = "";
  /** Work that is no script, such as an import, and how much of it is done, from 0 to 1, if that is known. */
  progress: { text: string; done?: number } | undefined;
  readonly keptLimit = new KeptLimit(this);
  readonly #stopping = new AbortController();
  readonly #jobs = new Set<Promise<unknown>>();
  #nextGlimpse = 0;
  #undrawn: { since: number; jobs: number } | undefined;

  /** Kept while a node's files are looked at. */
  ownFiles: Inspection<Files> | undefined;

  constructor(
    readonly switcher: SceneSwitcher,
    readonly autosave: Autosave,
  ) {
    super();
    this.keeper = autosave.keeper;
    this.workspace = this.keeper.workspace;
    this.redraw = switcher.redraw;
    this.driver = this.workspace.driver;
    this.#source = localSource(this.driver);
    this.#source.watch({
      onChange: (isDone) => {
        if (!isDone && performance.now() < this.#nextGlimpse) return;
        this.#nextGlimpse = performance.now() + GLIMPSE_EVERY_MS;
        switcher.redraw();
      },
      onEvent: (event) => switcher.emit("event", event),
    });
  }

  get engine(): Engine {
    return this.driver.engine;
  }

  /** Among compared runs, that of the one which the reader last touched. */
  get source(): ClusterSource {
    return this.comparison?.lookedAt?.source ?? this.#source;
  }

  get #shownEngine(): Engine {
    return (this.comparison?.lookedAt?.driver ?? this).engine;
  }

  get isPlaying(): boolean {
    return this.player.isPlaying;
  }

  protected filesOf(node: string): InspectedFiles {
    const files = new Files(new this.workspace.bindings.Inspector());
    files.onProgress = this.redraw;
    return Object.assign(files, {
      follow: (folder: string) => files.inspector.follow(this.#shownEngine, node, folder),
    });
  }

  async copyFiles(prefix: string): Promise<Map<string, Uint8Array<ArrayBuffer>>> {
    return this.#shownEngine.files(prefix);
  }

  /** It is aborted once the scene is being left. */
  get stopped(): AbortSignal {
    return this.#stopping.signal;
  }

  get saveState(): "memory" | "failed" | "saving" | "saved" {
    const { autosave, workspace } = this;
    if (!this.keeper.hasPlace || autosave.failure?.kind === "blocked") return "memory";
    if (autosave.failure) return "failed";
    const isRunningScript = this.running && this.travel.wanted === undefined;
    const isBehind = !this.player.isPlaying && !workspace.isSaved;
    return autosave.isWaiting || isRunningScript || isBehind ? "saving" : "saved";
  }

  /** Once the scene is set. */
  startSaving(): void {
    this.autosave.start({
      isRunningScript: () => this.running !== undefined,
      onTakenOver: () => this.switcher.onTakenOver(this),
      onSaveEnded: (hasKeptStoreChanged) => {
        if (hasKeptStoreChanged) void this.keptLimit.check();
        this.redraw();
      },
    });
  }

  /** The person has changed the cluster, so from now on it is kept. */
  noteAct(): void {
    this.keeper.noteAct();
    if (this.alert?.endsWithFirstAct) this.alert = undefined;
    this.switcher.followKeptId(this);
    if (this.saveState === "memory") void this.keptLimit.check();
  }

  /** Sets a caption that speaks of this page and of no other. */
  greet(caption: string): void {
    this.story = { ...this.story, caption };
    this.#greeting = caption;
  }

  /** None while the reader looks into something of their own choice. */
  get shownHighlights(): readonly HighlightTarget[] {
    const { pointedAt, highlights, subject } = this.ui;
    if (pointedAt.length > 0) return pointedAt;
    return subject ? [] : (this.playback.current?.highlights ?? highlights);
  }

  get isGreeting(): boolean {
    return this.story.caption === this.#greeting && this.#greeting !== "";
  }

  /** The caption for a link or a snippet. */
  get sharedCaption(): string {
    // In the past, it may speak of what has not happened yet.
    return this.isGreeting || this.travel.isInPast ? "" : this.story.caption;
  }

  setAlert(alert: Alert | undefined): void {
    this.alert = alert;
    this.redraw();
  }

  setProgress(progress: Scene["progress"]): void {
    this.progress = progress;
    this.redraw();
  }

  /** Runs what a person asked for, and shows the outcome. Resolves to whether it all went well. */
  run(script: string, options: ScriptOptions = {}): Promise<boolean> {
    return this.perform(script, options).then(
      (outcomes) => !outcomes.some(isError),
      () => false,
    );
  }

  /** One that starts a cluster gets a cluster of its own, and so does a compose file. */
  override runTyped(script: string): Promise<boolean> {
    const startsCluster = /^\s*(cluster(?![ \t]+alter)(\s|$)|services:)/im.test(script);
    return this.run(script, { afresh: this.engine.hasCluster() && startsCluster });
  }

  /** Like `run`, for a program. A script that is a page of a script that pauses, or pauses, ends at a mark. */
  async perform(script: string, options: ScriptOptions = {}): Promise<Outcome[]> {
    const scriptRun = new ScriptRun(this, script, options);
    try {
      return await this.#cancellable((signal) => {
        const run = () => scriptRun.run(signal);
        const perform = () => (options.isAuthors || options.isAttempt ? this.travel.leaving(run) : run());
        // What a script plays is shown afterwards, from its start.
        const isUndrawn = this.comparison || this.workspace.bindings.scriptContents(script).plays;
        return isUndrawn && !options.lapseMs ? this.withoutDrawing(perform) : perform();
      });
    } catch (error) {
      this.fail(error, scriptRun.script, options.isAuthors);
      throw error;
    } finally {
      this.autosave.soon(0);
    }
  }

  /** Gives the commands that led here. */
  keepReproduction(next: string): string {
    const earlier = this.engine.script();
    this.reproduction = `${earlier}\n${next}\n`;
    return earlier;
  }

  /** For the prose around a figure. What is not there at this moment is not pointed at. */
  async pointAt(subject: string | undefined): Promise<void> {
    const command = `highlight ${subject?.replace(/\s+/g, " ")} optional=true`;
    // Any command would start the default cluster, where a later page may have its own.
    const outcomes =
      subject && this.engine.hasCluster()
        ? await this.driver.run(command).then((driven) => driven.outcomes)
        : await this.driver.inTurn(async () => []);
    const [target] = outcomes.flatMap((outcome) => (outcome.kind === "highlight" && outcome.target) || []);
    this.dispatch(actions.pointAt(target));
  }

  /** For work whose steps are not meant to be seen, such as turning a page. */
  async withoutDrawing<T>(work: () => Promise<T>): Promise<T> {
    const undrawn = this.#undrawn ?? { since: performance.now(), jobs: 0 };
    this.#undrawn = undrawn;
    undrawn.jobs++;
    try {
      return await work();
    } finally {
      if (--undrawn.jobs === 0) this.#undrawn = undefined;
      this.redraw();
    }
  }

  get isReadyToDraw(): boolean {
    return !this.#undrawn || performance.now() - this.#undrawn.since > LONGEST_UNDRAWN_MS;
  }

  /** Builds the other runs of the choice that the story compares, up to the current page. */
  async compareAnew(signal: AbortSignal): Promise<void> {
    const choice = this.story.controls.find(({ name }) => name === this.story.compared);
    this.endComparison();
    if (!choice) return;
    this.comparison = await Comparison.of(this, choice, signal);
    this.scriptPages.noteUnchanged();
  }

  endComparison(): void {
    this.comparison?.free();
    this.comparison = undefined;
  }

  /** For long work that is no script. What goes wrong is shown. */
  async busy(work: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
    await this.#cancellable(work).catch((error: unknown) => this.fail(error));
  }

  async #cancellable<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    // After a restart the next scene has the same engine, which nothing of this one's may reach.
    this.stopped.throwIfAborted();
    this.playback.stop();
    // Work that was cancelled may still be winding down. What is asked for after that is not cancelled with it.
    const running = this.running && !this.running.signal.aborted ? this.running : new AbortController();
    this.running = running;
    this.redraw();
    const job = work(running.signal);
    this.#jobs.add(job);
    try {
      return await job;
    } finally {
      this.#jobs.delete(job);
      if (this.#jobs.size === 0) this.running = undefined;
      this.redraw();
    }
  }

  fail(error: unknown, script = "", isAuthors = false): void {
    if (error instanceof WebAssembly.RuntimeError) {
      this.switcher.onCrash(this, error);
      return;
    }
    const lines = script.split(/\r\n?|\n/);
    const isCancelled = nameOf(error) === "AbortError";
    if (!(error instanceof ScriptError)) {
      const text = isCancelled ? "Cancelled. What had run stays done." : messageOf(error);
      this.note({ command: lines[0] ?? "", text, isError: !isCancelled });
    } else if (error.kind === "input" || lines.length > 1) {
      const column = error.kind === "input" ? `, column ${error.column}` : "";
      const place = lines.length > 1 || isAuthors ? `Line ${error.line}${column}: ` : "";
      const command = error.shownLine ?? lines[error.line - 1]?.trim() ?? "";
      // A failed `expect` is in the transcript already.
      if (error.kind === "expect") this.transcript = this.transcript.slice(0, -1);
      this.note({ command, text: place + error.message, isError: true });
    }
    if (!isCancelled) this.switcher.emit("error", error);
  }

  /** They were about a moment or a future that has been left. */
  forgetAnswers(): void {
    this.runNumber++;
    this.playback.plays = [];
    this.fetched = undefined;
    this.rerun?.stopping.abort();
    this.rerun = undefined;
    this.dispatch(actions.markSent(undefined), actions.showRefusal(undefined));
  }

  /** For good. Resolves once all that it had under way has ended. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    this.player.pause();
    this.running?.abort();
    this.rerun?.stopping.abort();
    await Promise.allSettled(this.#jobs);
    this.playback.stop();
    this.endComparison();
  }
}
