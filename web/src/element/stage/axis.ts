// How wide a record is drawn. It is never too narrow for its offset.
import type { ClusterView, PartitionView } from "../../engine/types.js";

const DIGIT_WIDTH = 6.5;
const CELL_PADDING = 11;
/** A record of this width has room for its key too. */
export const WIDE_CELL = 54;
/** Left free at the end of a row, for the room that the active segment still has. */
const SPARE_CELLS = 1;

export function partitionsOf(view: ClusterView | undefined): PartitionView[] {
  return view?.topics.flatMap((topic) => topic.partitions) ?? [];
}

export function narrowCell(view: ClusterView | undefined): number {
  const digits = Math.max(2, ...partitionsOf(view).map(({ to, newer }) => String(to + newer).length));
  return Math.ceil(digits * DIGIT_WIDTH + CELL_PADDING);
}

/** How many offsets fit in a row. */
export function windowFor(trackWidth: number, cell: number): number {
  return Math.max(1, Math.floor(trackWidth / cell) - SPARE_CELLS);
}

/** The same for every row, so that replicas line up. There are few sizes, so that it seldom changes. */
export function cellWidth(view: ClusterView, trackWidth: number): number {
  const longest = Math.max(0, ...partitionsOf(view).map(({ from, to }) => to - from));
  const narrow = narrowCell(view);
  return [WIDE_CELL, 32].find((cell) => cell > narrow && longest <= windowFor(trackWidth, cell)) ?? narrow;
}

/** The name under which a replica's row is found in the picture. With no broker, it is that of the partition's box. */
export function rowName(partition: string, broker: string): string {
  return `${partition} ${broker}`;
}
