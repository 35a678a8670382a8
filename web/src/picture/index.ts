// A figure as an SVG, with no browser. The page's own scene, templates and styles decide all that is in it. This folder
// only does a browser's part: it lays them out and paints them.
import { outlineOf } from "../element/figure/script-outline.js";
import { FIRST_TRACK_WIDTH, type Layout, layoutOf } from "../element/layout.js";
import { Comparison } from "../element/lesson/comparison.js";
import { plainText } from "../element/lesson/markup.js";
import type { Story } from "../element/lesson/story.js";
import type { Scene } from "../element/scene.js";
import { readFrames } from "../element/scene-frames.js";
import { restoreSharedView } from "../element/shared-view.js";
import { actions, type UiState } from "../element/ui-state.js";
import { count } from "../element/words.js";
import { localSource } from "../engine/cluster-source.js";
import type { Driver } from "../engine/driver.js";
import type { Bindings } from "../engine/load.js";
import type { Control } from "../engine/types.js";
import { compose } from "./compose.js";
import { SANS_SERIF } from "./paint/text.js";
import { stillScene } from "./still-scene.js";
import { asXml, tag } from "./xml.js";

export interface Picture {
  svg: string;
  width: number;
  height: number;
  alt: string;
}

export interface PictureOptions {
  view?: string;
  focus?: string;
  controls?: string;
  page?: number;
  width?: number;
  theme?: "light" | "dark";
  paintsControls?: boolean;
  signal?: AbortSignal;
  /** What was being looked at, as a share link has it. It says which file the view `bytes` shows. */
  sharedView?: string;
  /** For running clusters: without them, the view `bytes` cannot read a file. */
  bindings?: Bindings;
}

const USUAL_WIDTH = 680;
const LEAST_WIDTH = 240;
const MOST_WIDTH = 4000;
/** Between them, these have every part of the playground's stage. */
const WHOLE_STAGE = "map cluster";

/** Runs the script on engines of its own. It rejects with a ScriptError for a mistake or a failed `expect`. */
export async function pictureOfScript(
  bindings: Bindings,
  script: string,
  options: PictureOptions = {},
): Promise<Picture> {
  const { page = 1, signal, sharedView } = options;
  const layout = layoutFor(options, "log");
  if (!Number.isInteger(page) || page < 1) throw new RangeError("Pages are numbered from 1.");
  signal?.throwIfAborted();
  const errors: unknown[] = [];
  const engine = new bindings.Engine();
  const scene = stillScene(bindings, engine, (error) => errors.push(error));
  const cancel = () => void scene.stop();
  signal?.addEventListener("abort", cancel);
  try {
    await scene.perform(script, { isAuthors: true, isQuiet: true });
    const pageCount = Math.max(1, scene.scriptPages.length);
    if (page > pageCount) throw new RangeError(`There is no page ${page}. The script has ${count(pageCount, "page")}.`);
    if (sharedView) restoreSharedView(scene, sharedView);
    if (page > 1) await scene.scriptPages.turnTo(page, true);
    signal?.throwIfAborted();
    if (errors.length > 0) throw errors[0];
    await scene.comparison?.keepUp();
    return await pictureOf(scene, layout, script, options);
  } finally {
    signal?.removeEventListener("abort", cancel);
    await scene.stop();
    scene.inspection?.files.free?.();
    engine.free();
  }
}

/** Of one cluster that is running, or of compared runs. It changes none of them. */
export async function pictureOfCluster(
  runs: { title?: string; driver: Driver }[],
  ui: UiState,
  story: Story,
  options: PictureOptions = {},
): Promise<Picture> {
  const [first] = runs;
  if (!first) throw new RangeError("A picture needs a cluster.");
  const layout = layoutFor(options, WHOLE_STAGE);
  options.signal?.throwIfAborted();
  const scene = stillScene(options.bindings, first.driver.engine);
  if (options.sharedView && options.bindings) restoreSharedView(scene, options.sharedView);
  scene.story = story;
  scene.dispatch(() => ui);
  if (!options.view) scene.dispatch(actions.openPanel(undefined), actions.arrange(ui.arrangement ?? "partition"));
  if (runs.length > 1) {
    const compared = runs.map(({ title = "", driver }) => ({
      value: title,
      driver,
      source: localSource(driver),
      buttons: new Map(),
    }));
    // Each run has its whole title, so the choice adds no label to it.
    scene.comparison = new Comparison(scene, { label: "" } as Control, compared);
  }
  try {
    return await pictureOf(scene, layout, first.driver.engine.script(), options);
  } finally {
    scene.inspection?.files.free?.();
  }
}

function layoutFor({ view, focus, controls, width = USUAL_WIDTH }: PictureOptions, usualView: string): Layout {
  if (!Number.isInteger(width) || width < LEAST_WIDTH || width > MOST_WIDTH)
    throw new RangeError(`A picture's width is a whole number from ${LEAST_WIDTH} to ${MOST_WIDTH}.`);
  const attributes = { view: view ?? usualView, focus: focus ?? null, controls: controls ?? null };
  const layout = layoutOf(attributes, width, FIRST_TRACK_WIDTH);
  if (layout.mistake) throw new RangeError(layout.mistake);
  if (!layout.isFigure) throw new RangeError("A picture needs a view, such as log.");
  return layout;
}

async function pictureOf(scene: Scene, layout: Layout, script: string, options: PictureOptions): Promise<Picture> {
  const { theme = "light", paintsControls = true } = options;
  if (scene.workspace.bindings) await openFile(scene, layout);
  const { shapes, height } = await compose(scene, { layout, outline: outlineOf(script), theme, paintsControls });
  const { width } = layout;
  const alt = plainText(scene.story.caption) || `A Kafka cluster: ${layout.views.join(", ")}`;
  const [title = alt] = alt.split(/(?<=[.?!])\s/);
  const attributes = {
    xmlns: "http://www.w3.org/2000/svg",
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
    "font-family": SANS_SERIF,
  };
  const svg = tag("svg", attributes, tag("title", {}, asXml(title)) + tag("desc", {}, asXml(alt)) + shapes);
  return { svg: `${svg}\n`, width, height, alt };
}

/** The bytes panel reads its file in the background. A picture has to wait for that. */
async function openFile(scene: Scene, layout: Layout): Promise<void> {
  // The script may have opened the file, and changed it afterwards.
  await untilRead(scene);
  const { frame } = await readFrames(scene, layout);
  if (frame.openPanel === "bytes") scene.refreshInspection(frame.view);
  await untilRead(scene);
}

async function untilRead(scene: Scene): Promise<void> {
  while (scene.inspection?.isBusy || scene.inspection?.verifying) await new Promise((resolve) => setTimeout(resolve));
}
