// What the header has no room for.
import { html, type TemplateResult } from "lit/html.js";
import type { Scene } from "../scene.js";
import { actions } from "../ui-state.js";
import { opens } from "./card.js";
import { embedCard } from "./embed.js";

export function moreCard(scene: Scene): TemplateResult {
  const startOver = () => {
    scene.closeCard();
    return scene.switcher.restart();
  };
  return html`<div class="offers">
      <button @click=${(event: Event) => opens(scene, "Embed this scene", embedCard(scene))(event)}>Embed</button>
      <small>Put this scene in a page of yours.</small>
      <button @click=${startOver}>Start over</button>
      <small>What is here is kept as another future.</small>
    </div>
    <label class="check"><input type="checkbox" .checked=${scene.ui.showsInternalTopics}
      @change=${() => scene.dispatch(actions.toggleInternalTopics())} />Draw the internal topics too</label>`;
}
