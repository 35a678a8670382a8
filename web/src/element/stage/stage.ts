// The picture: producers, brokers and consumers. Its wires and all that moves are added once it has been laid out.

import { html, nothing } from "lit/html.js";
import type { Frame } from "../frame.js";
import { scriptedLayers } from "../layers.js";
import { consumersOf } from "../nodes.js";
import type { Drawn } from "../views/widgets.js";
import { partitionsOf } from "./axis.js";
import { byBroker } from "./by-broker.js";
import { byPartition } from "./by-partition.js";
import { cluster } from "./cluster.js";
import { consumers } from "./consumers.js";
import { overview } from "./overview.js";
import { producers } from "./producers.js";
import { transactions } from "./transactions.js";

/** The column of the brokers and their logs. No node can have this name. */
export const LOGS_ANCHOR = ":logs";

export interface StageParts {
  hasProducers: boolean;
  hasCluster: boolean;
  hasTransactions: boolean;
  hasLogs: boolean;
  hasConsumers: boolean;
  /** Each replica's row says which broker has it. */
  namesBrokers: boolean;
}

export function stagePartsOf({ scene, view, layers, isBare, arrangement, drawsAllFollowers }: Frame): StageParts {
  const isScripted = scriptedLayers(scene.ui) !== undefined;
  // A script may keep room for clients that are still to come.
  const keepsRoom = isScripted || !isBare;
  return {
    hasProducers: layers.has("send") || (layers.has("producers") && (keepsRoom || view.producers.length > 0)),
    hasCluster: (layers.has("brokers") || layers.has("controllers")) && view.brokers.length > 0,
    hasTransactions: layers.has("transactions") && view.transactions.length > 0,
    hasLogs: layers.has("logs"),
    hasConsumers: layers.has("consumers") && (keepsRoom || consumersOf(view).length > 0),
    namesBrokers:
      !isBare ||
      arrangement === "broker" ||
      drawsAllFollowers ||
      layers.has("brokers") ||
      (!isScripted && view.brokers.length > 1),
  };
}

export function stage(frame: Frame): Drawn {
  const { view, arrangement, layers, isBare } = frame;
  const { hasProducers, hasCluster, hasTransactions, hasLogs, hasConsumers, namesBrokers } = stagePartsOf(frame);
  const hasBrokers = hasCluster || hasTransactions || hasLogs;
  if (!hasBrokers && !hasProducers && !hasConsumers) return nothing;
  const logs =
    () => html`<div class="log ${namesBrokers ? "" : "unnamed"} ${layers.has("segments") ? "" : "unsegmented"}" role="group" aria-label="Topics">
    ${overview(frame)} ${arrangement === "broker" ? byBroker(frame) : byPartition(frame)}
  </div>`;
  const isOneLog =
    isBare && arrangement === "partition" && partitionsOf(view).length === 1 && !hasCluster && !hasTransactions;
  return html`<div class="stage picture by-${arrangement} ${isBare ? "bare" : ""} ${isOneLog ? "one-log" : ""}">
    ${hasProducers ? producers(frame) : nothing}
    ${hasBrokers ? html`<div class="brokers" data-anchor=${LOGS_ANCHOR}>${hasCluster ? cluster(frame) : nothing}${hasTransactions ? transactions(frame) : nothing}${hasLogs ? logs() : nothing}</div>` : nothing}
    ${hasConsumers ? consumers(frame) : nothing}
    <svg class="wires" aria-hidden="true"></svg>
    <div class="motion" aria-hidden="true"></div><div class="in-flight" aria-hidden="true"></div>
  </div>`;
}
