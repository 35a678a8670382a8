// The last pass of the cleaner, before and after.

import { html, nothing, type TemplateResult } from "lit/html.js";
import type { CompactionView, JudgedView } from "../../engine/types.js";
import { hue } from "../words.js";

export function lastCleaning({ outlook, summary, judged }: CompactionView): TemplateResult {
  const cell = ({ offset, key, isTombstone, fate }: JudgedView, isThere: boolean) =>
    html`<span class="record ${isThere ? "keyed" : "gap"} ${isTombstone && isThere ? "tombstone" : ""}"
      .style=${`--hue:${hue(key ?? "")}`} title="Offset ${offset}, key ${key}: ${fate}">${isThere ? offset : nothing}</span>`;
  const shown = judged.slice(-30);
  const passes = html`<p>${summary}</p>
    <h3>Before</h3><div class="cells">${shown.map((each) => cell(each, true))}</div>
    <h3>After</h3><div class="cells">${shown.map((each) => cell(each, each.survives))}</div>
    <details><summary>Each record's fate</summary>
      <ul>${judged.map(({ offset, key, fate }) => html`<li><small><b>${offset}</b> ${key}: ${fate}</small></li>`)}</ul>
    </details>`;
  return html`${summary ? passes : html`<p>Compaction keeps the last record of each key. It has not run here since the broker started.</p>`}
    <p><b>Next:</b> ${outlook}</p>`;
}
