// One replica's row of segments and records, and the readers' marks below.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { PartitionView, ReplicaView, SegmentView } from "../../engine/types.js";
import { whyButton } from "../cards/why.js";
import type { Frame } from "../frame.js";
import { hue, size } from "../words.js";
import { countdown, type Drawn } from "./widgets.js";

const DIGIT_WIDTH = 7;

export interface Axis {
  partition: PartitionView;
  cell: number;
}

export function replica(frame: Frame, axis: Axis, shown: ReplicaView, isFirst: boolean): TemplateResult {
  const { from, to } = axis.partition;
  const { highWatermark, divergesAt } = shown;
  const role = `${shown.role}${shown.isRunning ? "" : ", down"}${divergesAt === null ? "" : ", diverged"}`;
  const watermark = html`<i class="watermark" .style=${`left:${(highWatermark - from) * axis.cell}px`}></i>`;
  return html`<div class="replica ${shown.isRunning ? "" : "stopped"}">
    <div class="who">
      ${shown.broker} <small class=${shown.role === "out of sync" || divergesAt !== null ? "warn" : ""}>${role}${shown.role === "leader" || shown.role === "in sync" ? nothing : html` ${whyButton(frame.scene, `partition ${axis.partition.name} on=${shown.broker}`)}`}</small>
      ${shown.eviction?.isLate ? countdown(shown.eviction, "out of the ISR") : nothing}
    </div>
    <div class="track ${isFirst && shown.segments.some((each) => each.isOverdue) ? "labelled" : ""}">
      ${shown.segments.map((each) => segment(frame, axis, shown, each, isFirst))}
      ${highWatermark >= from && highWatermark <= to && shown.segments.length > 0 ? watermark : nothing}
      ${shown.end < from ? html`<span class="hint">‹ ends at offset ${shown.end}</span>` : nothing}
    </div>
  </div>`;
}

function segment(frame: Frame, axis: Axis, owner: ReplicaView, shown: SegmentView, isFirst: boolean): Drawn {
  const { scene } = frame;
  const { partition, cell } = axis;
  const [from, to] = [Math.max(shown.base, partition.from), Math.min(shown.next, partition.to)];
  if (from >= to && shown.next > shown.base) return nothing;
  const left = (from - partition.from) * cell;
  const open = (event: MouseEvent) => {
    const { offset } = (event.target as HTMLElement).dataset;
    void scene.inspect(owner.broker, shown.path, offset ? Number(offset) : undefined);
  };
  const isInspected =
    frame.openPanel === "bytes" && frame.inspected?.node === owner.broker && frame.inspected.path === shown.path;
  const label = `Segment ${shown.base} of ${partition.name} on ${owner.broker}`;
  const overdue = html`<small class="overdue ${left > frame.trackWidth / 2 ? "leftward" : ""}">past segment.ms: rolls at the next append</small>`;
  return html`<button class="segment ${shown.isActive ? "active" : ""} ${isInspected ? "inspected" : ""}"
    aria-label="${label}: ${size(shown.bytes)}${shown.isActive ? ", active" : ""}" title="${label}. ${shown.rolling ?? ""} ${shown.fate}"
    .style=${`left:${left}px;width:${Math.max(to - from, 1) * cell - 3}px`} @click=${open}>
    ${Array.from({ length: to - from }, (_, at) => record(axis, owner, from + at))}
    ${shown.isOverdue && isFirst ? overdue : nothing}
  </button>`;
}

function record({ partition, cell }: Axis, owner: ReplicaView, offset: number): TemplateResult {
  const content = owner.cells[offset - partition.from];
  if (!content) return html`<span class="record gap"></span>`;
  const { key, isTombstone, state } = content;
  const fits = String(partition.to).length * DIGIT_WIDTH + 5 <= cell;
  return html`<span class="record ${state ?? ""} ${key ? "keyed" : ""} ${isTombstone ? "tombstone" : ""}" data-offset=${offset} .style=${`--hue:${hue(key ?? "")}`}
    >${fits ? offset : nothing}</span>`;
}

export function readers({ trackWidth }: Frame, { partition, cell }: Axis): Drawn {
  const names = new Map<number, string[]>();
  for (const [name, offset] of partition.readers) names.set(offset, [...(names.get(offset) ?? []), name]);
  const marks = [...names].map(([offset, all]) => {
    const shown = Math.min(Math.max(offset, partition.from), partition.to);
    const [left, text] = [(shown - partition.from) * cell, `${all.join(", ")} at ${offset}`];
    const arrow = html`<i class="arrow" aria-hidden="true">${offset < shown ? "◀" : offset > shown ? "▶" : "▲"}</i>`;
    return left > trackWidth / 2
      ? html`<div .style=${`text-align:right;padding-right:${trackWidth - left - 4}px`}>${text} ${arrow}</div>`
      : html`<div .style=${`margin-left:${left - 6}px`}>${arrow} ${text}</div>`;
  });
  return html`<div class="readers">${marks}</div>`;
}
