// The inspector: a file's bytes beside their fields, each leading to the other.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { FieldView, FileView } from "../../engine/types.js";
import type { Inspection } from "../scene.js";
import { size } from "../words.js";
import type { Frame } from "./page.js";
import { scroller } from "./widgets.js";

/** Of a large batch, only this much is drawn around the selection. */
const DRAWN_BYTES = 2048;

type Range = { from: number; to: number };

export function bytes(frame: Frame): TemplateResult {
  const { scene, view } = frame;
  const replicas = view.topics.flatMap((topic) => topic.partitions).flatMap((partition) => partition.replicas);
  const first = replicas.find(({ segments }) => segments.length > 0);
  const inspection = scene.inspection ?? {
    node: first?.broker ?? "",
    path: first?.segments[0]?.path ?? "",
    place: { position: 0 },
  };
  const { node, path, place } = inspection;
  const file = scene.engine.file(node, path, place);
  if (!file)
    return html`<p class="hint">${path ? `${node} no longer has ${path}. ` : ""}Click a segment to read its bytes.</p>`;

  const segment = replicas
    .filter(({ broker }) => broker === node)
    .flatMap(({ segments }) => segments)
    .find((each) => each.path === path);
  const atPlace = fieldsAt(file.fields, file.position);
  const selected = inspection.range ?? atPlace.find(({ from }) => from === file.position) ?? atPlace.at(-1);
  const select = ({ from, to }: Range) => scene.show({ inspection: { ...inspection, range: { from, to } } });
  return html`${toolbar(frame, inspection, file)}
    ${segment ? html`<p class="note">${segment.note}</p>` : nothing}
    <div class="split">
      ${scroller("Bytes", "hex", file.size === 0 ? "This file is empty." : hex(file, selected, frame.width < 600 ? 8 : 16, select))}
      ${scroller("Fields", "fields", tree(file.fields, selected, select))}
    </div>`;
}

function toolbar({ scene }: Frame, { node, path }: Inspection, file: FileView): TemplateResult {
  const end = file.from + file.bytes.length;
  const go = (position: number) => () => scene.inspect(node, path, { position });
  const choose = (event: Event) => scene.inspect(node, (event.target as HTMLSelectElement).value);
  return html`<div class="row">
    <b>${node}</b>
    <select aria-label="File" @change=${choose}>
      ${file.neighbours.map((name) => html`<option .selected=${name === path}>${name}</option>`)}
    </select>
    <span class="hint">${size(file.size)}${file.synced < file.size ? `, of which ${size(file.size - file.synced)} is not synced yet` : ""}</span>
    ${file.from > 0 ? html`<button @click=${go(file.from - 1)}>‹ Earlier</button>` : nothing}
    ${end < file.size ? html`<button @click=${go(end)}>Later ›</button>` : nothing}
  </div>`;
}

/** The fields that hold a byte, outermost first. */
function fieldsAt(fields: FieldView[], position: number): FieldView[] {
  const found = fields.find(({ from, to }) => from <= position && position < to);
  return found ? [found, ...fieldsAt(found.children, position)] : [];
}

function hex(
  file: FileView,
  selected: Range | undefined,
  perRow: number,
  select: (range: Range) => void,
): TemplateResult {
  const start = Math.max(file.from, (selected?.from ?? 0) - DRAWN_BYTES / 2);
  const end = Math.min(file.from + file.bytes.length, start + DRAWN_BYTES);
  const cell = (position: number, draw: (byte: number) => string, blank: string) => {
    const byte = position >= start && position < end ? file.bytes[position - file.from] : undefined;
    const isSelected = selected && selected.from <= position && position < selected.to;
    return html`<span data-at=${position} class=${isSelected ? "selected" : ""}>${byte === undefined ? blank : draw(byte)}</span>`;
  };
  const rows = [];
  for (let row = start - (start % perRow); row < end; row += perRow) {
    const positions = Array.from({ length: perRow }, (_, at) => row + at);
    const digits = positions.map((position) => cell(position, (byte) => byte.toString(16).padStart(2, "0"), "  "));
    const letters = positions.map((position) =>
      cell(position, (byte) => (byte > 31 && byte < 127 ? String.fromCharCode(byte) : "·"), " "),
    );
    rows.push(html`<div><i>${row}</i><span class="digits">${digits}</span><span>${letters}</span></div>`);
  }
  const onClick = (event: Event) => {
    const field = fieldsAt(file.fields, Number((event.target as HTMLElement).dataset.at)).at(-1);
    if (field) select(field);
  };
  return html`<div @click=${onClick}>${rows}</div>`;
}

function tree(fields: FieldView[], selected: Range | undefined, select: (range: Range) => void): TemplateResult {
  const item = (field: FieldView) => {
    const isOpen = !!selected && field.from <= selected.from && selected.to <= field.to;
    const isSelected = field.from === selected?.from && field.to === selected.to;
    return html`<li>
      <button class="${isSelected ? "selected" : ""} ${field.isDamaged ? "bad" : ""}"
        aria-expanded=${field.children.length > 0 ? isOpen : nothing} @click=${() => select(field)}>
        <b>${field.name}</b> <span>${field.value}</span>${isSelected ? html`<small>${field.meaning}</small>` : nothing}
      </button>
      ${isOpen && field.children.length > 0 ? tree(field.children, selected, select) : nothing}
    </li>`;
  };
  return html`<ul>${fields.map(item)}</ul>`;
}

/** Scrolls the two halves, and nothing around them. */
export function revealSelection(root: ShadowRoot): void {
  for (const half of root.querySelectorAll(".hex, .fields")) {
    const [box, selected] = [half.getBoundingClientRect(), half.querySelector(".selected")?.getBoundingClientRect()];
    if (selected && (selected.top < box.top || selected.bottom > box.bottom))
      half.scrollTop += selected.top - box.top - 24;
  }
}
