import { html, type TemplateResult } from "lit/html.js";
import { opens } from "../cards/card.js";
import { openFilesCard } from "../cards/files.js";
import type { Frame } from "./page.js";

const STATES = { memory: "In memory only", failed: "Not saved", saving: "Saving…", saved: "Saved" };

export function header({ scene, restart }: Frame): TemplateResult {
  const { state } = scene.autosave;
  const explain = () => {
    const { failure } = scene.autosave;
    if (failure) return html`<p>${failure} The last save is whole, and Logarium keeps trying.</p>`;
    return scene.workspace.store
      ? html`<p>Every node's files are kept in this browser. After a reload, the nodes restart from them.</p>`
      : html`<p>Nothing is stored. This cluster is gone when the page closes.</p>`;
  };
  const confirm = () => html`<p>This discards the cluster and all its records.</p>
    <button class="danger" @click=${() => restart()}>Discard and start over</button>`;
  return html`<header>
    <h1>Logarium</h1>
    <span class="tagline">Kafka in a glass tank</span>
    <button class="quiet save ${state}" @click=${opens(scene, "Saving", explain)}>${STATES[state]}</button>
    <button class="quiet" @click=${opens(scene, "Open files", () => openFilesCard(scene))}>Open files</button>
    <button class="quiet" @click=${opens(scene, "Start over?", confirm)}>Start over</button>
  </header>`;
}
