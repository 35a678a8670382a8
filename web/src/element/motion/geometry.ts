// Where things are in a picture, and the curves that join them.

export interface Point {
  x: number;
  y: number;
}

export interface Rectangle extends Point {
  width: number;
  height: number;
}

export interface Box extends Rectangle {
  element: HTMLElement;
}

/** A cubic Bézier curve. */
export type Curve = [Point, Point, Point, Point];
export type Boxes = Map<string, Box>;

/** Where the layout has put it, whatever animation is moving it now. */
export function boxOf(element: HTMLElement, picture: Element): Box {
  const box = { x: 0, y: 0, width: element.offsetWidth, height: element.offsetHeight, element };
  for (let at: Element | null = element; at instanceof HTMLElement && at !== picture; at = at.offsetParent) {
    box.x += at.offsetLeft + (at === element ? 0 : at.clientLeft);
    box.y += at.offsetTop + (at === element ? 0 : at.clientTop);
  }
  return box;
}

/** By the names in `data-anchor`. One element may stand for several, with bars between their names. */
export function measure(picture: Element): Boxes {
  const anchors = [...picture.querySelectorAll<HTMLElement>("[data-anchor]")];
  return new Map(
    anchors.flatMap((element) => {
      const box = boxOf(element, picture);
      return (element.dataset.anchor ?? "").split("|").map((name) => [name, box] as const);
    }),
  );
}

export function centre({ x, y, width, height }: Rectangle): Point {
  return { x: x + width / 2, y: y + height / 2 };
}

/** From the right of one box to the left of the next. Boxes that stand above each other are joined along one `side`. */
export function curveBetween(from: Rectangle, to: Rectangle, side: "left" | "right", widestBulge: number): Curve {
  const edge = (box: Rectangle, which: "left" | "right") => ({
    x: box.x + (which === "left" ? 0 : box.width),
    y: centre(box).y,
  });
  if (to.x + to.width < from.x) return curveBetween(to, from, side, widestBulge).toReversed() as Curve;
  if (from.x + from.width < to.x) {
    const [start, end] = [edge(from, "right"), edge(to, "left")];
    const middle = (start.x + end.x) / 2;
    return [start, { x: middle, y: start.y }, { x: middle, y: end.y }, end];
  }
  const [start, end] = [edge(from, side), edge(to, side)];
  const bulge = Math.min(widestBulge, 6 + Math.abs(end.y - start.y) / 6);
  const x = side === "left" ? Math.min(start.x, end.x) - bulge : Math.max(start.x, end.x) + bulge;
  return [start, { x, y: start.y }, { x, y: end.y }, end];
}

/** From the bottom of one box to the top of a wider or narrower one below it. */
export function curveDown(from: Rectangle, to: Rectangle): Curve {
  const { x } = centre(from.width < to.width ? from : to);
  const [start, end] = [
    { x, y: from.y + from.height },
    { x, y: to.y },
  ];
  return [start, start, end, end];
}

/** For neighbours in one row. */
export function curveBelow(from: Rectangle, to: Rectangle): Curve {
  const [start, end] = [from, to].map((box) => ({ x: centre(box).x, y: box.y + box.height })) as [Point, Point];
  const y = Math.max(start.y, end.y) + 14;
  return [start, { x: start.x, y }, { x: end.x, y }, end];
}

/** `part` goes from 0 to 1. */
export function pointOn(curve: Curve, part: number): Point {
  const rest = 1 - part;
  const weights = [rest ** 3, 3 * rest ** 2 * part, 3 * rest * part ** 2, part ** 3];
  const sum = (axis: keyof Point) => curve.reduce((total, point, at) => total + point[axis] * (weights[at] ?? 0), 0);
  return { x: sum("x"), y: sum("y") };
}
