// Wording that the page and the command share.

/** A letter as JSON escapes it. */
export function escaped(letter: string): string {
  return `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
