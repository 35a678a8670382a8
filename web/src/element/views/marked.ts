// A caption, with its markup.
import { html, type TemplateResult } from "lit/html.js";
import { type Span, spansOf } from "../lesson/markup.js";

function span(shown: Span): TemplateResult | string {
  if (shown.kind === "bold") return html`<b>${shown.text}</b>`;
  if (shown.kind === "code") return html`<code>${shown.text}</code>`;
  if (shown.kind !== "link") return shown.text;
  // Another page opens beside this one, whose cluster may be in memory only.
  const target = shown.href.startsWith("#") ? "_self" : "_blank";
  return html`<a href=${shown.href} target=${target} rel="noopener noreferrer">${shown.text}</a>`;
}

export function marked(text: string): unknown[] {
  return spansOf(text).map(span);
}

/** For a button or a control. A link inside it would take the press, so only the link's words are shown. */
export function markedLabel(text: string): unknown[] {
  return spansOf(text).map((shown) => (shown.kind === "link" ? shown.text : span(shown)));
}
