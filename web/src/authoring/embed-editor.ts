// Embed: a figure's script beside its preview, and the snippets that put that same figure on another page.
import { live } from "lit/directives/live.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import { download } from "../element/download.js";
import { layoutOf, VIEWS } from "../element/layout.js";
import { runToPage } from "../element/lesson/run-to-page.js";
import type { Scene } from "../element/scene.js";
import { copyable } from "../element/views/widgets.js";
import { Driver } from "../engine/driver.js";
import { messageOf } from "../engine/errors.js";
import { checked, ScriptError } from "../engine/script-error.js";
import { pictureOfScript } from "../picture/index.js";
import { Translation } from "../translation/translation.js";
import { scriptOfScene } from "./script-of-scene.js";
import { type Figure, fenceOf, frameOf, linkOf, type Posters, tagOf } from "./snippets.js";

const TYPING_PAUSE_MS = 350;
/** A post's column on a laptop, and on a phone. */
const POSTER_WIDTHS = { wide: 680, narrow: 362 };

const FORMS = {
  tag: "With a script tag and a poster",
  frame: "As an iframe, for sites that allow no scripts",
  link: "As a link",
  fence: "As a Markdown block",
};
type Form = keyof typeof FORMS;

export class EmbedEditor {
  #script: string;
  #views: string[];
  #focus = "";
  #controls = "";
  #form: Form = "tag";
  /** The last one that had no mistake, which the preview and the snippets show. */
  #figure: Figure | undefined;
  #posters: Posters | undefined;
  #mistake: { line: number; text: string } | undefined;
  #checking: AbortController | undefined;
  readonly #preview = Object.assign(document.createElement("div"), { className: "preview" });

  constructor(
    private readonly scene: Scene,
    private readonly site: URL,
  ) {
    const { story, scriptPages, ui } = scene;
    this.#script = scriptOfScene(scene);
    const offersSomething = story.buttons.length + story.controls.length > 0 || scriptPages.length > 1;
    this.#views = [ui.arrangement === "broker" ? "map" : "log", ...(offersSomething ? [] : ["time"])];
    // The preview's events are not the playground's.
    for (const type of ["ready", "outcome", "event", "error"])
      this.#preview.addEventListener(`logarium-${type}`, (event) => event.stopPropagation());
    new ResizeObserver(() => scene.redraw()).observe(this.#preview);
    void this.#check(0);
  }

  draw(): TemplateResult {
    const mistake = this.#mistake;
    const edit = (change: (text: string) => void) => (event: Event) => {
      change((event.target as HTMLInputElement).value);
      void this.#check(TYPING_PAUSE_MS);
    };
    const toggle = (name: string) => () => {
      const views = VIEWS.filter((each) => this.#views.includes(each) !== (each === name));
      // With no view, it would be the whole playground.
      this.#views = views.length > 0 ? views : this.#views;
      void this.#check(0);
    };
    const view = (name: string) =>
      html`<label class="check"><input type="checkbox" .checked=${live(this.#views.includes(name))} @change=${toggle(name)} />${name}</label>`;
    const setScript = (text: string) => {
      this.#script = text;
    };
    const setFocus = (text: string) => {
      this.#focus = text.trim();
    };
    const setControls = (text: string) => {
      this.#controls = text.trim();
    };
    return html`<div class="editor">
      <div class="source">
        <label class="text">Script<textarea rows="12" wrap="off" spellcheck="false" autocapitalize="off" aria-invalid=${!!mistake}
          .style=${`--mistake:${mistake?.line ?? -9}`} .value=${this.#script} @input=${edit(setScript)}></textarea></label>
        ${mistake ? html`<p class="refusal" role="alert">${mistake.text}</p>` : nothing}
        <div class="row" role="group" aria-label="Views">${VIEWS.map(view)}</div>
        <div class="form">
          <label>Focus<input placeholder="a topic or a partition" autocapitalize="off" @input=${edit(setFocus)} /></label>
          <label>Controls<input placeholder="jumps reset open" autocapitalize="off" @input=${edit(setControls)} /></label>
          <button @click=${() => download("figure.scenario", new Blob([`${this.#script}\n`]))}>Download the script</button>
        </div>
      </div>
      ${this.#preview}
      <div class="result">${this.#snippet()}</div>
    </div>`;
  }

  #snippet(): unknown {
    const figure = this.#figure;
    if (this.#mistake) return html`<p class="hint">Mend the script to get its snippet.</p>`;
    if (!figure) return html`<p class="hint" role="status">Running the script…</p>`;
    const choose = (form: Form) => () => {
      this.#form = form;
      this.scene.redraw();
    };
    const kind = (form: Form) =>
      html`<label class="check"><input type="radio" name="form" .checked=${form === this.#form} @change=${choose(form)} />${FORMS[form]}</label>`;
    // A frame cannot grow, so it gets the room that a phone needs.
    const frameHeight = Math.max(this.#preview.clientHeight, this.#posters?.narrow.height ?? 0);
    const snippets: Record<Form, () => string> = {
      tag: () => tagOf(figure, this.#posters),
      frame: () => frameOf(figure, frameHeight),
      link: () => linkOf(figure),
      fence: () => fenceOf(figure),
    };
    return html`<div class="row">${(Object.keys(FORMS) as Form[]).map(kind)}</div>
      <div aria-busy=${this.#checking !== undefined}>${copyable("Snippet", snippets[this.#form](), 4)}</div>
      <p><small>Readers load Logarium from ${this.site.href}, so publish it at an address that they can reach.</small></p>`;
  }

  /** Runs every page, so that a mistake on a late one shows at once. */
  async #check(delayMs: number): Promise<void> {
    this.#checking?.abort();
    const checking = new AbortController();
    this.#checking = checking;
    this.scene.redraw();
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    // A script may run for ever, so it is stopped when the editor is closed.
    const watch = setInterval(() => this.scene.card || checking.abort(), TYPING_PAUSE_MS);
    try {
      checking.signal.throwIfAborted();
      await this.#build(checking.signal);
      this.#mistake = undefined;
    } catch (error) {
      if (checking.signal.aborted) return;
      const line = error instanceof ScriptError ? error.line : 0;
      this.#mistake = { line, text: line > 0 ? `Line ${line}: ${messageOf(error)}` : messageOf(error) };
    } finally {
      clearInterval(watch);
    }
    this.#checking = undefined;
    this.scene.redraw();
  }

  async #build(signal: AbortSignal): Promise<void> {
    const { bindings } = this.scene.workspace;
    // What pastes have become has none of their secrets.
    const script = checked(Translation.of(this.#script, this.scene.engine, true))?.script ?? this.#script;
    const asked = { view: this.#views.join(" "), focus: this.#focus, controls: this.#controls };
    const { mistake } = layoutOf(asked, 0, 0);
    if (mistake) throw new Error(mistake);
    const driver = new Driver(new bindings.Engine());
    await runToPage(driver, script, Number.POSITIVE_INFINITY, signal).finally(() => driver.engine.free());

    const attributes = Object.entries(asked).filter(([, value]) => value !== "");
    const poster = (width: number) =>
      pictureOfScript(bindings, script, { ...Object.fromEntries(attributes), width, signal });
    const posters = { wide: await poster(POSTER_WIDTHS.wide), narrow: await poster(POSTER_WIDTHS.narrow) };
    signal.throwIfAborted();
    this.#figure = { script, attributes, code: bindings.encodeLink(script, "{}"), site: this.site };
    this.#posters = posters;
    const preview = document.createElement("logarium-playground");
    for (const [name, value] of attributes) preview.setAttribute(name, value);
    preview.append(Object.assign(document.createElement("script"), { type: "text/logarium", textContent: script }));
    this.#preview.replaceChildren(preview);
  }
}
