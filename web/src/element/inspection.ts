// What the inspector is looking at: a node's disk, or files that the person has opened.

import { messageOf } from "../engine/errors.js";
import type { FileView, LookupStep, Searched, Spot, TransactionExtent, Verdict } from "../engine/types.js";
import type { AnyInspector, InspectedFiles } from "../inspector/inspected-files.js";
import type { ClusterScene } from "./cluster-scene.js";

/** Deeper than any field, so that the innermost is chosen. */
export const INNERMOST = 99;

export function spotAt(path: string, position = 0, depth = 0): Spot {
  return { path, position, inner: null, depth };
}

export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

type Ask = <T>(question: (inspector: AnyInspector) => T | Promise<T>) => Promise<T>;

export class Inspection<F extends InspectedFiles = InspectedFiles> {
  spot = spotAt("");
  /** `null` if the file is gone. */
  page: FileView | null | undefined;
  /** The one that the spot belongs to. */
  transaction: TransactionExtent | null = null;
  verdict: Verdict | undefined;
  verifying: AbortController | undefined;
  /** The steps of the last lookup, and the one that is shown. */
  steps: LookupStep[] = [];
  step = 0;
  message = "";
  #asking: AbortController | undefined;
  #lastMatch: { needle: string; path: string; position: number; offset: number } | undefined;

  /** Without a node, the files are the person's own. */
  constructor(
    private readonly scene: ClusterScene,
    readonly node: string | undefined,
    readonly files: F,
  ) {
    this.follow();
  }

  get isBusy(): boolean {
    return this.#asking !== undefined;
  }

  /** Before each drawing, so that a node's files are shown as they are now. */
  follow(): void {
    if (this.isBusy || this.verifying) return;
    if (!this.files.follow?.(folderOf(this.spot.path)) || !this.spot.path) return;
    void this.#work(async () => this.spot);
    void this.verify();
  }

  async verify(): Promise<void> {
    this.verifying?.abort();
    const verifying = new AbortController();
    const folder = this.node && folderOf(this.spot.path);
    this.verifying = verifying;
    try {
      this.verdict = await this.files.ask((inspector) => inspector.verdict(folder), verifying.signal);
    } catch (error) {
      if (!verifying.signal.aborted) this.#onError(error);
    }
    if (this.verifying === verifying) this.verifying = undefined;
    this.scene.redraw();
  }

  cancel(): void {
    this.verifying?.abort();
    this.#asking?.abort();
  }

  /** One question at a time. `find` gives the spot to show, or a message. */
  async #work(find: (ask: Ask) => Promise<Spot | string>): Promise<void> {
    this.#asking?.abort();
    const asking = new AbortController();
    const ask: Ask = (question) => this.files.ask(question, asking.signal);
    this.#asking = asking;
    try {
      const found = await find(ask);
      if (typeof found === "string") this.message = found;
      else {
        const isElsewhere = this.node && (!this.spot.path || folderOf(found.path) !== folderOf(this.spot.path));
        [this.page, this.spot] = [await ask((inspector) => inspector.page(found)), found];
        if (isElsewhere) void this.verify();
        // Its marker may be a gigabyte further on, so the bytes are shown first.
        this.transaction = null;
        this.scene.redraw();
        this.transaction = await ask((inspector) => inspector.transaction(found));
      }
    } catch (error) {
      if (!asking.signal.aborted) this.#onError(error);
    }
    if (this.#asking === asking) this.#asking = undefined;
    this.scene.redraw();
  }

  #onError(error: unknown): void {
    this.message = messageOf(error);
    if (error instanceof WebAssembly.RuntimeError) this.scene.fail(error);
  }

  #afresh(): void {
    [this.message, this.steps] = ["", []];
  }

  go(spot: Spot): Promise<void> {
    this.#afresh();
    return this.#work(async () => spot);
  }

  /** To a record or a position in a segment. `path` may be the segment's index. */
  goInSegment(path: string, place: { offset: number } | { position: number }): Promise<void> {
    this.#afresh();
    return this.#work(async (ask) => {
      const segment = (await ask((inspector) => inspector.isLog(path)))
        ? path
        : await ask((inspector) => inspector.segmentOf(path));
      if (!segment) return "The .log file that this belongs to is not here.";
      if ("position" in place) return spotAt(segment, place.position);
      return (await ask((inspector) => inspector.seek(segment, place.offset)))?.[0] ?? spotAt(segment);
    });
  }

  lookUp(wanted: number, isTime: boolean): Promise<void> {
    this.#afresh();
    return this.#work(async (ask) => {
      this.steps = (await ask((inspector) => inspector.lookup(this.spot.path, wanted, isTime))).steps;
      this.step = this.steps.length - 1;
      return this.steps[this.step]?.spot ?? this.spot;
    });
  }

  showStep(step: number): Promise<void> {
    this.step = step;
    return this.#work(async () => this.steps[step]?.spot ?? this.spot);
  }

  /** Through the whole log. Asked again, it finds the next match. */
  search(needle: Uint8Array): Promise<void> {
    this.#afresh();
    const last =
      this.#lastMatch?.needle === String(needle) && folderOf(this.#lastMatch.path) === folderOf(this.spot.path)
        ? this.#lastMatch
        : undefined;
    return this.#work(async (ask) => {
      const segments = await ask((inspector) => inspector.segments(this.spot.path));
      for (const path of segments.slice(Math.max(0, segments.indexOf(last?.path ?? "")))) {
        for (let position: number | null = path === last?.path ? last.position : 0; position !== null; ) {
          const from: number = position;
          const { found, next }: Searched = await ask((inspector) =>
            inspector.search(path, from, last?.offset ?? -1, needle),
          );
          if (found) {
            this.#lastMatch = { needle: String(needle), path, position: next ?? 0, offset: found[1] };
            this.message = `Found at offset ${found[1]}. Go again for the next.`;
            return found[0];
          }
          position = next;
        }
      }
      this.#lastMatch = undefined;
      return last ? "That was the last match." : "No key, value or header in this log has that.";
    });
  }
}
