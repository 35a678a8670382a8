// A figure's height in pixels, from an outline of its script. It is fixed before anything loads, so the text below never
// moves. If the guess is short, the figure scrolls inside.

import type { Layout } from "./layout.js";
import type { ScriptOutline } from "./script-outline.js";
import type { Panel } from "./subject.js";

export const PLAYGROUND_HEIGHT = 760;
/** The widths below which the styles change. */
export const NARROW = 620;
const [STACKS_PANELS, STACKS_STAGE] = [900, 760];
const LETTER_WIDTH = 7.6;
/** Reset and "Open in the playground", in letters. */
const TOOLS = 36;

type Asked = Pick<Layout, "views" | "controls" | "hasTimeControls" | "focus" | "width">;

const total = (numbers: number[]): number => numbers.reduce((sum, number) => sum + number, 0);

export function heightOfPanel(panel: Panel, width: number, { topics }: ScriptOutline): number {
  const partitions = Math.min(topics[0]?.[1] ?? 3, 8);
  if (panel === "keys") return (width < NARROW ? 130 : 100) + 60 * Math.max(3, partitions);
  if (panel === "group") return 70 + 44 * Math.max(3, partitions);
  const [wide, stacked, narrow] =
    panel === "bytes" ? [300, 520, 620] : panel === "quorum" ? [340, 340, 520] : [300, 300, 380];
  return width < NARROW ? narrow : width < STACKS_PANELS ? stacked : wide;
}

export function figureHeight(
  { views, controls, hasTimeControls, focus, width }: Asked,
  outline: ScriptOutline,
  panel: number,
): number {
  const pick = (wide: number, narrow: number) => (width < NARROW ? narrow : wide);
  const ifShown = (view: string, height: number) => (views.includes(view) ? height : 0);
  const lines = (letters: number) => Math.ceil((letters * LETTER_WIDTH) / Math.max(width - 40, 200));

  const topics = outline.topics.filter(([name]) => !focus || focus.startsWith(name));
  const rows = /-\d+$/.test(focus ?? "") ? 1 : Math.min(total(topics.map(([, count]) => count)) || 3, 4);
  const row = pick(108, 100) + (outline.showsReplicas ? pick(60, 114) : 0) + (outline.compacts ? pick(0, 26) : 0);
  const headsAndLegend = pick(76, outline.compacts ? 124 : 112) + 50 * Math.max(0, topics.length - 1);
  const map = 70 + outline.brokers * (48 + pick(40, 58) * Math.ceil((rows * outline.replicas) / outline.brokers));
  const log = ifShown("map", map) || ifShown("log", headsAndLegend + rows * row);
  const produce = ifShown("produce", pick(250, 190)) || ifShown("map", 60);
  const group = log && (ifShown("group", 220) || ifShown("map", 150));

  const isCrowded =
    controls.includes("jumps") && controls.some((name) => ["back", "play", "speed", "next"].includes(name));
  const parts = {
    caption: 28 + 22 * lines(outline.longestCaption),
    buttons: 40 * Math.max(1, lines(outline.buttons + TOOLS)),
    cluster: ifShown("cluster", pick(48, 90)),
    stage: width >= STACKS_STAGE ? Math.max(log, produce, group) : log + produce + group,
    panelAndTabs: panel && panel + 36,
    notice: 32,
    time: hasTimeControls ? pick(width < STACKS_PANELS && isCrowded ? 68 : 38, isCrowded ? 112 : 72) : 0,
    timeline: controls.includes("timeline") ? 34 : 0,
  };
  return total(Object.values(parts));
}
