// The way that a wire takes from one box to another, so that it crosses neither words nor other boxes.
import { type Curve, centre, type Point, pointOn, type Rectangle } from "./geometry.js";

/** What a wire should not cross, unless one of its ends is inside. */
export const WIRE_OBSTACLES = `.box, .name, .track, .who > *, .about > *, .size, .scaled, .group-box > p, .cluster button, .cluster > h2`;

/** In pixels. A wire that cannot leave a box sideways runs this far above or below it. */
const CLEARANCE = 3;
const CORNER_RADIUS = 10;
/** No obstacle is much lower than this, so none is missed between two points that are tested. */
const TEST_SPACING = 8;

/** Each curve starts where the one before it ends. */
export type Route = Curve[];

const distance = (one: Point, other: Point): number => Math.hypot(other.x - one.x, other.y - one.y);

/** Near enough for curves that are as flat as these. */
function lengthOf([start, , , end]: Curve): number {
  return Math.max(1, distance(start, end));
}

function totalLength(route: Route): number {
  return route.reduce((sum, curve) => sum + lengthOf(curve), 0);
}

/** `part` goes from 0 to 1. */
export function pointAlong(route: Route, part: number): Point {
  let left = part * totalLength(route);
  for (const curve of route) {
    if (left <= lengthOf(curve) || curve === route.at(-1)) return pointOn(curve, left / lengthOf(curve));
    left -= lengthOf(curve);
  }
  throw new RangeError("A route has at least one curve.");
}

/** As an SVG path's `d`. */
export function pathOf(route: Route): string {
  const written = (points: Point[]) => points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join(" ");
  return route.map(([start, ...rest], at) => `${at === 0 ? `M${written([start])}` : ""}C${written(rest)}`).join("");
}

/** The first that crosses nothing, or else the one that crosses the least. */
export function clearest(routes: [Route, ...Route[]], ends: Rectangle[], obstacles: Rectangle[]): Route {
  const others = obstacles.filter((obstacle) => !ends.some((end) => surrounds(obstacle, end)));
  let best = { route: routes[0], crossings: Number.POSITIVE_INFINITY };
  for (const route of routes) {
    const crossings = crossingsOf(route, others);
    if (crossings < best.crossings) best = { route, crossings };
    if (crossings === 0) break;
  }
  return best.route;
}

function crossingsOf(route: Route, obstacles: Rectangle[]): number {
  const count = Math.ceil(totalLength(route) / TEST_SPACING);
  const points = Array.from({ length: count }, (_, at) => pointAlong(route, (at + 0.5) / count));
  return points.filter((point) => obstacles.some((obstacle) => isInside(point, obstacle))).length;
}

function isInside(point: Point, { x, y, width, height }: Rectangle): boolean {
  return point.x > x && point.x < x + width && point.y > y && point.y < y + height;
}

/** Boxes are measured in whole pixels, so their edges may be off by one. */
function surrounds(outer: Rectangle, inner: Rectangle): boolean {
  const holdsAcross = outer.x <= inner.x + 1 && outer.x + outer.width >= inner.x + inner.width - 1;
  const holdsDown = outer.y <= inner.y + 1 && outer.y + outer.height >= inner.y + inner.height - 1;
  return holdsAcross && holdsDown;
}

/** All the ways out to the margin at `x`, along it, and in again. */
export function routesByMargin(from: Rectangle, to: Rectangle, x: number): Route[] {
  return waysOut(from, x).flatMap((out) => waysOut(to, x).map((back) => rounded([...out, ...back.toReversed()])));
}

/** All the ways between two boxes that stand in rows of buttons: along the gap below or above either of them. */
export function routesByGap(from: Rectangle, to: Rectangle): Route[] {
  const gaps = [from, to].flatMap(({ y, height }) => [y + height + CLEARANCE, y - CLEARANCE]);
  return gaps.map((y) => rounded([...toGap(from, y), ...toGap(to, y).toReversed()]));
}

/** Sideways, or past its neighbours, below or above them. */
function waysOut(box: Rectangle, x: number): Point[][] {
  const middle = centre(box).y;
  const side = { x: x < box.x ? box.x : box.x + box.width, y: middle };
  const past = (y: number) => [...toGap(box, y), { x, y }];
  return [[side, { x, y: middle }], past(box.y + box.height + CLEARANCE), past(box.y - CLEARANCE)];
}

function toGap(box: Rectangle, y: number): Point[] {
  const { x } = centre(box);
  return [
    { x, y: y < box.y ? box.y : box.y + box.height },
    { x, y },
  ];
}

/** Straight lines through the points, with round corners. */
function rounded(points: Point[]): Route {
  const nearCorner = (corner: Point, toward: Point) => {
    const share = Math.min(0.5, CORNER_RADIUS / distance(corner, toward));
    return { x: corner.x + share * (toward.x - corner.x), y: corner.y + share * (toward.y - corner.y) };
  };
  return points.flatMap((point, at): Route => {
    const [before, next] = [points[at - 1], points[at + 1]];
    if (!next) return [];
    const start = before ? nearCorner(point, next) : point;
    const end = at + 2 < points.length ? nearCorner(next, point) : next;
    const line: Curve = [start, start, end, end];
    return before ? [[nearCorner(point, before), point, point, start], line] : [line];
  });
}
