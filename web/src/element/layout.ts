// What the author's attributes ask for: which parts, and which controls.
import { CLUSTER_PANELS, type Panel } from "./subject.js";

export const VIEWS = ["log", "map", "cluster", "produce", "time", ...CLUSTER_PANELS];
export const TIME_CONTROLS = ["back", "play", "speed", "next", "jumps", "timeline"];
export const CONTROLS = [...TIME_CONTROLS, "reset", "open"];

/** Until a row has been measured. */
export const FIRST_TRACK_WIDTH = 600;

export interface Attributes {
  view: string | null;
  focus: string | null;
  controls: string | null;
}

export interface Layout {
  /** Without `view` it is the whole playground. */
  isFigure: boolean;
  views: string[];
  /** The panels that a figure always has. */
  ownPanels: Panel[];
  controls: string[];
  /** Its author has named no controls. Then Reset appears once there is something to undo. */
  hasUsualControls: boolean;
  hasTimeControls: boolean;
  focus: string | null;
  /** What is wrong with the attributes. */
  mistake: string | undefined;
  /** Of the element, and of one replica's row of records. */
  width: number;
  trackWidth: number;
}

function wordsOf(attribute: string | null): string[] {
  return (attribute ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
}

function mistakeIn(words: string[], noun: string, known: string[]): string | undefined {
  const word = words.find((each) => !known.includes(each));
  return word && `"${word}" is not a ${noun}. Choose from: ${known.join(", ")}.`;
}

export function layoutOf(attributes: Attributes, width: number, trackWidth: number): Layout {
  const [askedViews, askedControls] = [wordsOf(attributes.view), wordsOf(attributes.controls)];
  const isFigure = askedViews.length > 0;
  const views = isFigure ? askedViews : VIEWS;
  const hasUsualControls = askedControls.length === 0;
  const controls = hasUsualControls && views.includes("time") ? CONTROLS : askedControls;
  // Beside the partitions, a group's consumers are part of that picture. Without them, it has a diagram of its own.
  const isOnStage = (name: string) => name === "group" && (views.includes("log") || views.includes("map"));
  return {
    isFigure,
    views,
    ownPanels: CLUSTER_PANELS.filter((name) => isFigure && views.includes(name) && !isOnStage(name)),
    controls,
    hasUsualControls,
    hasTimeControls: controls.some((name) => TIME_CONTROLS.includes(name)),
    focus: attributes.focus,
    mistake: mistakeIn(askedViews, "view", VIEWS) ?? mistakeIn(askedControls, "control", [...CONTROLS, "none"]),
    width,
    trackWidth,
  };
}
