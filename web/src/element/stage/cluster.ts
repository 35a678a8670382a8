// The bar above the logs: how they are arranged, the brokers and the controllers.

import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ControllerView } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import { scriptedLayers } from "../layers.js";
import { actions } from "../ui-state.js";
import { action } from "../views/widgets.js";
import { inRacks } from "./racks.js";
import { chip } from "./selecting.js";

export function cluster({ scene, view, isBare, arrangement, layers }: Frame): TemplateResult {
  const isByBroker = arrangement === "broker" && layers.has("logs");
  const running = view.controllers.filter(({ node }) => node.state === "up").length;
  const summary = `${running} of ${view.controllers.length} up${view.quorumLeader ? "" : ", no leader"}`;
  const dot = ({ node }: ControllerView) =>
    html`<i class="dot ${node.state} ${node.name === view.quorumLeader ? "leader" : ""}"></i>`;
  const arrange = html`<button class="arrange" aria-label="Arrange by ${isByBroker ? "partition" : "broker"}"
    @click=${() => scene.dispatch(actions.arrange(isByBroker ? "partition" : "broker"))}
    ><span class=${isByBroker ? "" : "chosen"}>By partition</span><span class=${isByBroker ? "chosen" : ""}>By broker</span></button>`;
  const controllers = html`<button class="quiet controllers" aria-label="Controllers: ${summary}" data-anchor=${view.controllers.map(({ node }) => node.name).join("|")}
    @click=${() => scene.dispatch(actions.openPanel("quorum"))}>
    Controllers <small>pick leaders</small> ${view.controllers.map(dot)} ${view.quorumLeader ? nothing : html`<b class="bad">no leader</b>`}
  </button>`;
  return html`<div class="cluster" role="group" aria-label="Cluster">
    ${isBare ? nothing : html`<h2>Brokers <small>store them</small></h2>`}
    <div class="row nodes">
      ${isByBroker || !layers.has("brokers") ? nothing : inRacks(view.brokers, (broker) => chip(scene, "node", broker, true))}
      ${isBare ? nothing : html`<button class="add" aria-label="Add a broker" title="broker add" @click=${() => scene.run("broker add")}>+ <span>Broker</span></button>`}
    </div>
    ${view.canHeal && !scriptedLayers(scene.ui) ? action(scene, "Heal the network", "heal") : nothing}
    <div class="row ends">
      ${layers.has("controllers") ? controllers : nothing}
      ${isBare ? nothing : arrange}
    </div>
  </div>`;
}
