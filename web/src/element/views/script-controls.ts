// A script's sliders and choices.
import { live } from "lit/directives/live.js";
import { html, type TemplateResult } from "lit/html.js";
import type { Control } from "../../engine/types.js";
import { plainText } from "../lesson/markup.js";
import { markedLabel } from "./marked.js";

/** `value` may be one that is yet to be run. */
export function control(
  { label, options, range }: Control,
  value: string,
  change: (value: string) => unknown,
): TemplateResult {
  if (!range) {
    const option = (text: string) =>
      html`<button aria-pressed=${text === value} @click=${() => change(text)}>${text}</button>`;
    return html`<div class="control" role="group" aria-label=${plainText(label)}><span>${markedLabel(label)}</span><div class="options">${options.map(option)}</div></div>`;
  }
  const { min, max, step, at, unit } = range;
  const slide = ({ target }: Event) => change((target as HTMLInputElement).value + unit);
  // The author may have written the value in another unit.
  const position = new RegExp(`^-?\\d+${unit}$`).test(value) ? Number.parseInt(value, 10) : at;
  return html`<label class="control slider"><span>${markedLabel(label)}</span>
    <input type="range" aria-label=${plainText(label)} aria-valuetext=${value} min=${min} max=${max} step=${step} .value=${live(String(position))} @input=${slide} />
    <b aria-hidden="true" .style=${`min-width:${String(max).length + unit.length + 1}ch`}>${value}</b>
  </label>`;
}
