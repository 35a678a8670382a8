// Bytes in hex and as letters. A click or an arrow key moves to a byte, which chooses the field that it belongs to.

import { html, type TemplateResult } from "lit/html.js";
import type { HexView } from "../../engine/types.js";

export function hex(
  label: string,
  shown: HexView,
  cursor: number,
  perRow: number,
  go: (position: number) => void,
): TemplateResult {
  const { from, bytes, size, selected, covered } = shown;
  const end = from + bytes.length;
  const isIn = (range: [number, number] | null, position: number) =>
    range !== null && range[0] <= position && position < range[1];
  const cell = (position: number, draw: (byte: number) => string, blank: string) => {
    const byte = bytes[position - from];
    const marks = `${isIn(selected, position) ? "selected" : isIn(covered, position) ? "covered" : ""} ${position === cursor ? "cursor" : ""}`;
    return html`<span data-at=${position} class=${marks}>${byte === undefined ? blank : draw(byte)}</span>`;
  };
  const rows = [];
  for (let row = from; row < end; row += perRow) {
    const positions = Array.from({ length: perRow }, (_, at) => row + at);
    const digits = positions.map((position) => cell(position, (byte) => byte.toString(16).padStart(2, "0"), "  "));
    const letters = positions.map((position) =>
      cell(position, (byte) => (byte > 31 && byte < 127 ? String.fromCharCode(byte) : "·"), " "),
    );
    rows.push(
      html`<div><i>${String(row).padStart(String(end).length)}</i><span class="digits">${digits}</span><span class="letters">${letters}</span></div>`,
    );
  }
  const onClick = ({ target }: Event) => {
    const { at } = (target as HTMLElement).dataset;
    if (at) go(Number(at));
  };
  const onKey = (event: KeyboardEvent) => {
    const moves = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -perRow,
      ArrowDown: perRow,
      PageUp: -256,
      PageDown: 256,
      Home: -size,
      End: size,
    };
    const move = moves[event.key as keyof typeof moves];
    if (move === undefined) return;
    event.preventDefault();
    go(Math.max(0, Math.min(size - 1, cursor + move)));
  };
  const more = (text: string, position: number) =>
    html`<button class="link" @click=${() => go(position)}>${text}</button>`;
  return html`<div class="scroller hex" role="group" aria-label="${label}, at byte ${cursor}" tabindex="0" @click=${onClick} @keydown=${onKey}
    >${size === 0 ? "This file is empty." : [from > 0 ? more("earlier bytes", from - 1) : "", rows, end < size ? more("later bytes", end) : ""]}</div>`;
}
