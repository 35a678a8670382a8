import { html, nothing, type TemplateResult } from "lit/html.js";
import type { BatchView, ProducerView } from "../../engine/types.js";
import { cacheLink } from "../cards/cache.js";
import { opens } from "../cards/card.js";
import { newProducerCard } from "../cards/clients.js";
import { term } from "../cards/glossary.js";
import { keyCard, speedCard } from "../cards/producer.js";
import { whyButton } from "../cards/why.js";
import { chosenDraft, type Frame } from "../frame.js";
import { SLOW_MOTION } from "../speeds.js";
import { actions } from "../ui-state.js";
import { count, option, quoted } from "../words.js";
import { chip } from "./cluster.js";
import { bar, choice, field, form } from "./widgets.js";

export function producers(frame: Frame): TemplateResult {
  const { scene, view, isFigure } = frame;
  return html`<div class="producers" role="group" aria-label="Producers">
    <h2>${term(scene, "Producers")}</h2>
    ${sending(frame)}
    <div class="clients">${view.producers.map((each) => producer(frame, each))}</div>
    ${isFigure ? nothing : html`<button class="quiet add" @click=${opens(scene, "New producer", () => newProducerCard(scene))}>Add a producer</button>`}
  </div>`;
}

function sending({ scene, view, draft, keyRoutes, speed }: Frame): TemplateResult {
  const { topic } = draft;
  const topics = view.topicNames;
  const senders = view.producers.map(({ node }) => node.name);
  if (!topic) return html`<p class="hint">Create a topic to send to.</p>`;
  const fields = [
    topics.length > 1 ? choice("Topic", "topic", topics, draft.topic) : nothing,
    senders.length > 1 ? choice("Producer", "by", senders, draft.by) : nothing,
    field("Key", "key", "alice", "no key"),
    field("Value", "value", "hello"),
  ];
  const onInput = ({ target }: Event) => {
    const { name, value } = target as HTMLInputElement;
    if (name in draft) scene.dispatch(actions.editDraft({ [name]: value }));
  };
  const send = (value: string) => {
    // The person may have typed since this was drawn.
    const { topic, key, by } = chosenDraft(scene.ui.draft, view);
    // From its first use on, the form stays with its topic, whichever others are made.
    scene.dispatch(actions.editDraft({ topic, by }));
    // In slow motion the point is to watch it travel.
    const wait = speed === SLOW_MOTION ? " wait=false" : "";
    return scene.run(`produce ${topic}${option("key", key)} value=${value}${option("by", by)}${wait}`);
  };
  const route = keyRoutes.find(({ isInUse }) => isInUse);
  const way =
    route?.hash == null
      ? "The key does not decide"
      : `${route.partitioner} mod ${route.partitions} → ${topic}-${route.partition}`;
  return html`<div @input=${onInput}>
    ${form("Send", fields, (read) => send(quoted(read("value"))))}
    <p class="way"><button class="term" @click=${opens(scene, "From key to partition", () => keyCard(scene, topic, draft.by))}>${way}</button></p>
    ${view.topics.find(({ name }) => name === topic)?.partitions[0]?.compaction ? html`<button class="link" @click=${() => send("null")}>Send a tombstone</button>` : nothing}
  </div>`;
}

function producer({ scene, draft }: Frame, shown: ProducerView): TemplateResult {
  const { node, acks, acked, failed, pending, lastError, jobs, batches, cache } = shown;
  const batch = ({ partition, records, bytes, limit, state }: BatchView) =>
    html`<p class="batch">${bar(bytes / Math.max(1, limit))} ${count(records, "record")} for ${partition}, ${state}</p>`;
  return html`<div class="client" role="group" aria-label=${node.name}>
    ${chip(scene, node)}
    <p>${term(scene, "acks")}=${acks}, ${acked.toLocaleString("en")} acknowledged${pending > 0 ? `, ${pending} waiting` : ""}</p>
    ${failed > 0 ? html`<p class="bad">${failed} failed${lastError ? `: ${lastError}` : ""}</p>` : nothing}
    ${jobs.map((job) => html`<p>${job}</p>`)}
    <p><button class="term" @click=${opens(scene, `Speed of ${node.name}`, () => speedCard(scene, node.name, draft.topic))}>speed</button> · ${cacheLink(scene, node.name, cache)} · ${whyButton(scene, `producer ${node.name}`)}</p>
    ${batches.map(batch)}
  </div>`;
}
