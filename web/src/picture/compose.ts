// Draws a scene as the page would: its templates, its styles, and then its wires and spotlight.
import { type Element, isTag } from "domhandler";
import { html } from "lit/html.js";
import { panelHeight } from "../element/figure/estimate.js";
import type { ScriptOutline } from "../element/figure/script-outline.js";
import type { Frame } from "../element/frame.js";
import type { Layout } from "../element/layout.js";
import type { Scene } from "../element/scene.js";
import { readFrames } from "../element/scene-frames.js";
import { styleText } from "../element/styles/styles.js";
import { page } from "../element/views/page.js";
import browser from "./css/browser.css";
import type { Theme } from "./css/colours.js";
import { Sheet } from "./css/sheet.js";
import still from "./css/still.css";
import type { Box } from "./layout/box.js";
import { boxesOf, isContainer } from "./layout/boxes.js";
import { layOutPicture } from "./layout/place.js";
import { addSpotlights, addWires, aimSpotlights, revealSelection, widthOfFirst } from "./overlays.js";
import { Painter } from "./paint/paint.js";
import { Palette } from "./paint/palette.js";
import { append, find, nodesOf } from "./tree.js";

/** What a frame holds depends on the width of a row, which only a layout tells. Two or three rounds settle that. */
const MOST_ROUNDS = 5;
const NOTHING_TO_DRAW = "This view has nothing to draw in a picture.";

export interface Look {
  layout: Layout;
  /** It decides how high a panel is. */
  outline: ScriptOutline;
  theme: Theme;
  paintsControls: boolean;
}

/** Gives the picture's shapes, as SVG. */
export async function compose(scene: Scene, look: Look): Promise<{ shapes: string; height: number }> {
  const { width } = look.layout;
  const sheet = new Sheet(browser, `${styleText()}\n${still}`);
  let measured = { trackWidth: look.layout.trackWidth, containerWidths: [] as number[] };
  const laidOut = (markup: Element) => {
    const root = boxesOf(markup, sheet, width, measured.containerWidths);
    layOutPicture(root, width);
    return root;
  };

  for (let round = 1; ; round++) {
    const { frame, runs } = await readFrames(scene, { ...look.layout, trackWidth: measured.trackWidth });
    const markup = markupOf(page(frame, runs), frame, look);
    const draft = laidOut(markup);
    const containers = draft.all().filter(({ style }) => isContainer(style));
    const before = measured;
    measured = {
      trackWidth: Math.round(widthOfFirst(draft, ".track") || before.trackWidth),
      containerWidths: containers.map((box) => box.width),
    };
    if (round < MOST_ROUNDS && JSON.stringify(measured) !== JSON.stringify(before)) continue;

    addWires(draft, runs.length > 0 ? runs.map((run) => run.frame) : [frame]);
    addSpotlights(draft, scene.shownHighlights);
    return painted(laidOut(markup), scene, look.theme);
  }
}

function markupOf(template: unknown, frame: Frame, { outline, paintsControls }: Look): Element {
  const root = nodesOf(template).find(isTag) as Element;
  root.attribs.style = `--panel:${panelHeight(frame, outline, frame.openPanel)}px`;
  if (!paintsControls) root.attribs.class += " without-controls";
  // A console is only for typing in, and a file cannot be read without the inspector.
  const panels = find(root, ".panel.console, .panel:not(:has(*))");
  const isEmpty = find(root, ".scene, .panel, .caption, .time").length === 0;
  for (const panel of panels) panel.children = [];
  for (const place of isEmpty ? [root] : panels) append(place, html`<p class="waiting">${NOTHING_TO_DRAW}</p>`);
  return root;
}

function painted(root: Box, scene: Scene, theme: Theme): { shapes: string; height: number } {
  revealSelection(root);
  const painter = new Painter(new Palette(theme), aimSpotlights(root, scene.shownHighlights));
  return { shapes: painter.paint(root, root), height: root.height };
}
