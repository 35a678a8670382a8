// What a browser draws by itself: the page's own SVG, sliders and check boxes.
import { centre, type Point } from "../../element/motion/geometry.js";
import type { Box } from "../layout/box.js";
import { rounded, tag } from "../xml.js";
import type { Palette } from "./palette.js";
import { circle, rectangle } from "./shapes.js";

const GEOMETRY = ["d", "r", "transform"];

/** Its shapes, with their styles written out. */
export function drawing(svg: Box, palette: Palette): string {
  const [, , width = svg.width, height = svg.height] = svg.element?.attribs.viewbox?.split(" ").map(Number) ?? [];
  const scale = { x: svg.width / width, y: svg.height / height };
  const shape = ({ element, style, children }: Box): string => {
    if (!element) return "";
    const geometry = Object.fromEntries(GEOMETRY.map((name) => [name, element.attribs[name]]));
    if (element.name === "g") return tag("g", geometry, children.map(shape).join(""));
    return tag(element.name, {
      ...geometry,
      d: svg.element?.attribs.viewbox ? stretched(geometry.d, scale) : geometry.d,
      fill: palette.of(style, "fill") ?? "none",
      stroke: palette.of(style, "stroke"),
      "stroke-width": style.length("stroke-width"),
      "stroke-dasharray": style.get("stroke-dasharray") || undefined,
    });
  };
  const shapes = svg.children.map(shape).join("");
  return shapes && tag("g", { transform: `translate(${rounded(svg.x)} ${rounded(svg.y)})` }, shapes);
}

/** The points move, and the line keeps its thickness. The path has only pairs of coordinates. */
function stretched(path: string | undefined, scale: Point): string | undefined {
  return path?.replace(
    /([\d.]+) ([\d.]+)/g,
    (_, x: string, y: string) => `${rounded(Number(x) * scale.x)} ${rounded(Number(y) * scale.y)}`,
  );
}

export function input(box: Box, palette: Palette): string {
  const { type, min, max, value, checked } = box.element?.attribs ?? {};
  const [accent, edge, line, ground] = ["--accent", "--edge", "--line", "--ground"].map((name) =>
    palette.of(box.style, name),
  );
  const middle = centre(box);
  if (type === "checkbox") {
    const area = { x: middle.x - 6, y: middle.y - 6, width: 12, height: 12 };
    return rectangle(area, [2], { fill: checked ? accent : ground, stroke: edge });
  }
  if (type !== "range") return "";
  const part = Math.min(1, (Number(value) - Number(min)) / (Number(max) - Number(min)) || 0);
  const thumb = { x: box.x + 8 + part * (box.width - 16), y: middle.y };
  // The timeline has a track of its own.
  if (box.style.get("appearance") === "none")
    return rectangle({ x: thumb.x - 6, y: thumb.y - 10, width: 12, height: 20 }, [5], {
      fill: accent,
      stroke: ground,
      "stroke-width": 2,
    });
  const track = (width: number, fill: string | undefined) =>
    rectangle({ x: box.x, y: middle.y - 3, width, height: 6 }, [3], { fill });
  return track(box.width, line) + track(thumb.x - box.x, accent) + circle(thumb, 8, { fill: accent });
}
