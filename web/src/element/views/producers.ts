import { html, nothing, type TemplateResult } from "lit/html.js";
import type { BatchView, ProducerView } from "../../engine/types.js";
import { cacheLink } from "../cards/cache.js";
import { opens } from "../cards/card.js";
import { newProducerCard } from "../cards/clients.js";
import { term } from "../cards/glossary.js";
import { keyCard, keyRoutes, speedCard } from "../cards/producer.js";
import { whyButton } from "../cards/why.js";
import { SLOW_MOTION } from "../player.js";
import type { Scene } from "../scene.js";
import { count, option, quoted } from "../words.js";
import { chip } from "./cluster.js";
import type { Frame } from "./page.js";
import { bar, choice, field, form } from "./widgets.js";

export function producers(frame: Frame): TemplateResult {
  const { scene, view, isFigure } = frame;
  return html`<div class="producers" role="group" aria-label="Producers">
    <h2>${term(scene, "Producers")}</h2>
    ${sending(frame)}
    <div class="clients">${view.producers.map((each) => producer(scene, each))}</div>
    ${isFigure ? nothing : html`<button class="quiet add" @click=${opens(scene, "New producer", () => newProducerCard(scene))}>Add a producer</button>`}
  </div>`;
}

function sending({ scene, view }: Frame): TemplateResult {
  const { draft } = scene;
  const topics = view.topicNames;
  const senders = view.producers.map(({ node }) => node.name);
  const topic = topics.includes(draft.topic)
    ? draft.topic
    : (view.topics.find(({ isInternal }) => !isInternal)?.name ?? topics[0]);
  if (!topic) return html`<p class="hint">Create a topic to send to.</p>`;
  Object.assign(draft, { topic, by: senders.includes(draft.by) ? draft.by : (senders[0] ?? "") });
  const fields = [
    topics.length > 1 ? choice("Topic", "topic", topics, draft.topic) : nothing,
    senders.length > 1 ? choice("Producer", "by", senders, draft.by) : nothing,
    field("Key", "key", "alice", "no key"),
    field("Value", "value", "hello"),
  ];
  const onInput = ({ target }: Event) => {
    const { name, value } = target as HTMLInputElement;
    if (name in draft) scene.show({ draft: { ...scene.draft, [name]: value } });
  };
  const send = (value: string) => {
    const { topic, key, by } = scene.draft;
    // In slow motion the point is to watch it travel.
    const wait = scene.player.speed === SLOW_MOTION ? " wait=false" : "";
    return scene.run(`produce ${topic}${option("key", key)} value=${value}${option("by", by)}${wait}`);
  };
  const route = keyRoutes(scene).find(({ isInUse }) => isInUse);
  const way =
    route?.hash == null
      ? "The key does not decide"
      : `${route.partitioner} mod ${route.partitions} → ${topic}-${route.partition}`;
  return html`<div @input=${onInput}>
    ${form("Send", fields, (read) => send(quoted(read("value"))))}
    <p class="way"><button class="term" @click=${opens(scene, "From key to partition", () => keyCard(scene))}>${way}</button></p>
    ${view.topics.find(({ name }) => name === topic)?.partitions[0]?.compaction ? html`<button class="link" @click=${() => send("null")}>Send a tombstone</button>` : nothing}
  </div>`;
}

function producer(scene: Scene, shown: ProducerView): TemplateResult {
  const { node, acks, acked, failed, pending, lastError, jobs, batches, cache } = shown;
  const batch = ({ partition, records, bytes, limit, state }: BatchView) =>
    html`<p class="batch">${bar(bytes / Math.max(1, limit))} ${count(records, "record")} for ${partition}, ${state}</p>`;
  return html`<div class="client" role="group" aria-label=${node.name}>
    ${chip(scene, node)}
    <p>${term(scene, "acks")}=${acks}, ${acked.toLocaleString("en")} acknowledged${pending > 0 ? `, ${pending} waiting` : ""}</p>
    ${failed > 0 ? html`<p class="bad">${failed} failed${lastError ? `: ${lastError}` : ""}</p>` : nothing}
    ${jobs.map((job) => html`<p>${job}</p>`)}
    <p><button class="term" @click=${opens(scene, `Speed of ${node.name}`, () => speedCard(scene, node.name))}>speed</button> · ${cacheLink(scene, node.name, cache)} · ${whyButton(scene, `producer ${node.name}`)}</p>
    ${batches.map(batch)}
  </div>`;
}
