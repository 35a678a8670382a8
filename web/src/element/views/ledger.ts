import { html, nothing, type TemplateResult } from "lit/html.js";
import type { LossView, Totals } from "../../engine/types.js";
import type { ClusterScene } from "../cluster-scene.js";
import type { Frame } from "../frame.js";
import type { Scene } from "../scene.js";
import { actions } from "../ui-state.js";
import { type Rerun, rerunWith } from "../what-if.js";
import { clock } from "../words.js";
import { field, form, scroller, table } from "./widgets.js";

export const COUNTS: [keyof Totals, string, string][] = [
  ["acked", "acknowledged", "A producer was told that it is written."],
  ["lost", "lost", "Acknowledged, yet not in the leader's log."],
  ["duplicated", "duplicated", "Stored more than once."],
  ["reordered", "reordered", "Stored after one that was sent later."],
  ["redelivered", "redelivered", "Given to one group more than once."],
  ["skipped", "skipped", "Passed over by a group."],
  ["aborted", "aborted", "Stored in a transaction that was aborted."],
  ["reprocessed", "reprocessed", "A processor's input whose result is in its output once more."],
];

/** Most runs have neither a transaction nor a processor, so those counts are listed only above 0. */
function countsOf(...all: Totals[]): typeof COUNTS {
  return COUNTS.filter(
    ([name]) => (name !== "aborted" && name !== "reprocessed") || all.some((each) => each[name] > 0),
  );
}

function figure(totals: Totals, name: keyof Totals): TemplateResult {
  return html`<b class=${name !== "acked" && name !== "aborted" && totals[name] > 0 ? "bad" : ""}>${totals[name].toLocaleString("en")}</b>`;
}

/** The ledger as a layer: one line, without the counts that are no news. */
export function tallies({ totals }: Frame): TemplateResult {
  const tally = ([name, label, meaning]: (typeof COUNTS)[number]) =>
    totals && (totals[name] > 0 || name === "acked" || name === "lost")
      ? html`<li title=${meaning}>${figure(totals, name)} ${label}</li>`
      : nothing;
  return html`<ul class="tallies box" aria-label="Ledger">${COUNTS.map(tally)}</ul>`;
}

export function ledger({ scene, view, totals }: Frame<ClusterScene>): TemplateResult {
  if (!totals) return html``;
  const total = ([name, label, meaning]: (typeof COUNTS)[number]) =>
    html`<li>${figure(totals, name)} ${label}<small>${meaning}</small></li>`;
  const explain = (markedEvent: number) => scene.dispatch(actions.showEvent(markedEvent));
  const loss = ({ text, at, cause, event }: LossView) => html`<li>
    <time>${clock(at, view.start)}</time>
    <span><b class="bad">${text}</b> ${cause}
      ${event === null ? nothing : html`<button class="link" @click=${() => explain(event)}>See what led to it</button>`}
    </span>
  </li>`;
  return scroller(
    "Ledger",
    "books",
    html`<div>
        <p class="hint">The ledger watches from outside the cluster, and follows every record from its producer to its consumers.</p>
        <ul class="totals">${countsOf(totals).map(total)}</ul><ol class="list">${view.losses.map(loss)}</ol>
      </div>
      ${scene.local ? whatIf(scene.local, view.start) : nothing}`,
  );
}

function whatIf(scene: Scene, start: number): TemplateResult {
  return html`<div class="what-if">
    ${form("Rerun", field("What if this run had had…", "change", "acks=all"), (read) => rerunWith(scene, read("change").trim()))}
    <div role="status">${scene.rerun ? comparison(scene, scene.rerun, clock(scene.rerun.at, start)) : nothing}</div>
  </div>`;
}

function comparison(
  scene: Scene,
  { change, actual, other, problem, script, stopping }: Rerun,
  when: string,
): TemplateResult {
  if (problem) return html`<p class="bad">${problem}</p>`;
  if (!other || !actual)
    return html`<p>Running it again… <button class="link" @click=${() => stopping.abort()}>Cancel</button></p>`;
  const open = () =>
    scene.busy(
      async () =>
        void scene.switcher.go({ run: scene.workspace.bindings.encodeLink(script ?? "", '{"panel":"ledger"}') }),
    );
  const rows = countsOf(actual, other).map(([name, label]) => [label, figure(actual, name), figure(other, name)]);
  return html`${table(["Records", "As it was", `With ${change}`], rows)}<button class="link" @click=${open}>Open that run</button>
    <small>Both as of ${when}.</small>`;
}

/** Where the answer is below the form, it may be out of sight. */
export function revealRerun(root: ShadowRoot): void {
  const [books, answer] = [root.querySelector(".books"), root.querySelector(".what-if")];
  if (books && answer)
    books.scrollTop += Math.max(0, answer.getBoundingClientRect().bottom - books.getBoundingClientRect().bottom);
}
