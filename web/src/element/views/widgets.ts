// Small things that many views use.
import { keyed } from "lit/directives/keyed.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { Countdown } from "../../engine/types.js";
import type { Controls } from "../controls.js";
import { duration } from "../words.js";

export type Drawn = TemplateResult | typeof nothing;

/** A button that issues a command. */
export function action(scene: Controls, label: string, command: string): TemplateResult {
  return html`<button title=${command} @click=${() => scene.run(command)}>${label}</button>`;
}

/** A ring that empties. It says what will happen only once that is likely. */
export function countdown(timer: Countdown | null, consequence: string): Drawn {
  if (!timer) return nothing;
  return html`<span class="countdown ${timer.isLate ? "late" : ""}">
    ${ring(timer.leftMs / timer.totalMs)}
    ${timer.isLate ? `${consequence} in ${duration(timer.leftMs)}` : nothing}
  </span>`;
}

export function ring(share: number): TemplateResult {
  return html`<i class="ring" .style=${`--left:${share.toFixed(2)}`}></i>`;
}

export function field(label: string, name: string, value = "", placeholder = ""): TemplateResult {
  return html`<label>${label}<input name=${name} value=${value} placeholder=${placeholder}
    autocomplete="off" autocapitalize="off" spellcheck="false" /></label>`;
}

export function choice(label: string, name: string, options: string[], chosen?: string): TemplateResult {
  return html`<label>${label}<select name=${name}>${options.map((text) => html`<option .selected=${text === chosen}>${text}</option>`)}</select></label>`;
}

/** A form that needs no navigation, so that it works in a sandboxed frame too. */
export function form(
  label: string,
  fields: unknown,
  submit: (read: (name: string) => string) => unknown,
): TemplateResult {
  const send = (event: Event) => {
    event.preventDefault();
    // A form in a card or among the details does one thing once, however it is clicked.
    if (event instanceof MouseEvent && event.detail > 1 && (event.target as Element).closest(".card, .details")) return;
    const data = new FormData((event.currentTarget as Element).closest("form") ?? undefined);
    submit((name) => String(data.get(name) ?? ""));
  };
  return html`<form class="form" @submit=${send}>${fields}<button class="primary" @click=${send}>${label}</button></form>`;
}

/** Text to take elsewhere. Where the clipboard is out of reach, it is at least selected. */
export function copyable(label: string, text: string, rows: number): TemplateResult {
  const copy = async ({ target }: Event) => {
    const button = target as HTMLButtonElement;
    button.parentElement?.querySelector("textarea")?.select();
    button.textContent = await Promise.resolve()
      .then(() => navigator.clipboard.writeText(text))
      .then(
        () => "Copied",
        () => "Selected",
      );
  };
  return html`<div class="copyable"><label class="text">${label}<textarea readonly rows=${rows} .value=${text}></textarea></label>
    ${keyed(text, html`<button class="primary" .textContent=${"Copy"} @click=${copy}></button>`)}</div>`;
}

export function table(heads: unknown[], rows: unknown[][]): TemplateResult {
  return html`<table>
    <thead><tr>${heads.map((head) => html`<th>${head}</th>`)}</tr></thead>
    <tbody>${rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
  </table>`;
}

/** A bar that is `part` full, from 0 to 1. */
export function bar(part: number): TemplateResult {
  return html`<span class="bar" aria-hidden="true"><span .style=${`width:${100 * Math.min(1, part)}%`}></span></span>`;
}

/** For a region that scrolls, so that a keyboard can scroll it. */
export function scroller(label: string, className: string, content: unknown): TemplateResult {
  return html`<div class="scroller ${className}" role="group" aria-label=${label} tabindex="0">${content}</div>`;
}
