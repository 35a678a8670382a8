// The strip of brokers and controllers.

import { html, nothing, type TemplateResult } from "lit/html.js";
import type { NodeView } from "../../engine/types.js";
import { opens } from "../cards/card.js";
import { term } from "../cards/glossary.js";
import { nodeCard } from "../cards/node.js";
import type { Controls } from "../controls.js";
import type { Frame } from "../frame.js";
import { actions } from "../ui-state.js";
import { action, countdown } from "./widgets.js";

export function cluster({ scene, view, isFigure }: Frame): TemplateResult {
  const running = view.controllers.filter(({ node }) => node.state === "up").length;
  const summary = `${running} of ${view.controllers.length} up${view.quorumLeader ? "" : ", no leader"}`;
  return html`<div class="cluster" role="group" aria-label="Cluster">
    <h2>${term(scene, "Brokers")}</h2>
    ${view.brokers.map((broker) => chip(scene, broker))}
    ${isFigure ? nothing : html`<button class="quiet" aria-label="Add a broker" title="broker add" @click=${() => scene.run("broker add")}>+</button>`}
    <div class="row"><h2>${term(scene, "Controllers")}</h2>
    <button class="chip ${view.quorumLeader ? "up" : "down"}" data-node=${view.controllers.map(({ node }) => node.name).join(" ")} @click=${() => scene.dispatch(actions.openPanel("quorum"))}>${summary}</button></div>
    ${view.canHeal ? action(scene, "Heal the network", "heal") : nothing}
  </div>`;
}

/** Any process, with its state. It opens the card that has its faults. */
export function chip(scene: Controls, node: NodeView): TemplateResult {
  const notes = [node.status, ...node.faults].filter(Boolean).join(", ");
  const health = node.state === "up" && notes ? "troubled" : node.state;
  return html`<button class="chip ${health}" data-node=${node.name} @click=${opens(scene, node.name, () => nodeCard(scene, node.name))}>
    ${node.name}${notes ? html` <small>${notes}</small>` : nothing}
    ${node.fencing?.isLate ? countdown(node.fencing, "fenced") : nothing}
  </button>`;
}
