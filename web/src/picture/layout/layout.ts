// Lays boxes out by the rules of CSS, as far as the page's styles use them.
import { type Box, greatest, shareBefore } from "./box.js";
import { flex, flexWidths } from "./flex.js";
import { grid, gridWidths } from "./grid.js";
import { lines, lineWidths } from "./lines.js";

export interface Widths {
  most: number;
  least: number;
}

/** The room for a box's content. Without a height, it may be as high as it needs. */
export interface Room {
  width: number;
  height: number | undefined;
}

interface Method {
  /** Places the content from 0, 0 on, and gives its height. */
  arrange(box: Box, room: Room): number;
  widths(box: Box): Widths;
}

function methodOf(box: Box): Method {
  if (box.element?.name === "svg") return { arrange: () => 0, widths: () => ({ most: 0, least: 0 }) };
  if (box.display.endsWith("flex")) return { arrange: flex, widths: flexWidths };
  if (box.display.endsWith("grid")) return { arrange: grid, widths: gridWidths };
  if (box.items.some(({ isInLine }) => !isInLine)) return { arrange: stack, widths: stackWidths };
  return { arrange: lines, widths: lineWidths };
}

/** Without `givenHeight`, its style or its content decides. */
export function layOut(box: Box, width: number, givenHeight?: number): void {
  const fixed = givenHeight ?? box.style.length("height");
  const height = fixed === undefined ? undefined : box.limited("height", fixed);
  const room = { width: width - box.insetsAcross, height: height === undefined ? undefined : height - box.insetsDown };
  box.baseline = undefined;
  const needed = methodOf(box).arrange(box, room) + box.insetsDown;
  box.width = width;
  box.height = height ?? box.limited("height", needed);
  const spare = Math.max(0, box.height - needed);
  const isPlainButton = box.element?.name === "button" && !/flex|grid/.test(box.display);
  const alignment = isPlainButton ? "center" : box.style.get("align-content");
  box.shift(box.inset("left"), box.inset("top") + spare * shareBefore(alignment));
}

/** Of its border, by its content alone. */
export function contentWidths(box: Box): Widths {
  box.widths ??= methodOf(box).widths(box);
  return { most: box.widths.most + box.insetsAcross, least: box.widths.least + box.insetsAcross };
}

/** What it asks of its parent, with its margins. */
export function outerWidths(box: Box): Widths {
  const fixed = box.style.length("width");
  const { most, least } = fixed === undefined ? contentWidths(box) : { most: fixed, least: fixed };
  const outer = (width: number) => box.limited("width", width) + box.marginsAcross;
  return { most: outer(most), least: outer(least) };
}

/** With `fills` it takes the whole room, and otherwise what it needs of it. */
export function widthIn(box: Box, room: number, fills: boolean): number {
  const free = room - box.marginsAcross;
  const shrinks = !fills || box.style.get("width") === "fit-content";
  const natural = shrinks ? Math.max(contentWidths(box).least, Math.min(contentWidths(box).most, free)) : free;
  return box.limited("width", box.style.length("width", room) ?? natural, room);
}

/** Where its border begins. Margins that are `auto` outrank `alignment`. */
export function leftIn(box: Box, room: number, alignment = ""): number {
  const [isLeftAuto, isRightAuto] = ["margin-left", "margin-right"].map((name) => box.style.get(name) === "auto");
  const share = isLeftAuto ? (isRightAuto ? 0.5 : 1) : shareBefore(alignment);
  return box.margin("left") + share * (room - box.marginsAcross - box.width);
}

/** One below the other. Margins that meet are one, as wide as the wider. */
function stack(box: Box, room: Room): number {
  let bottom = 0;
  let margin = 0;
  for (const item of box.items) {
    const fills = item.element?.name !== "button";
    item.isStacked = true;
    layOut(item, widthIn(item, room.width, fills), item.style.length("height", room.height));
    const top = item.margin("top");
    item.x = leftIn(item, room.width);
    item.y = bottom + (top < 0 ? margin + top : Math.max(margin, top));
    if (item.baseline !== undefined) box.baseline ??= item.y + item.baseline;
    bottom = item.y + item.height;
    margin = item.marginThrough > 0 ? Math.max(item.marginThrough, item.margin("bottom")) : item.margin("bottom");
  }
  box.marginThrough = box.isStacked && box.inset("bottom") === 0 && !box.clips ? margin : 0;
  return bottom + margin - box.marginThrough;
}

export function stackWidths(box: Box): Widths {
  const all = box.items.map(outerWidths);
  return { most: greatest(all.map(({ most }) => most)), least: greatest(all.map(({ least }) => least)) };
}
