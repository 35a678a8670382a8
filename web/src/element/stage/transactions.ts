// Each transactional id at its coordinator, and how far its transaction has come.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { TransactionView } from "../../engine/types.js";
import type { Controls } from "../controls.js";
import type { Frame } from "../frame.js";
import { countdown } from "../views/widgets.js";
import { count } from "../words.js";
import { isHighlighted, nameButton } from "./selecting.js";

const MOST_DRAWN = 3;
const OPEN = 1;
export const DECIDED = 2;
export const COMPLETE = 3;

/** The name under which its box is found in the picture. No node can have it. */
export function transactionAnchor(producerId: number | null): string {
  return `:transaction-${producerId}`;
}

export function transactions({ scene, view }: Frame): TemplateResult {
  const matters = ({ id, step }: TransactionView) =>
    Number(step === OPEN || step === DECIDED) + 2 * Number(scene.ui.subject?.name === id || isHighlighted(scene, id));
  const chosen = view.transactions.toSorted((one, other) => matters(other) - matters(one)).slice(0, MOST_DRAWN);
  const hidden = view.transactions.length - chosen.length;
  return html`<div class="transactions" role="group" aria-label="Transactions">
    ${view.transactions.filter((each) => chosen.includes(each)).map((each) => transaction(scene, each))}
    ${hidden > 0 ? html`<small>and ${count(hidden, "more transactional id")}</small>` : nothing}
  </div>`;
}

function transaction(scene: Controls, shown: TransactionView): TemplateResult {
  const { id, coordinator, state, producerId, epoch, step, result, partitions, timeout } = shown;
  const phase = (number: number, label: string) =>
    html`<li class="${number <= step ? "reached" : ""} ${number > OPEN ? (result ?? "") : ""}" data-step=${number}
      aria-current=${number === step ? "step" : nothing}>${label}</li>`;
  const markers = step === DECIDED ? `${count(partitions.length, "marker")} to go` : "markers written";
  return html`<div class="transaction box" role="group" aria-label="Transaction ${id}" data-transaction=${id} data-anchor=${transactionAnchor(producerId)}>
    <div class="row">
      ${nameButton(scene, { kind: "transaction", name: id }, `Transaction ${id}`)}
      ${coordinator ? html`<small>on ${coordinator}${epoch === null ? "" : `, epoch ${epoch}`}</small>` : html`<b class="bad">no coordinator</b>`}
      ${timeout?.isLate ? countdown(timeout, "aborted") : nothing}
    </div>
    <ol class="commit-phases" title=${state ?? nothing}>${phase(OPEN, "open")}${phase(DECIDED, `${result ?? "outcome"} decided`)}${phase(COMPLETE, markers)}</ol>
  </div>`;
}
