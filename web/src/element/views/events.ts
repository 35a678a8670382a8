import { html, nothing, type TemplateResult } from "lit/html.js";
import type { EventView } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import { SHOWN_EVENTS } from "../panel-data.js";
import { actions } from "../ui-state.js";
import { clock } from "../words.js";
import { scroller } from "./widgets.js";

export function events(frame: Frame): TemplateResult {
  const { scene, view, events: all = [] } = frame;
  const { markedEvent, showsRoutineEvents, eventFilter } = scene.ui;
  // To explain a loss, the list starts a little after the event that caused it.
  const end = markedEvent === undefined ? all.length : all.findIndex(({ id }) => id >= markedEvent) + 4;
  const item = ({ id, at, text, setting, isTrouble, isRoutine }: EventView) => html`<li
    class="${isTrouble ? "warn" : isRoutine ? "hint" : ""} ${id === markedEvent ? "selected" : ""}">
    <time>${clock(at, view.start)}</time>
    <span>${text} ${setting && !text.includes(setting) ? html`<code>${setting}</code>` : nothing}</span>
  </li>`;
  const onFilter = ({ target }: Event) => scene.dispatch(actions.filterEvents((target as HTMLInputElement).value));
  return html`<div class="row">
      <input type="search" class="filter" aria-label="Filter events" placeholder="Filter: orders-0, ISR, trouble" .value=${eventFilter} @input=${onFilter} />
      <label class="check"><input type="checkbox" .checked=${showsRoutineEvents}
        @change=${() => scene.dispatch(actions.toggleRoutineEvents())} />Every append, copy and commit</label>
      ${markedEvent === undefined ? nothing : html`<button @click=${() => scene.dispatch(actions.showNewestEvents())}>Back to the newest</button>`}
    </div>
    ${scroller("Events, newest first", "", all.length > 0 ? html`<ol class="list">${all.slice(0, end).slice(-SHOWN_EVENTS).reverse().map(item)}</ol>` : html`<p class="hint">No event fits.</p>`)}`;
}
