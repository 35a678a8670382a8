// Above a lesson or a run from elsewhere: its title, the way back, and how far the reader has come.
import lessons from "all:lessons";
import { html, nothing } from "lit/html.js";
import { futuresButton } from "../cards/kept.js";
import type { Scene } from "../scene.js";
import { actions } from "../ui-state.js";
import type { Drawn } from "./widgets.js";

const MOST_DOTS = 9;

/** The other futures are offered beside the timeline, or here where that is not drawn. */
export function visitBar(scene: Scene, hasTime: boolean): Drawn {
  const { switcher, scriptPages, ui } = scene;
  const isVisit = scene === switcher.visit;
  const title = lessons.find(({ name }) => name === scene.lesson)?.title ?? (isVisit ? "A run from elsewhere" : "");
  if (!title && !ui.layers) return nothing;
  const dots = Array.from(
    { length: Math.min(scriptPages.length, MOST_DOTS) },
    (_, at) => html`<i class=${at < scriptPages.number ? "seen" : ""}></i>`,
  );
  const explore = html`<button class="link" aria-pressed=${ui.showsEverything} @click=${() => scene.dispatch(actions.toggleEverything())}>${ui.showsEverything ? "Fewer controls" : "Explore"}</button>`;
  return html`<div class="visit-bar">
    ${isVisit ? html`<button class="quiet leave" aria-label="Back to my cluster" @click=${() => switcher.goHome()}>‹ <span>Back to my cluster</span></button>` : nothing}
    ${title ? html`<h2>${title}</h2>` : nothing}
    <span class="dots" aria-hidden="true">${scriptPages.length > 1 ? dots : nothing}</span>
    ${hasTime ? nothing : futuresButton(scene)}
    ${ui.layers ? explore : nothing}
  </div>`;
}
