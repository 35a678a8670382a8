// Paints boxes that have been laid out, from the back to the front.
import type { Rectangle } from "../../element/motion/geometry.js";
import type { Box, Run } from "../layout/box.js";
import { insideBorder } from "../layout/place.js";
import { tag } from "../xml.js";
import { drawing, input } from "./drawings.js";
import type { Palette } from "./palette.js";
import { clipped, contains, grown, outlineOf, rectangle } from "./shapes.js";
import { background, borders, radiiOf, snapped } from "./surface.js";
import { text } from "./text.js";

const RING_RADIUS = 8;
/** Corners that are rounder than this cut into what they hold. */
const ROUND_CORNER = 6;

export class Painter {
  /** `rings` has, for each spotlight, what it points at. */
  constructor(
    private readonly palette: Palette,
    private readonly rings: ReadonlyMap<Box, Rectangle[]>,
  ) {}

  /** What is outside `sight` has scrolled away, or is cut off. */
  paint(box: Box, sight: Rectangle): string {
    const { palette } = this;
    if (box.isText) return box.children.map((child) => this.paint(child, sight)).join("");
    if (box.y >= sight.y + sight.height || box.y + box.height < sight.y) return "";
    if (box.element?.name === "svg") return drawing(box, palette);
    const parts = [
      background(box, palette),
      // The corners of what is inside would cover a border that is round.
      box.clips ? "" : borders(box, palette),
      box.element?.name === "input" ? input(box, palette) : "",
      this.#spotlight(box),
      this.#content(box, sight),
      box.clips ? borders(box, palette) : "",
    ].join("");
    const opacity = box.style.length("opacity");
    return parts && opacity !== undefined ? tag("g", { opacity }, parts) : parts;
  }

  #content(box: Box, outerSight: Rectangle): string {
    const inside = insideBorder(box);
    const sight = box.clips ? sharedBand(inside, outerSight) : outerSight;
    // Half a line could not be read.
    const isWhole = ({ baseline, pieces }: Run) =>
      baseline <= sight.y + sight.height && baseline - 0.7 * (pieces[0]?.style.fontSize ?? 0) >= sight.y;
    const isPositioned = ({ style }: Box) => Number(/relative|absolute/.test(style.get("position")));
    const children = box.children.toSorted((one, other) => isPositioned(one) - isPositioned(other));
    const content = [
      ...box.runs.filter(isWhole).map((run) => text(run, this.palette)),
      ...children.map((child) => this.paint(child, sight)),
    ].join("");
    const radii = radiiOf(box);
    const sticksOut = (each: Box) => !each.isText && !contains(grown(inside, 1), each);
    const needsClip =
      box.clips &&
      children.length > 0 &&
      (radii.some((radius) => radius > ROUND_CORNER) || box.all().slice(1).some(sticksOut));
    return content && needsClip ? clipped(snapped(inside), radii, content) : content;
  }

  /** A veil with a hole for each ring. */
  #spotlight(box: Box): string {
    const rings = this.rings.get(box);
    const [veil, line] = box.children;
    if (!rings || !veil || !line) return "";
    // A hole within a hole would be veiled again.
    const holes = rings.filter(
      (ring, at) => !rings.some((other, otherAt) => contains(other, ring) && (otherAt < at || !contains(ring, other))),
    );
    const d = outlineOf(snapped(box), []) + holes.map((hole) => outlineOf(snapped(hole), [RING_RADIUS])).join("");
    const shade = { fill: this.palette.of(veil.style, "fill"), "fill-opacity": veil.style.length("opacity") };
    const stroke = {
      fill: "none",
      stroke: this.palette.of(line.style, "stroke"),
      "stroke-width": line.style.length("stroke-width"),
    };
    return (
      tag("path", { d, "fill-rule": "evenodd", ...shade }) +
      rings.map((ring) => rectangle(snapped(ring), [RING_RADIUS], stroke)).join("")
    );
  }
}

function sharedBand(one: Rectangle, other: Rectangle): Rectangle {
  const y = Math.max(one.y, other.y);
  return { ...one, y, height: Math.min(one.y + one.height, other.y + other.height) - y };
}
