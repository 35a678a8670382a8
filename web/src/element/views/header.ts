import { html, type TemplateResult } from "lit/html.js";
import { opens } from "../cards/card.js";
import { embedCard } from "../cards/embed.js";
import { openFilesCard } from "../cards/files.js";
import { lessonsCard } from "../cards/lessons.js";
import { shareCard } from "../cards/share.js";
import { workspacesCard } from "../cards/workspaces.js";
import type { Frame } from "../frame.js";
import type { Scene } from "../scene.js";

const STATES = { memory: "In memory only", failed: "Not saved", saving: "Saving…", saved: "Saved" };

export function header({ scene }: Frame<Scene>): TemplateResult {
  const state = scene.saveState;
  const { source, keptId, whyCopy } = scene.keeper;
  const name = source.kind === "workspace" ? source.name + (source.name && (keptId || whyCopy) ? " (copy)" : "") : "";
  // Each of these cards has a state of its own, which begins when it opens.
  const button = (label: string, title: string, make: (scene: Scene) => () => TemplateResult, className = "") =>
    html`<button class="quiet ${className}" @click=${(event: Event) => opens(scene, title, make(scene))(event)}>${label}</button>`;
  return html`<header>
    <h1>Logarium</h1>
    ${button("Lessons", "Lessons", () => () => lessonsCard(scene), "lessons")}
    <span class="tagline">Kafka in a glass tank</span>
    <span class="saving-place">
      <span class="workspace" title=${name}>${name}</span>
      ${button(STATES[state], "Workspaces", workspacesCard, `save ${state}`)}
    </span>
    <span class="row">
      ${button("Open files", "Open files", () => () => openFilesCard(scene))}
      ${button("Share", "Share this run", shareCard)}
      ${button("Embed", "Embed this scene", embedCard)}
      <button class="quiet" title="What is here is kept as another future" @click=${() => scene.switcher.restart()}>Start over</button>
    </span>
  </header>`;
}
