// With more partitions than can be drawn, a strip that stands for them all, and a search.

import { html, nothing } from "lit/html.js";
import type { Frame } from "../frame.js";
import { actions } from "../ui-state.js";
import type { Drawn } from "../views/widgets.js";
import { count } from "../words.js";

export function overview({ scene, view: { health, firstPartition, perPage } }: Frame): Drawn {
  const { search } = scene.ui;
  if (health.length <= perPage && search === "") return nothing;
  const pages = health.match(new RegExp(`.{1,${perPage}}`, "g")) ?? [];
  const tally = (letter: string) => health.split(letter).length - 1;
  const state = (letters: string) => (letters.includes("o") ? "offline" : letters.includes("s") ? "short" : "");
  const range = `${firstPartition + 1} to ${Math.min(firstPartition + perPage, health.length)}`;
  const turn = ({ target }: Event) =>
    scene.dispatch(actions.turnToPartition((target as HTMLInputElement).valueAsNumber * perPage));
  const rail = html`<div class="rail">
    <div class="ticks" aria-hidden="true">${pages.map((letters, at) => (state(letters) ? html`<i class=${state(letters)} .style=${`left:${(100 * at) / (pages.length - 1)}%`}></i>` : nothing))}</div>
    <input type="range" aria-label="Partitions shown" aria-valuetext=${range} min="0" max=${pages.length - 1} .value=${String(firstPartition / perPage)} @input=${turn} />
  </div>`;
  return html`<div class="overview">
    <p><b>${count(health.length, "partition")}.</b> ${pages.length > 1 ? `Showing ${range}.` : nothing}
      ${tally("s") > 0 ? html`<span class="warn">${tally("s")} short of replicas.</span>` : nothing}
      ${tally("o") > 0 ? html`<span class="bad">${tally("o")} without a leader.</span>` : nothing}</p>
    <input type="search" aria-label="Find a topic or partition" placeholder="Find a topic or partition" .value=${search}
      @input=${({ target }: Event) => scene.dispatch(actions.search((target as HTMLInputElement).value))} />
    ${pages.length > 1 ? rail : nothing}
  </div>`;
}
