// What the author's attributes ask for: which parts, which controls, and so how much room.
import lessons from "all:lessons";
import { type Glance, glanceAt } from "./glance.js";
import type { Origin } from "./host.js";
import { PANELS, type Panel } from "./scene.js";

export const VIEWS = ["log", "cluster", "group", "produce", "time", ...PANELS];
const TIME_CONTROLS = ["back", "play", "speed", "next", "jumps", "timeline"];
const CONTROLS = [...TIME_CONTROLS, "reset", "open", "none"];

const TABS_HEIGHT = 36;

export interface Layout {
  /** Without `view` it is the whole playground. */
  isFigure: boolean;
  views: string[];
  controls: string[];
  focus: string | null;
  /** What is wrong with the attributes. */
  mistake: string | undefined;
  /** Of the element, and of one replica's row of records. */
  width: number;
  trackWidth: number;
  height: number;
  panelHeight: number;
  /** Whether the person is at work in it. */
  hasFocus: boolean;
  startsLight: boolean;
}

/** A panel that the reader has `opened` adds to a figure's height. */
export function readLayout(element: HTMLElement, origin: Origin, trackWidth: number, opened?: Panel): Layout {
  const words = (name: string) =>
    element
      .getAttribute(name)
      ?.toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean) ?? [];
  const unknown = (name: string, known: string[]) => {
    const word = words(name).find((each) => !known.includes(each));
    return word && `"${word}" is not a ${name.replace(/s$/, "")}. Choose from: ${known.join(", ")}.`;
  };
  const isFigure = words("view").length > 0;
  const views = isFigure ? words("view") : VIEWS;
  const usual = [...(views.includes("time") ? TIME_CONTROLS : []), "reset", "open"];
  const layout = {
    isFigure,
    views,
    controls: words("controls").length > 0 ? words("controls") : usual,
    focus: element.getAttribute("focus"),
    mistake: unknown("view", VIEWS) ?? unknown("controls", CONTROLS),
    width: element.clientWidth,
    trackWidth,
    hasFocus: element.matches(":focus-within"),
  };
  const lesson = lessons.find(({ name }) => "lesson" in origin && name === origin.lesson);
  const glance = lesson?.glance ?? glanceAt("script" in origin ? origin.script : "");
  const startsLight = glance.startsLight && !views.includes("bytes");
  const panels = PANELS.filter((name) => [...views, ...glance.opens, opened].includes(name));
  const panelHeight = Math.max(0, ...panels.map((name) => panelRoom(name, layout.width)));
  const height = isFigure ? room(layout, glance) + (panelHeight && panelHeight + TABS_HEIGHT) : 760;
  return { ...layout, startsLight, height, panelHeight };
}

/** Below 900 px, a panel that has two halves stacks them. */
function panelRoom(panel: Panel, width: number): number {
  const [stacked, narrow] = panel === "bytes" ? [520, 620] : panel === "quorum" ? [380, 580] : [300, 380];
  return width < 620 ? narrow : width < 900 ? stacked : 300;
}

export function hasTimeControls({ controls }: Pick<Layout, "controls">): boolean {
  return controls.some((name) => TIME_CONTROLS.includes(name));
}

/**
 * A figure's height without its panel, from a glance at its script. It is fixed before anything loads, so the text below never moves.
 * If the guess is short, the figure scrolls inside.
 */
function room(
  { views, controls, focus, width }: Pick<Layout, "views" | "controls" | "focus" | "width">,
  glance: Glance,
): number {
  const isNarrow = width < 620;
  const isCrowded =
    controls.includes("jumps") && controls.some((name) => ["back", "play", "speed", "next"].includes(name));
  const pick = (wide: number, narrow: number) => (isNarrow ? narrow : wide);
  const total = (numbers: number[]) => numbers.reduce((sum, number) => sum + number, 0);
  const topics = glance.topics.filter(([name]) => !focus || focus.startsWith(name));
  const partitions = total(topics.map(([, count]) => count));
  const rows = /-\d+$/.test(focus ?? "") ? 1 : Math.min(partitions || 3, 4);
  const followers = glance.showsReplicas ? 2 : 0;
  const lines = (letters: number) => Math.ceil((letters * 7.6) / Math.max(width - 40, 200));
  const [produce, group] = [
    views.includes("produce") ? pick(250, 270) : 0,
    views.includes("group") ? 215 + 22 * rows : 0,
  ];
  const log = views.includes("log")
    ? pick(92, 112) +
      50 * Math.max(0, topics.length - 1) +
      (isNarrow && glance.compacts ? 30 : 0) +
      rows * (pick(104, 124) + followers * pick(41, 58))
    : 0;
  return total([
    28 + 22 * lines(glance.longestCaption) + 40 * Math.max(1, lines(glance.buttons + 36)),
    views.includes("cluster") ? pick(48, 120) : 0,
    width >= 1040 ? Math.max(log, produce, group) : log + pick(Math.max(produce, group), produce + group),

    pick(52, 46),
    hasTimeControls({ controls }) ? pick(width < 900 && isCrowded ? 68 : 38, isCrowded ? 112 : 72) : 0,
    controls.includes("timeline") ? 34 : 0,
  ]);
}
