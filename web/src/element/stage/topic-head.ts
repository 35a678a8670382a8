// A topic's name, and the controls that add partitions and topics.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { TopicView } from "../../engine/types.js";
import { opens } from "../cards/card.js";
import { term } from "../cards/glossary.js";
import { newTopicCard } from "../cards/new-topic.js";
import type { Controls } from "../controls.js";
import type { Frame } from "../frame.js";
import { actions } from "../ui-state.js";
import type { Drawn } from "../views/widgets.js";
import { count, size } from "../words.js";
import { nameButton } from "./selecting.js";

/** In a narrower element, the buttons would cut the explanation short. */
const LEAST_WIDTH_TO_EXPLAIN = 520;

export function topicHead(frame: Frame, shown: TopicView, isFirst: boolean): TemplateResult {
  const { scene, view, isBare, layers } = frame;
  const { name, partitionCount, isInternal, settings } = shown;
  const changed = settings.filter(({ isDefault }) => !isDefault).map((each) => `${each.name}=${each.value}`);
  const explained = `a topic: ${count(partitionCount, "log")}, called ${partitionCount === 1 ? "a partition" : "partitions"}`;
  const meaning = frame.width < LEAST_WIDTH_TO_EXPLAIN ? count(partitionCount, "partition") : explained;
  const showsSettings = layers.has("settings") || (!isBare && scene.ui.subject?.kind === "topic");
  const hasAllSizes = layers.has("sizes") && shown.partitions.length === partitionCount && partitionCount > 1;
  const bytes = shown.partitions.reduce((sum, { replicas }) => sum + (replicas[0]?.bytes ?? 0), 0);
  return html`<div class="topic-head">
    <h2>${nameButton(scene, { kind: "topic", name })}</h2>
    ${view.scale > 1 ? html`<small class="scaled">${term(scene, "scaled")} 1:${view.scale.toLocaleString("en")}</small>` : nothing}
    ${hasAllSizes ? html`<b class="size">${size(bytes)}</b>` : nothing}
    <small class="about">${showsSettings ? changed.map((setting) => html`<span>${setting}</span> `) : isBare ? nothing : meaning}</small>
    ${isBare || isInternal ? nothing : addPartition(scene, shown)}
    ${isFirst ? newTopic(frame) : nothing}
  </div>`;
}

export function addPartition(scene: Controls, { name, partitionCount }: TopicView): TemplateResult {
  const command = `topic alter ${name} partitions=${partitionCount + 1}`;
  const add = async () => {
    if (await scene.run(command)) scene.dispatch(actions.reveal(name, partitionCount));
  };
  return html`<button class="add" aria-label="Add a partition to ${name}" title=${command} @click=${add}>+ Partition</button>`;
}

function newTopic({ scene, isBare }: Frame): Drawn {
  if (isBare) return nothing;
  return html`<button class="add" aria-label="Add a topic" @click=${opens(scene, "New topic", () => newTopicCard(scene))}>+ Topic</button>`;
}

export function noTopic(frame: Frame): Drawn {
  if (frame.view.topics.length > 0) return nothing;
  const text = frame.scene.ui.search.trim() ? "No partition's name has that in it." : "There is no topic to show.";
  return html`<div class="topic-head"><p class="hint">${text}</p>${newTopic(frame)}</div>`;
}
