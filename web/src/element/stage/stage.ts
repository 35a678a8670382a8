// The picture: producers, brokers and consumers. Its wires and all that moves are added once it has been laid out.

import { html, nothing, type TemplateResult } from "lit/html.js";
import type { Frame } from "../frame.js";
import { consumersOf } from "../nodes.js";
import { byBroker } from "./by-broker.js";
import { byPartition } from "./by-partition.js";
import { cluster } from "./cluster.js";
import { consumers } from "./consumers.js";
import { legend } from "./legend.js";
import { overview } from "./overview.js";
import { producers } from "./producers.js";

export function stage(frame: Frame): TemplateResult {
  const { view, arrangement } = frame;
  const has = (name: string) => frame.views.includes(name);
  const hasLogs = has("log") || has("map");
  const hasCluster = has("cluster") && view.brokers.length > 0;
  const hasProducers = has("produce") || (has("map") && view.producers.length > 0);
  const hasConsumers = hasLogs && (has("group") || (has("map") && consumersOf(view).length > 0));
  const logs = () => html`<div class="log" role="group" aria-label="Topics">
    ${overview(frame)} ${arrangement === "broker" ? byBroker(frame) : byPartition(frame)}
  </div>`;
  if (!hasLogs && !hasCluster && !hasProducers) return html``;
  return html`<div class="stage picture by-${arrangement}">
    ${hasProducers ? producers(frame) : nothing}
    ${hasLogs || hasCluster ? html`<div class="brokers">${hasCluster ? cluster(frame) : nothing}${hasLogs ? logs() : nothing}</div>` : nothing}
    ${hasConsumers ? consumers(frame) : nothing}
    <svg class="wires" aria-hidden="true"></svg>
    <div class="motion" aria-hidden="true"></div><div class="in-flight" aria-hidden="true"></div>
  </div>
  ${hasLogs ? legend(frame) : nothing}`;
}
