// The page that `logarium serve --ui` serves. It has no engine: each drawing asks the server for what it shows.
import { render } from "lit/html.js";
import { settleCard } from "../element/cards/card.js";
import { type Frame, readFrame } from "../element/frame.js";
import { FIRST_TRACK_WIDTH, layoutOf } from "../element/layout.js";
import { Motion } from "../element/motion/motion.js";
import { styles } from "../element/styles/styles.js";
import { actions } from "../element/ui-state.js";
import { afterDrawing, ancestry } from "../element/views/after-drawing.js";
import liveStyles from "./live.css";
import { livePage } from "./live-page.js";
import { LiveScene } from "./live-scene.js";
import { ServerGone } from "./server-link.js";

/** A message is seen to travel for longer than this, so the motion is unbroken. */
const ASK_EVERY_MS = 250;

class LivePage extends HTMLElement {
  readonly #root = this.attachShadow({ mode: "open" });
  readonly #scene = new LiveScene(() => this.#soon());
  #motion = { runNumber: -1, motion: new Motion(this.#scene) };
  #frame: Frame<LiveScene> | undefined;
  #trackWidth = FIRST_TRACK_WIDTH;
  /** Whose requests the frame has. */
  #listed: unknown;
  #isWanted = false;
  #isDrawing = false;

  connectedCallback(): void {
    const own = new CSSStyleSheet();
    own.replaceSync(liveStyles);
    this.#root.adoptedStyleSheets = [styles(), own];
    new ResizeObserver(() => this.#soon()).observe(this);
    setInterval(() => {
      if (this.#scene.link.isSilent) this.#render();
      this.#soon();
    }, ASK_EVERY_MS);
  }

  /** One drawing at a time. A hidden tab gets no animation frame, and so asks nothing. */
  #soon(): void {
    this.#isWanted = true;
    if (this.#isDrawing) return;
    this.#isDrawing = true;
    requestAnimationFrame(async () => {
      this.#isWanted = false;
      await this.#draw().catch((error: unknown) => this.#onFailure(error));
      this.#isDrawing = false;
      if (this.#isWanted) this.#soon();
    });
  }

  async #draw(): Promise<void> {
    const scene = this.#scene;
    if (!scene.link.greeting) throw new ServerGone();
    if (this.#motion.runNumber !== scene.runNumber)
      this.#motion = { runNumber: scene.runNumber, motion: new Motion(scene) };
    const [{ motion }, { ui, card }] = [this.#motion, scene];
    const layout = layoutOf({ view: null, focus: null, controls: null }, this.clientWidth, this.#trackWidth);
    const circumstances = {
      speed: 1,
      isInPast: false,
      isComparing: false,
      inspected: scene.inspected,
      before: motion.lastView,
    };
    const frame = await readFrame(scene, layout, circumstances);
    if (frame.view.brokers.length !== scene.link.greeting?.brokers.length) await scene.link.greet();
    // The person has turned to something else meanwhile, and the drawing for that is about to begin.
    if (scene.ui.panel !== ui.panel || scene.ui.toReveal !== ui.toReveal || scene.card !== card) return;

    // Newer requests would push the one that is being read off the list.
    const isReading = this.#root.querySelector(".exchanges details[open]") && ui.parties === this.#listed;
    if (isReading && frame.requests) frame.requests = this.#frame?.requests;
    this.#listed = ui.parties;
    this.#frame = frame;
    if (frame.openPanel === "bytes") scene.refreshInspection(frame.view);
    const focused = ancestry(this.#root.activeElement);
    this.#render();
    settleCard(scene, this.#root);
    motion.follow(frame, [...this.#root.querySelectorAll(".run, .detail")]);
    afterDrawing(frame, this.#root, focused);
    this.#trackWidth = this.#root.querySelector(".track")?.clientWidth || this.#trackWidth;
  }

  #render(): void {
    render(livePage(this.#scene, this.#frame), this.#root);
  }

  #onFailure(error: unknown): void {
    const scene = this.#scene;
    if (scene.card) scene.closeCard();
    if (!(error instanceof ServerGone)) {
      // The next drawing would fail in the same way.
      if (scene.ui.panel) scene.dispatch(actions.openPanel(undefined));
      scene.fail(error);
      this.#isWanted = false;
    }
    this.#render();
  }
}

customElements.define("logarium-live", LivePage);
