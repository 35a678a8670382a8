// One cluster on the page, and what the person is looking at. The views draw it and call its methods.
import type { TemplateResult } from "lit/html.js";
import type { Engine } from "../../engine/logarium.js";
import type { Driver } from "../engine/driver.js";
import { messageOf, nameOf } from "../engine/errors.js";
import { ScriptError } from "../engine/script-error.js";
import type { Answer, ClusterView, Outcome, Spot } from "../engine/types.js";
import type { Workspace } from "../engine/workspace.js";
import { Autosave } from "./autosave.js";
import type { Host } from "./host.js";
import { Inspection, spotAt } from "./inspection.js";
import { Player } from "./player.js";
import { turnTo } from "./sight.js";
import { Tour } from "./tour.js";
import { Travel } from "./travel.js";
import type { Rerun } from "./what-if.js";

const TRANSCRIPT_LINES = 300;
/** Long work is drawn only now and then, since drawing costs more than a slice of it. */
const GLIMPSE_EVERY_MS = 200;

export const PANELS = ["bytes", "records", "events", "ledger", "quorum", "console"] as const;
export type Panel = (typeof PANELS)[number];

export interface Line {
  command: string;
  text: string;
  isError: boolean;
}

export interface Card {
  anchor: Element;
  title: string;
  /** Drawn again on every change, so that a card stays current. */
  body: () => TemplateResult | undefined;
  /** What went wrong with the command that it issued. */
  error?: string;
}

/** Something that the person must know, and the ways on from it. */
export interface Alert {
  text: string;
  ways: [label: string, take: () => unknown][];
}

export interface RecordPlace {
  partition: string;
  offset: number;
}

export class Scene {
  readonly player = new Player(this);
  readonly autosave = new Autosave(this);
  readonly travel = new Travel(this);
  readonly tour = new Tour(this);
  readonly redraw: () => void;
  /** Its own for good: after a reset, what it still had under way must not reach the next scene's cluster. */
  readonly driver: Driver;
  transcript: Line[] = [];
  /** The last line, unless it belongs to the script that set the scene. */
  notice: Line | undefined;
  alert: Alert | undefined;
  /** The name of the lesson that it is. */
  lesson: string | undefined;
  caption = "";
  #greeting = "";
  buttons: { label: string; runs: string }[] = [];
  running: AbortController | undefined;
  /** The command that is running, if it is alone in its script. */
  doing: string | undefined;
  fetched: { command: string; text: string; answer: Answer } | undefined;
  rerun: Rerun | undefined;
  /** Leads to what the engine is doing now. An engine that has crashed can no longer be asked. */
  reproduction = "";
  #jobs = 0;
  #nextGlimpse = 0;

  panel: Panel | undefined;
  card: Card | undefined;
  inspection: Inspection | undefined;
  /** Kept while a node's files are looked at. */
  ownFiles: Inspection | undefined;
  isPanelTall = false;
  /** The partitions whose replicas are drawn. */
  expanded = new Set<string>();
  firstPartition = 0;
  windowEnds: Record<string, number> = {};
  /** What the form for sending holds. */
  draft = { topic: "", by: "", key: "alice" };
  completions: string[] = [];
  showsInternalTopics = false;
  showsRoutineEvents = false;
  eventFilter = "";
  markedEvent: number | undefined;
  /** The record whose way is drawn. */
  followed: RecordPlace | undefined;

  constructor(
    readonly host: Host,
    readonly workspace: Workspace,
  ) {
    this.redraw = host.redraw;
    this.driver = workspace.driver;
    this.driver.onProgress = (isDone) => {
      if (!isDone && performance.now() < this.#nextGlimpse) return;
      this.#nextGlimpse = performance.now() + GLIMPSE_EVERY_MS;
      host.redraw();
    };
    this.driver.onEvent = (event) => host.emit("event", event);
  }

  get engine(): Engine {
    return this.driver.engine;
  }

  /** Sets a caption that speaks of this page and of no other. */
  greet(caption: string): void {
    [this.caption, this.#greeting] = [caption, caption];
  }

  /** The caption for a link or a snippet. */
  get sharedCaption(): string {
    // In the past, it may speak of what has not happened yet.
    return this.caption === this.#greeting || this.engine.isInPast() ? "" : this.caption;
  }

  /** The cluster with next to none of its records, for a card. Without `focus` it has no topics, and with `null` all. */
  look(focus: string | null = "-"): ClusterView {
    const nothingMore = { windowEnds: {}, expanded: [], firstPartition: 0, withMessages: false };
    return this.engine.view({ window: 1, withInternalTopics: focus !== null, focus, ...nothingMore });
  }

  /** Changes what is looked at. */
  show(change: Partial<Scene>): void {
    Object.assign(this, change);
    this.redraw();
  }

  /** Runs what a person asked for, and shows the outcome. Resolves to whether it all went well. */
  run(script: string, isPage = false): Promise<boolean> {
    return this.perform(script, isPage).then(
      (outcomes) => !outcomes.some(isError),
      () => false,
    );
  }

  /** Like `run`, for a program. A script that is a page of the tour, or pauses, ends at a mark. */
  async perform(script: string, isPage = false): Promise<Outcome[]> {
    try {
      return await this.#cancellable(async (signal) => {
        const onStart = () => {
          this.doing = script.includes("\n") ? undefined : script;
          this.keepReproduction(script);
        };
        const onOutcome = (outcome: Outcome) => this.#onOutcome(outcome);
        const { outcomes, rest } = await this.driver
          .run(script, { signal, untilPause: true, onStart, onOutcome })
          .finally(() => {
            if (this.doing === script) this.doing = undefined;
          });
        if (isPage || rest?.trim()) await this.tour.addPage(rest ?? "");
        return outcomes;
      });
    } catch (error) {
      this.fail(error, script);
      throw error;
    } finally {
      this.autosave.soon(0);
    }
  }

  keepReproduction(next: string): void {
    this.reproduction = `${this.engine.script()}\n${next}\n`;
  }

  /** For long work that is no script. What goes wrong is shown. */
  async busy(work: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
    await this.#cancellable(work).catch((error: unknown) => this.fail(error));
  }

  async #cancellable<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const running = this.running ?? new AbortController();
    this.#jobs++;
    this.show({ running });
    try {
      return await work(running.signal);
    } finally {
      if (--this.#jobs === 0) this.show({ running: undefined });
    }
  }

  #onOutcome(outcome: Outcome): void {
    const { command, text } = outcome;
    if (outcome.kind === "caption") {
      this.caption = text;
      // Whoever is typing looks here, as for what pasted settings had left out.
      if (this.panel === "console" && !this.lesson) this.note({ command: "say", text, isError: false });
    } else if (outcome.kind === "view") turnTo(this, outcome);
    else if (outcome.kind === "button")
      this.buttons = [...this.buttons.filter((old) => old.label !== outcome.label), outcome];
    else if (outcome.kind === "expectation" && outcome.holds && this.lesson) return;
    else if (outcome.kind !== "pause") this.note({ command, text, isError: isError(outcome) });
    if (outcome.kind === "answer" && /^(fetch|poll)\s/i.test(command))
      this.fetched = { command, text, answer: outcome };
    this.host.emit("outcome", outcome);
  }

  fail(error: unknown, script = ""): void {
    if (error instanceof WebAssembly.RuntimeError) {
      this.host.onCrash(this, error);
      return;
    }
    const lines = script.split(/\r\n?|\n/);
    const isCancelled = nameOf(error) === "AbortError";
    if (!(error instanceof ScriptError)) {
      const text = isCancelled ? "Cancelled. What had run stays done." : messageOf(error);
      this.note({ command: lines[0] ?? "", text, isError: !isCancelled });
    } else if (error.kind === "input") {
      const place = lines.length > 1 ? `Line ${error.line}, column ${error.column}: ` : "";
      this.note({ command: lines[error.line - 1]?.trim() ?? "", text: place + error.message, isError: true });
    }
    if (!isCancelled) this.host.emit("error", error);
  }

  note(line: Line): void {
    [this.notice, this.transcript] = [line, [...this.transcript.slice(1 - TRANSCRIPT_LINES), line]];
    if (!this.running) this.redraw();
  }

  /** Shows a node's file, at a record's offset or at a spot. */
  async inspect(node: string, path: string, place: number | Spot = spotAt(path)): Promise<void> {
    this.show({ panel: "bytes", card: undefined });
    const inspection = this.inspection?.node === node ? this.inspection : new Inspection(this, node);
    inspection.follow();
    this.show({ inspection });
    await (typeof place === "number" ? inspection.goInSegment(path, { offset: place }) : inspection.go(place));
  }

  follow(followed: RecordPlace): void {
    this.show({ followed, panel: "events", card: undefined });
  }

  stop(): void {
    this.player.pause();
    this.running?.abort();
    this.rerun?.stopping.abort();
  }
}

function isError(outcome: Outcome): boolean {
  return (outcome.kind === "answer" && !!outcome.error) || (outcome.kind === "expectation" && !outcome.holds);
}
