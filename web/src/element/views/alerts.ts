import { html, nothing, type TemplateResult } from "lit/html.js";
import { saveAlert } from "../alerts.js";
import type { Alert, Scene } from "../scene.js";
import type { Drawn } from "./widgets.js";

export function alertBar(
  { text, ways }: Alert,
  attempt = (take: () => unknown) => take(),
  more: Drawn = nothing,
): TemplateResult {
  return html`<div class="alert">
    <p role="alert">${text}</p>
    <div class="row">${ways.map(([label, take]) => html`<button @click=${() => attempt(take)}>${label}</button>`)}${more}</div>
  </div>`;
}

export function alerts(scene: Scene): unknown {
  const attempt = async (take: () => unknown) =>
    Promise.resolve()
      .then(take)
      .catch((error: unknown) => scene.fail(error));
  const dismiss = html`<button class="quiet" aria-label="Dismiss" @click=${() => scene.setAlert(undefined)}>✕</button>`;
  const { failure } = scene.autosave;
  const ofSaving = failure && saveAlert(scene, failure);
  return [
    scene.alert ? alertBar(scene.alert, attempt, dismiss) : nothing,
    ofSaving ? alertBar(ofSaving, attempt) : nothing,
  ];
}
