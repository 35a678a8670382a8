// The list of futures that were left, and of work in lessons, links and other tabs.
import { html, nothing, type TemplateResult } from "lit/html.js";
import { LIMIT } from "../keeping/kept-limit.js";
import { describe, type KeptItem, otherFutures, titleOf } from "../keeping/kept-list.js";
import { isSameSource } from "../keeping/kept-store.js";
import type { Scene } from "../scene.js";
import type { Drawn } from "../views/widgets.js";
import { clock, count } from "../words.js";
import { attemptFromCard, opens } from "./card.js";

const WHEN = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** Nothing, while there is no other future. */
export function futuresButton(scene: Scene): Drawn {
  const { length } = otherFutures(scene);
  if (length === 0) return nothing;
  const open = (event: Event) => {
    void scene.switcher.refreshKept();
    opens(scene, "Other futures", () => futuresCard(scene))(event);
  };
  return html`<button class="link futures" @click=${open}>${count(length, "other future")}</button>`;
}

function futuresCard(scene: Scene): TemplateResult {
  const until = scene.switcher.savesWork ? "in this browser" : "until the page closes";
  const items = otherFutures(scene);
  const showsSources = items.some(({ source }) => !isSameSource(source, scene.keeper.source));
  return html`<p>When you go to one, the cluster that is here takes its place in the list.</p>
    ${keptList(scene, items, showsSources)}
    <p class="hint">Up to ${LIMIT} are kept ${until}. You are told before one goes.</p>`;
}

export function keptList(scene: Scene, items: KeptItem[], showsSources: boolean): TemplateResult {
  const remove = (item: KeptItem) => () =>
    attemptFromCard(scene, () => item.remove().finally(() => scene.keptLimit.relax()));
  const confirm = (item: KeptItem) => () =>
    html`<p>${titleOf(item.source)}, ${describe(item.summary)}. Its records are gone for good.</p>
    <button class="danger" @click=${remove(item)}>Delete it</button>`;
  const row = (item: KeptItem) => html`<li>
    <div>
      ${showsSources ? html`<b>${titleOf(item.source)}</b>` : nothing}
      <span>${clock(item.summary.now, item.summary.start)}</span>
      <small>${count(item.summary.acked, "record")} acknowledged</small>
      <code title=${item.summary.text}>${item.summary.text}</code>
      <small>${item.savedAt ? `Saved ${WHEN.format(item.savedAt)}` : "In memory only"}${item.isAnnounced ? html` · <b class="warn">goes next</b>` : nothing}</small>
    </div>
    <button @click=${() => attemptFromCard(scene, item.open)}>Go there</button>
    <button class="quiet" @click=${opens(scene, "Delete this future?", confirm(item))}>Delete</button>
  </li>`;
  return html`<ul class="kept">${items.map(row)}</ul>`;
}
