// What the author's attributes ask for: which parts, which controls, and so how much room.

import lessons from "all:lessons";
import { figureHeight, heightOfPanel, PLAYGROUND_HEIGHT } from "./figure-height.js";
import type { Origin } from "./scene-start.js";
import { outlineOf } from "./script-outline.js";
import { CLUSTER_PANELS, PANELS, type Panel } from "./subject.js";

export const VIEWS = ["log", "map", "cluster", "produce", "time", ...CLUSTER_PANELS];
const TIME_CONTROLS = ["back", "play", "speed", "next", "jumps", "timeline"];
const CONTROLS = [...TIME_CONTROLS, "reset", "open", "none"];

export interface Layout {
  /** Without `view` it is the whole playground. */
  isFigure: boolean;
  views: string[];
  /** The panels that a figure always has. */
  ownPanels: Panel[];
  controls: string[];
  hasTimeControls: boolean;
  focus: string | null;
  /** What is wrong with the attributes. */
  mistake: string | undefined;
  /** Of the element, and of one replica's row of records. */
  width: number;
  trackWidth: number;
  height: number;
  panelHeight: number;
  /** For as long as the figure waits for the engine. */
  waitingCaption: string;
  /** Whether the person is at work in it. */
  hasFocus: boolean;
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
  const controls = words("controls").length > 0 ? words("controls") : usual;
  // Beside the partitions, a group's consumers are part of that picture. Without them, it has a diagram of its own.
  const isOnStage = (name: string) => name === "group" && (views.includes("log") || views.includes("map"));
  const ownPanels = CLUSTER_PANELS.filter((name) => isFigure && views.includes(name) && !isOnStage(name));
  const layout = {
    isFigure,
    views,
    ownPanels,
    controls,
    hasTimeControls: controls.some((name) => TIME_CONTROLS.includes(name)),
    focus: element.getAttribute("focus"),
    mistake: unknown("view", VIEWS) ?? unknown("controls", CONTROLS),
    width: element.clientWidth,
    trackWidth,
    hasFocus: element.matches(":focus-within"),
  };
  const lesson = lessons.find(({ name }) => "lesson" in origin && name === origin.lesson);
  const outline = lesson?.outline ?? outlineOf("script" in origin ? origin.script : "");
  const panels = PANELS.filter((name) => [...ownPanels, ...outline.opens, opened].includes(name));
  const panelHeight = Math.max(0, ...panels.map((name) => heightOfPanel(name, layout.width, outline)));
  const height = isFigure ? figureHeight(layout, outline, panelHeight) : PLAYGROUND_HEIGHT;
  return { ...layout, height, panelHeight, waitingCaption: isFigure ? outline.caption : "" };
}
