// How a broker finds an offset: the sparse index gives a place to start, and a scan of the log does the rest.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { IndexedBatch } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import { actions } from "../ui-state.js";
import { scroller } from "../views/widgets.js";
import { count } from "../words.js";

export function indexDiagram({ scene, lookup }: Frame, isLayer = false): TemplateResult {
  if (!lookup?.found)
    return html`<p class="hint">There is no record to look up${lookup?.partition ? ` in ${lookup.partition}` : ""}.</p>`;
  const { start, end, offset, path, scanFrom, foundAt, batches } = lookup.found;
  const columnOf = (position: number) =>
    Math.max(
      0,
      batches.findIndex((batch) => batch.position === position),
    ) + 1;
  const entry = ({ position, last, isIndexed }: IndexedBatch) =>
    isIndexed
      ? html`<span class="entry ${position === scanFrom ? "chosen" : ""}" .style=${`grid-column:${columnOf(position)}`}><b>${last}</b>${position}</span>`
      : nothing;
  const batch = ({ position, first, last }: IndexedBatch) => {
    const state = position === foundAt ? "found" : position >= scanFrom && position < foundAt ? "scanned" : "";
    return html`<span class="stored ${state}" data-offset=${first} data-last=${last} .style=${`grid-column:${columnOf(position)}`}><b>${first === last ? first : `${first}–${last}`}</b><small>${position}</small></span>`;
  };
  const scanned = count(foundAt - scanFrom, "byte");
  const byIndex =
    scanFrom > 0
      ? `The last entry that is not above ${offset} points to byte ${scanFrom}.`
      : `No entry is at or below ${offset}, so it starts at byte 0.`;
  const byScan =
    foundAt > scanFrom
      ? `The broker scans ${scanned} from there, and finds the batch at byte ${foundAt}.`
      : "The batch is right there.";
  const drag = ({ target }: Event) => scene.dispatch(actions.seekOffset((target as HTMLInputElement).valueAsNumber));
  return scroller(
    "Finding an offset",
    "drawing",
    html`<div class="lookup" data-partition=${lookup.partition} .style=${`--batches:${batches.length}`}>
        <code class="file">${path.replace(/^.*\//, "").replace(/log$/, "index")} <small>offset, byte</small></code>
        ${batches.map(entry)}${batches.map(batch)}
        ${foundAt > scanFrom ? html`<i class="scan" .style=${`grid-column:${columnOf(scanFrom)} / ${columnOf(foundAt)}`}></i>` : nothing}
        <code class="file of-log">${path}</code>
      </div>
      <label class="slider">Offset <input type="range" min=${start} max=${end - 1} .value=${String(offset)} @input=${drag} /> <b aria-hidden="true">${offset}</b></label>
      <p role="status">${byIndex} ${byScan}</p>
      ${isLayer ? nothing : html`<p class="hint">A segment's index is sparse: it gets an entry only after every index.interval.bytes of log.</p>`}`,
  );
}
