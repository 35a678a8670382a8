import { html, nothing, type TemplateResult } from "lit/html.js";
import type { LossView, Totals } from "../../engine/types.js";
import { clock } from "../words.js";
import type { Frame } from "./page.js";
import { scroller } from "./widgets.js";

const COUNTS: [keyof Totals, string, string][] = [
  ["acked", "acknowledged", "A producer was told that it is written."],
  ["lost", "lost", "Acknowledged, yet not in the leader's log."],
  ["duplicated", "duplicated", "Stored more than once."],
  ["reordered", "reordered", "Stored after one that was sent later."],
  ["redelivered", "redelivered", "Given to one group more than once."],
  ["skipped", "skipped", "Passed over by a group."],
];

export function totals(ledger: Totals): TemplateResult {
  const item = ([name, label, meaning]: (typeof COUNTS)[number]) => html`<li>
    <b class=${name !== "acked" && ledger[name] > 0 ? "bad" : ""}>${ledger[name].toLocaleString("en")}</b> ${label}
    <small>${meaning}</small>
  </li>`;
  return html`<ul class="totals">${COUNTS.map(item)}</ul>`;
}

export function ledger({ scene, view }: Frame): TemplateResult {
  const loss = ({ text, at, cause, event }: LossView) => html`<li>
    <time>${clock(at, view.start)}</time>
    <span><b class="bad">${text}</b> ${cause}
      ${event === null ? nothing : html`<button class="link" @click=${() => scene.show({ panel: "events", markedEvent: event })}>See what led to it</button>`}
    </span>
  </li>`;
  return scroller(
    "Ledger",
    "",
    html`<p class="hint">The ledger watches from outside the cluster, and follows every record from its producer to its consumers.</p>
      ${totals(view.ledger)}<ol class="list">${view.losses.map(loss)}</ol>`,
  );
}
