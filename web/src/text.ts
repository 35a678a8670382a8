// Wording that the page and the command share.

export const FROM_OTHER_ENGINE = "Another version of Logarium made this link, so its timing may differ here.";

/** A letter as JSON escapes it. */
export function escaped(letter: string): string {
  return `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
