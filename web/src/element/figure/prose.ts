// The text around a figure. Any element with `data-figure` and the figure's id can point at a thing in it with
// `data-highlight`, run commands with `data-run`, and turn it to a page with `data-page` as it scrolls by.

import { prefersReducedMotion } from "../speeds.js";

export interface ProseTarget {
  /** Without a subject, it stops pointing. */
  pointAt(subject: string | undefined): void;
  run(script: string): void;
}

/** Until `signal` is aborted. */
export function listenToProse(figure: HTMLElement, target: ProseTarget, signal: AbortSignal): void {
  const root = figure.getRootNode();
  if (!figure.id || !(root instanceof Document || root instanceof ShadowRoot)) return;
  const selector = `[data-figure="${CSS.escape(figure.id)}"]`;
  const sourceOf = (event: Event) =>
    event.target instanceof Element ? event.target.closest<HTMLElement>(selector) : null;

  let pointing: HTMLElement | null = null;
  const point = (source: HTMLElement | null) => {
    const next = source?.dataset.highlight === undefined ? null : source;
    if (next !== pointing) target.pointAt(next?.dataset.highlight);
    pointing = next;
  };
  // A finger does not hover, so what it has touched stays pointed at until it touches something else.
  for (const type of ["pointerover", "focusin"])
    root.addEventListener(type, (event) => point(sourceOf(event)), { signal });
  root.addEventListener("focusout", (event) => sourceOf(event) === pointing && point(null), { signal });
  const onClick = (event: Event) => {
    const source = sourceOf(event);
    const { run, highlight } = source?.dataset ?? {};
    if (run === undefined && highlight === undefined) return;
    event.preventDefault();
    if (run !== undefined) target.run(run);
    point(source);
    figure.scrollIntoView({ block: "nearest", behavior: prefersReducedMotion() ? "auto" : "smooth" });
  };
  root.addEventListener("click", onClick, { signal });

  const turn = (entries: IntersectionObserverEntry[]) => {
    const { page } =
      (entries.findLast((entry) => entry.isIntersecting)?.target as HTMLElement | undefined)?.dataset ?? {};
    if (page) figure.setAttribute("page", page);
  };
  // A paragraph counts while it crosses a line two thirds down the window, which is below a figure that sticks to the top.
  const observer = new IntersectionObserver(turn, { rootMargin: "-67% 0px -33% 0px" });
  const observe = () => {
    for (const step of root.querySelectorAll(`${selector}[data-page]`)) observer.observe(step);
  };
  observe();
  document.addEventListener("DOMContentLoaded", observe, { signal });
  signal.addEventListener("abort", () => observer.disconnect());
}
