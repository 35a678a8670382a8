// Plain shapes, as SVG.
import type { Point, Rectangle } from "../../element/motion/geometry.js";
import { type Attributes, rounded, tag } from "../xml.js";

export function grown({ x, y, width, height }: Rectangle, by: number): Rectangle {
  return { x: x - by, y: y - by, width: width + 2 * by, height: height + 2 * by };
}

export function contains(outer: Rectangle, inner: Rectangle): boolean {
  const fits = (start: "x" | "y", size: "width" | "height") =>
    inner[start] >= outer[start] && inner[start] + inner[size] <= outer[start] + outer[size];
  return fits("x", "width") && fits("y", "height");
}

/** For a path's data. */
export function step(letter: string, ...numbers: number[]): string {
  return letter + numbers.map(rounded).join(" ");
}

/** `radii` go clockwise from the top left, and may be fewer than four, as in CSS. */
export function outlineOf({ x, y, width, height }: Rectangle, radii: number[]): string {
  const radiusAt = (at: number) =>
    Math.max(0, Math.min(radii[at] ?? radii[at - 2] ?? radii[0] ?? 0, width / 2, height / 2));
  const [first, second, third, fourth] = [radiusAt(0), radiusAt(1), radiusAt(2), radiusAt(3)];
  const corner = (radius: number, across: number, down: number) =>
    step("a", radius, radius, 0, 0, 1, across * radius, down * radius);
  return [
    step("M", x, y + first) + corner(first, 1, -1),
    step("H", x + width - second) + corner(second, 1, 1),
    step("V", y + height - third) + corner(third, -1, 1),
    step("H", x + fourth) + corner(fourth, -1, -1),
    "z",
  ].join("");
}

export function rectangle(area: Rectangle, radii: number[], paint: Attributes): string {
  const { x, y, width, height } = area;
  if (width <= 0 || height <= 0) return "";
  if (radii.length > 1) return tag("path", { d: outlineOf(area, radii), ...paint });
  const rx = Math.max(0, Math.min(radii[0] ?? 0, width / 2, height / 2));
  return tag("rect", { x, y, width, height, rx: rx || undefined, ...paint });
}

export function circle({ x, y }: Point, radius: number, paint: Attributes): string {
  return tag("circle", { cx: x, cy: y, r: radius, ...paint });
}

/** Its id says what it clips, so that two pictures in one page cannot confuse each other. */
export function clipped(area: Rectangle, radii: number[], content: string): string {
  const id = `clip-${[area.x, area.y, area.width, area.height, ...radii].map(Math.round).join("-")}`;
  return tag("clipPath", { id }, rectangle(area, radii, {})) + tag("g", { "clip-path": `url(#${id})` }, content);
}
