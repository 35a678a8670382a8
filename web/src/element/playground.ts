// <logarium-playground>: its attributes, its methods and its life in a page. What it draws is in views/.

import { render } from "lit/html.js";
import { checkRun } from "../arguments.js";
import { loadEngine } from "../engine/load.js";
import type { Outcome } from "../engine/types.js";
import { type Address, parseAddress } from "./address.js";
import { settleCard } from "./cards/card.js";
import { type Frame, readFrame } from "./frame.js";
import { readLayout } from "./layout.js";
import { Motion } from "./motion/motion.js";
import opening from "./opening.scenario";
import type { Scene } from "./scene.js";
import type { Origin } from "./scene-start.js";
import { SceneSwitcher } from "./scene-switcher.js";
import { styles } from "./styles/styles.js";
import { actions } from "./ui-state.js";
import { afterDrawing, ancestry, keepFocusNear } from "./views/after-drawing.js";
import { page, placeholder } from "./views/page.js";

/** A server that renders pages may import this, though it never makes one. */
const Base: typeof HTMLElement = globalThis.HTMLElement ?? Object;

/** So that it is there by the time that the reader comes to a figure. If it fails, that figure tries again and says why. */
function loadEngineWhenIdle(): void {
  // Safari has no requestIdleCallback.
  const whenIdle = globalThis.requestIdleCallback ?? setTimeout;
  const load = () => whenIdle(() => void loadEngine().catch(() => {}));
  if (document.readyState === "complete") load();
  else addEventListener("load", load, { once: true });
}

export class LogariumPlayground extends Base {
  static readonly observedAttributes = ["view", "focus", "controls", "lesson", "link", "storage"];
  readonly #root = this.attachShadow({ mode: "open" });
  readonly #switcher = new SceneSwitcher(
    () => ({
      origin: this.#origin,
      storage: this.getAttribute("storage") ?? "memory",
      autoplays: this.hasAttribute("autoplay"),
      usesUrl: this.hasAttribute("use-url"),
      isFigure: !!this.getAttribute("view")?.trim(),
    }),
    () => this.#redraw(),
    (type, detail) => this.#emit(type, detail),
  );
  #opening: Promise<void> | undefined;
  #frame: number | undefined;
  #drawings = 0;
  #trackWidth = 600;
  #isOnScreen = false;
  #motion: Motion | undefined;

  readonly #sizes = new ResizeObserver(() => this.#redraw());
  readonly #nearness = new IntersectionObserver(
    (entries) => entries.some((entry) => entry.isIntersecting) && this.#open(),
    { rootMargin: "400px" },
  );
  readonly #visibility = new IntersectionObserver((entries) => {
    this.#isOnScreen = entries.at(-1)?.isIntersecting ?? false;
    this.#onVisibility();
  });
  readonly #onVisibility = (): void => this.#switcher.setVisible(this.#isOnScreen && !document.hidden);
  /** No save depends on this. It only has the browser ask, while something that was done is not saved. */
  readonly #onLeaving = (event: Event): void => {
    if (this.#switcher.wouldLoseWork) event.preventDefault();
  };
  readonly #onAddress = (): void => {
    const address = this.#address;
    if (this.#opening && address) void this.#switcher.follow(address);
  };

  static {
    // Frameworks set an attribute through the property of its name if there is one, and `focus` is a method.
    Object.defineProperty(LogariumPlayground.prototype, "focus", {
      get: () => Base.prototype.focus,
      set(this: HTMLElement, value: unknown) {
        if (value) this.setAttribute("focus", String(value));
        else this.removeAttribute("focus");
      },
    });
  }

  /** Runs commands as if the reader had. It rejects as `Cluster.run` does, and the figure shows the error too. */
  async run(script: string): Promise<Outcome[]> {
    checkRun(script);
    return this.#withScene((scene) => scene.perform(script));
  }

  /** Starts its script again. With `storage`, what was there is kept as another future. */
  async reset(): Promise<void> {
    const isFresh = !this.#opening && !this.#switcher.savesWork;
    await this.#open();
    if (!isFresh) await this.#switcher.reset();
  }

  async play(): Promise<void> {
    await this.#withScene(({ player }) => player.play());
  }

  async pause(): Promise<void> {
    await this.#withScene(({ player }) => player.pause());
  }

  /** Resolves once IndexedDB has committed. Without `storage` it does nothing. */
  async save(): Promise<void> {
    const scene = await this.#withScene((scene) => scene);
    const { keeper, autosave } = scene;
    if (!keeper.mayStore) return;
    if (!keeper.hasPlace && !keeper.whyCopy) scene.noteAct();
    await autosave.now();
    // Its work is kept, but not in the workspace that `storage` names.
    if (keeper.whyCopy) throw new Error(keeper.whyCopy);
  }

  connectedCallback(): void {
    this.#root.adoptedStyleSheets = [styles()];
    for (const observer of [this.#sizes, this.#nearness, this.#visibility]) observer.observe(this);
    document.addEventListener("visibilitychange", this.#onVisibility);
    if (this.#switcher.savesWork) addEventListener("beforeunload", this.#onLeaving);
    if (this.hasAttribute("use-url")) addEventListener("hashchange", this.#onAddress);
    loadEngineWhenIdle();
    void this.#draw();
  }

  disconnectedCallback(): void {
    for (const observer of [this.#sizes, this.#nearness, this.#visibility]) observer.disconnect();
    document.removeEventListener("visibilitychange", this.#onVisibility);
    removeEventListener("hashchange", this.#onAddress);
    removeEventListener("beforeunload", this.#onLeaving);
    this.#isOnScreen = false;
    this.#onVisibility();
    // One that is only being moved is back by then. One that is gone lets go of its workspace.
    setTimeout(() => {
      if (!this.isConnected && this.#opening && this.#switcher.savesWork) this.#close();
    });
  }

  #close(): void {
    this.#opening = undefined;
    void this.#switcher.close();
  }

  attributeChangedCallback(name: string, before: string | null, now: string | null): void {
    const hasChanged = this.#opening && before !== now;
    if (name === "storage" && this.isConnected && this.#switcher.savesWork)
      addEventListener("beforeunload", this.#onLeaving);
    if (hasChanged && name === "storage") {
      this.#close();
      if (this.isConnected) void this.#open();
    }
    if (hasChanged && (name === "lesson" || name === "link") && !this.#switcher.savesWork) void this.#switcher.reset();
    this.#redraw();
  }

  get #origin(): Origin {
    const [lesson, link] = [this.getAttribute("lesson"), this.getAttribute("link")];
    if (lesson !== null) return { lesson };
    return link !== null
      ? { link }
      : { script: this.querySelector('script[type="text/logarium"]')?.textContent ?? opening };
  }

  get #address(): Address | undefined {
    return this.hasAttribute("use-url") ? parseAddress(location.hash.slice(1)) : {};
  }

  #open(): Promise<void> {
    this.#opening ??= this.#switcher.open(this.#address ?? {});
    return this.#opening;
  }

  /** Calls take effect in the order in which they were made, also while it loads. */
  async #withScene<T>(use: (scene: Scene) => T): Promise<Awaited<T>> {
    await this.#open();
    await this.#switcher.settled;
    if (!this.#switcher.scene) throw new Error(this.#switcher.problem?.text);
    return await use(this.#switcher.scene);
  }

  #emit(type: string, detail: unknown): void {
    this.dispatchEvent(new CustomEvent(`logarium-${type}`, { detail, bubbles: true }));
  }

  #redraw(): void {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = undefined;
      void this.#draw();
    });
  }

  async #draw(): Promise<void> {
    const { scene, problem } = this.#switcher;
    const layout = readLayout(this, this.#origin, this.#trackWidth, scene?.ui.panel);
    let focused = ancestry(this.#root.activeElement);
    const drawing = ++this.#drawings;
    if (!scene || layout.mistake) {
      render(placeholder(layout, layout.mistake ? { text: layout.mistake, ways: [] } : problem), this.#root);
      keepFocusNear(this.#root, focused);
      return;
    }

    if (this.#motion?.scene !== scene) this.#motion = new Motion(scene, this.#root);
    const motion = this.#motion;
    let frame: Frame<Scene>;
    try {
      const { node, spot, page: file } = scene.inspection ?? {};
      const inspected = node && spot ? { node, path: spot.path, recordOffset: file?.recordOffset ?? null } : undefined;
      const { player, travel } = scene;
      frame = await readFrame(scene, layout, {
        speed: player.speed,
        isInPast: travel.isInPast,
        inspected,
        before: motion.lastView,
      });
      // A later drawing has begun, or will for the scene that has taken this one's place.
      if (drawing !== this.#drawings || scene !== this.#switcher.scene) return;
      if (frame.openPanel === "bytes") scene.refreshInspection(frame.view);
      focused = ancestry(this.#root.activeElement);
      render(page(frame), this.#root);
    } catch (error) {
      // A fault in drawing a panel or a card should not cost the cluster.
      if (error instanceof WebAssembly.RuntimeError || !(scene.ui.panel || scene.card))
        this.#switcher.onCrash(scene, error);
      else {
        scene.closeCard();
        scene.dispatch(actions.openPanel(undefined));
        scene.fail(error);
      }
      return;
    }
    settleCard(scene, this.#root);
    motion.follow(frame);
    afterDrawing(frame, this.#root, focused);
    const trackWidth = this.#root.querySelector(".track")?.clientWidth || this.#trackWidth;
    if (trackWidth !== this.#trackWidth) {
      this.#trackWidth = trackWidth;
      this.#redraw();
    }
  }
}
