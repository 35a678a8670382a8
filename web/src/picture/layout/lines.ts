// Text, and the boxes that stand in it, broken into lines.
import type { Style } from "../css/style.js";
import { type Box, greatest, type Piece, type Run, shareBefore, sum } from "./box.js";
import { baselineOf, IDEOGRAPHS, lettersOf, startThatFits, widthOf } from "./font.js";
import { layOut, outerWidths, type Room, type Widths, widthIn } from "./layout.js";

interface Token extends Piece {
  /** A box that is laid out as a whole, such as a button. */
  box?: Box;
  mayBreakAfter: boolean;
}

const WORDS = new RegExp(`\\n|[ \\t]+|${IDEOGRAPHS.source}|(?:(?!${IDEOGRAPHS.source})[^ \\t\\n-])+-*|-+`, "gu");

const wraps = (style: Style) => !["nowrap", "pre"].includes(style.get("white-space"));
const keepsSpaces = (style: Style) => ["pre", "pre-wrap"].includes(style.get("white-space"));
const breaksWords = (style: Style) => wraps(style) && style.get("overflow-wrap") === "anywhere";
const isSpace = (token: Piece | undefined) => token?.text === " " && !keepsSpaces(token.style);
const isFloat = ({ box }: Token) => box?.style.get("float") === "right";
const widthOfAll = (tokens: Token[]) => sum(tokens.map(({ width }) => width));

function tokenOf(text: string, style: Style): Token {
  const mayBreakAfter = wraps(style) && (/[ -]$/.test(text) || IDEOGRAPHS.test(text));
  return { text, style, x: 0, width: text === "\n" ? 0 : widthOf(text, style), mayBreakAfter };
}

/** `measure` gives a box's width, with its margins. */
function tokensOf(box: Box, measure: (box: Box) => number, tokens: Token[] = []): Token[] {
  const { style } = box;
  for (const each of box.content) {
    if (typeof each === "string") addWords(each, style, tokens);
    else if (each.element?.name === "br") tokens.push(tokenOf("\n", style));
    else if (each.isAbsolute) continue;
    else if (each.display !== "inline" || each.style.get("float")) {
      tokens.push({ ...tokenOf("", style), box: each, width: measure(each), mayBreakAfter: wraps(style) });
    } else {
      const pad = (side: "left" | "right") => {
        const width = each.margin(side) + each.inset(side);
        if (width !== 0) tokens.push({ ...tokenOf("", each.style), width });
      };
      each.isText = true;
      pad("left");
      tokensOf(each, measure, tokens);
      pad("right");
    }
  }
  return tokens;
}

function addWords(text: string, style: Style, tokens: Token[]): void {
  const keepsLines = style.get("white-space").startsWith("pre");
  for (const word of text.match(WORDS) ?? []) {
    const collapses = word === "\n" ? !keepsLines : /^[ \t]/.test(word) && !keepsSpaces(style);
    if (!collapses) tokens.push(tokenOf(word, style));
    else if (tokens.length > 0 && !isSpace(tokens.at(-1))) tokens.push(tokenOf(" ", style));
  }
}

/** What must stay on one line, with the space after it. */
function clustersOf(tokens: Token[]): Token[][] {
  const clusters: Token[][] = [];
  for (const [at, token] of tokens.entries()) {
    const before = tokens[at - 1];
    const begins = !before || before.mayBreakAfter || before.text === "\n" || (token.box && token.mayBreakAfter);
    if (begins) clusters.push([token]);
    else clusters.at(-1)?.push(token);
  }
  return clusters;
}

function trimmed<T extends Piece>(tokens: T[]): T[] {
  const isShown = (token: T) => !isSpace(token) && token.text !== "\n";
  return tokens.slice(Math.max(0, tokens.findIndex(isShown)), tokens.findLastIndex(isShown) + 1);
}

function broken(tokens: Token[], room: number): Token[][] {
  const all: Token[][] = [[]];
  let used = 0;
  const beginLine = () => {
    all.push([]);
    used = 0;
  };
  const add = (cluster: Token[]) => {
    const needed = widthOfAll(trimmed(cluster));
    if (used > 0 && needed > 0 && used + needed > room + 0.01) beginLine();
    all.at(-1)?.push(...cluster);
    used += widthOfAll(cluster);
    if (cluster.at(-1)?.text === "\n") beginLine();
  };
  const inLetters = (token: Token) =>
    token.text && breaksWords(token.style)
      ? lettersOf(token.text).map((letter) => [tokenOf(letter, token.style)])
      : [[token]];
  for (const cluster of clustersOf(tokens)) {
    const isTooLong = widthOfAll(trimmed(cluster)) > room + 0.01 && cluster.some(({ style }) => breaksWords(style));
    if (isTooLong && used > 0) beginLine();
    for (const part of isTooLong ? cluster.flatMap(inLetters) : [cluster]) add(part);
  }
  const shown = all.map(trimmed);
  return shown.at(-1)?.length === 0 ? shown.slice(0, -1) : shown;
}

export function lineWidths(box: Box): Widths {
  const unbroken = broken(
    tokensOf(box, (each) => outerWidths(each).most),
    Number.POSITIVE_INFINITY,
  );
  const narrowest = (cluster: Token[]) =>
    cluster.some(({ text, style }) => text && breaksWords(style))
      ? Math.min(box.style.fontSize, widthOfAll(cluster))
      : widthOfAll(cluster);
  const clusters = clustersOf(tokensOf(box, (each) => outerWidths(each).least)).map(trimmed);
  return { most: greatest(unbroken.map(widthOfAll)), least: greatest(clusters.map(narrowest)) };
}

export function lines(box: Box, room: Room): number {
  const measure = (each: Box) => {
    layOut(each, widthIn(each, room.width, false));
    return each.width + each.marginsAcross;
  };
  let top = 0;
  box.runs = [];
  for (const whole of broken(tokensOf(box, measure), room.width)) {
    const line = box.clips ? cut(whole, room.width, box.style) : whole;
    const baseline = top + greatest([baselineOf(box.style), ...line.map(ascentOf)]);
    const descents = line.map((token) => heightOf(token) - ascentOf(token));
    box.baseline ??= baseline;
    box.runs.push(...placed(line, box.style, room.width, baseline));
    top = baseline + greatest([box.style.lineHeight - baselineOf(box.style), ...descents]);
  }
  return top;
}

function heightOf({ box, style }: Token): number {
  return box ? box.height + box.marginsDown : style.lineHeight;
}

function ascentOf(token: Token): number {
  const { box, style } = token;
  if (!box) return baselineOf(style);
  // The middle is that of a small letter.
  if (box.style.get("vertical-align") === "middle") return heightOf(token) / 2 + 0.27 * style.fontSize;
  return box.margin("top") + (box.baseline ?? box.height);
}

/** What does not fit gives way to an ellipsis. */
function cut(line: Token[], room: number, style: Style): Token[] {
  if (widthOfAll(line) <= room + 0.5 || line.some(({ box }) => box)) return line;
  const ellipsis = tokenOf("…", style);
  const kept: Token[] = [];
  for (const token of line) {
    const left = room - ellipsis.width - widthOfAll(kept);
    if (token.width > left)
      return [...kept, tokenOf(startThatFits(token.text, token.style, left), token.style), ellipsis];
    kept.push(token);
  }
  return kept;
}

function placed(line: Token[], style: Style, room: number, baseline: number): Run[] {
  const share = shareBefore(style.get("text-align"));
  const hasBoxes = line.some(({ box }) => box);
  const anchor = hasBoxes || share === 0 ? "start" : share === 1 ? "end" : "middle";
  const runs: Run[] = [{ pieces: [], baseline, anchor }];
  let left = share * Math.max(0, room - widthOfAll(line));
  for (const token of line) {
    const { box } = token;
    token.x = isFloat(token) ? room - token.width : left;
    left += isFloat(token) ? 0 : token.width;
    if (box) {
      box.x = token.x + box.margin("left");
      box.y = baseline - ascentOf(token) + box.margin("top");
      runs.push({ pieces: [], baseline, anchor });
    } else runs.at(-1)?.pieces.push(token);
  }
  return runs.map((run) => ({ ...run, pieces: trimmed(run.pieces) })).filter(({ pieces }) => pieces.length > 0);
}
