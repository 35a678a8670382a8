// The producers, and the form that sends a record through one of them.
import { live } from "lit/directives/live.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { BatchView, ProducerView } from "../../engine/types.js";
import { opens } from "../cards/card.js";
import { newProducerCard } from "../cards/clients.js";
import type { Controls } from "../controls.js";
import { send } from "../draft.js";
import type { Frame } from "../frame.js";
import { producerAnchor, simulatedProducers } from "../nodes.js";
import { actions } from "../ui-state.js";
import { action, bar, choice, type Drawn, form } from "../views/widgets.js";
import { capitalised, count, hue, quoted } from "../words.js";
import { chip, foremost, healthOf, others, staleMetadata } from "./selecting.js";

const MOST_DRAWN = 3;
const MOST_BATCHES = 3;
const ACKS: Record<string, string> = {
  all: "waits for in-sync copies",
  1: "waits for the leader",
  0: "waits for nobody",
};

/** What a transactional producer is doing, and the commands that it takes then. */
const IN_TRANSACTION: Record<NonNullable<ProducerView["transaction"]>, [string, ...string[]]> = {
  initializing: ["asks for an epoch"],
  ready: ["no transaction", "begin"],
  open: ["in a transaction", "commit", "abort"],
  committing: ["committing…"],
  aborting: ["aborting…"],
  "must-abort": ["must abort", "abort"],
  failed: ["cannot go on"],
};

const isReal = ({ node }: ProducerView) => node.clientId !== null;

export function producers(frame: Frame): TemplateResult {
  const { scene, view, isBare, draft } = frame;
  const hasForm = frame.layers.has("send");
  const sender = hasForm ? view.producers.find(({ node }) => node.name === draft.by) : undefined;
  const rest = view.producers.filter((each) => each !== sender);
  const drawn = foremost(scene, rest, MOST_DRAWN);
  return html`<div class="producers" role="group" aria-label="Producers">
    ${isBare ? nothing : html`<h2>Producers <small>write records</small></h2>`}
    ${drawn.filter(isReal).map((each) => producer(frame, each, nothing))}
    ${hasForm ? producer(frame, sender, sending(frame)) : nothing}
    ${drawn.filter((each) => !isReal(each)).map((each) => producer(frame, each, nothing))}
    ${others(
      scene,
      "producer",
      rest.filter((each) => !drawn.includes(each)),
    )}
    ${isBare ? nothing : html`<button class="add" aria-label="Add a producer" @click=${opens(scene, "New producer", () => newProducerCard(scene))}>+ Producer</button>`}
  </div>`;
}

/** A field of the draft. What it shows is always what Send would send. */
export function draftField(scene: Controls, label: string, name: "key" | "value"): TemplateResult {
  const text = scene.ui.draft[name];
  const colour = name === "key" && text !== "" ? `--hue:${hue(text)}` : "";
  return html`<label class="draft ${colour ? "keyed" : ""}" .style=${colour}><span>${label}</span><input .value=${live(text)} placeholder=${name === "key" ? "no key" : ""}
    autocomplete="off" autocapitalize="off" spellcheck="false"
    @input=${({ target }: Event) => scene.dispatch(actions.editDraft({ [name]: (target as HTMLInputElement).value }))} /></label>`;
}

function sending({ scene, view, draft, keyRoutes, speed }: Frame): TemplateResult {
  const { topic, by } = draft;
  if (!topic) return html`<p class="hint">Create a topic to send to.</p>`;
  const existing = [view.topicNames, simulatedProducers(view)] as const;
  const missing = !existing[0].includes(topic) ? topic : by && !existing[1].includes(by) ? by : undefined;
  const pick = (label: string, name: string, names: string[], chosen: string) => {
    const all = [...new Set([...names, chosen])];
    return all.length > 1 ? choice(label, name, all, chosen) : nothing;
  };
  const fields = [
    pick("Topic", "topic", existing[0], topic),
    pick("Producer", "by", existing[1], by),
    draftField(scene, "Key", "key"),
    draftField(scene, "Value", "value"),
  ];
  const onChoice = ({ target }: Event) => {
    if (target instanceof HTMLSelectElement) scene.dispatch(actions.editDraft({ [target.name]: target.value }));
  };
  // The person may have chosen since this was drawn.
  const current = () => ({ ...draft, topic: scene.ui.draft.topic || topic, by: by && (scene.ui.draft.by || by) });
  const route = keyRoutes.find(({ isInUse }) => isInUse);
  const way = route?.hash == null ? "Any partition may get it" : `This key goes to ${topic}-${route.partition}`;
  const isCompacted = view.topics.find(({ name }) => name === topic)?.partitions[0]?.compaction;
  return html`<div class="sending" @input=${onChoice}>
    ${form("Send", fields, () => send(scene, current(), speed))}
    ${missing ? html`<p class="warn">${missing} does not exist yet at this moment.</p>` : html`<p class="way">${way}</p>`}
    ${isCompacted ? html`<button class="link" @click=${() => send(scene, current(), speed, true)}>Send a tombstone</button>` : nothing}
  </div>`;
}

/** Before there is any producer, the form stands alone. */
function producer({ scene, view, isBare }: Frame, shown: ProducerView | undefined, sendingForm: Drawn): TemplateResult {
  const name = shown?.node.name;
  // One broker needs no word of copies.
  const waiting =
    shown && !shown.transaction && !(isBare && view.brokers.length === 1 && shown.acks === "all")
      ? html`<small title="acks=${shown.acks}">${ACKS[shown.acks]}</small>`
      : nothing;
  return html`<div class="client box ${shown ? healthOf(shown.node) : ""}" role="group" aria-label=${name ?? "Send"} data-anchor=${name ? `${name}|${producerAnchor(name)}` : nothing} data-client=${name ?? nothing}>
    ${shown ? html`<div class="row">${chip(scene, "producer", shown.node)}${waiting}${transaction(scene, shown, !isBare || sendingForm !== nothing)}</div>` : nothing}
    ${sendingForm} ${shown ? progress(scene, shown) : nothing}
  </div>`;
}

function transaction(
  scene: Controls,
  { node, transaction, epoch, lastError }: ProducerView,
  hasButtons: boolean,
): Drawn {
  if (!transaction || node.state === "down") return nothing;
  const [doing, ...verbs] = IN_TRANSACTION[transaction];
  const words = transaction === "failed" && lastError === "PRODUCER_FENCED" ? "fenced" : doing;
  const isTrouble = transaction === "must-abort" || transaction === "failed";
  const buttons = verbs.map((verb) => action(scene, capitalised(verb), `${verb} ${quoted(node.name)}`));
  return html`<small class=${isTrouble ? "bad" : ""}>${words}${epoch === null ? "" : `, epoch ${epoch}`}</small>
    ${hasButtons && buttons.length > 0 ? html`<span class="verbs">${buttons}</span>` : nothing}`;
}

function progress(
  scene: Controls,
  { node, acked, failed, pending, lastError, batches, cache }: ProducerView,
): TemplateResult {
  const batch = ({ partition, records, bytes, limit, state }: BatchView) =>
    html`<p class="batch">${limit > 0 ? bar(bytes / limit) : "last batch:"} ${count(records, "record")} for ${partition}, ${state}</p>`;
  return html`<p class="tally">${acked.toLocaleString("en")} acknowledged as stored${pending > 0 ? html`, <span class="warn">${pending.toLocaleString("en")} waiting</span>` : nothing}</p>
    ${failed > 0 ? html`<p class="bad">${failed} ${node.clientId === null ? "failed" : "refused"}${lastError ? `: ${lastError}` : ""}</p>` : nothing}
    ${staleMetadata(scene, "producer", node, cache)}
    ${batches.slice(0, MOST_BATCHES).map(batch)}`;
}
