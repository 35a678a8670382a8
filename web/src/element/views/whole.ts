// What stands in for a view that needs the whole engine, while a figure still runs on the light one.
import { html, type TemplateResult } from "lit/html.js";
import type { Scene } from "../scene.js";

export const LOADING = "Loading the rest of Logarium…";

/** Asks for the whole engine too. It gives nothing once that is here. */
export function awaitingWhole(scene: Scene): TemplateResult | undefined {
  if (!scene.workspace.isLight) return undefined;
  if (scene.wholeProblem !== undefined) {
    return html`<p role="alert">This needs the rest of Logarium, which did not load: ${scene.wholeProblem}</p>
      <p><button @click=${() => scene.show({ wholeProblem: undefined })}>Try again</button></p>`;
  }
  void scene.becomeWhole();
  return html`<p class="hint" role="status">${LOADING}</p>`;
}
