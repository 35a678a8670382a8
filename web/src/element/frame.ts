// Gathering all that one drawing needs, before it begins. The views then only turn that into markup.
import type { ClusterView, EventView, KeyRoute, ViewOptions } from "../engine/types.js";
import type { CardContent, Controls } from "./controls.js";
import { chosenDraft, routesOf } from "./draft.js";
import { DIAGRAMS, isDiagram, type Layer, layersOf, scriptedLayers } from "./layers.js";
import type { Layout } from "./layout.js";
import { type InspectedFile, type PanelData, readPanel } from "./panel-data.js";
import { SLOW_MOTION } from "./speeds.js";
import { narrowCell, partitionsOf, windowFor } from "./stage/axis.js";
import { isInPartition, type Panel, type Subject, subjectInFile } from "./subject.js";
import type { Arrangement, Draft, UiState } from "./ui-state.js";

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
  /** The runs of a choice stand side by side. */
  isComparing: boolean;
}

export interface Frame<C extends Controls = Controls> extends Layout, Circumstances, PanelData {
  scene: C;
  view: ClusterView;
  layers: ReadonlySet<Layer>;
  /** It has only its subject, with no headings and nothing to add to the cluster. */
  isBare: boolean;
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
  const wantedPanel = ui.panel ?? layout.ownPanels[0];
  // Each compared run has a diagram of its own, in place of the one panel.
  const compared = circumstances.isComparing && !ui.subject && isDiagram(wantedPanel) ? wantedPanel : undefined;
  const openPanel = compared ? undefined : wantedPanel;
  const layers = layersOf(layout, ui, openPanel);
  if (compared) layers.add(compared);
  const isBare = layout.isFigure || scriptedLayers(ui) !== undefined;
  const arrangement = ui.arrangement ?? (layout.isFigure && layout.views.includes("map") ? "broker" : "partition");
  const subject = openPanel === "bytes" ? subjectOfBytes(ui.subject, circumstances.inspected) : ui.subject;
  const [{ view, drawsAllFollowers }, [lastEvent], cardContent] = await Promise.all([
    readView(scene, layout, circumstances, arrangement === "broker" || layers.has("followers"), isBare),
    source.events(0, false, 1),
    card?.body(),
    source.hearKeepAlives(openPanel === "requests" && ui.showsKeepAlives),
  ]);
  const chosen = chosenDraft(ui.draft, view, circumstances.isInPast);
  const keyRoutes = chosen.topic ? await routesOf(source, chosen) : [];
  const { inspected } = circumstances;
  const context = {
    subject,
    view,
    draft: chosen,
    inspected,
    hasTimeline: !isBare && layout.controls.includes("timeline"),
  };
  const panelData: PanelData = {};
  for (const diagram of DIAGRAMS.filter((name) => layers.has(name)))
    Object.assign(panelData, await readPanel(scene, diagram, { ...context, subject: undefined }));
  Object.assign(panelData, await readPanel(scene, openPanel, context));
  const drawn = {
    view,
    layers,
    isBare,
    arrangement,
    drawsAllFollowers,
    openPanel,
    subject,
    lastEvent,
    draft: chosen,
    keyRoutes,
  };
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
  { focus: ownFocus, trackWidth, width }: Layout,
  { speed, before }: Circumstances,
  wantsFollowers: boolean,
  isBare: boolean,
): Promise<{ view: ClusterView; drawsAllFollowers: boolean }> {
  const focus = (isBare ? ui.onlyTopic : null) ?? ownFocus;
  const optionsAfter = (known: ClusterView | undefined): ViewOptions => {
    const hasRoom = width >= WIDTH_FOR_FOLLOWERS && (known?.health.length ?? 0) <= MOST_PARTITIONS_WITH_FOLLOWERS;
    const window = windowFor(trackWidth, narrowCell(known));
    return {
      window,
      windowEnds: { ...windowEndsForHighlights(ui, known, window), ...ui.windowEnds },
      expanded: [...ui.expanded],
      expandsAll: wantsFollowers || (!isBare && hasRoom),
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

/** A highlighted record or segment that is too old to be among the newest offsets moves its partition's window. */
function windowEndsForHighlights(ui: UiState, known: ClusterView | undefined, window: number): Record<string, number> {
  const ends = [...ui.highlights, ...ui.pointedAt].flatMap(({ name, offsets }) => {
    const partition = partitionsOf(known).find((each) => each.name === name);
    const isTooOld = partition && offsets && offsets[0] + window < partition.to + partition.newer;
    return isTooOld ? [[name, offsets[0] + window] as const] : [];
  });
  return Object.fromEntries(ends.toSorted(([, one], [, other]) => other - one));
}

/** A partition's place in the list of those that can be drawn. */
function placeOf(view: ClusterView, focus: string | null, { topic, index }: { topic: string; index: number }): number {
  if (focus) return focus === topic ? index : view.firstPartition;
  const earlier = view.partitionCounts.slice(0, Math.max(0, view.topicNames.indexOf(topic)));
  return earlier.reduce((sum, count) => sum + count, index);
}
