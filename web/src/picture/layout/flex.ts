// display: flex
import { type Box, greatest, shareBefore, sum } from "./box.js";
import { contentWidths, layOut, leftIn, outerWidths, type Room, stackWidths, type Widths, widthIn } from "./layout.js";

/** An item's size along the line, before it grows or shrinks, and what limits it. */
interface Flexible {
  item: Box;
  basis: number;
  margins: number;
  limit(size: number): number;
}

const isColumn = (box: Box) => box.style.get("flex-direction") === "column";
const wraps = (box: Box) => box.style.get("flex-wrap") === "wrap";

export function alignmentOf(item: Box, parent: Box): string {
  return item.style.get("align-self") || parent.style.get("align-items") || "stretch";
}

export function flex(box: Box, room: Room): number {
  const orderOf = ({ style }: Box) => style.length("order") ?? 0;
  const items = box.items.toSorted((one, other) => orderOf(one) - orderOf(other));
  const height = isColumn(box) ? column(box, items, room) : rows(box, items, room);
  const first = items.find(({ baseline }) => baseline !== undefined);
  box.baseline = first && first.y + (first.baseline ?? 0);
  return height;
}

export function flexWidths(box: Box): Widths {
  if (isColumn(box)) return stackWidths(box);
  const all = box.items.map(outerWidths);
  const gaps = (box.style.length("column-gap") ?? 0) * Math.max(0, all.length - 1);
  const leasts = all.map(({ least }) => least);
  return { most: sum(all.map(({ most }) => most)) + gaps, least: wraps(box) ? greatest(leasts) : sum(leasts) + gaps };
}

/** Shares the room out. An item that reaches its limit stays there, and the others share again. */
function flexed(line: Flexible[], room: number): number[] {
  const free = room - sum(line.map(({ margins }) => margins));
  const grows = sum(line.map(({ basis, limit }) => limit(basis))) < free;
  const weightOf = ({ item, basis }: Flexible) =>
    grows ? (item.style.length("flex-grow") ?? 0) : basis * (item.style.length("flex-shrink") ?? 1);
  const settled = new Map(line.filter((each) => weightOf(each) === 0).map((each) => [each, each.limit(each.basis)]));
  while (settled.size < line.length) {
    const open = line.filter((each) => !settled.has(each));
    const spare = free - sum([...settled.values()]) - sum(open.map(({ basis }) => basis));
    const wanted = (each: Flexible) => each.basis + (spare * weightOf(each)) / sum(open.map(weightOf));
    const stopped = open.filter((each) => each.limit(wanted(each)) !== wanted(each));
    for (const each of stopped.length > 0 ? stopped : open) settled.set(each, each.limit(wanted(each)));
  }
  return line.map((each) => settled.get(each) ?? 0);
}

function acrossOf(item: Box, room: number): Flexible {
  const { style } = item;
  const basis = style.length("flex-basis", room) ?? style.length("width", room) ?? contentWidths(item).most;
  // Unless its style says otherwise, it is never narrower than its longest word.
  const least = item.clips || style.get("min-width") ? 0 : contentWidths(item).least;
  const limit = (size: number) => item.limited("width", Math.max(least, size), room);
  return { item, basis, margins: item.marginsAcross, limit };
}

function rows(box: Box, items: Box[], room: Room): number {
  const gap = box.style.length("column-gap") ?? 0;
  const rowGap = box.style.length("row-gap") ?? 0;
  const lines: Flexible[][] = [];
  let used = 0;
  for (const each of items.map((item) => acrossOf(item, room.width))) {
    const size = each.limit(each.basis) + each.margins;
    const line = lines.at(-1);
    const fits = line && (!wraps(box) || used + gap + size <= room.width + 0.01);
    if (fits) line.push(each);
    else lines.push([each]);
    used = fits ? used + gap + size : size;
  }
  // A single line fills its box.
  const fills = lines.length === 1 && box.style.get("align-content") === "";
  const leastHeight = fills ? box.limited("height", 0) - box.insetsDown : 0;
  let top = 0;
  for (const line of lines) {
    const widths = flexed(line, room.width - gap * (line.length - 1));
    const inLine = line.map(({ item }) => item);
    for (const [at, item] of inLine.entries()) layOut(item, widths[at] ?? 0);
    spread(box, inLine, room.width, gap);
    top += align(box, inLine, top, leastHeight, fills ? room.height : undefined) + rowGap;
  }
  return Math.max(0, top - rowGap);
}

function spread(box: Box, line: Box[], room: number, gap: number): void {
  const spare = room - sum(line.map((item) => item.width + item.marginsAcross)) - gap * (line.length - 1);
  const pushed = line.find(({ style }) => style.get("margin-left") === "auto");
  const justification = pushed ? "" : box.style.get("justify-content");
  const between = justification === "space-between" ? Math.max(0, spare) / Math.max(1, line.length - 1) : 0;
  let left = spare * shareBefore(justification);
  for (const item of line) {
    item.x = left + item.margin("left") + (item === pushed ? Math.max(0, spare) : 0);
    left = item.x + item.width + item.margin("right") + gap + between;
  }
}

/** Gives the line's height. */
function align(box: Box, line: Box[], top: number, leastHeight: number, givenHeight: number | undefined): number {
  const isOnBaseline = (item: Box) => alignmentOf(item, box) === "baseline";
  const ascentOf = (item: Box) => item.margin("top") + (item.baseline ?? item.height);
  const baseline = greatest(line.filter(isOnBaseline).map(ascentOf));
  const dropOf = (item: Box) => (isOnBaseline(item) ? baseline - ascentOf(item) : 0);
  const needs = line.map((item) => dropOf(item) + item.height + item.marginsDown);
  const height = givenHeight ?? greatest([leastHeight, ...needs]);
  for (const item of line) placeDown(item, alignmentOf(item, box), top + dropOf(item), height);
  return height;
}

/** In a line or a row of this height. */
export function placeDown(item: Box, alignment: string, top: number, height: number): void {
  const room = height - item.marginsDown;
  const stretches = alignment === "stretch" && item.style.length("height") === undefined;
  if (stretches && Math.abs(item.height - room) > 0.01) layOut(item, item.width, room);
  item.y = top + item.margin("top") + shareBefore(alignment) * (room - item.height);
}

function column(box: Box, items: Box[], room: Room): number {
  const gap = box.style.length("row-gap") ?? 0;
  for (const item of items) {
    layOut(item, widthIn(item, room.width, alignmentOf(item, box) === "stretch"));
    item.x = leftIn(item, room.width, alignmentOf(item, box));
  }
  if (room.height !== undefined) {
    const line = items.map((item) => downOf(item, room.height));
    const heights = flexed(line, room.height - gap * (items.length - 1));
    for (const [at, item] of items.entries()) if (heights[at] !== item.height) layOut(item, item.width, heights[at]);
  }
  const needed = sum(items.map((item) => item.height + item.marginsDown + gap)) - gap;
  const spare = Math.max(0, (room.height ?? box.limited("height", 0) - box.insetsDown) - needed);
  const isCentred = items[0]?.style.get("margin-top") === "auto";
  let top = isCentred ? spare / 2 : 0;
  for (const item of items) {
    item.y = top + item.margin("top");
    top += item.height + item.marginsDown + gap;
  }
  return Math.max(0, top - gap);
}

function downOf(item: Box, room: number | undefined): Flexible {
  const least = item.clips || item.style.get("min-height") ? 0 : item.height;
  const limit = (size: number) => item.limited("height", Math.max(least, size), room);
  return { item, basis: item.style.length("flex-basis", room) ?? item.height, margins: item.marginsDown, limit };
}
