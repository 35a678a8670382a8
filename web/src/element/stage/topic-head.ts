// A topic's name, and the controls that add partitions and topics.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { TopicView } from "../../engine/types.js";
import { opens } from "../cards/card.js";
import { term } from "../cards/glossary.js";
import { newTopicCard } from "../cards/new-topic.js";
import type { Frame } from "../frame.js";
import { actions } from "../ui-state.js";
import type { Drawn } from "../views/widgets.js";
import { count } from "../words.js";
import { nameButton } from "./selecting.js";

export function topicHead(frame: Frame, shown: TopicView, isFirst: boolean): TemplateResult {
  const { scene, view, isFigure } = frame;
  const { name, partitionCount, isInternal, settings } = shown;
  const changed = settings.filter(({ isDefault }) => !isDefault).map((each) => `${each.name}=${each.value}`);
  const grow = `topic alter ${name} partitions=${partitionCount + 1}`;
  const addPartition = async () => {
    if (await scene.run(grow)) scene.dispatch(actions.reveal(name, partitionCount));
  };
  return html`<div class="topic-head">
    <h2>${nameButton(scene, { kind: "topic", name })}</h2>
    ${view.scale > 1 ? html`<small class="scaled">${term(scene, "scaled")} 1:${view.scale.toLocaleString("en")}</small>` : nothing}
    <small class="about">${isFigure || scene.ui.subject?.kind === "topic" ? changed.join("  ") : `a topic: ${count(partitionCount, "log")}, called ${partitionCount === 1 ? "a partition" : "partitions"}`}</small>
    ${isFigure || isInternal ? nothing : html`<button class="add" aria-label="Add a partition to ${name}" title=${grow} @click=${addPartition}>+ Partition</button>`}
    ${isFirst ? newTopic(frame) : nothing}
  </div>`;
}

function newTopic({ scene, isFigure }: Frame): Drawn {
  if (isFigure) return nothing;
  return html`<button class="add" aria-label="Add a topic" @click=${opens(scene, "New topic", () => newTopicCard(scene))}>+ Topic</button>`;
}

export function noTopic(frame: Frame): Drawn {
  if (frame.view.topics.length > 0) return nothing;
  const text = frame.scene.ui.search.trim() ? "No partition's name has that in it." : "There is no topic to show.";
  return html`<div class="topic-head"><p class="hint">${text}</p>${newTopic(frame)}</div>`;
}
