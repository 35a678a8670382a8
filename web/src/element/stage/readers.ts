// The marks below a partition: where its readers are, and where those that read only committed records must stop.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ClusterView } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import type { Axis } from "./track.js";

const MOST_READERS = 3;
/** A real client's name may be as long as a row. Such names differ at the end. */
const MOST_LETTERS = 20;

export function readers({ view, trackWidth, layers }: Frame, { partition, cell }: Axis): TemplateResult {
  const mark = (offset: number, words: string, kind = "") => {
    const shown = Math.min(Math.max(offset, partition.from), partition.to);
    const left = (shown - partition.from) * cell;
    const text = html`<span>${words}</span>`;
    const arrow = html`<i class="arrow" aria-hidden="true">${offset < shown ? "◀" : offset > shown ? "▶" : "▲"}</i>`;
    return left > trackWidth / 2
      ? html`<div class=${kind} .style=${`text-align:right;padding-right:${trackWidth - left - 3}px`}>${text} ${arrow}</div>`
      : html`<div class=${kind} .style=${`margin-left:${Math.max(0, left - 6)}px`}>${arrow} ${text}</div>`;
  };
  const names = new Map<number, string[]>();
  for (const [name, offset] of layers.has("positions") ? partition.readers : [])
    names.set(offset, [...(names.get(offset) ?? []), name]);
  const marks = [...names].slice(0, MOST_READERS).map(([at, all]) => mark(at, readersInWords(view, all, at)));
  const { lastStable = 0, highWatermark = 0 } = partition.replicas[0] ?? {};
  const stable = lastStable < highWatermark ? mark(lastStable, `last stable offset ${lastStable}`, "stable") : nothing;
  return html`<div class="readers">${stable}${marks}${names.size > MOST_READERS ? `and others at ${names.size - MOST_READERS} more offsets` : nothing}</div>`;
}

/** A group's mark is its committed offset, and its members may have read further. A lone consumer's is its position. */
function readersInWords(view: ClusterView, names: string[], offset: number): string {
  if (names.length > MOST_READERS) return `${names.length} readers at ${offset}`;
  const consumers = names.filter((name) => view.consumers.some(({ node }) => node.name === name));
  const groups = names.filter((name) => !consumers.includes(name));
  const short = (name: string) => (name.length > MOST_LETTERS ? `…${name.slice(2 - MOST_LETTERS)}` : name);
  const phrase = (who: string[], verb: string) =>
    who.length > 0 ? [`${who.map(short).join(", ")} ${verb} ${offset}`] : [];
  return [...phrase(groups, "committed"), ...phrase(consumers, "at")].join("; ");
}
