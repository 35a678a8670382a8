// The logs, arranged by partition: each one's replicas line up on one axis of offsets.

import { repeat } from "lit/directives/repeat.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { PartitionView, TopicView } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import { scriptedLayers } from "../layers.js";
import { actions } from "../ui-state.js";
import { size } from "../words.js";
import { cellWidth, rowName } from "./axis.js";
import { readers } from "./readers.js";
import { nameButton, select } from "./selecting.js";
import { noTopic, topicHead } from "./topic-head.js";
import { type Axis, replica } from "./track.js";

export function byPartition(frame: Frame): TemplateResult {
  const cell = cellWidth(frame.view, frame.trackWidth);
  const topic = (shown: TopicView, at: number) => html`<div class="topic" data-topic=${shown.name}>
    ${topicHead(frame, shown, at === 0)}
    ${repeat(
      shown.partitions,
      ({ name }) => name,
      (each) => partition(frame, { partition: each, cell }),
    )}
  </div>`;
  return html`${repeat(frame.view.topics, ({ name }) => name, topic)}${noTopic(frame)}`;
}

function partition(frame: Frame, axis: Axis): TemplateResult {
  const { scene, drawsAllFollowers, layers } = frame;
  const isScripted = scriptedLayers(scene.ui) !== undefined;
  const { name, leader, replicas, inSync, isUnderMinIsr, compaction } = axis.partition;
  const isOpen = drawsAllFollowers || scene.ui.expanded.has(name);
  const health = isUnderMinIsr ? "bad" : inSync < replicas.length ? "warn" : "";
  const state = health
    ? html`${inSync} of ${replicas.length} <span>${replicas.length === 1 ? "replica" : "replicas"}</span> in sync${isUnderMinIsr ? ", too few to commit" : ""}`
    : `${replicas.length} copies`;
  const toggle = html`<button class="quiet replicas ${health}" aria-expanded=${isOpen} @click=${() => scene.dispatch(actions.toggleReplicas(name))}>${state}</button>`;
  // One broker needs no word of replicas, and neither do replicas that are drawn and well.
  const ofReplicas =
    replicas.length > 1 && !drawsAllFollowers && !isScripted
      ? toggle
      : health
        ? html`<span class=${health}>${state}</span>`
        : nothing;
  const cleaning = html`<button class="quiet" @click=${() => select(scene, { kind: "partition", name }, "settings")}>${compaction?.summary ? "compacted: before and after" : "not compacted yet"}</button>`;
  const isOverdue = layers.has("segments") && replicas[0]?.segments.some((segment) => segment.isOverdue);
  const moving = replicas.flatMap(({ copiedPercent }) => copiedPercent ?? []);
  const rows = isOpen ? replicas : replicas.slice(0, 1);
  return html`<div class="partition box ${rows.length > 1 ? "" : "single"}" role="group" aria-label=${name} data-partition=${name} data-anchor=${rowName(name, "")}>
    <div class="partition-head">
      ${nameButton(scene, { kind: "partition", name })}
      ${leader ? html`<small class="led">on ${leader}</small>` : html`<b class="bad">no leader</b>`}
      ${layers.has("sizes") ? html`<b class="size">${size(replicas[0]?.bytes ?? 0)}</b>` : nothing}
      ${moving.length > 0 && !isOpen ? html`<span class="warn">moving: ${Math.min(...moving)}% copied</span>` : nothing}
      ${ofReplicas} ${isOverdue ? html`<span class="warn">past segment.ms: rolls at the next append</span>` : nothing}
      ${compaction && !isScripted ? cleaning : nothing} ${pager(frame, axis.partition)}
    </div>
    ${repeat(
      rows,
      ({ broker }) => broker,
      (each, at) => replica(frame, axis, each, each.broker, at === 0),
    )}
    ${readers(frame, axis)}
  </div>`;
}

function pager({ scene }: Frame, { name, from, to, older, newer, replicas }: PartitionView): TemplateResult {
  const move = (end: number | undefined) => () => scene.dispatch(actions.moveWindow(name, end));
  const start = replicas[0]?.start ?? 0;
  return html`<span class="pager">
    ${start > 0 ? html`<span class="start">log starts at ${start.toLocaleString("en")}</span>` : nothing}
    ${older > 0 ? html`<button class="quiet" @click=${move(from)}>‹ ${older.toLocaleString("en")} older</button>` : nothing}
    ${newer > 0 ? html`<button class="quiet" @click=${move(newer > to - from ? 2 * to - from : undefined)}>${newer.toLocaleString("en")} newer ›</button>` : nothing}
  </span>`;
}
