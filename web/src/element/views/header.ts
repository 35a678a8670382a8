import { html, type TemplateResult } from "lit/html.js";
import { opens } from "../cards/card.js";
import { openFilesCard } from "../cards/files.js";
import { lessonsCard } from "../cards/lessons.js";
import { moreCard } from "../cards/more.js";
import { shareCard } from "../cards/share.js";
import { workspacesCard } from "../cards/workspaces.js";
import type { Frame } from "../frame.js";
import type { Scene } from "../scene.js";
import { actions } from "../ui-state.js";

const STATES = { memory: "In memory only", failed: "Not saved", saving: "Saving…", saved: "Saved" };

export function header({ scene, openPanel }: Frame<Scene>): TemplateResult {
  const state = scene.saveState;
  const { source, keptId, whyCopy } = scene.keeper;
  const name = source.kind === "workspace" ? source.name + (source.name && (keptId || whyCopy) ? " (copy)" : "") : "";
  // Each of these cards has a state of its own, which begins when it opens.
  const opensNew = (title: string, make: (scene: Scene) => () => TemplateResult) => (event: Event) =>
    opens(scene, title, make(scene))(event);
  const isInspecting = openPanel === "bytes" && !!scene.ownFiles && scene.inspection === scene.ownFiles;
  const isLearning = !!scene.lesson && !isInspecting;
  const toPlayground = () => (isLearning ? scene.switcher.goHome() : scene.dispatch(actions.openPanel(undefined)));
  return html`<header>
    <h1>Logarium</h1>
    <nav aria-label="Ways in">
      <button aria-current=${isLearning && "page"} @click=${opens(scene, "Lessons", () => lessonsCard(scene))}>Learn</button>
      ${isLearning || isInspecting ? html`<button @click=${toPlayground}>Playground</button>` : html`<span aria-current="page">Playground</span>`}
      <button aria-current=${isInspecting && "page"} @click=${opens(scene, "Inspect files", () => openFilesCard(scene))}>Inspect files</button>
    </nav>
    <span class="saving-place">
      <span class="workspace" title=${name}>${name}</span>
      <button class="quiet save ${state}" @click=${opensNew("Workspaces", workspacesCard)}>${STATES[state]}</button>
    </span>
    <button @click=${opensNew("Share this run", shareCard)}>Share</button>
    <button @click=${opens(scene, "More", () => moreCard(scene))}>More</button>
  </header>`;
}
