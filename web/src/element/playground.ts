// <logarium-playground>: its attributes and its life in a page. What it draws is in views/.
import { html, render } from "lit/html.js";
import { messageOf } from "../engine/errors.js";
import { Workspace } from "../engine/workspace.js";
import { settleCard } from "./cards/card.js";
import opening from "./opening.scenario";
import { Scene } from "./scene.js";
import { styles } from "./styles/styles.js";
import { afterDrawing, page, partsNamed } from "./views/page.js";

export class LogariumPlayground extends HTMLElement {
  static readonly observedAttributes = ["view", "focus"];
  readonly #root = this.attachShadow({ mode: "open" });
  #scene: Scene | undefined;
  #opening: Promise<void> | undefined;
  #problem: string | undefined;
  #frame: number | undefined;
  #trackWidth = 600;
  #isNear = false;

  readonly #sizes = new ResizeObserver(() => this.#redraw());
  readonly #nearness = new IntersectionObserver(
    (entries) => {
      this.#isNear = entries.at(-1)?.isIntersecting ?? false;
      if (this.#isNear) this.#opening ??= this.#open();
      this.#onVisibility();
    },
    { rootMargin: "300px" },
  );
  readonly #onVisibility = (): void => this.#scene?.player.setVisible(this.#isNear && !document.hidden);

  connectedCallback(): void {
    this.#root.adoptedStyleSheets = [styles()];
    this.#sizes.observe(this);
    this.#nearness.observe(this);
    document.addEventListener("visibilitychange", this.#onVisibility);
    this.#draw();
  }

  disconnectedCallback(): void {
    this.#sizes.disconnect();
    this.#nearness.disconnect();
    document.removeEventListener("visibilitychange", this.#onVisibility);
    this.#isNear = false;
    this.#onVisibility();
  }

  attributeChangedCallback(): void {
    this.#redraw();
  }

  get #script(): string {
    return this.querySelector('script[type="text/logarium"]')?.textContent ?? opening;
  }

  async #open(): Promise<void> {
    try {
      const storage = this.getAttribute("storage") ?? "memory";
      let note: string | undefined;
      const workspace = await Workspace.open(storage).catch((error: unknown) => {
        if (error instanceof TypeError) throw error;
        note = `${messageOf(error)} Nothing stored was changed, and this cluster is in memory only.`;
        return Workspace.open("memory");
      });
      await this.#begin(workspace, workspace.driver.engine.hasCluster() ? undefined : this.#script);
      if (note) this.#scene?.show({ caption: note });
    } catch (error) {
      this.#problem = `Logarium could not start. ${messageOf(error)}`;
    }
    this.#redraw();
  }

  async #begin(workspace: Workspace, script: string | undefined): Promise<void> {
    const scene = new Scene(workspace, () => this.#redraw());
    this.#scene = scene;
    if (script === undefined) scene.caption = "Welcome back. The brokers have restarted from the files that you left.";
    else if (await scene.run(script)) scene.notice = undefined;
    this.#onVisibility();
    if (this.hasAttribute("autoplay")) scene.player.play();
  }

  async #restart(script = this.#script): Promise<void> {
    if (!this.#scene) return;
    this.#scene.stop();
    this.#scene.autosave.stop();
    this.#scene.workspace.clear();
    await this.#begin(this.#scene.workspace, script);
  }

  #redraw(): void {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = undefined;
      this.#draw();
    });
  }

  #draw(): void {
    const scene = this.#scene;
    const parts = partsNamed(this.getAttribute("view"));
    if (!scene || typeof parts === "string") {
      const problem = this.#problem ?? (typeof parts === "string" ? parts : undefined);
      render(
        html`<p class="waiting" role=${problem ? "alert" : "status"}>${problem ?? "Starting the cluster…"}</p>`,
        this.#root,
      );
      return;
    }
    const layout = { parts, focus: this.getAttribute("focus"), trackWidth: this.#trackWidth, width: this.clientWidth };
    const wasInFields = !!this.#root.activeElement?.closest(".fields");
    render(page(scene, { ...layout, restart: (script) => this.#restart(script) }), this.#root);
    settleCard(scene, this.#root);
    afterDrawing(scene, this.#root, wasInFields);
    const trackWidth = this.#root.querySelector(".track")?.clientWidth || this.#trackWidth;
    if (trackWidth !== this.#trackWidth) {
      this.#trackWidth = trackWidth;
      this.#redraw();
    }
  }
}
