// What recovery cut from a replica's log, and what the broker has copied back since.
import { html, nothing } from "lit/html.js";
import type { Frame } from "../frame.js";
import { clock } from "../words.js";
import type { Drawn } from "./widgets.js";

export function recovery({ recovery: shown, view }: Frame): Drawn {
  if (!shown) return nothing;
  const { at, text, start, cutAt, copiedTo, leaderEnd } = shown;
  const part = (className: string, label: string, from: number, to: number) =>
    to > from
      ? html`<span class=${className} .style=${`flex-grow:${to - from}`}>${label} ${from} to ${to - 1}</span>`
      : nothing;
  const cut = html`<span class="cut">cut from ${cutAt}</span>`;
  const nothingCopied =
    leaderEnd > cutAt ? "It has copied nothing back." : "The leader does not have what was cut either.";
  return html`<div class="recovery" role="group" aria-label="Recovery">
    <div class="parts">${part("kept", "kept", start, cutAt)}${cut}${part("copied", "copied back", cutAt, copiedTo)}</div>
    <p><time>${clock(at, view.start)}</time> ${text} ${copiedTo > cutAt ? nothing : nothingCopied}</p>
  </div>`;
}
