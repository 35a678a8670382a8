// Small charts, drawn as SVG.

import { html, svg, type TemplateResult } from "lit/html.js";
import type { TrialView } from "../../engine/types.js";

/** Each value holds until the next, and the last until `now`. */
export function sparkline(times: number[], values: number[], now: number, label: string): TemplateResult {
  const [start, peak] = [times[0] ?? now, Math.max(1, ...values)];
  const x = (time: number) => ((100 * (time - start)) / Math.max(1, now - start)).toFixed(2);
  const steps = values.map((value, at) => `H${x(times[at] ?? now)}V${(20 - (19 * value) / peak).toFixed(2)}`);
  return html`<svg class="spark" viewBox="0 0 100 21" preserveAspectRatio="none" role="img" aria-label=${label}>
    <path d="M0 20${steps.join("")}H100V20" />
  </svg>`;
}

/** Each trial is a numbered dot. Up and to the left is better. */
export function scatter(trials: TrialView[]): TemplateResult {
  const slowest = Math.max(1, ...trials.map(({ latencyMs }) => latencyMs));
  const most = Math.max(1, ...trials.map(({ perSecond }) => perSecond));
  const dot = ({ latencyMs, perSecond }: TrialView, at: number) => svg`
    <g transform="translate(${62 + (260 * latencyMs) / slowest} ${112 - (88 * perSecond) / most})">
      <circle r="8" /><text y="4" text-anchor="middle">${at + 1}</text>
    </g>`;
  return html`<svg class="scatter" viewBox="0 0 340 134" role="img" aria-label="Throughput against latency. The table below has the figures.">
    <path d="M62 14V112H336" />
    <text x="62" y="10">records a second</text>
    <text x="52" y="28" text-anchor="end">${most.toLocaleString("en")}</text>
    <text x="52" y="126" text-anchor="end">0</text>
    <text x="190" y="128" text-anchor="middle">mean latency</text>
    <text x="336" y="128" text-anchor="end">${slowest} ms</text>
    ${trials.map(dot)}
  </svg>`;
}
