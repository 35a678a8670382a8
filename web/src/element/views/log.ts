// The hero: each partition's replicas, on one axis of offsets.

import { html, nothing, type TemplateResult } from "lit/html.js";
import type { PartitionView, TopicView } from "../../engine/types.js";
import { opens } from "../cards/card.js";
import { compactionCard } from "../cards/compaction.js";
import { term } from "../cards/glossary.js";
import { newTopicCard, partitionCard, topicCard } from "../cards/topic.js";
import { whyButton } from "../cards/why.js";
import type { Frame } from "../frame.js";
import { actions } from "../ui-state.js";
import { count } from "../words.js";
import { overview } from "./overview.js";
import { type Axis, readers, replica } from "./track.js";

/** The width of a record, in pixels. They shrink until there are too many to show at once. */
const LARGEST_CELL = 36;

export function log(frame: Frame): TemplateResult {
  const { scene, view, isFigure } = frame;
  const tools = html`<div class="row tools">
    <button @click=${opens(scene, "New topic", () => newTopicCard(scene))}>New topic</button>
    <label class="check"><input type="checkbox" .checked=${scene.ui.showsInternalTopics}
      @change=${() => scene.dispatch(actions.toggleInternalTopics())} />Internal topics</label>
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
  const isOpen = scene.ui.expanded.has(name);
  const toggle = () => scene.dispatch(actions.toggleReplicas(name));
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
    scene.dispatch(actions.moveWindow(name, end));
  };
  const start = replicas[0]?.start ?? 0;
  return html`<span class="pager">
    ${start > 0 ? html`<span>${term(scene, "log start")} ${start.toLocaleString("en")}</span>` : nothing}
    ${older > 0 ? html`<button class="quiet" @click=${move(from)}>‹ ${older.toLocaleString("en")} older</button>` : nothing}
    ${older + newer > 0 ? html`<span>${from.toLocaleString("en")} to ${(to - 1).toLocaleString("en")}</span>` : nothing}
    ${newer > 0 ? html`<button class="quiet" @click=${move(newer > to - from ? 2 * to - from : undefined)}>${newer.toLocaleString("en")} newer ›</button>` : nothing}
  </span>`;
}
