// What stands in a figure's place until the engine has drawn it: its poster, or its caption below an empty picture.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { Layout } from "../layout.js";
import { plainText } from "../lesson/markup.js";
import type { Alert } from "../scene.js";
import { alertBar } from "../views/alerts.js";
import { marked, markedLabel } from "../views/marked.js";
import { type EarlyPresses, SLIDER_STEPS } from "./early-presses.js";
import { footHeight, PLAYGROUND_HEIGHT, pictureHeight } from "./estimate.js";
import type { ControlOutline, ScriptOutline } from "./script-outline.js";

export interface Waiting {
  outline: ScriptOutline;
  hasPoster: boolean;
  problem: Alert | undefined;
  presses: EarlyPresses;
  redraw(): void;
}

export function placeholder(layout: Layout, waiting: Waiting): TemplateResult {
  const { outline, hasPoster, problem, redraw } = waiting;
  const poster = html`<slot @slotchange=${redraw} ?hidden=${!hasPoster}></slot>`;
  const trouble = problem ? alertBar(problem) : nothing;
  if (hasPoster) {
    // A poster has the figure's buttons painted in, so the real ones go over those.
    const offers = problem || !layout.isFigure ? nothing : offersOf(layout, waiting);
    return html`<div class="page poster">${poster}${offers === nothing ? nothing : html`<div class="caption">${offers}</div>`}${trouble}</div>`;
  }
  const status = problem ? nothing : html`<p class="waiting" role="status">Starting the cluster…</p>`;
  if (!layout.isFigure)
    return html`<div class="page whole" .style=${`height:${PLAYGROUND_HEIGHT}px`}>${poster}${trouble}${status}</div>`;
  const words = [
    outline.caption ? html`<div class="words"><p>${marked(outline.caption)}</p></div>` : nothing,
    outline.question ? html`<div class="question">${marked(outline.question)}</div>` : nothing,
    offersOf(layout, waiting),
  ];
  return html`<div class="page figure">
    ${poster}<div class="body" .style=${`flex-basis:${pictureHeight(layout, outline)}px`}>${trouble}${status}</div>
    ${problem || words.every((part) => part === nothing) ? nothing : html`<div class="caption">${words}</div>`}
    <div .style=${`flex:none;height:${footHeight(layout)}px`}></div>
  </div>`;
}

function offersOf({ controls }: Layout, { outline, hasPoster, presses }: Waiting): unknown {
  const button = (label: string) =>
    html`<button class=${label === "Next" ? "primary onward" : ""} aria-busy=${presses.hasButton(label)} @click=${() => presses.add({ button: label })}>${markedLabel(label)}</button>`;
  const control = (each: ControlOutline) => (each.options.length > 0 ? choice(each, presses) : slider(each, presses));
  const ofTime = hasPoster
    ? [controls.includes("play") ? ["Play"] : [], controls.includes("jumps") ? ["+1m", "+1h", "+1d"] : []].flat()
    : [];
  const hasRow = outline.plays || controls.includes("reset") || controls.includes("open");
  const rows = outline.hasPages ? [outline.buttons, ["Next", ...ofTime]] : [[...outline.buttons, ...ofTime]];
  const parts = [
    outline.controls.length > 0 ? html`<div class="controls">${outline.controls.map(control)}</div>` : nothing,
    ...rows.map((labels, at) =>
      labels.length > 0 || (hasRow && at === rows.length - 1)
        ? html`<div class="row ways">${labels.map(button)}</div>`
        : nothing,
    ),
  ];
  return parts.every((part) => part === nothing) ? nothing : parts;
}

function choice({ label, options, value }: ControlOutline, presses: EarlyPresses): TemplateResult {
  const option = (text: string) =>
    html`<button aria-pressed=${presses.hasControl(label) ? presses.hasButton(text, label) : text === value}
      aria-busy=${presses.hasButton(text, label)} @click=${() => presses.add({ control: label, button: text })}>${text}</button>`;
  return html`<div class="control" role="group" aria-label=${plainText(label)}><span>${markedLabel(label)}</span><div class="options">${options.map(option)}</div></div>`;
}

/** Only the engine knows its steps, so once it has been moved it shows no value. */
function slider({ label, value, share }: ControlOutline, presses: EarlyPresses): TemplateResult {
  const slide = ({ target }: Event) =>
    presses.add({ control: label, position: (target as HTMLInputElement).valueAsNumber });
  const shown = presses.hasControl(label) ? "…" : value;
  return html`<label class="control slider"><span>${markedLabel(label)}</span>
    <input type="range" aria-label=${plainText(label)} aria-valuetext=${shown} max=${SLIDER_STEPS} value=${Math.round(share * SLIDER_STEPS)} @input=${slide} />
    <b aria-hidden="true" .style=${`min-width:${value.length + 1}ch`}>${shown}</b>
  </label>`;
}
