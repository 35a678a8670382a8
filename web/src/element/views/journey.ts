// One record's way, as a sequence diagram. Each request opens to its fields.

import { html, type TemplateResult } from "lit/html.js";
import type { Arrow } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import { duration } from "../words.js";
import { scroller, table } from "./widgets.js";

export function journey({ arrows = [] }: Frame): TemplateResult {
  const lanes = [...new Set(arrows.flatMap(({ from, to }) => [from, to]))];
  const row = ({ at, from, to, isResponse, label, meaning, fields }: Arrow) => {
    const [start, end, ms] = [lanes.indexOf(from), lanes.indexOf(to), at - (arrows[0]?.at ?? at)];
    const place = `margin-left:${(100 * (Math.min(start, end) + 0.5)) / lanes.length}%;width:${(100 * Math.abs(end - start)) / lanes.length}%`;
    return html`<details>
      <summary aria-label="${from} to ${to}: ${label}">
        <time>+${ms < 2000 ? `${ms} ms` : duration(ms)}</time>
        <span class="lanes"><span class="flight ${end < start ? "leftward" : ""} ${isResponse ? "response" : ""}" .style=${place}><span>${label}</span></span></span>
      </summary>
      <div class="opened"><p>${meaning}</p>${table(["Field", "Value"], fields)}</div>
    </details>`;
  };
  const diagram = html`<div class="diagram" .style=${`--lanes:${lanes.length}`}>
    <div class="heads">${lanes.map((name) => html`<b>${name}</b>`)}</div>${arrows.map(row)}
  </div>`;
  return arrows.length > 0
    ? scroller("Sequence diagram", "", diagram)
    : html`<p class="hint">There is no such record, or its requests are not remembered. Only those of the latest records are, so send one and follow that.</p>`;
}
