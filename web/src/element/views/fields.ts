// The tree of fields. Only the way to the chosen one is open.

import { html, nothing, type TemplateResult } from "lit/html.js";
import type { FieldView } from "../../engine/types.js";
import type { Inspection } from "../inspection.js";

export function fields(inspection: Inspection, shown: FieldView[]): TemplateResult {
  const onKey = (event: KeyboardEvent) => {
    const buttons = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>(".field")];
    const at = buttons.findIndex((button) => button.classList.contains("selected"));
    const parent = buttons[at]?.closest("ul")?.closest("li")?.querySelector<HTMLElement>(".field");
    const targets = {
      ArrowUp: buttons[at - 1],
      ArrowDown: buttons[at + 1],
      ArrowRight: buttons[at + 1],
      ArrowLeft: parent,
    };
    if (!(event.key in targets)) return;
    event.preventDefault();
    // Down passes over what is inside, and right goes into it.
    const next = buttons.slice(at + 1).find((button) => !buttons[at]?.parentElement?.contains(button));
    (event.key === "ArrowDown" ? next : targets[event.key as keyof typeof targets])?.click();
  };
  return html`<div class="scroller fields" role="group" aria-label="Fields" @keydown=${onKey}>${list(inspection, shown)}</div>`;
}

function list(inspection: Inspection, shown: FieldView[]): TemplateResult {
  const item = (field: FieldView) => html`<li>
    <button class="field ${field.isSelected ? "selected" : ""} ${field.isDamaged ? "bad" : ""}"
      aria-expanded=${field.isBranch ? field.children.length > 0 : nothing} @click=${() => inspection.go(field.spot)}>
      <b>${field.name}</b> <span>${field.value}</span>${field.isSelected ? details(field) : nothing}
    </button>
    ${field.isSelected ? link(inspection, field) : nothing}
    ${field.children.length > 0 ? list(inspection, field.children) : nothing}
  </li>`;
  return html`<ul>${shown.map(item)}</ul>`;
}

function details({ meaning, working, from, to }: FieldView): TemplateResult {
  return html`<small>${meaning} ${working} ${to - from === 1 ? `Byte ${from}.` : `Bytes ${from} to ${to - 1}.`}</small>`;
}

function link(inspection: Inspection, { leadsToOffset: offset, leadsToPosition: position }: FieldView): unknown {
  const place = offset !== null ? { offset } : position !== null && { position };
  if (!place) return nothing;
  return html`<button class="link" @click=${() => inspection.goInSegment(inspection.spot.path, place)}>Go to its batch</button>`;
}
