// Draws an element: its placeholder, or its scene and then all that is added once that has been laid out.
import { render } from "lit/html.js";
import { settleCard } from "./cards/card.js";
import { EarlyPresses } from "./figure/early-presses.js";
import { PLAYGROUND_HEIGHT, panelHeight } from "./figure/estimate.js";
import { FigureHeight } from "./figure/height.js";
import { placeholder } from "./figure/placeholder.js";
import { outlineOf } from "./figure/script-outline.js";
import type { Frame } from "./frame.js";
import { type Attributes, FIRST_TRACK_WIDTH, type Layout, layoutOf } from "./layout.js";
import { Motion } from "./motion/motion.js";
import { spotlight } from "./motion/spotlight.js";
import type { Scene } from "./scene.js";
import { readFrames } from "./scene-frames.js";
import type { SceneSwitcher } from "./scene-switcher.js";
import { actions } from "./ui-state.js";
import { afterDrawing, ancestry, keepFocusNear } from "./views/after-drawing.js";
import { page } from "./views/page.js";
import type { RunFrame } from "./views/picture.js";

export class Drawing {
  readonly #height: FigureHeight;
  #animationFrame: number | undefined;
  #count = 0;
  #trackWidth = FIRST_TRACK_WIDTH;
  /** The scene that is on the page, with a motion for each compared value. That of a scene's only run is under "". */
  #shown: { scene: Scene; motions: Map<string, Motion> } | undefined;
  readonly #presses = new EarlyPresses(() => this.soon());

  constructor(
    private readonly element: HTMLElement,
    private readonly root: ShadowRoot,
    private readonly switcher: SceneSwitcher,
    private readonly asked: () => Attributes & { script: string },
  ) {
    this.#height = new FigureHeight(element);
  }

  soon(): void {
    this.#animationFrame ??= requestAnimationFrame(() => {
      this.#animationFrame = undefined;
      void this.now();
    });
  }

  /** A figure that stands in for a small poster may now take its own size. */
  letGrow(): void {
    if (this.#height.release()) this.soon();
  }

  async now(): Promise<void> {
    const { scene } = this.switcher;
    const count = ++this.#count;
    const isWaiting = !scene || this.#layout.mistake || (!this.#shown && !scene.isReadyToDraw);
    if (isWaiting) return this.#drawPlaceholder();
    if (!scene.isReadyToDraw) return;
    if (!this.#shown) this.#height.takePlace();
    try {
      const { frame, runs } = await this.#read(scene, this.#layout);
      // A later drawing has begun, or will for the scene that has taken this one's place.
      if (count !== this.#count || scene !== this.switcher.scene || !scene.isReadyToDraw) return;
      this.#drawScene(frame, runs);
    } catch (error) {
      // A fault in drawing a panel or a card should not cost the cluster.
      if (error instanceof WebAssembly.RuntimeError || !(scene.ui.panel || scene.card))
        this.switcher.onCrash(scene, error);
      else {
        scene.closeCard();
        scene.dispatch(actions.openPanel(undefined));
        scene.fail(error);
      }
    }
  }

  get #layout(): Layout {
    return layoutOf(this.asked(), this.#height.width, this.#trackWidth);
  }

  #drawPlaceholder(): void {
    const layout = this.#layout;
    const problem = layout.mistake ? { text: layout.mistake, ways: [] } : this.switcher.problem;
    // While a figure starts again, it stays as it is.
    if (this.#shown && layout.isFigure && !problem) return;
    const focused = ancestry(this.root.activeElement);
    const hasPoster = this.element.querySelector("img, svg") !== null;
    const outline = outlineOf(this.asked().script);
    render(
      placeholder(layout, { outline, hasPoster, problem, presses: this.#presses, redraw: () => this.soon() }),
      this.root,
    );
    this.#shown = undefined;
    keepFocusNear(this.root, focused);
  }

  async #read(scene: Scene, layout: Layout): Promise<{ frame: Frame<Scene>; runs: RunFrame[] }> {
    await scene.comparison?.keepUp();
    const motions = this.#shown?.scene === scene ? this.#shown.motions : undefined;
    return readFrames(scene, layout, (value) => motions?.get(value)?.lastView);
  }

  #drawScene(frame: Frame<Scene>, runs: RunFrame[]): void {
    const { scene } = frame;
    const { root } = this;
    if (frame.openPanel === "bytes") scene.refreshInspection(frame.view);
    const focused = ancestry(root.activeElement);
    render(page(frame, runs), root);
    const whole = root.querySelector<HTMLElement>(".page");
    if (whole && !frame.isFigure) whole.style.height = `${PLAYGROUND_HEIGHT}px`;
    else if (whole) this.#height.fit(whole, panelHeight(frame, outlineOf(this.asked().script), frame.openPanel));
    settleCard(scene, root);

    const motions = this.#shown?.scene === scene ? this.#shown.motions : new Map<string, Motion>();
    this.#shown = { scene, motions };
    const follow = (value: string, shown: Frame, areas: Element[]) => {
      const motion = motions.get(value) ?? new Motion(scene);
      motions.set(value, motion);
      motion.follow(shown, areas);
    };
    const columns = [...root.querySelectorAll(".run")];
    follow("", frame, [...(runs.length > 0 ? [] : columns), ...root.querySelectorAll(".detail")]);
    for (const [at, { run, frame: shown }] of runs.entries()) follow(run.value, shown, columns.slice(at, at + 1));
    spotlight(root, scene.shownHighlights);
    afterDrawing(frame, root, focused);

    const trackWidth = root.querySelector(".track")?.clientWidth || this.#trackWidth;
    if (trackWidth !== this.#trackWidth) {
      this.#trackWidth = trackWidth;
      this.soon();
    } else if (!scene.running) this.#presses.carryOutNext(root);
  }
}
