// What a template cannot say: where to scroll, and where the focus goes.
import type { Scene } from "../scene.js";
import { revealSelection } from "./bytes.js";
import { revealRerun } from "./ledger.js";
import { moveMessages } from "./messages.js";

/** An element and those around it, innermost first. */
export function ancestry(element: Element | null): Element[] {
  return element ? [element, ...ancestry(element.parentElement)] : [];
}

/** `focused` is the ancestry of what had the focus before. */
export function afterDrawing(scene: Scene, root: ShadowRoot, focused: Element[]): void {
  moveMessages(scene, root);
  revealNews(
    scene,
    root,
    focused.some((element) => element.matches(".fields")),
  );
  keepFocusNear(root, focused);
}

/** When a button goes away as it is pressed, the keyboard goes on from where it was. */
export function keepFocusNear(root: ShadowRoot, focused: Element[]): void {
  const nearest = focused[0] && (focused.find((element) => element.isConnected) ?? root.querySelector(".page"));
  if (!(nearest instanceof HTMLElement) || nearest === focused[0] || document.activeElement !== document.body) return;
  if (nearest.tabIndex < 0) nearest.tabIndex = -1;
  nearest.focus({ preventScroll: true });
}

const newsOf = ({ ui: { panel, markedEvent }, inspection, transcript, rerun }: Scene) => ({
  panel,
  spot: inspection?.spot,
  transcript,
  markedEvent,
  rerun,
  otherRun: rerun?.other,
});
type News = ReturnType<typeof newsOf>;

const revealed = new WeakMap<Scene, News>();

/** Scrolls to what is new. It does so once, so that it never fights a person's own scrolling. */
function revealNews(scene: Scene, root: ShadowRoot, wasInFields: boolean): void {
  const [before, now] = [revealed.get(scene), newsOf(scene)];
  const hasChanged = (name: keyof News) => !!before && before[name] !== now[name];
  if (before && !(Object.keys(now) as (keyof News)[]).some(hasChanged)) return;
  revealed.set(scene, now);
  root.querySelector(".transcript")?.scrollTo(0, 1e9);
  revealSelection(root, wasInFields);
  if (hasChanged("rerun") || hasChanged("otherRun")) revealRerun(root);
  // A script may open a panel too, and must not move the page around it.
  const isByHand = root.activeElement && !root.activeElement.closest(".caption") && !scene.running;
  if (hasChanged("panel") && isByHand) root.querySelector(".panel")?.scrollIntoView({ block: "nearest" });
}
