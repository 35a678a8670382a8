// What a template cannot say: where to scroll, and where the focus goes.
import type { HighlightTarget } from "../../engine/types.js";
import type { ClusterScene } from "../cluster-scene.js";
import type { Frame } from "../frame.js";
import { actions } from "../ui-state.js";
import { revealSelection } from "./bytes.js";
import { revealRerun } from "./ledger.js";

const SCROLL_MARGIN = 8;

/** An element and those around it, innermost first. */
export function ancestry(element: Element | null): Element[] {
  return element ? [element, ...ancestry(element.parentElement)] : [];
}

/** `focused` is the ancestry of what had the focus before. */
export function afterDrawing(frame: Frame<ClusterScene>, root: ShadowRoot, focused: Element[]): void {
  const { scene, view, draft } = frame;
  const { toReveal } = scene.ui;
  const wasInFields = focused.some((element) => element.matches(".fields"));
  revealNews(scene, root, wasInFields);
  keepFocusNear(root, focused);
  if (toReveal) {
    const name = CSS.escape(`${toReveal.topic}-${toReveal.index}`);
    scrollStageTo(root, `.partition[data-partition="${name}"], .broker .leader[data-partition="${name}"]`);
    scene.dispatch(actions.turnToPartition(view.firstPartition));
  }
  revealHighlights(root, scene.local?.shownHighlights ?? []);
  // Once it has been seen, the form stays with its topic and its producer, whichever others come or go.
  const { topic, by } = draft;
  if (!scene.running && (topic !== scene.ui.draft.topic || by !== scene.ui.draft.by))
    scene.dispatch(actions.editDraft({ topic, by }));
}

function scrollStageTo(root: ShadowRoot, selector: string, toTop = false): void {
  const stage = root.querySelector(".middle");
  scrollWithin(stage, stage?.querySelector(selector), toTop);
}

/** As little as is needed unless `toTop`, and never the page around the element. */
function scrollWithin(stage: Element | null, element: Element | null | undefined, toTop = false): void {
  const wanted = element?.getBoundingClientRect();
  if (!stage || !wanted) return;
  const { top, bottom } = stage.getBoundingClientRect();
  const [above, below] = [wanted.top - top - SCROLL_MARGIN, wanted.bottom - bottom + SCROLL_MARGIN];
  stage.scrollTop += toTop ? above : Math.min(above, Math.max(0, below));
}

const revealedHighlights = new WeakMap<ShadowRoot, string>();

/** Once for each highlight and each size, so that it never fights a person's own scrolling. The first matters most. */
function revealHighlights(root: ShadowRoot, targets: readonly HighlightTarget[]): void {
  const marks = [...root.querySelectorAll(".spotlight .rings rect, .spotlight .pointer")];
  const key = JSON.stringify([targets, marks.length, root.querySelector(".middle")?.clientHeight]);
  if (revealedHighlights.get(root) === key) return;
  revealedHighlights.set(root, key);
  for (const mark of marks.toReversed()) scrollWithin(mark.closest(".middle, .detail .scroller"), mark);
}

/** When a button goes away as it is pressed, the keyboard goes on from where it was. */
export function keepFocusNear(root: ShadowRoot, focused: Element[]): void {
  const nearest = focused[0] && (focused.find((element) => element.isConnected) ?? root.querySelector(".page"));
  if (!(nearest instanceof HTMLElement) || nearest === focused[0] || document.activeElement !== document.body) return;
  if (nearest.tabIndex < 0) nearest.tabIndex = -1;
  nearest.focus({ preventScroll: true });
}

const newsOf = ({ ui: { panel, subject, markedEvent }, inspection, transcript, local }: ClusterScene) => ({
  panel,
  subject,
  spot: inspection?.spot,
  transcript,
  markedEvent,
  rerun: local?.rerun,
  otherRun: local?.rerun?.other,
});
type News = ReturnType<typeof newsOf>;

const revealed = new WeakMap<ClusterScene, News>();

/** Scrolls to what is new. It does so once, so that it never fights a person's own scrolling. */
function revealNews(scene: ClusterScene, root: ShadowRoot, wasInFields: boolean): void {
  const [before, now] = [revealed.get(scene), newsOf(scene)];
  const hasChanged = (name: keyof News) => !!before && before[name] !== now[name];
  if (before && !(Object.keys(now) as (keyof News)[]).some(hasChanged)) return;
  revealed.set(scene, now);
  root.querySelector(".transcript")?.scrollTo(0, 1e9);
  revealSelection(root, wasInFields);
  if (hasChanged("rerun") || hasChanged("otherRun")) revealRerun(root);
  if (hasChanged("panel") || hasChanged("subject") || hasChanged("spot")) keepSubjectInSight(scene, root);
  if (hasChanged("panel") || hasChanged("subject")) moveFocus(scene, root);
}

/** The panel takes room from the stage. Above a sheet little is left, so the subject goes to the top of that. */
function keepSubjectInSight({ ui }: ClusterScene, root: ShadowRoot): void {
  const [stage, detail] = [".middle", ".whole .detail"].map((selector) => root.querySelector<HTMLElement>(selector));
  const isSheet = !!stage && !!detail && detail.offsetTop > stage.offsetTop;
  const subject = ':is(.chip, .name)[aria-current="true"], :is(.single, .replica):has(.inspected)';
  if (stage?.querySelector(subject)) scrollStageTo(root, subject, isSheet);
  else if (isSheet && !ui.subject) scrollStageTo(root, ".partition, .broker", true);
}

const openers = new WeakMap<ShadowRoot, HTMLElement>();

/** Into the panel when a person has opened it, and back when it closes. A script that opens one moves nothing. */
function moveFocus(scene: ClusterScene, root: ShadowRoot): void {
  const [active, detail] = [root.activeElement, root.querySelector<HTMLElement>(".detail")];
  if (!scene.ui.panel && document.activeElement === document.body) openers.get(root)?.focus({ preventScroll: true });
  if (!scene.ui.panel) openers.delete(root);
  else if (active instanceof HTMLElement && !active.closest(".caption, .detail") && !scene.running) {
    openers.set(root, active);
    detail?.focus({ preventScroll: true });
    detail?.scrollIntoView({ block: "nearest" });
  }
}
