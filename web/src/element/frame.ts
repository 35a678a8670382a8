// Gathering all that one drawing needs, before it begins. The views then only turn that into markup.
import type { ClusterView, EventView, KeyRoute, ViewOptions } from "../engine/types.js";
import type { CardContent, Controls } from "./controls.js";
import { chosenDraft, routesOf } from "./draft.js";
import type { Layout } from "./layout.js";
import { type InspectedFile, type PanelData, readPanel } from "./panel-data.js";
import { SLOW_MOTION } from "./speeds.js";
import { narrowCell, windowFor } from "./stage/axis.js";
import { isInPartition, type Panel, type Subject, subjectInFile } from "./subject.js";
import type { Arrangement, Draft } from "./ui-state.js";

/** With more partitions than this, or on a narrower page, followers are drawn only when asked for. */
const MOST_PARTITIONS_WITH_FOLLOWERS = 4;
const WIDTH_FOR_FOLLOWERS = 760;

/** What the frame depends on beside the cluster and the UI's state. */
export interface Circumstances {
  /** Simulated milliseconds for each real one. */
  speed: number;
  isInPast: boolean;
  /** The node's file that the bytes panel shows. */
  inspected: InspectedFile | undefined;
  /** The last frame's view of the same cluster. */
  before: ClusterView | undefined;
}

export interface Frame<C extends Controls = Controls> extends Layout, Circumstances, PanelData {
  scene: C;
  view: ClusterView;
  arrangement: Arrangement;
  drawsAllFollowers: boolean;
  openPanel: Panel | undefined;
  subject: Subject | undefined;
  lastEvent: EventView | undefined;
  /** What Send would use, and where each partitioner would put its key. */
  draft: Draft;
  keyRoutes: KeyRoute[];
  cardContent: CardContent;
}

export async function readFrame<C extends Controls>(
  scene: C,
  layout: Layout,
  circumstances: Circumstances,
): Promise<Frame<C>> {
  const { source, ui, card } = scene;
  // A figure that names a panel always shows one.
  const openPanel = ui.panel ?? layout.ownPanels[0];
  const arrangement = ui.arrangement ?? (layout.isFigure && layout.views.includes("map") ? "broker" : "partition");
  const subject = openPanel === "bytes" ? subjectOfBytes(ui.subject, circumstances.inspected) : ui.subject;
  const [{ view, drawsAllFollowers }, [lastEvent], cardContent] = await Promise.all([
    readView(scene, layout, circumstances, arrangement),
    source.events(0, false, 1),
    card?.body(),
    source.hearKeepAlives(openPanel === "requests" && ui.showsKeepAlives),
  ]);
  const chosen = chosenDraft(ui.draft, view, circumstances.isInPast);
  const keyRoutes = chosen.topic ? await routesOf(source, chosen) : [];
  const { inspected } = circumstances;
  const panelData = await readPanel(scene, openPanel, { subject, view, draft: chosen, inspected });
  const drawn = { view, arrangement, drawsAllFollowers, openPanel, subject, lastEvent, draft: chosen, keyRoutes };
  return { ...layout, ...circumstances, ...panelData, ...drawn, scene, cardContent };
}

/** The person may have moved on from the record that they opened. */
function subjectOfBytes(selected: Subject | undefined, inspected: InspectedFile | undefined): Subject | undefined {
  if (!selected || !inspected) return undefined;
  const { node, path, recordOffset } = inspected;
  return (isInPartition(selected) && subjectInFile(node, path, recordOffset)) || { kind: "node", name: node };
}

/** What is asked for depends on the answer, so it goes by the last one, and asks again if that has misled it. */
async function readView(
  { source, ui }: Controls,
  { focus, trackWidth, isFigure, width }: Layout,
  { speed, before }: Circumstances,
  arrangement: Arrangement,
): Promise<{ view: ClusterView; drawsAllFollowers: boolean }> {
  const optionsAfter = (known: ClusterView | undefined): ViewOptions => {
    const hasRoom = width >= WIDTH_FOR_FOLLOWERS && (known?.health.length ?? 0) <= MOST_PARTITIONS_WITH_FOLLOWERS;
    return {
      window: windowFor(trackWidth, narrowCell(known)),
      windowEnds: ui.windowEnds,
      expanded: [...ui.expanded],
      expandsAll: arrangement === "broker" || (!isFigure && hasRoom),
      search: ui.search.trim(),
      firstPartition: ui.toReveal && known ? placeOf(known, focus, ui.toReveal) : ui.firstPartition,
      withInternalTopics: ui.showsInternalTopics,
      withMessages: speed <= 1,
      // At a crawl, messages are drawn while they are in flight.
      hopsSince: before && speed !== SLOW_MOTION ? before.nextSerial : null,
      focus,
    };
  };
  const guessed = optionsAfter(before);
  const view = await source.view(guessed);
  const options = optionsAfter(view);
  const wasRight = JSON.stringify(options) === JSON.stringify(guessed);
  return { view: wasRight ? view : await source.view(options), drawsAllFollowers: options.expandsAll };
}

/** A partition's place in the list of those that can be drawn. */
function placeOf(view: ClusterView, focus: string | null, { topic, index }: { topic: string; index: number }): number {
  if (focus) return focus === topic ? index : view.firstPartition;
  const earlier = view.partitionCounts.slice(0, Math.max(0, view.topicNames.indexOf(topic)));
  return earlier.reduce((sum, count) => sum + count, index);
}
