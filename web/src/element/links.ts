// The addresses that the page hands out.
import type { Scene } from "./scene.js";
import { describeSharedView } from "./shared-view.js";

export const STILL_COMPARING =
  "Another version of Logarium saved this cluster. Its script is being replayed to see whether it still leads here. Try again in a moment.";

/** Where dist/ is served from. A bundler that has taken the library in has left the rest of the site behind. */
export function siteUrl(): URL | undefined {
  const isInPlace = /^https?:.*\/logarium\.js(\?|$)/.test(import.meta.url) && !import.meta.url.includes("/.vite/");
  return isInPlace ? new URL(".", import.meta.url) : undefined;
}

/** A page that opens links: this one if it does, or else the site's. */
export function playgroundUrl(): string | undefined {
  // A poster is drawn without a page, and shows the link where its figure will have it.
  if (!globalThis.document) return "index.html";
  if (document.querySelector("logarium-playground[use-url]")) return location.href.replace(/#.*/s, "");
  return siteUrl() && String(new URL("index.html", siteUrl()));
}

/** Nothing, if the scene's script alone leads to its cluster. */
export function whyNoScript({ engine }: Scene): string | undefined {
  if (engine.needsComparing()) return STILL_COMPARING;
  if (engine.isReplayable()) return undefined;
  return "This cluster rests on files that its script cannot rebuild, so it can be shared only as a zip.";
}

export function shareLink(scene: Scene): string {
  scene.playback.stop();
  const problem = whyNoScript(scene);
  if (problem) throw new Error(problem);
  return `${playgroundUrl() ?? ""}#run=${scene.engine.link(describeSharedView(scene))}`;
}
