// A box's own look: its background, its border and the lines around it.
import { centre, type Rectangle } from "../../element/motion/geometry.js";
import { SIDES, type Side } from "../css/shorthands.js";
import { callOf, lengthOf, listOf, wordsOf } from "../css/values.js";
import type { Box } from "../layout/box.js";
import { rounded, tag } from "../xml.js";
import type { Palette } from "./palette.js";
import { circle, grown, rectangle, step } from "./shapes.js";

const STRIPE_WIDTH = 3;

export function radiiOf({ style, width }: Box): number[] {
  return wordsOf(style.get("border-radius")).map((word) => lengthOf(word, width) ?? 0);
}

/** On whole pixels, as a browser has it, so that thin lines are sharp. */
export function snapped({ x, y, width, height }: Rectangle): Rectangle {
  const [left, top] = [Math.round(x), Math.round(y)];
  return { x: left, y: top, width: Math.round(x + width) - left, height: Math.round(y + height) - top };
}

export function background(box: Box, palette: Palette): string {
  const layers = box.style.get("background") ? listOf(box.style.get("background")) : [];
  return layers
    .toReversed()
    .map((layer) => backgroundLayer(box, layer, palette))
    .join("");
}

/** Not every program can show a gradient, and the page uses them only for stripes, dots and dials. Those are drawn. */
function backgroundLayer(box: Box, layer: string, palette: Palette): string {
  const { name, parts = [] } = callOf(layer) ?? {};
  const stopAt = (at: number) => {
    const [colour, place] = wordsOf(parts[at] ?? "");
    return { colour: palette.colour(box.style, colour), place: lengthOf(place) ?? 0 };
  };
  const area = snapped(box);
  if (name === "radial-gradient") return circle(centre(area), stopAt(1).place, { fill: stopAt(1).colour });
  if (name === "conic-gradient") return dial(box, stopAt(0).place / 360, stopAt(0).colour, stopAt(1).colour);
  if (name === "repeating-linear-gradient")
    return rectangle(area, radiiOf(box), { fill: stopAt(2).colour }) + stripes(grown(area, -1), stopAt(1).colour);
  const fill = palette.colour(box.style, layer);
  if (!fill) return "";
  const cutout = callOf(box.style.get("clip-path"));
  if (cutout?.name !== "polygon") return rectangle(area, radiiOf(box), { fill });
  const pointOf = ([x, y]: string[]) =>
    `${rounded(box.x + (lengthOf(x, box.width) ?? 0))},${rounded(box.y + (lengthOf(y, box.height) ?? 0))}`;
  return tag("polygon", { points: cutout.parts.map(wordsOf).map(pointOf).join(" "), fill });
}

/** A ring that is `part` full, clockwise from the top. */
function dial(box: Box, part: number, full: string | undefined, empty: string | undefined): string {
  const thickness = 4;
  const { x, y } = centre(snapped(box));
  const radius = (box.width - thickness) / 2;
  const angle = 2 * Math.PI * Math.min(part, 0.999);
  const end = [x + radius * Math.sin(angle), y - radius * Math.cos(angle)];
  const arc = step("M", x, y - radius) + step("A", radius, radius, 0, Number(part > 0.5), 1, ...end);
  const paint = { fill: "none", "stroke-width": thickness };
  return circle({ x, y }, radius, { ...paint, stroke: empty }) + tag("path", { d: arc, ...paint, stroke: full });
}

function stripes({ x, y, width, height }: Rectangle, colour: string | undefined): string {
  const spacing = 2 * STRIPE_WIDTH * Math.SQRT2;
  const stripe = (_: unknown, at: number) => {
    const reach = (at + 0.5) * spacing;
    const [overRight, overBottom] = [Math.max(0, reach - width), Math.max(0, reach - height)];
    return step("M", x + reach - overRight, y + overRight) + step("L", x + overBottom, y + reach - overBottom);
  };
  const d = Array.from({ length: Math.round((width + height) / spacing) }, stripe).join("");
  return tag("path", { d, stroke: colour, "stroke-width": STRIPE_WIDTH });
}

export function borders(box: Box, palette: Palette): string {
  const { style } = box;
  const area = snapped(box);
  /** From the box's edge outwards, or inwards if `thickness` is negative. */
  const band = (thickness: number, colour: string | undefined, lineStyle = "solid") => {
    if (!colour || thickness === 0) return "";
    const radii = radiiOf(box).map((radius) => radius && radius + thickness / 2);
    const paint = { fill: "none", stroke: colour, "stroke-width": Math.abs(thickness) };
    return rectangle(grown(area, thickness / 2), radii, {
      ...paint,
      "stroke-dasharray": lineStyle === "solid" ? undefined : "3 2",
    });
  };
  const colourOf = (side: Side) => palette.of(style, `border-${side}-color`);
  const edge = (side: Side) => {
    const fill = colourOf(side);
    return fill ? rectangle(stripAlong(area, side, box.border(side)), [], { fill }) : "";
  };
  const isEven = SIDES.every((side) => box.border(side) === box.border("top"));
  const border = isEven
    ? band(-box.border("top"), colourOf("top"), style.get("border-top-style"))
    : SIDES.map(edge).join("");

  // The page's shadows are sharp: a line around or within the box, or a strip inside its left edge.
  const shadow = wordsOf(style.get("box-shadow"));
  const [across = 0, , , spread = 0] = shadow.flatMap((word) => lengthOf(word) ?? []);
  const shade = palette.colour(style, shadow.at(-1));
  const strip = shade ? rectangle(stripAlong(grown(area, -1), "left", across), [5, 0, 0, 5], { fill: shade }) : "";
  const ring = band(shadow.includes("inset") ? -spread : spread, shade);
  return strip + border + ring + band(style.length("outline-width") ?? 0, palette.of(style, "outline-color"));
}

function stripAlong({ x, y, width, height }: Rectangle, side: Side, thickness: number): Rectangle {
  if (side === "left" || side === "right")
    return { x: side === "left" ? x : x + width - thickness, y, width: thickness, height };
  return { x, y: side === "top" ? y : y + height - thickness, width, height: thickness };
}
