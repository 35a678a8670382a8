// How much room text takes. A picture cannot know its reader's font, so it goes by DejaVu Sans, the widest that systems
// commonly have. In any other, the text only has more room.
import type { Style } from "../css/style.js";

/** In hundredths of the font's size, from the space to the tilde. */
// biome-ignore format: a table
const REGULAR = [
  32, 40, 46, 84, 64, 95, 78, 27, 39, 39, 50, 84, 32, 36, 32, 34, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 34, 34, 84, 84, 84, 53,
  100, 68, 69, 70, 77, 63, 58, 77, 75, 29, 29, 66, 56, 86, 75, 79, 60, 79, 69, 63, 61, 73, 68, 99, 69, 61, 69, 39, 34, 39, 84, 50,
  50, 61, 63, 55, 63, 62, 35, 63, 63, 28, 28, 58, 28, 97, 63, 61, 63, 63, 41, 52, 39, 63, 59, 82, 59, 59, 52, 64, 34, 64, 84,
];
// biome-ignore format: a table
const BOLD = [
  35, 46, 52, 84, 70, 100, 87, 31, 46, 46, 52, 84, 38, 42, 38, 37, 70, 70, 70, 70, 70, 70, 70, 70, 70, 70, 40, 40, 84, 84, 84, 58,
  100, 77, 76, 73, 83, 68, 68, 82, 84, 37, 37, 77, 64, 100, 84, 85, 73, 85, 77, 72, 68, 81, 77, 110, 77, 72, 73, 46, 37, 46, 84, 50,
  50, 67, 72, 59, 72, 68, 44, 72, 71, 34, 34, 67, 34, 104, 71, 69, 72, 72, 49, 60, 48, 71, 65, 92, 65, 65, 58, 71, 37, 71, 84,
];
const SIGNS: Record<string, number> = {
  "…": 100,
  "—": 100,
  "‹": 40,
  "›": 40,
  "·": 32,
  "–": 50,
  "▸": 50,
  "▾": 50,
  "’": 32,
};
const MONOSPACE = 60.2;
const OTHER_LETTER = 70;
const OTHER_SIGN = 84;
const IDEOGRAPH = 100;
const EMOJI = 125;
/** From the middle of a line down to its baseline, as a share of the font's size. */
const MIDDLE_TO_BASELINE = 0.346;

/** A line may break before or after any of these. */
export const IDEOGRAPHS = /[\u2e80-\ud7ff\uf900-\ufaff\uff00-\uff60\u{20000}-\u{3ffff}]/u;

/** Accents, and the parts of an emoji, stay with their letter. */
export function lettersOf(text: string): string[] {
  return text.match(/\p{RI}{2}|.(?:\p{M}|\p{Emoji_Modifier}|\u200d.)*/gsu) ?? [];
}

export function widthOf(text: string, { fontSize, isBold, isMonospace }: Style): number {
  const widthOfLetter = (letter: string): number => {
    if (/\p{Emoji_Presentation}|\ufe0f/u.test(letter)) return EMOJI;
    if (IDEOGRAPHS.test(letter)) return IDEOGRAPH;
    if (isMonospace) return MONOSPACE;
    const plain = (isBold ? BOLD : REGULAR)[letter.normalize("NFD").charCodeAt(0) - 32];
    return plain ?? SIGNS[letter] ?? (/\p{L}/u.test(letter) ? OTHER_LETTER : OTHER_SIGN);
  };
  return (fontSize / 100) * lettersOf(text).reduce((sum, letter) => sum + widthOfLetter(letter), 0);
}

/** From the top of a line of this style. */
export function baselineOf({ lineHeight, fontSize }: Style): number {
  return lineHeight / 2 + MIDDLE_TO_BASELINE * fontSize;
}

/** The start of the text that fits, which may be none of it. */
export function startThatFits(text: string, style: Style, room: number): string {
  let start = "";
  let left = room + 0.01;
  for (const letter of lettersOf(text)) {
    left -= widthOf(letter, style);
    if (left < 0) break;
    start += letter;
  }
  return start;
}
