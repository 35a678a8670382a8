import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ConsumerView, GroupView } from "../../engine/types.js";
import { opens } from "../cards/card.js";
import { newConsumerCard } from "../cards/clients.js";
import { term } from "../cards/glossary.js";
import type { Scene } from "../scene.js";
import { chip } from "./cluster.js";
import type { Frame } from "./page.js";
import { countdown } from "./widgets.js";

export function groups({ scene, view, isFigure }: Frame): TemplateResult {
  const topics = view.topics.filter((topic) => !topic.isInternal).map((topic) => topic.name);
  const add = opens(scene, "New consumer", () => newConsumerCard(scene, topics));
  return html`<section class="groups" aria-label="Consumers">
    <h2>${term(scene, "Consumers")}</h2>
    ${view.groups.map((each) => group(scene, each))}
    <div class="clients">${view.consumers.map((each) => consumer(scene, each))}</div>
    ${isFigure || topics.length === 0 ? nothing : html`<button class="quiet add" @click=${add}>Add a consumer</button>`}
  </section>`;
}

function group(scene: Scene, { id, state, generation, lag, members }: GroupView): TemplateResult {
  const facts = html`<span class=${state === "Stable" ? "" : "warn"}>${state}</span>, ${term(scene, "generation")} ${generation}, ${term(scene, "lag")}&nbsp;${lag}`;
  return html`<div class="group" role="group" aria-label="Group ${id}">
    <h3>${term(scene, "Group")} ${id}</h3>
    <p>${state ? facts : html`<span class="warn">looking for its coordinator</span>`}</p>
    <div class="clients">${members.map((each) => consumer(scene, each))}</div>
  </div>`;
}

function consumer(scene: Scene, shown: ConsumerView): TemplateResult {
  const { node, partitions, isJoining, received, lastError, session } = shown;
  const listed = partitions.length > 8 ? `${partitions.length} partitions` : partitions.join(", ");
  const reads = isJoining ? "joining…" : partitions.length > 0 ? `reads ${listed}` : "reads nothing";
  return html`<div class="client" role="group" aria-label=${node.name}>
    <div class="row">${chip(scene, node)}${countdown(session, "expelled")}</div>
    <p>${reads}</p>
    <p>${received.toLocaleString("en")} received</p>
    ${lastError ? html`<p class="bad">last error: ${lastError}</p>` : nothing}
  </div>`;
}
