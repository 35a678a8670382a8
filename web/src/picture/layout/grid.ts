// display: grid
import { callOf, lengthOf, wordsOf } from "../css/values.js";
import { type Box, greatest, shareBefore, sum } from "./box.js";
import { alignmentOf, placeDown } from "./flex.js";
import { layOut, leftIn, outerWidths, type Room, type Widths, widthIn } from "./layout.js";

/** A row or a column, with its sizes as the style gives them. */
interface Track {
  least: string;
  most: string;
}

interface Cell {
  item: Box;
  row: number;
  column: number;
  /** The column after its last. */
  end: number;
}

const AUTO: Track = { least: "auto", most: "auto" };

const fractionOf = ({ most }: Track) => (most.endsWith("fr") ? Number.parseFloat(most) : 0);

export function grid(box: Box, room: Room): number {
  const { style } = box;
  const [gap, rowGap] = [style.length("column-gap") ?? 0, style.length("row-gap") ?? 0];
  const columns = columnsOf(box, room.width);
  const cells = cellsOf(box, columns.length);
  const needs = columns.map((_, at) => needsOfColumn(cells, at));
  const free = room.width - gap * (columns.length - 1);
  const widths = sizesOf(columns, needs, free, style.get("justify-content") === "");
  const indent = shareBefore(style.get("justify-content")) * (free - sum(widths));
  for (const { item, column, end } of cells) {
    const width = sum(widths.slice(column, end)) + gap * (end - column - 1);
    const justification = item.style.get("justify-self") || style.get("justify-items");
    layOut(item, widthIn(item, width, justification === ""));
    item.x = indent + sum(widths.slice(0, column)) + gap * column + leftIn(item, width, justification);
  }

  const heights = heightsOf(box, cells, room.height, rowGap);
  for (const { item, row } of cells)
    placeDown(item, alignmentOf(item, box), sum(heights.slice(0, row)) + rowGap * row, heights[row] ?? 0);
  const first = cells[0]?.item;
  box.baseline = first?.baseline === undefined ? undefined : first.y + first.baseline;
  return sum(heights) + rowGap * Math.max(0, heights.length - 1);
}

export function gridWidths(box: Box): Widths {
  const columns = columnsOf(box, 0);
  const cells = cellsOf(box, columns.length);
  const needs = columns.map((_, at) => needsOfColumn(cells, at));
  const gaps = (box.style.length("column-gap") ?? 0) * (columns.length - 1);
  const total = (which: keyof Widths) =>
    gaps +
    sum(
      columns.map(
        (track, at) => (track[which].endsWith("fr") ? undefined : lengthOf(track[which])) ?? needs[at]?.[which] ?? 0,
      ),
    );
  return { most: total("most"), least: total("least") };
}

function columnsOf(box: Box, room: number): Track[] {
  const gap = box.style.length("column-gap") ?? 0;
  const fitting = ({ least }: Track) =>
    Math.max(1, Math.min(box.items.length, Math.floor((room + gap) / ((lengthOf(least, room) || 1) + gap))));
  return tracksOf(box.style.get("grid-template-columns") || "auto", fitting);
}

/** `fitting` says how often a track is repeated for `auto-fit`. */
function tracksOf(template: string, fitting = (_: Track) => 1): Track[] {
  return wordsOf(template).flatMap((word) => {
    const { name, parts: [first = "", second = ""] = [] } = callOf(word) ?? {};
    if (name === "minmax") return [{ least: first, most: second }];
    if (name !== "repeat") return [{ least: word.endsWith("fr") ? "auto" : word, most: word }];
    const [track = AUTO] = tracksOf(second);
    return Array.from({ length: first === "auto-fit" ? fitting(track) : Number(first) }, () => track);
  });
}

function cellsOf(box: Box, columnCount: number): Cell[] {
  let next = { row: 0, column: 0 };
  return box.items.map((item) => {
    // Lines count from 1, or from the last one backwards.
    const linesOf = (property: string) =>
      item.style
        .get(property)
        .split("/")
        .map((text) => lengthOf(text))
        .map((line) => line && (line > 0 ? line - 1 : columnCount + 1 + line));
    const [[givenRow], [column = next.column, end = column + 1]] = [linesOf("grid-row"), linesOf("grid-column")];
    const row = givenRow ?? next.row + Number(column < next.column);
    next = end < columnCount ? { row, column: end } : { row: row + 1, column: 0 };
    return { item, row, column, end };
  });
}

function needsOfColumn(cells: Cell[], at: number): Widths {
  const all = cells.filter(({ column, end }) => column === at && end === at + 1).map(({ item }) => outerWidths(item));
  return { most: greatest(all.map(({ most }) => most)), least: greatest(all.map(({ least }) => least)) };
}

/** Each track has its least. Then they grow towards their most, and the fractions share what is left. */
function sizesOf(tracks: Track[], needs: Widths[], room: number, stretches: boolean): number[] {
  const leasts = tracks.map(({ least }, at) => lengthOf(least, room) ?? needs[at]?.least ?? 0);
  const wants = tracks.map((track, at) =>
    fractionOf(track) ? 0 : Math.max(0, (lengthOf(track.most, room) ?? needs[at]?.most ?? 0) - (leasts[at] ?? 0)),
  );
  const granted = Math.max(0, Math.min(1, (room - sum(leasts)) / (sum(wants) || 1)));
  const sizes = leasts.map((least, at) => least + granted * (wants[at] ?? 0));
  const fractions = tracks.map(fractionOf);
  if (sum(fractions) > 0) {
    const left = room - sum(sizes.filter((_, at) => !fractions[at]));
    return sizes.map((size, at) => Math.max(size, (left * (fractions[at] ?? 0)) / sum(fractions)));
  }
  const autos = tracks.map(({ most }) => Number(stretches && most === "auto"));
  const spare = Math.max(0, room - sum(sizes));
  return sizes.map((size, at) => size + (autos[at] ? spare / sum(autos) : 0));
}

function heightsOf({ style }: Box, cells: Cell[], room: number | undefined, gap: number): number[] {
  const given = style.get("grid-template-rows") ? tracksOf(style.get("grid-template-rows")) : [];
  const [further = AUTO] = tracksOf(style.get("grid-auto-rows") || "auto");
  const length = greatest([given.length, ...cells.map(({ row }) => row + 1)]);
  const tracks = Array.from({ length }, (_, at) => given[at] ?? further);
  const needs = tracks.map(() => 0);
  for (const { item, row } of cells) needs[row] = Math.max(needs[row] ?? 0, item.height + item.marginsDown);
  // With no height to share, a fraction is as high as the highest needs it to be.
  const unit = greatest(tracks.map((track, at) => (fractionOf(track) ? (needs[at] ?? 0) / fractionOf(track) : 0)));
  const natural = tracks.map((track, at) =>
    fractionOf(track) ? unit * fractionOf(track) : (lengthOf(track.most) ?? needs[at] ?? 0),
  );
  if (room === undefined) return natural;
  const exact = needs.map((need) => ({ least: need, most: need }));
  return sizesOf(tracks, exact, room - gap * (length - 1), style.get("align-content") === "");
}
