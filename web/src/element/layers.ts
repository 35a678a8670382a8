// Which layers of the picture are drawn. A script's `layers` decides, or else a figure's `view`. Whatever is highlighted
// is drawn in any case.
import type { HighlightTarget } from "../engine/types.js";
import type { Layout } from "./layout.js";
import type { Panel } from "./subject.js";
import type { UiState } from "./ui-state.js";

/** Each is also a tab of the detail panel. */
export const DIAGRAMS = ["group", "quorum", "keys", "index", "ledger", "metrics"] as const;
export type Diagram = (typeof DIAGRAMS)[number];

export type Layer =
  | Diagram
  | "logs"
  | "followers"
  | "segments"
  | "sizes"
  | "watermark"
  | "positions"
  | "settings"
  | "producers"
  | "send"
  | "consumers"
  | "brokers"
  | "controllers"
  | "transactions"
  | "legend"
  | "clock"
  | "time";

const OF_LOGS: Layer[] = ["logs", "segments", "watermark", "positions"];
const OF_CLUSTER: Layer[] = ["brokers", "controllers"];
const OF_PLAYGROUND: Layer[] = [
  ...OF_LOGS,
  ...OF_CLUSTER,
  "transactions",
  "producers",
  "send",
  "consumers",
  "legend",
  "time",
];
const OF_VIEW: Record<string, Layer[]> = {
  log: [...OF_LOGS, "settings"],
  map: [...OF_LOGS, "settings", "producers", "consumers"],
  cluster: OF_CLUSTER,
  produce: ["producers", "send"],
};

/** The layers that a script has chosen, unless the reader has asked for the whole playground. */
export function scriptedLayers({ layers, showsEverything }: UiState): readonly Layer[] | undefined {
  return showsEverything ? undefined : layers;
}

export function isDiagram(panel: Panel | undefined): panel is Diagram {
  return DIAGRAMS.some((name) => name === panel);
}

/** `openPanel` may show a highlight's subject too. */
export function layersOf({ isFigure, views }: Layout, ui: UiState, openPanel: Panel | undefined): Set<Layer> {
  const ofViews = views.flatMap((view) => OF_VIEW[view] ?? []);
  if (views.includes("group") && ofViews.includes("logs")) ofViews.push("consumers");
  const layers = new Set(scriptedLayers(ui) ?? (isFigure ? ofViews : OF_PLAYGROUND));
  if (ui.showsFollowers && !scriptedLayers(ui)) layers.add("followers");
  for (const target of [...ui.highlights, ...ui.pointedAt]) {
    const ways = waysToDraw(target, layers.has("logs") && (layers.has("followers") || ui.arrangement === "broker"));
    const isDrawn = ways.some((way) => way.every((layer) => layers.has(layer) || layer === openPanel));
    for (const layer of isDrawn ? [] : (ways[0] ?? [])) layers.add(layer);
  }
  return layers;
}

/** Any one of them will do. The first is taken if there is none yet. */
function waysToDraw({ kind, name, other }: HighlightTarget, namesBrokers: boolean): Layer[][] {
  const ofReplica: Layer[] = other ? ["logs", "followers"] : ["logs"];
  switch (kind) {
    case "topic":
    case "partition":
    case "record":
      return other ? [ofReplica] : [ofReplica, ["keys"], ["index"]];
    case "segment":
      return [[...ofReplica, "segments"]];
    case "producer":
      return [["producers"], ["send"]];
    case "consumer":
      return [["consumers"], ["group"]];
    case "group":
      return other ? [["group"]] : [["consumers"], ["group"]];
    case "transaction":
      return [["transactions"]];
    case "quorum":
      return [["quorum"], ["controllers"]];
    case "ledger":
    case "metrics":
      return [[kind]];
    case "node":
      if (name.startsWith("controller-")) return [["quorum"]];
      if (name.startsWith("broker-")) return namesBrokers ? [] : [["brokers"]];
      return [["producers", "consumers"]];
    default:
      return [];
  }
}
