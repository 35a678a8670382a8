import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ConsumerView, GroupView, PartitionAssignment } from "../../engine/types.js";
import { cacheLink } from "../cards/cache.js";
import { opens } from "../cards/card.js";
import { newConsumerCard } from "../cards/clients.js";
import { term } from "../cards/glossary.js";
import { assignmentCard, groupCard } from "../cards/group.js";
import { whyButton } from "../cards/why.js";
import type { Controls } from "../controls.js";
import type { Frame } from "../frame.js";
import { duration, quoted } from "../words.js";
import { sparkline } from "./charts.js";
import { chip } from "./cluster.js";
import { countdown } from "./widgets.js";

export function groups(frame: Frame): TemplateResult {
  const { scene, view, isFigure } = frame;
  const topics = view.topicNames;
  const add = opens(scene, "New consumer", () => newConsumerCard(scene, topics));
  return html`<div class="groups" role="group" aria-label="Consumers">
    <h2>${term(scene, "Consumers")}</h2>
    ${view.groups.map((each) => group(frame, each))}
    <div class="clients">${view.consumers.map((each) => consumer(scene, each))}</div>
    ${isFigure || topics.length === 0 ? nothing : html`<button class="quiet add" @click=${add}>Add a consumer</button>`}
  </div>`;
}

function group({ scene, view }: Frame, shown: GroupView): TemplateResult {
  const { id, state, generation, members, partitions, sampledAt } = shown;
  const facts = html`<span class=${state === "Stable" ? "" : "warn"}>${state}</span>${generation === null ? nothing : html`, ${term(scene, "generation")} ${generation}`}`;
  const share = (each: PartitionAssignment) => html`<li>
    <button class="share" @click=${opens(scene, `${each.name} in ${id}`, () => assignmentCard(scene, id, each.name))}>
      <span>${each.name}</span><span>${each.owner ?? "–"}</span>
      ${sparkline(sampledAt, each.lags, view.now, "lag")}<span>${each.lag?.toLocaleString("en") ?? "–"}</span>
    </button>
    ${each.disagreement ? html`<small class="warn">${each.disagreement}</small>` : nothing}
  </li>`;
  return html`<div class="group" role="group" aria-label="Group ${id}">
    <h3>${term(scene, "Group")} <button class="term" @click=${opens(scene, id, () => groupCard(scene, id))}>${id}</button></h3>
    <p>${state ? facts : html`<span class="warn">looking for its coordinator</span>`} ${whyButton(scene, `group ${quoted(id)}`)}</p>
    <div class="clients">${members.map((each) => consumer(scene, each))}</div>
    <ul class="shares">
      <li class="share"><span>partition</span>${term(scene, "owner")}<span></span>${term(scene, "lag")}</li>
      ${partitions.map(share)}
    </ul>
  </div>`;
}

function consumer(scene: Controls, shown: ConsumerView): TemplateResult {
  const { node, partitions, isJoining, received, lastError, session, heartbeatInMs, cache } = shown;
  const listed = partitions.length > 8 ? `${partitions.length} partitions` : partitions.join(", ");
  const reads = [partitions.length > 0 && `reads ${listed}`, isJoining && "joining…"].filter(Boolean).join("; ");
  const heartbeat =
    heartbeatInMs === null || session?.isLate ? nothing : html`<small>heartbeat in ${duration(heartbeatInMs)}</small>`;
  return html`<div class="client" role="group" aria-label=${node.name}>
    <div class="row">${chip(scene, node)}${countdown(session, "expelled")}${heartbeat}</div>
    <p>${reads || "reads nothing"} ${whyButton(scene, `consumer ${node.name}`)}</p>
    <p>${received.toLocaleString("en")} received · ${cacheLink(scene, node.name, cache)}</p>
    ${lastError ? html`<p class="bad">last error: ${lastError}</p>` : nothing}
  </div>`;
}
