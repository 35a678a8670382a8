// A run of text, as one SVG text. Its words follow on from each other, so they read well in any font.
import type { Style } from "../css/style.js";
import { type Piece, type Run, sum } from "../layout/box.js";
import { type Attributes, asXml, tag } from "../xml.js";
import type { Palette } from "./palette.js";
import { rectangle } from "./shapes.js";

export const SANS_SERIF = "system-ui, -apple-system, 'Segoe UI', Roboto, 'DejaVu Sans', Arial, sans-serif";
const MONOSPACE = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

export function text({ pieces, baseline, anchor }: Run, palette: Palette): string {
  const spans = joined(pieces);
  const shown = spans.filter((span) => span.text !== "");
  const [first, last] = [shown[0], shown.at(-1)];
  if (!first || !last || shown.every((span) => span.text.trim() === "")) return "";
  const y = Math.round(baseline);
  // Columns of hex must line up with their marks, so there each span has its own place.
  if (anchor === "start" && spans.every(({ style }) => style.isMonospace))
    return spans.map((span) => mark(span, y, palette)).join("") + inColumns(shown, y, first.style, palette);

  const right = last.x + last.width;
  const place = { x: { start: first.x, middle: (first.x + right) / 2, end: right }[anchor], y };
  const attributes = { ...place, "text-anchor": anchor === "start" ? undefined : anchor };
  if (shown.length === 1) return tag("text", { ...attributes, ...lookOf(first.style, palette) }, asXml(first.text));
  const span = ({ text, style, x }: Piece, at: number) => {
    const before = shown[at - 1];
    const gap = before ? x - before.x - before.width : 0;
    return tag("tspan", { dx: gap > 0.1 ? gap : undefined, ...lookOf(style, palette) }, asXml(text));
  };
  // Some programs would drop the space at the end of a span.
  return tag("text", { ...attributes, "xml:space": "preserve" }, shown.map(span).join(""));
}

function inColumns(spans: Piece[], y: number, style: Style, palette: Palette): string {
  const common = lookOf(style, palette);
  const span = (piece: Piece) => {
    const own = Object.entries(lookOf(piece.style, palette)).filter(([name, value]) => value !== common[name]);
    return tag("tspan", { x: piece.x, ...Object.fromEntries(own) }, asXml(piece.text));
  };
  return tag("text", { y, ...common, "xml:space": "preserve" }, spans.map(span).join(""));
}

function mark({ x, width, style }: Piece, baseline: number, palette: Palette): string {
  const fill = style.get("display") === "" ? palette.of(style, "background") : undefined;
  const area = { x, y: baseline - style.fontSize, width, height: 1.35 * style.fontSize };
  return fill ? rectangle(area, [], { fill, "shape-rendering": "crispEdges" }) : "";
}

/** Neighbouring words of one style. */
function joined(pieces: Piece[]): Piece[] {
  const groups: Piece[][] = [];
  for (const piece of pieces) {
    const before = groups.at(-1)?.at(-1);
    if (before?.style === piece.style && before.text && piece.text) groups.at(-1)?.push(piece);
    else groups.push([piece]);
  }
  return groups.map((group) => ({
    ...(group[0] as Piece),
    text: group.map((piece) => piece.text).join(""),
    width: sum(group.map(({ width }) => width)),
  }));
}

function lookOf(style: Style, palette: Palette): Attributes {
  const decoration = style.get("text-decoration");
  return {
    "font-size": style.fontSize,
    "font-family": style.isMonospace ? MONOSPACE : undefined,
    "font-weight": style.isBold ? "bold" : undefined,
    "font-style": style.get("font-style") === "italic" ? "italic" : undefined,
    // A dotted line says that a term can be touched, which in a picture it cannot.
    "text-decoration": decoration.includes("dotted") ? undefined : /underline|line-through/.exec(decoration)?.[0],
    fill: palette.of(style, "color"),
  };
}
