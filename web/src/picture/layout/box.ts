// An element with its style and, once it is laid out, its place.
import type { Element } from "domhandler";
import type { Side } from "../css/shorthands.js";
import type { Style } from "../css/style.js";

/** A word, a space, or with no text the padding of an element within a line. */
export interface Piece {
  text: string;
  style: Style;
  x: number;
  width: number;
}

/** Text that follows on without a box between. */
export interface Run {
  pieces: Piece[];
  baseline: number;
  /** The end, or the middle, that stays in place if the reader's font is narrower. */
  anchor: "start" | "middle" | "end";
}

export class Box {
  /** Of its border. While it is being laid out they count from its parent's, and afterwards from the picture's. */
  x = 0;
  y = 0;
  width = 0;
  height = 0;
  /** Of its first line. */
  baseline: number | undefined;
  runs: Run[] = [];
  /** It is only a style for some of its parent's text, and has no place of its own. */
  isText = false;
  /** It stands in a stack of blocks. Then its last child's margin may reach through it. */
  isStacked = false;
  marginThrough = 0;
  /** The width of its content, if nothing wraps and if all does that can. */
  widths: { most: number; least: number } | undefined;

  /** Without an element it is a `::before`, an `::after`, or holds loose text. */
  constructor(
    readonly style: Style,
    readonly content: (Box | string)[],
    readonly element?: Element,
  ) {}

  get children(): Box[] {
    return this.content.filter((each) => each instanceof Box);
  }

  /** The children that take room. */
  get items(): Box[] {
    return this.children.filter(({ isAbsolute }) => !isAbsolute);
  }

  get display(): string {
    return this.style.get("display") || "inline";
  }

  get isAbsolute(): boolean {
    return this.style.get("position") === "absolute";
  }

  get isInLine(): boolean {
    return this.display.startsWith("inline") || this.style.get("float") !== "";
  }

  get clips(): boolean {
    return /hidden|auto|clip/.test(this.style.get("overflow"));
  }

  margin(side: Side): number {
    return this.style.length(`margin-${side}`) ?? 0;
  }

  border(side: Side): number {
    return Math.floor(this.style.length(`border-${side}-width`) ?? 0);
  }

  /** From its border's outside to its content. */
  inset(side: Side): number {
    return this.border(side) + (this.style.length(`padding-${side}`) ?? 0);
  }

  get marginsAcross(): number {
    return this.margin("left") + this.margin("right");
  }

  get marginsDown(): number {
    return this.margin("top") + this.margin("bottom");
  }

  get insetsAcross(): number {
    return this.inset("left") + this.inset("right");
  }

  get insetsDown(): number {
    return this.inset("top") + this.inset("bottom");
  }

  /** Within its least and greatest size. `whole` is what a percentage is of. */
  limited(axis: "width" | "height", size: number, whole?: number): number {
    const most = this.style.length(`max-${axis}`, whole) ?? Number.POSITIVE_INFINITY;
    const least = this.style.length(`min-${axis}`, whole) ?? 0;
    return Math.max(least, axis === "width" ? this.insetsAcross : this.insetsDown, Math.min(size, most));
  }

  /** Moves its content. */
  shift(across: number, down: number): void {
    for (const child of this.children) {
      if (child.isText) child.shift(across, down);
      else {
        child.x += across;
        child.y += down;
      }
    }
    for (const run of this.runs) {
      run.baseline += down;
      for (const piece of run.pieces) piece.x += across;
    }
    if (this.baseline !== undefined) this.baseline += down;
  }

  /** Itself and all within it, in the order of the markup. */
  all(): Box[] {
    return [this, ...this.children.flatMap((child) => child.all())];
  }
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

export function greatest(numbers: number[]): number {
  return numbers.reduce((most, number) => Math.max(most, number), 0);
}

/** How much of the spare room goes before something that is aligned in this way. */
export function shareBefore(alignment: string): number {
  return alignment === "center" ? 0.5 : alignment === "end" || alignment === "right" ? 1 : 0;
}
