// Commands that the detail panel issues.
import { html, type TemplateResult } from "lit/html.js";
import type { Controls } from "../controls.js";
import { actions } from "../ui-state.js";

export type Offer = [label: string, command: string, meaning: string];

/** If it goes wrong, the top of the panel says why, or that of the card which is open over it. */
export async function runFromPanel(scene: Controls, command: string): Promise<void> {
  const isFine = await scene.run(command);
  const refusal = isFine ? undefined : scene.notice?.text;
  if (scene.card) scene.openCard(Object.assign(scene.card, { error: refusal }));
  else scene.dispatch(actions.showRefusal(refusal));
}

export function offered(scene: Controls, offers: Offer[]): TemplateResult {
  // The second click of two would hit whichever offer has taken the first one's place.
  const take = (command: string) => (event: MouseEvent) => event.detail < 2 && runFromPanel(scene, command);
  const row = ([label, command, meaning]: Offer) =>
    html`<button title=${command} @click=${take(command)}>${label}</button><small>${meaning}</small>`;
  return html`<div class="offers">${offers.map(row)}</div>`;
}
