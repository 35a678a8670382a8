// The hero: each partition's replicas, on one axis of offsets.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { PartitionView, ReplicaView, SegmentView, TopicView } from "../../engine/types.js";
import { opens } from "../cards/card.js";
import { compactionCard } from "../cards/compaction.js";
import { term } from "../cards/glossary.js";
import { newTopicCard, partitionCard, topicCard } from "../cards/topic.js";
import { whyButton } from "../cards/why.js";
import { count, hue, size } from "../words.js";
import { overview } from "./overview.js";
import type { Frame } from "./page.js";
import { countdown, type Drawn } from "./widgets.js";

/** The width of a record, in pixels. They shrink until there are too many to show at once. */
export const SMALLEST_CELL = 12;
const LARGEST_CELL = 36;
const DIGIT_WIDTH = 7;

interface Axis {
  partition: PartitionView;
  cell: number;
}

export function log(frame: Frame): TemplateResult {
  const { scene, view, isFigure } = frame;
  const tools = html`<div class="row tools">
    <button @click=${opens(scene, "New topic", () => newTopicCard(scene))}>New topic</button>
    <label class="check"><input type="checkbox" .checked=${scene.showsInternalTopics}
      @change=${() => scene.show({ showsInternalTopics: !scene.showsInternalTopics })} />Internal topics</label>
  </div>`;
  return html`<div class="log" role="group" aria-label="Topics">
    ${overview(frame)} ${view.topics.map((each) => topic(frame, each))}
    ${view.topics.length === 0 ? html`<p class="hint">There is no topic to show.</p>` : legend(frame)}
    ${isFigure ? nothing : tools}
  </div>`;
}

function legend({ scene, view, isFigure }: Frame): TemplateResult {
  // A figure explains only what it can come to show.
  const some = (test: (partition: PartitionView) => boolean) =>
    !isFigure || view.topics.some(({ partitions }) => partitions.some(test));
  const uncommitted = html`<span><i class="sample record uncommitted"></i>${term(scene, "uncommitted")}</span>`;
  const reader = html`<span><i class="arrow">▲</i>${term(scene, "committed offset")}</span>`;
  const compacted = html`<span><i class="sample record gap"></i>${term(scene, "gap")}</span>
    <span><i class="sample record tombstone"></i>${term(scene, "tombstone")}</span>`;
  return html`<div class="legend">
    <span><i class="sample record"></i>${term(scene, "record")}</span>
    <span><i class="sample segment"></i>${term(scene, "segment")}</span>
    ${some(({ replicas }) => replicas.length > 1) ? uncommitted : nothing}
    <span><i class="sample watermark"></i>${term(scene, "high watermark")}</span>
    ${some(({ readers }) => readers.length > 0) ? reader : nothing}
    ${view.topics.some((each) => each.partitions[0]?.compaction) ? compacted : nothing}
  </div>`;
}

function topic(frame: Frame, shown: TopicView): TemplateResult {
  const { scene } = frame;
  const changed = shown.settings.filter((setting) => !setting.isDefault).map(({ name, value }) => `${name}=${value}`);
  const widest = Math.max(...shown.partitions.map(({ from, to }) => to - from + 1));
  const cell = Math.min(LARGEST_CELL, Math.floor(frame.trackWidth / widest));

  return html`<div class="topic">
    <div class="topic-head">
      <h2>${shown.name}</h2>
      ${frame.view.scale > 1 ? html`<small class="scaled">${term(scene, "scaled")} 1:${frame.view.scale.toLocaleString("en")}</small>` : nothing}
      <button class="quiet settings" aria-label="Settings of ${shown.name}"
        @click=${opens(scene, shown.name, () => topicCard(scene, shown.name))}>${changed.join("  ") || "default settings"}</button>
    </div>
    ${shown.partitions.map((each) => partition(frame, { partition: each, cell }))}
  </div>`;
}

function partition(frame: Frame, axis: Axis): TemplateResult {
  const { scene } = frame;
  const { name, leader, replicas, inSync, isUnderMinIsr, compaction } = axis.partition;
  const isOpen = scene.expanded.has(name);
  const toggle = () => {
    if (!scene.expanded.delete(name)) scene.expanded.add(name);
    scene.redraw();
  };
  const health = isUnderMinIsr ? "bad" : inSync < replicas.length ? "warn" : "";
  const [first, ...others] = replicas;
  return html`<div class="partition" role="group" aria-label=${name}>
    <div class="partition-head">
      <button class="quiet name" @click=${opens(scene, name, () => partitionCard(scene, name))}>${name}</button>
      ${leader ? nothing : html`<b class="bad">no leader</b>`}
      <button class="quiet replicas ${health}" aria-expanded=${isOpen} @click=${toggle}>
        ${inSync} of ${count(replicas.length, "replica")} in sync${isUnderMinIsr ? ", too few to commit" : ""}
      </button>
      ${compaction ? html`<button class="quiet" @click=${opens(scene, `Compaction of ${name}`, () => compactionCard(scene, name))}>${compaction.summary ? "compacted: before and after" : "not compacted yet"}</button>` : nothing}
      ${whyButton(scene, `partition ${name}`)}
      ${pager(frame, axis.partition)}
    </div>
    ${first ? replica(frame, axis, first, true) : nothing}
    ${isOpen ? others.map((each) => replica(frame, axis, each, false)) : nothing}
    ${readers(frame, axis)}
  </div>`;
}

function pager({ scene }: Frame, { name, from, to, older, newer, replicas }: PartitionView): TemplateResult {
  const move = (end: number | undefined) => () => {
    const { [name]: _, ...windowEnds } = scene.windowEnds;
    scene.show({ windowEnds: end === undefined ? windowEnds : { ...windowEnds, [name]: end } });
  };
  const start = replicas[0]?.start ?? 0;
  return html`<span class="pager">
    ${start > 0 ? html`<span>${term(scene, "log start")} ${start.toLocaleString("en")}</span>` : nothing}
    ${older > 0 ? html`<button class="quiet" @click=${move(from)}>‹ ${older.toLocaleString("en")} older</button>` : nothing}
    ${older + newer > 0 ? html`<span>${from.toLocaleString("en")} to ${(to - 1).toLocaleString("en")}</span>` : nothing}
    ${newer > 0 ? html`<button class="quiet" @click=${move(newer > to - from ? 2 * to - from : undefined)}>${newer.toLocaleString("en")} newer ›</button>` : nothing}
  </span>`;
}

function replica(frame: Frame, axis: Axis, shown: ReplicaView, isFirst: boolean): TemplateResult {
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
    scene.panel === "bytes" && scene.inspection?.node === owner.broker && scene.inspection.spot.path === shown.path;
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
  const hasDiverged = owner.divergesAt !== null && offset >= owner.divergesAt;
  const content = owner.cells[offset - partition.from];
  if (!content) return html`<span class="record gap"></span>`;
  const { key, isTombstone } = content;
  const state = hasDiverged
    ? "diverged"
    : offset < owner.start
      ? "deleted"
      : offset >= owner.highWatermark
        ? "uncommitted"
        : "";
  const fits = String(partition.to).length * DIGIT_WIDTH + 5 <= cell;
  return html`<span class="record ${state} ${key ? "keyed" : ""} ${isTombstone ? "tombstone" : ""}" data-offset=${offset} .style=${`--hue:${hue(key ?? "")}`}
    >${fits ? offset : nothing}</span>`;
}

function readers({ trackWidth }: Frame, { partition, cell }: Axis): Drawn {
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
