// Curves between two columns of boxes. Each column spreads its boxes evenly over the same height.
import { repeat } from "lit/directives/repeat.js";
import { html, svg, type TemplateResult } from "lit/html.js";

export interface Joint {
  /** A curve that keeps its name swings to its new place. */
  name: string;
  left: number;
  right: number;
  className: string;
}

export function curves(joints: Joint[], leftCount: number, rightCount: number): TemplateResult {
  const curve = ({ left, right, className }: Joint) => {
    const [from, to] = [(100 * (left + 0.5)) / leftCount, (100 * (right + 0.5)) / rightCount];
    return svg`<path class=${className} d="M0 ${from}C50 ${from} 50 ${to} 100 ${to}" />`;
  };
  return html`<div class="curves"><svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">${repeat(joints, ({ name }) => name, curve)}</svg></div>`;
}
