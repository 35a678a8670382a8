// <logarium-playground>: its attributes, its methods and its life in a page. drawing.ts draws it.

import { checkRun } from "../arguments.js";
import { loadEngine } from "../engine/load.js";
import type { Outcome } from "../engine/types.js";
import { type Address, parseAddress } from "./address.js";
import { Drawing } from "./drawing.js";
import { listenToProse } from "./figure/prose.js";
import opening from "./opening.scenario";
import { knownScript, type Origin, preload } from "./origin.js";
import type { Scene } from "./scene.js";
import { SceneSwitcher, type Visibility } from "./scene-switcher.js";
import { styles } from "./styles/styles.js";

/** So much of the element, or of the window, is enough to watch it. */
const WELL_IN_SIGHT = 0.6;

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
  static readonly observedAttributes = ["view", "focus", "controls", "lesson", "link", "src", "page", "storage"];
  readonly #root = this.attachShadow({ mode: "open" });
  readonly #switcher: SceneSwitcher = new SceneSwitcher(
    () => ({
      origin: this.#origin,
      storage: this.getAttribute("storage") ?? "memory",
      autoplays: this.hasAttribute("autoplay"),
      usesUrl: this.hasAttribute("use-url"),
      isFigure: !!this.#view?.trim(),
      page: this.#page,
      hasFocus: this.matches(":focus-within"),
    }),
    () => this.#redraw(),
    (type, detail) => this.#emit(type, detail),
  );
  #opening: Promise<void> | undefined;
  readonly #drawing: Drawing = new Drawing(this, this.#root, this.#switcher, () => ({
    view: this.#view,
    focus: this.getAttribute("focus"),
    controls: this.getAttribute("controls"),
    script: knownScript(this.#origin),
  }));
  #onScreen: Visibility = "hidden";
  #connection: AbortController | undefined;

  readonly #sizes = new ResizeObserver(() => this.#redraw());
  readonly #nearness = new IntersectionObserver(
    (entries) => entries.some((entry) => entry.isIntersecting) && this.#open(),
    { rootMargin: "400px" },
  );
  readonly #visibility = new IntersectionObserver(
    (entries) => {
      const { isIntersecting, intersectionRatio = 0, intersectionRect } = entries.at(-1) ?? {};
      const share = Math.max(intersectionRatio, (intersectionRect?.height ?? 0) / innerHeight);
      this.#onScreen = !isIntersecting ? "hidden" : share >= WELL_IN_SIGHT ? "whole" : "partial";
      if (!isIntersecting) this.#drawing.letGrow();
      this.#onVisibility();
    },
    { threshold: [0, 0.2, 0.3, 0.4, 0.5, WELL_IN_SIGHT] },
  );
  readonly #onVisibility = (): void => this.#switcher.setVisibility(document.hidden ? "hidden" : this.#onScreen);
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
    return this.#withScene(async (scene) => {
      const outcomes = await scene.perform(script);
      await scene.playback.ended;
      return outcomes;
    });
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
    this.#connection = new AbortController();
    const { signal } = this.#connection;
    document.addEventListener("visibilitychange", this.#onVisibility, { signal });
    if (this.#switcher.savesWork) addEventListener("beforeunload", this.#onLeaving);
    if (this.hasAttribute("use-url")) addEventListener("hashchange", this.#onAddress, { signal });
    this.addEventListener("click", () => this.#drawing.letGrow(), { signal });
    // A command's error shows in the figure.
    const run = (script: string) => void this.run(script).catch(() => {});
    const pointAt = (subject?: string) =>
      void this.#withScene((scene) => scene.pointAt(subject)).catch((error: unknown) => this.#emit("error", error));
    listenToProse(this, { run, pointAt }, signal);
    loadEngineWhenIdle();
    void preload(this.#origin).then(() => this.#redraw());
    void this.#drawing.now();
  }

  disconnectedCallback(): void {
    for (const observer of [this.#sizes, this.#nearness, this.#visibility]) observer.disconnect();
    this.#connection?.abort();
    removeEventListener("beforeunload", this.#onLeaving);
    this.#onScreen = "hidden";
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
    if (name === "page" && this.#opening) this.#turnToPage();
    if (hasChanged && ["lesson", "link", "src"].includes(name) && !this.#switcher.savesWork)
      void this.#switcher.reset();
    this.#redraw();
  }

  #turnToPage(): void {
    const turn = ({ scriptPages }: Scene) => this.#page !== undefined && scriptPages.turnTo(this.#page);
    this.#withScene(turn).catch(() => {});
  }

  get #page(): number | undefined {
    const page = Number.parseInt(this.getAttribute("page") ?? "", 10);
    return Number.isNaN(page) ? undefined : page;
  }

  /** A script from a file is a figure's, unless `view` is there and empty. */
  get #view(): string | null {
    return this.getAttribute("view") ?? (this.hasAttribute("src") ? "log" : null);
  }

  get #origin(): Origin {
    const [lesson, link, src] = ["lesson", "link", "src"].map((name) => this.getAttribute(name) ?? undefined);
    if (lesson !== undefined) return { lesson };
    if (link !== undefined) return { link };
    if (src !== undefined) return { src };
    return { script: this.querySelector('script[type="text/logarium"]')?.textContent ?? opening };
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
    this.#drawing.soon();
  }
}
