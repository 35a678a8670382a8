// What the open tab of the detail panel needs, beside the view of the cluster.
import { NOTHING_MORE } from "../engine/cluster-source.js";
import type {
  Arrow,
  ClusterView,
  EventView,
  IndexView,
  KeyRoute,
  MessageView,
  MetadataEntry,
  MetricCause,
  MetricsView,
  PartitionView,
  RecoveryView,
  TopicView,
  Totals,
} from "../engine/types.js";
import type { CardContent, Controls } from "./controls.js";
import { detailsOf } from "./details/details.js";
import { routesOf } from "./draft.js";
import { partitionsOf } from "./stage/axis.js";
import { isInPartition, type Panel, type Subject } from "./subject.js";
import type { Draft } from "./ui-state.js";

export const SHOWN_EVENTS = 150;
/** A marked event is looked for among this many. */
const SEARCHED_EVENTS = 4000;
const SHOWN_METADATA_RECORDS = 40;
const RECORDS_BESIDE_KEY = 4;

export interface InspectedFile {
  node: string;
  path: string;
  recordOffset: number | null;
}

/** Each is there only while its tab is open. */
export interface PanelData {
  events?: EventView[];
  arrows?: Arrow[];
  totals?: Totals;
  metrics?: MetricsView;
  metricCause?: MetricCause | null | undefined;
  metadataLog?: MetadataEntry[];
  requests?: MessageView[];
  lookup?: { partition: string; found: IndexView | null };
  routing?: { draft: Draft; routes: KeyRoute[]; topic: TopicView | undefined };
  fileNote?: string | undefined;
  recovery?: RecoveryView | null;
  details?: CardContent;
}

interface Context {
  subject: Subject | undefined;
  view: ClusterView;
  draft: Draft;
  inspected: InspectedFile | undefined;
  hasTimeline: boolean;
}

export async function readPanel(scene: Controls, panel: Panel | undefined, context: Context): Promise<PanelData> {
  const { source, ui } = scene;
  const { subject, view, draft, inspected } = context;
  switch (panel) {
    case "ledger":
      return { totals: await source.ledger() };
    case "metrics": {
      const change = ui.metricChange;
      const metricCause = change && (await source.metricCause(change.name, change.from, change.to));
      return { metrics: await source.metrics(context.hasTimeline), metricCause };
    }
    case "quorum":
      return { metadataLog: await source.metadataLog(SHOWN_METADATA_RECORDS) };
    case "events": {
      const count = ui.markedEvent === undefined ? SHOWN_EVENTS : SEARCHED_EVENTS;
      return { events: await source.events(0, ui.showsRoutineEvents, count, ui.eventFilter) };
    }
    case "journey":
      return { arrows: subject && (await source.trace(subject.name, subject.offset ?? 0)) };
    case "requests":
      return { requests: await source.requests(...ui.parties, ui.showsKeepAlives) };
    case "index": {
      const length = ({ from, to, older, newer }: PartitionView) => older + to - from + newer;
      const [longest] = partitionsOf(view).toSorted((one, other) => length(other) - length(one));
      const partition = isInPartition(subject) ? subject.name : (longest?.name ?? "");
      const highlighted = [...ui.pointedAt, ...ui.highlights].find(
        ({ name, offsets }) => name === partition && offsets,
      );
      const offset = ui.soughtOffset ?? highlighted?.offsets?.[0] ?? 2 ** 52;
      return { lookup: { partition, found: await source.indexLookup(partition, offset) } };
    }
    case "keys":
      return { routing: await readRouting(scene, subject, draft) };
    case "bytes": {
      if (!inspected) return {};
      const { node, path } = inspected;
      return {
        fileNote: await source.fileNote(node, path),
        recovery: await source.recovery(node, path.split("/")[0] ?? ""),
      };
    }
    default:
      return { details: subject && panel && (await detailsOf(scene, subject, panel, draft)) };
  }
}

async function readRouting(
  { source }: Controls,
  subject: Subject | undefined,
  chosen: Draft,
): Promise<PanelData["routing"]> {
  const topic = subject?.kind === "topic" ? subject.name : chosen.topic;
  const draft = { ...chosen, topic, by: subject?.kind === "producer" ? subject.name : chosen.by };
  const routes = await routesOf(source, draft);
  const firstPartition = routes.find(({ isInUse }) => isInUse)?.partition ?? 0;
  const { topics } = await source.view({ ...NOTHING_MORE, window: RECORDS_BESIDE_KEY, focus: topic, firstPartition });
  return { draft, routes, topic: topics[0] };
}
