// A style's colours in one theme.
import { hexOf, type Theme } from "../css/colours.js";
import type { Style } from "../css/style.js";

export class Palette {
  readonly #known = new Map<string, string | undefined>();

  constructor(private readonly theme: Theme) {}

  /** Of a property or a variable. */
  of(style: Style, property: string): string | undefined {
    return this.colour(style, style.get(property));
  }

  /** Nothing, for what is no colour or cannot be seen. */
  colour(style: Style, given: string | undefined): string | undefined {
    const value = given?.toLowerCase() === "currentcolor" ? style.get("color") : given;
    const isGrey = style.get("filter").startsWith("grayscale");
    const key = `${isGrey} ${value}`;
    if (!this.#known.has(key)) this.#known.set(key, hexOf(value, this.theme, isGrey));
    return this.#known.get(key);
  }
}
