// The consumers, each in its group.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ConsumerView, GroupView } from "../../engine/types.js";
import { opens } from "../cards/card.js";
import { newConsumerCard } from "../cards/clients.js";
import type { Controls } from "../controls.js";
import type { Frame } from "../frame.js";
import { actions } from "../ui-state.js";
import { countdown } from "../views/widgets.js";
import { count } from "../words.js";
import { partitionsOf } from "./axis.js";
import { chip, foremost, healthOf, isHighlighted, nameButton, others, staleMetadata } from "./selecting.js";

/** Of one group's members, or of the consumers that have no group. */
const MOST_DRAWN = 4;
const MOST_NAMED_PARTITIONS = 4;
/** So many are often read and not committed yet, which is no news. */
const USUAL_LAG = 5;

export function consumers(frame: Frame): TemplateResult {
  const { scene, view, isBare } = frame;
  const topics = view.topicNames;
  const tools = html`<div class="row">
    <button class="add" aria-label="Add a consumer" @click=${opens(scene, "New consumer", () => newConsumerCard(scene, topics))}>+ Consumer</button>
    <button class="add" @click=${() => scene.dispatch(actions.openPanel("records"))}>Fetch by hand</button>
  </div>`;
  return html`<div class="consumers" role="group" aria-label="Consumers">
    ${isBare ? nothing : html`<h2>Consumers <small>read them</small></h2>`}
    ${view.groups.map((each) => group(frame, each))} ${clients(frame, view.consumers)}
    ${isBare || topics.length === 0 ? nothing : tools}
  </div>`;
}

function clients({ scene, view }: Frame, all: ConsumerView[]): TemplateResult {
  // Those that read what is drawn come first, since only they have wires.
  const shown = new Set(partitionsOf(view).map(({ name }) => name));
  const readsShown = ({ partitions }: ConsumerView) => Number(partitions.some((name) => shown.has(name)));
  const ordered = all.length > MOST_DRAWN ? all.toSorted((one, other) => readsShown(other) - readsShown(one)) : all;
  const drawn = foremost(scene, ordered, MOST_DRAWN);
  return html`${drawn.map((each) => consumer(scene, each))}${others(
    scene,
    "consumer",
    all.filter((each) => !drawn.includes(each)),
  )}`;
}

function group(frame: Frame, { id, state, lag, members, partitions }: GroupView): TemplateResult {
  const disagreements = partitions.filter(({ disagreement }) => disagreement).slice(0, MOST_NAMED_PARTITIONS);
  return html`<div class="group-box" role="group" aria-label="Group ${id}" data-group=${id}>
    <h3>${nameButton(frame.scene, { kind: "group", name: id }, `Group ${id}`)}</h3>
    <p>${state === "Stable" ? "shares the partitions" : html`<b class="warn">${state ?? "looking for its coordinator"}</b>`}</p>
    ${lag !== null && (lag > USUAL_LAG || isHighlighted(frame.scene, id)) ? html`<p class="lag">lag: ${count(lag, "record")} behind</p>` : nothing}
    ${clients(frame, members)}
    ${disagreements.map(({ name, disagreement }) => html`<p class="warn">${name}: ${disagreement}</p>`)}
  </div>`;
}

export function consumer(scene: Controls, shown: ConsumerView): TemplateResult {
  const { node, partitions, isJoining, received, lastError, session, cache, output, isReadCommitted } = shown;
  const listed =
    partitions.length > MOST_NAMED_PARTITIONS ? count(partitions.length, "partition") : partitions.join(", ");
  const isolation = isReadCommitted && !output ? ", committed only" : "";
  const writes = output && node.state !== "down" && `writes to ${output[0]}, ${output[1].replaceAll("-", " ")}`;
  const doings = [partitions.length > 0 && `reads ${listed}${isolation}`, writes, isJoining && "joining…"];
  const reads = doings.filter(Boolean).join("; ");
  return html`<div class="client box ${healthOf(node)}" role="group" aria-label=${node.name} data-anchor=${node.name} data-client=${node.name}>
    <div class="row">${chip(scene, "consumer", node)}<small class="tally">${received.toLocaleString("en")} received</small>${session?.isLate ? countdown(session, "expelled") : nothing}</div>
    <p>${reads || (node.state === "down" ? "is not running" : "reads nothing")}</p>
    ${staleMetadata(scene, "consumer", node, cache)}
    ${lastError ? html`<p class="bad">last error: ${lastError}</p>` : nothing}
  </div>`;
}
