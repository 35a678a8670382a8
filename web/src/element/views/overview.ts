// With more partitions than can be drawn, a strip that stands for them all and leads to any.

import { html, nothing } from "lit/html.js";
import type { Frame } from "../frame.js";
import { actions } from "../ui-state.js";
import { count } from "../words.js";
import type { Drawn } from "./widgets.js";

export function overview({ scene, view: { health, firstPartition, perPage } }: Frame): Drawn {
  if (health.length <= perPage) return nothing;
  const pages = health.match(new RegExp(`.{1,${perPage}}`, "g")) ?? [];
  const tally = (letter: string) => health.split(letter).length - 1;
  const state = (letters: string) => (letters.includes("o") ? "offline" : letters.includes("s") ? "short" : "");
  const range = `${firstPartition + 1} to ${Math.min(firstPartition + perPage, health.length)}`;
  const turn = ({ target }: Event) =>
    scene.dispatch(actions.turnToPartition((target as HTMLInputElement).valueAsNumber * perPage));
  return html`<div class="overview">
    <p><b>${count(health.length, "partition")}.</b> Showing ${range}.
      ${tally("s") > 0 ? html`<span class="warn">${tally("s")} short of replicas.</span>` : nothing}
      ${tally("o") > 0 ? html`<span class="bad">${tally("o")} without a leader.</span>` : nothing}</p>
    <div class="rail">
      <div class="ticks" aria-hidden="true">${pages.map((letters, at) => (state(letters) ? html`<i class=${state(letters)} .style=${`left:${(100 * at) / (pages.length - 1)}%`}></i>` : nothing))}</div>
      <input type="range" aria-label="Partitions shown" aria-valuetext=${range} min="0" max=${pages.length - 1} .value=${String(firstPartition / perPage)} @input=${turn} />
    </div>
  </div>`;
}
