// All that one element knows: its cluster, and what the person is looking at. The views draw it and call its methods.
import type { TemplateResult } from "lit/html.js";
import type { Engine } from "../../engine/logarium.js";
import { messageOf, ScriptError } from "../engine/errors.js";
import type { Answer, ClusterView, Outcome } from "../engine/types.js";
import type { Workspace } from "../engine/workspace.js";
import { Autosave } from "./autosave.js";
import { Inspection, spotAt } from "./inspection.js";
import { Player } from "./player.js";

const TRANSCRIPT_LINES = 300;

export type Panel = "bytes" | "records" | "events" | "ledger" | "quorum" | "console";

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

export class Scene {
  readonly player = new Player(this);
  readonly autosave = new Autosave(this);
  transcript: Line[] = [];
  /** The last line, unless it belongs to the script that set the scene. */
  notice: Line | undefined;
  caption = "";
  buttons: { label: string; runs: string }[] = [];
  /** What is left of a script that has paused. */
  rest: string | undefined;
  running: AbortController | undefined;
  fetched: { command: string; text: string; answer: Answer } | undefined;

  panel: Panel | undefined;
  card: Card | undefined;
  inspection: Inspection | undefined;
  /** Kept while a node's files are looked at. */
  ownFiles: Inspection | undefined;
  isPanelTall = false;
  /** The partitions whose replicas are drawn. */
  expanded = new Set<string>();
  windowEnds: Record<string, number> = {};
  /** What the form for sending holds. */
  draft = { topic: "", by: "", key: "alice" };
  showsInternalTopics = false;
  showsRoutineEvents = false;
  markedEvent: number | undefined;

  constructor(
    readonly workspace: Workspace,
    readonly redraw: () => void,
  ) {
    workspace.driver.onProgress = redraw;
  }

  get engine(): Engine {
    return this.workspace.driver.engine;
  }

  /** The cluster with next to none of its records, for a card. Without `focus` it has no topics. */
  look(focus = "-"): ClusterView {
    return this.engine.view({ window: 1, windowEnds: {}, expanded: [], withInternalTopics: true, focus });
  }

  /** Changes what is looked at. */
  show(change: Partial<Scene>): void {
    Object.assign(this, change);
    this.redraw();
  }

  /** Runs what a person asked for, and shows the outcome. Resolves to whether it all went well. */
  async run(script: string): Promise<boolean> {
    const running = this.running ?? new AbortController();
    const owned = !this.running;
    this.show({ running });
    let isFine = true;
    try {
      const onOutcome = (outcome: Outcome) => {
        isFine = this.#onOutcome(outcome) && isFine;
      };
      const { rest } = await this.workspace.driver.run(script, { signal: running.signal, untilPause: true, onOutcome });
      this.rest = rest || this.rest;
    } catch (error) {
      isFine = false;
      this.#onError(script, error, running.signal.aborted);
    }
    if (owned) this.running = undefined;
    this.autosave.soon(0);
    this.redraw();
    return isFine;
  }

  /** Goes on after a `pause`. */
  async proceed(): Promise<void> {
    const script = this.rest ?? "";
    this.show({ rest: undefined, buttons: [] });
    await this.run(script);
  }

  #onOutcome(outcome: Outcome): boolean {
    const { command, text } = outcome;
    const isError =
      (outcome.kind === "answer" && !!outcome.error) || (outcome.kind === "expectation" && !outcome.holds);
    if (outcome.kind === "caption") this.caption = text;
    else if (outcome.kind === "button")
      this.buttons = [...this.buttons.filter((old) => old.label !== outcome.label), outcome];
    else if (outcome.kind !== "pause") this.note({ command, text, isError });
    if (outcome.kind === "answer" && /^(fetch|poll)\s/i.test(command))
      this.fetched = { command, text, answer: outcome };
    return !isError;
  }

  #onError(script: string, error: unknown, wasCancelled: boolean): void {
    const lines = script.split(/\r\n?|\n/);
    if (error instanceof ScriptError) {
      const place = lines.length > 1 ? `Line ${error.line}, column ${error.column}: ` : "";
      const command = lines[error.line - 1]?.trim() ?? "";
      if (error.kind === "input") this.note({ command, text: place + error.message, isError: true });
    } else {
      const text = wasCancelled ? "Cancelled. What had run stays done." : messageOf(error);
      this.note({ command: lines[0] ?? "", text, isError: !wasCancelled });
    }
  }

  note(line: Line): void {
    this.show({ notice: line, transcript: [...this.transcript.slice(1 - TRANSCRIPT_LINES), line] });
  }

  inspect(node: string, path: string, offset?: number): Inspection {
    const inspection = this.inspection?.node === node ? this.inspection : new Inspection(this, node);
    inspection.follow();
    void (offset === undefined ? inspection.go(spotAt(path)) : inspection.goInSegment(path, { offset }));
    this.show({ inspection, panel: "bytes", card: undefined });
    return inspection;
  }

  stop(): void {
    this.player.pause();
    this.running?.abort();
  }
}
