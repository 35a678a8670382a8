import { html, nothing, type TemplateResult } from "lit/html.js";
import type { EventView } from "../../engine/types.js";
import { clock } from "../words.js";
import type { Frame } from "./page.js";
import { scroller } from "./widgets.js";

const SHOWN = 150;

export function events({ scene, view }: Frame): TemplateResult {
  const { markedEvent, showsRoutineEvents } = scene;
  // To explain a loss, the list starts a little after the event that caused it.
  const all = scene.engine.events(0, showsRoutineEvents, markedEvent === undefined ? SHOWN : 4000);
  const end = markedEvent === undefined ? all.length : all.findIndex(({ id }) => id >= markedEvent) + 4;
  const item = ({ id, at, text, setting, isTrouble, isRoutine }: EventView) => html`<li
    class="${isTrouble ? "warn" : isRoutine ? "hint" : ""} ${id === markedEvent ? "selected" : ""}">
    <time>${clock(at, view.start)}</time>
    <span>${text} ${setting && !text.includes(setting) ? html`<code>${setting}</code>` : nothing}</span>
  </li>`;
  return html`<div class="row">
      <label class="check"><input type="checkbox" .checked=${showsRoutineEvents}
        @change=${() => scene.show({ showsRoutineEvents: !showsRoutineEvents })} />Every append, copy and commit</label>
      ${markedEvent === undefined ? nothing : html`<button @click=${() => scene.show({ markedEvent: undefined })}>Back to the newest</button>`}
    </div>
    ${scroller("Events, newest first", "", html`<ol class="list">${all.slice(0, end).slice(-SHOWN).reverse().map(item)}</ol>`)}`;
}
