// Gathering all that one drawing needs, before it begins. The views then only turn that into markup.
import type { ClusterSource } from "../engine/cluster-source.js";
import type { Arrow, ClusterView, EventView, KeyRoute, Totals } from "../engine/types.js";
import type { CardContent, Controls } from "./controls.js";
import type { Layout } from "./layout.js";
import { type Draft, PANELS, type Panel, type UiState } from "./ui-state.js";

/** The width of a record, in pixels, at which no more are drawn. */
const SMALLEST_CELL = 12;
export const SHOWN_EVENTS = 150;
/** A marked event is looked for among this many. */
const SEARCHED_EVENTS = 4000;
const SHOWN_METADATA_RECORDS = 40;

/** Each is there only while its panel is open. */
interface PanelData {
  events?: EventView[];
  arrows?: Arrow[];
  totals?: Totals;
  metadataLog?: Awaited<ReturnType<ClusterSource["metadataLog"]>>;
}

/** What the frame depends on beside the cluster and the UI's state. */
export interface Circumstances {
  /** Simulated milliseconds for each real one. */
  speed: number;
  /** The node's file that the bytes panel shows. */
  inspected: { node: string; path: string } | undefined;
}

export interface Frame<C extends Controls = Controls> extends Layout, Circumstances, PanelData {
  scene: C;
  view: ClusterView;
  openPanel: Panel | undefined;
  lastEvent: EventView | undefined;
  /** What Send would use, and where each partitioner would put its key. */
  draft: Draft;
  keyRoutes: KeyRoute[];
  fileNote: string | undefined;
  cardContent: CardContent;
}

export async function readFrame<C extends Controls>(
  scene: C,
  layout: Layout,
  circumstances: Circumstances,
): Promise<Frame<C>> {
  const { source, ui, card } = scene;
  const { speed, inspected } = circumstances;
  // A figure that names a panel always shows one.
  const openPanel = ui.panel ?? (layout.isFigure ? PANELS.find((name) => layout.views.includes(name)) : undefined);
  const [view, [lastEvent], panelData, fileNote, cardContent] = await Promise.all([
    source.view({
      window: Math.floor(layout.trackWidth / SMALLEST_CELL) - 1,
      windowEnds: ui.windowEnds,
      expanded: [...ui.expanded],
      firstPartition: ui.firstPartition,
      withInternalTopics: ui.showsInternalTopics,
      withMessages: speed <= 1,
      focus: layout.focus,
    }),
    source.events(0, false, 1),
    readPanel(source, ui, openPanel),
    inspected && openPanel === "bytes" ? source.fileNote(inspected.node, inspected.path) : undefined,
    card?.body(),
  ]);
  const draft = chosenDraft(ui.draft, view);
  const keyRoutes = draft.topic && layout.views.includes("produce") ? await routesOf(source, draft) : [];
  return {
    ...layout,
    ...circumstances,
    ...panelData,
    scene,
    view,
    openPanel,
    lastEvent,
    draft,
    keyRoutes,
    fileNote,
    cardContent,
  };
}

async function readPanel(source: ClusterSource, ui: UiState, panel: Panel | undefined): Promise<PanelData> {
  if (panel === "ledger") return { totals: await source.ledger() };
  if (panel === "quorum") return { metadataLog: await source.metadataLog(SHOWN_METADATA_RECORDS) };
  if (panel !== "events") return {};
  if (ui.followed) return { arrows: await source.trace(ui.followed.partition, ui.followed.offset) };
  const count = ui.markedEvent === undefined ? SHOWN_EVENTS : SEARCHED_EVENTS;
  return { events: await source.events(0, ui.showsRoutineEvents, count, ui.eventFilter) };
}

export function routesOf(source: ClusterSource, { by, topic, key }: Draft): Promise<KeyRoute[]> {
  return source.keyRoutes(by, topic, key === "" ? undefined : new TextEncoder().encode(key));
}

/** Where the person has not chosen, or what they chose is gone, the first topic and the first producer stand in. */
export function chosenDraft({ topic, by, key }: Draft, { topicNames, topics, producers }: ClusterView): Draft {
  const firstTopic = topics.find(({ isInternal }) => !isInternal)?.name ?? topicNames[0] ?? "";
  const sender = producers.find(({ node }) => node.name === by) ?? producers[0];
  return { topic: topicNames.includes(topic) ? topic : firstTopic, by: sender?.node.name ?? "", key };
}
