// What a page keeps about any cluster that it shows, in this tab or on a server: what is looked at, and what was said.
import type { ClusterSource } from "../engine/cluster-source.js";
import { isError } from "../engine/errors.js";
import type { Answer, ClusterView, Outcome, Spot } from "../engine/types.js";
import type { InspectedFiles } from "../inspector/inspected-files.js";
import type { Card, Controls, Line } from "./controls.js";
import { Inspection, spotAt } from "./inspection.js";
import type { InspectedFile } from "./panel-data.js";
import type { Scene } from "./scene.js";
import { partitionsOf } from "./stage/axis.js";
import { type Action, actions, INITIAL_UI_STATE, type UiState } from "./ui-state.js";

const TRANSCRIPT_LINES = 300;

export abstract class ClusterScene implements Controls {
  abstract readonly source: ClusterSource;
  /** Itself, if the cluster is in this tab. Only such a one can be rewound, rerun or given the person's own files. */
  abstract readonly local: Scene | undefined;
  /** Whether time passes by itself. */
  abstract readonly isPlaying: boolean;
  abstract readonly redraw: () => void;
  transcript: Line[] = [];
  /** The last line, unless it belongs to the script that set the scene. */
  notice: Line | undefined;
  /** Rises when the cluster is replaced by one that does not follow from it, so that nothing is shown to move. */
  runNumber = 0;
  running: AbortController | undefined;
  /** The command that is running, if it is alone in its script. */
  doing: string | undefined;
  fetched: { command: string; text: string; answer: Answer } | undefined;
  inspection: Inspection | undefined;
  /** A `kafka-console-producer` command, while what is typed into the console is its input. */
  consoleProducer: string | undefined;
  #ui = INITIAL_UI_STATE;
  #card: Card | undefined;

  abstract run(script: string): Promise<boolean>;
  /** Shows what has gone wrong. */
  abstract fail(error: unknown): void;
  /** Of each file whose path starts with `prefix`, by paths such as `broker-1/meta.properties`. */
  abstract copyFiles(prefix: string): Promise<Map<string, Uint8Array<ArrayBuffer>>>;
  protected abstract filesOf(node: string): InspectedFiles;

  /** For a script from the console. */
  runTyped(script: string): Promise<boolean> {
    return this.run(script);
  }

  get ui(): UiState {
    return this.#ui;
  }

  /** The only way to change what is looked at. */
  dispatch(...all: Action[]): void {
    for (const action of all) this.#ui = { ...this.#ui, ...action(this.#ui) };
    this.redraw();
  }

  get card(): Card | undefined {
    return this.#card;
  }

  openCard(card: Card): void {
    this.#card = card;
    this.redraw();
  }

  closeCard(): void {
    this.#card = undefined;
    this.redraw();
  }

  setInspection(inspection: Inspection | undefined): void {
    this.inspection = inspection;
    this.redraw();
  }

  note(line: Line): void {
    this.notice = line;
    this.transcript = [...this.transcript.slice(1 - TRANSCRIPT_LINES), line];
    if (!this.running) this.redraw();
  }

  noteOutcome(outcome: Outcome): void {
    const { command, text } = outcome;
    if (outcome.kind === "tool" && outcome.awaitsInput) this.consoleProducer = command;
    const typed = this.consoleProducer && command.startsWith(`${this.consoleProducer} <<< `);
    this.note({ command: typed ? command.slice(command.indexOf("<<<")) : command, text, isError: isError(outcome) });
  }

  /** Shows a node's file, at a record's offset or at a spot. */
  async inspect(node: string, path: string, place: number | Spot = spotAt(path)): Promise<void> {
    this.closeCard();
    this.dispatch(actions.turnToTab("bytes"));
    const inspection =
      this.inspection?.node === node ? this.inspection : new Inspection(this, node, this.filesOf(node));
    inspection.follow();
    this.setInspection(inspection);
    await (typeof place === "number" ? inspection.goInSegment(path, { offset: place }) : inspection.go(place));
  }

  /** Keeps the bytes panel on a file, as that is now. With none chosen yet, it takes the first segment with bytes. */
  refreshInspection(view: ClusterView): void {
    this.inspection?.follow();
    if (this.inspection) return;
    const replicas = partitionsOf(view).flatMap((partition) => partition.replicas);
    const files = replicas.flatMap(({ broker, segments }) => segments.map((segment) => ({ broker, ...segment })));
    const first = files.find(({ bytes }) => bytes > 0) ?? files[0];
    // A script that is still setting the scene may yet write a record.
    if (first?.bytes || !this.running) void this.inspect(first?.broker ?? "broker-1", first?.path ?? "meta.properties");
  }

  /** The node's file that the bytes panel shows. */
  get inspected(): InspectedFile | undefined {
    const { node, spot, page } = this.inspection ?? {};
    return node && spot ? { node, path: spot.path, recordOffset: page?.recordOffset ?? null } : undefined;
  }
}
