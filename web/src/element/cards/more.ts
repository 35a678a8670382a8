// What the header has no room for.
import { html, type TemplateResult } from "lit/html.js";
import { siteUrl, whyNoScript } from "../links.js";
import type { Scene } from "../scene.js";
import { actions } from "../ui-state.js";
import { attemptFromCard } from "./card.js";

const loadAuthoring = () =>
  import("../../authoring/authoring.js").catch(() => {
    throw new Error("That part of Logarium could not be downloaded. Check your connection, and try again.");
  });

async function openEmbedEditor(scene: Scene): Promise<void> {
  scene.player.pause();
  const [site, anchor] = [siteUrl(), scene.card?.anchor];
  if (!site)
    throw new Error(
      "A figure loads Logarium from a web server, and this page is not on one. Put the dist folder on your site, open it there, and embed from that page.",
    );
  const problem = whyNoScript(scene);
  if (problem) throw new Error(problem);
  const editor = new (await loadAuthoring()).EmbedEditor(scene, site);
  if (anchor) scene.openCard({ anchor, title: "Embed this scene", body: () => editor.draw() });
}

export function moreCard(scene: Scene): TemplateResult {
  const startOver = () => {
    scene.closeCard();
    return scene.switcher.restart();
  };
  const save = (format: "svg" | "png") => (event: Event) => {
    const scheme = getComputedStyle(event.target as Element).colorScheme;
    const isDark = scheme === "dark" || (scheme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
    return attemptFromCard(scene, async () =>
      (await loadAuthoring()).savePicture(scene, format, isDark ? "dark" : "light"),
    );
  };
  return html`<div class="offers">
      <button @click=${() => attemptFromCard(scene, () => openEmbedEditor(scene))}>Embed</button>
      <small>Put this scene in a page of yours.</small>
      <button @click=${save("svg")}>Save as SVG</button>
      <small>A drawing of the stage, at any size.</small>
      <button @click=${save("png")}>Save as PNG</button>
      <small>The same, for a slide or a chat.</small>
      <button @click=${startOver}>Start over</button>
      <small>What is here is kept as another future.</small>
    </div>
    <label class="check"><input type="checkbox" .checked=${scene.ui.showsInternalTopics}
      @change=${() => scene.dispatch(actions.toggleInternalTopics())} />Draw the internal topics too</label>`;
}
