import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ProducerView } from "../../engine/types.js";
import { opens } from "../cards/card.js";
import { newProducerCard } from "../cards/clients.js";
import { term } from "../cards/glossary.js";
import type { Scene } from "../scene.js";
import { option, quoted } from "../words.js";
import { chip } from "./cluster.js";
import type { Frame } from "./page.js";
import { choice, field, form } from "./widgets.js";

export function producers({ scene, view, isFigure }: Frame): TemplateResult {
  const topics = view.topics.filter((topic) => !topic.isInternal).map((topic) => topic.name);
  const senders = view.producers.map(({ node }) => node.name);
  const fields = [
    topics.length > 1 ? choice("Topic", "topic", topics) : nothing,
    senders.length > 1 ? choice("Producer", "by", senders) : nothing,
    field("Key", "key", "alice", "no key"),
    field("Value", "value", "hello"),
  ];
  const send = (read: (name: string) => string) => {
    const by = option("by", read("by") || (senders[0] ?? ""));
    return scene.run(
      `produce ${read("topic") || topics[0]}${option("key", read("key"))} value=${quoted(read("value"))}${by}`,
    );
  };
  return html`<section class="producers" aria-label="Producers">
    <h2>${term(scene, "Producers")}</h2>
    ${topics.length > 0 ? form("Send", fields, send) : html`<p class="hint">Create a topic to send to.</p>`}
    <div class="clients">${view.producers.map((each) => producer(scene, each))}</div>
    ${isFigure ? nothing : html`<button class="quiet add" @click=${opens(scene, "New producer", () => newProducerCard(scene))}>Add a producer</button>`}
  </section>`;
}

function producer(scene: Scene, { node, acks, acked, failed, pending, lastError, jobs }: ProducerView): TemplateResult {
  return html`<div class="client">
    ${chip(scene, node)}
    <p>${term(scene, "acks")}=${acks}, ${acked.toLocaleString("en")} acknowledged${pending > 0 ? `, ${pending} waiting` : ""}</p>
    ${failed > 0 ? html`<p class="bad">${failed} failed${lastError ? `: ${lastError}` : ""}</p>` : nothing}
    ${jobs.map((job) => html`<p>${job}</p>`)}
  </div>`;
}
