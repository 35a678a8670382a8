// A figure's height in pixels, from an outline of its script. It keeps the figure's place until the engine has drawn it.

import type { Layout } from "../layout.js";
import { PANELS, type Panel } from "../subject.js";
import type { ScriptOutline } from "./script-outline.js";

export const PLAYGROUND_HEIGHT = 760;
/** The widths below which the styles change. */
export const NARROW = 620;
const STACKS_STAGE = 760;
const STACKS_PANELS = 900;

const total = (numbers: number[]): number => numbers.reduce((sum, number) => sum + number, 0);

function heightOfPanel(panel: Panel, width: number, { topics }: ScriptOutline): number {
  const partitions = Math.min(topics[0]?.[1] ?? 3, 8);
  if (panel === "keys") return (width < NARROW ? 130 : 100) + 60 * Math.max(3, partitions);
  if (panel === "group") return 70 + 44 * Math.max(3, partitions);
  const [wide, stacked, narrow] =
    panel === "bytes" ? [300, 520, 620] : panel === "quorum" ? [340, 340, 520] : [300, 300, 380];
  return width < NARROW ? narrow : width < STACKS_PANELS ? stacked : wide;
}

/** The greatest that a figure's tabs need. A list scrolls within it, and a diagram that needs more gets more. */
export function panelHeight({ ownPanels, width }: Layout, outline: ScriptOutline, opened?: Panel): number {
  const panels = PANELS.filter((name) => [...ownPanels, ...outline.opens, opened].includes(name));
  return Math.max(0, ...panels.map((name) => heightOfPanel(name, width, outline)));
}

/** Of all that is above the caption. */
export function pictureHeight(layout: Layout, outline: ScriptOutline): number {
  const { views, focus, width } = layout;
  const { layers, opens, brokers, replicas } = outline;
  const pick = (wide: number, narrow: number) => (width < NARROW ? narrow : wide);
  const has = (layer: string, ...asViews: string[]) =>
    layers?.includes(layer) ?? asViews.some((view) => views.includes(view));
  const isByBroker = views.includes("map") || opens.includes("map");

  const topics = outline.topics.filter(([name]) => !focus || focus.startsWith(name));
  const rows = /-\d+$/.test(focus ?? "") ? 1 : Math.min(total(topics.map(([, count]) => count)) || 3, 6);
  const followers = has("followers") || opens.includes("replicas") ? (replicas - 1) * pick(27, 43) + pick(0, 16) : 0;
  const byPartition = 40 * Math.max(1, topics.length) + rows * (pick(92, 86) + followers);
  const byBroker = 40 + brokers * (48 + pick(40, 58) * Math.ceil((rows * replicas) / brokers));
  const logs = has("logs", "log", "map") ? 14 + (isByBroker ? byBroker : byPartition) : 0;
  const producers = has("send", "produce") ? pick(250, 130) : has("producers", "map") ? 70 : 0;
  const consumers = logs && has("consumers", "group", "map") ? 110 : 0;
  const diagrams = PANELS.filter((name) => layers?.includes(name));
  const panel = panelHeight(layout, outline);
  return total([
    has("brokers", "cluster") ? pick(48, 90) : 0,
    has("transactions") ? 60 : 0,
    width >= STACKS_STAGE ? Math.max(logs, producers, consumers) : logs + producers + consumers,
    ...diagrams.map((name) => (name === "ledger" ? 50 : heightOfPanel(name, width, outline) - 40)),
    panel,
    outline.plays || has("clock") ? 28 : 0,
  ]);
}

/** Of the controls of time, with the notice above them. */
export function footHeight({ controls, hasTimeControls, width }: Layout): number {
  if (!hasTimeControls) return 0;
  const isCrowded =
    controls.includes("jumps") && controls.some((name) => ["back", "play", "speed", "next"].includes(name));
  const buttons = width < NARROW ? (isCrowded ? 112 : 72) : width < STACKS_PANELS && isCrowded ? 68 : 40;
  return 28 + buttons + (controls.includes("timeline") ? 32 : 0);
}
