// One replica's row of segments and records.
import { repeat } from "lit/directives/repeat.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { Cell, PartitionView, ReplicaView, SegmentView } from "../../engine/types.js";
import { whyButton } from "../details/why.js";
import type { Frame } from "../frame.js";
import type { Subject } from "../subject.js";
import { countdown, type Drawn, ring } from "../views/widgets.js";
import { age, hue, size } from "../words.js";
import { rowName, WIDE_CELL } from "./axis.js";
import { select } from "./selecting.js";

/** In pixels: between two segments, and around a segment's records. */
const SEGMENT_GAP = 3;
const SEGMENT_PADDING = 5;
/** The active segment is drawn this wide, if its row has the room, so that its label fits. */
const LABEL_WIDTH = 132;
const NARROW_LABEL = 100;
/** At the first offset, the row's edge would cut this line off. */
const LAST_STABLE_WIDTH = 4;
/** A marker has this in place of a key. */
const MARKERS: Record<string, string> = { "commit-marker": "commit", "abort-marker": "abort" };

export interface Axis {
  partition: PartitionView;
  cell: number;
}

interface Row extends Axis {
  replica: ReplicaView;
  /** It has its segments' labels. */
  isMain: boolean;
}

export function replica(frame: Frame, axis: Axis, shown: ReplicaView, name: unknown, isMain: boolean): TemplateResult {
  const { partition, cell } = axis;
  const { from, to } = partition;
  const { broker, role, highWatermark, lastStable, divergesAt, isRunning, segments } = shown;
  const isWell = role === "leader" || role === "in sync";
  // One that is down and has left the ISR is grey. If its broker is drawn, that says why.
  const hasBroker = frame.layers.has("brokers") || frame.arrangement === "broker";
  const troubles = [!isRunning && (isWell || !hasBroker) && "down", divergesAt !== null && "diverged"]
    .filter(Boolean)
    .join(", ");
  const subject: Subject = { kind: "partition", name: partition.name, other: broker };
  const shownRole = role === "in sync" ? "follower" : role;
  const line = (kind: string, offset: number, leastLeft = 0) =>
    offset >= from && offset <= to && segments.length > 0
      ? html`<i class=${kind} .style=${`left:${Math.max(leastLeft, (offset - from) * cell)}px`}></i>`
      : nothing;
  const notes = [
    troubles ? html`<small class="warn">${troubles}</small>` : nothing,
    shown.eviction?.isLate ? countdown(shown.eviction, "out of the ISR") : nothing,
    shown.copiedPercent === null
      ? nothing
      : html`<small class="countdown">${ring(shown.copiedPercent / 100)} ${shown.copiedPercent}% copied</small>`,
    shown.throttle === null ? nothing : html`<small class="warn">throttled to ${size(shown.throttle)}/s</small>`,
    shown.isLeaving ? html`<small>leaving</small>` : nothing,
  ].filter((note) => note !== nothing);
  return html`<div class="replica ${role === "leader" ? "leader" : ""} ${isMain ? "main" : ""} ${isRunning ? "" : "stopped"}"
    data-anchor=${rowName(partition.name, broker)} data-partition=${partition.name} data-broker=${broker}>
    <div class="who"><span>${name}</span> <small class="role">${isWell ? shownRole : whyButton(frame.scene, subject, shownRole)}</small></div>
    <div class="track">
      <div class="strip">
        ${repeat(
          segments,
          ({ base }) => base,
          (each) => segment(frame, { ...axis, replica: shown, isMain }, each),
        )}
        ${hasTransactions(shown) ? line("last-stable", lastStable, LAST_STABLE_WIDTH) : nothing}
        ${frame.layers.has("watermark") ? line("watermark", highWatermark) : nothing}
      </div>
      ${shown.end < from ? html`<small>‹ ends at offset ${shown.end}</small>` : nothing}
    </div>
    ${notes.length > 0 ? html`<div class="notes">${notes}</div>` : nothing}
  </div>`;
}

export function hasTransactions({ lastStable, highWatermark, cells }: ReplicaView): boolean {
  return lastStable < highWatermark || cells.some((cell) => cell?.transaction);
}

function segment(frame: Frame, row: Row, shown: SegmentView): Drawn {
  const { scene } = frame;
  const { partition, cell, isMain } = row;
  const { broker } = row.replica;
  const { base, path, bytes, limit, ageMs, isActive } = shown;
  const [from, to] = [Math.max(base, partition.from), Math.min(shown.next, partition.to)];
  if (from >= to && shown.next > base) return nothing;
  const [left, filled] = [(from - partition.from) * cell, (to - from) * cell];
  const roomy = Math.min(Math.max(filled + cell, LABEL_WIDTH), frame.trackWidth - left);
  const width = Math.max(filled, isActive ? roomy : cell) - SEGMENT_GAP;
  const open = (event: MouseEvent) => {
    const offset = (event.target as Element).closest<HTMLElement>(".record")?.dataset.offset;
    select(scene, {
      kind: offset ? "record" : "segment",
      name: partition.name,
      offset: Number(offset ?? base),
      other: broker,
      path,
    });
  };
  const isInspected = frame.openPanel === "bytes" && frame.inspected?.node === broker && frame.inspected.path === path;
  const name = `Segment ${base} of ${partition.name} on ${broker}`;
  const full = Math.min(100, Math.round((100 * bytes) / limit));
  const fill = frame.layers.has("sizes") ? size(bytes) : `${full}%`;
  const shownAge = ageMs === null ? nothing : html`<span>${age(ageMs)}</span>`;
  // The bar above a narrow segment tells how full it is.
  const label =
    width < NARROW_LABEL && !frame.layers.has("sizes")
      ? html`<small class="label">…${base}${shownAge}</small>`
      : html`<small class="label">…${base}.log<span>${fill}</span>${shownAge}</small>`;
  const offsets = Array.from({ length: to - from }, (_, at) => from + at);
  return html`<button class="segment ${isActive ? "active" : ""} ${isInspected ? "inspected" : ""}" data-base=${base} tabindex=${isMain ? 0 : -1}
    aria-label="${name}: ${size(bytes)}${isActive ? ", active" : ""}" title="${name}. ${shown.rolling ?? ""} ${shown.fate}"
    .style=${`left:${left}px;width:${width}px;--full:${full}%`} @click=${open}>
    ${isMain && frame.layers.has("segments") ? label : nothing}
    <span class="records" .style=${`width:${Math.max(0, filled - SEGMENT_GAP - SEGMENT_PADDING)}px`}>${repeat(
      offsets,
      (offset) => offset,
      (offset) =>
        record(frame, partition.name, offset, row.replica.cells[offset - partition.from], isMain && cell >= WIDE_CELL),
    )}</span>
  </button>`;
}

export function record(
  { scene, subject }: Frame,
  partition: string,
  offset: number,
  content: Cell | null | undefined,
  showsKey: boolean,
): TemplateResult {
  if (!content) return html`<span class="record gap"></span>`;
  const { key, isTombstone, state, transaction } = content;
  const { sent } = scene.ui;
  const isSent = sent?.partition === partition && sent.offset === offset;
  const isSelected = subject?.kind === "record" && subject.name === partition && subject.offset === offset;
  const shownKey = showsKey ? (MARKERS[transaction ?? ""] ?? key?.replace(/^"|"$/g, "")) : undefined;
  return html`<span class="record ${state ?? ""} ${transaction ?? ""} ${key ? "keyed" : ""} ${isTombstone ? "tombstone" : ""} ${isSent ? "sent" : ""} ${isSelected ? "picked" : ""}"
    data-offset=${offset} data-key=${shownKey ?? nothing} .style=${`--hue:${hue(key ?? "")}`}>${offset}</span>`;
}
