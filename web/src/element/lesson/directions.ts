// How a script's `view`, `layers` and `highlight` change what is looked at.
import type { Outcome } from "../../engine/types.js";
import type { Layer } from "../layers.js";
import { PANELS } from "../subject.js";
import { type Action, actions } from "../ui-state.js";

/** Nothing, for any other outcome. */
export function directionsOf(outcome: Outcome): Action[] | undefined {
  if (outcome.kind === "layers") return [actions.chooseLayers((outcome.layers as Layer[] | null) ?? undefined)];
  if (outcome.kind === "highlight")
    return [outcome.target ? actions.highlight(outcome.target) : actions.endHighlights()];
  if (outcome.kind !== "view") return undefined;
  const { panel } = outcome;
  const topics = actions.drawOnly(outcome.topic);
  if (panel === "replicas") return [topics, actions.arrange("partition"), actions.showFollowers()];
  const opening = actions.openPanel(PANELS.find((name) => name === panel));
  if (panel === "log" || panel === "map")
    return [opening, topics, actions.arrange(panel === "map" ? "broker" : "partition")];
  return [opening];
}
