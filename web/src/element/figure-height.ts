// A figure's height in pixels, from an outline of its script. It is fixed before anything loads, so the text below never
// moves. If the guess is short, the figure scrolls inside.

import type { Layout } from "./layout.js";
import type { ScriptOutline } from "./script-outline.js";
import type { Panel } from "./ui-state.js";

export const PLAYGROUND_HEIGHT = 760;
/** The widths below which the styles change. */
const [NARROW, STACKS_PANELS, STACKS_STAGE] = [620, 900, 1040];
const LETTER_WIDTH = 7.6;
/** Reset and "Open in the playground", in letters. */
const TOOLS = 36;

type Asked = Pick<Layout, "views" | "controls" | "hasTimeControls" | "focus" | "width">;

const total = (numbers: number[]): number => numbers.reduce((sum, number) => sum + number, 0);

export function heightOfPanel(panel: Panel, width: number): number {
  const [stacked, narrow] = panel === "bytes" ? [520, 620] : panel === "quorum" ? [380, 580] : [300, 380];
  return width < NARROW ? narrow : width < STACKS_PANELS ? stacked : 300;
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
  const row = pick(104, 124) + (outline.showsReplicas ? 2 * pick(41, 58) : 0);
  const headsAndLegend = pick(92, outline.compacts ? 142 : 112) + 50 * Math.max(0, topics.length - 1);
  const log = ifShown("log", headsAndLegend + rows * row);
  const [produce, group] = [ifShown("produce", pick(250, 270)), ifShown("group", 215 + 22 * rows)];

  const isCrowded =
    controls.includes("jumps") && controls.some((name) => ["back", "play", "speed", "next"].includes(name));
  const parts = {
    caption: 28 + 22 * lines(outline.longestCaption),
    buttons: 40 * Math.max(1, lines(outline.buttons + TOOLS)),
    cluster: ifShown("cluster", pick(48, 120)),
    stage:
      width >= STACKS_STAGE ? Math.max(log, produce, group) : log + pick(Math.max(produce, group), produce + group),
    panelAndTabs: panel && panel + 36,
    notice: pick(52, 46),
    time: hasTimeControls ? pick(width < STACKS_PANELS && isCrowded ? 68 : 38, isCrowded ? 112 : 72) : 0,
    timeline: controls.includes("timeline") ? 34 : 0,
  };
  return total(Object.values(parts));
}
