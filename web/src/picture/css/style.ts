// An element's style: what it inherits, with its own declarations on top.
import { type Declaration, longhandsOf } from "./shorthands.js";
import { lengthOf } from "./values.js";

const INHERITED = new Set([
  ...["font-family", "font-size", "font-style", "font-weight", "line-height", "color"],
  ...["text-align", "white-space", "overflow-wrap", "fill", "stroke", "stroke-width"],
  // CSS does not inherit these, but they show on all that is inside.
  ...["text-decoration", "filter"],
]);
/** The innermost `var()`, with what stands in for it if it is not set. */
const VARIABLE = /var\((--[\w-]+)(?:,((?:[^()]|\([^()]*\))*))?\)/g;
const DIGIT_IN_EMS = 0.64;

export class Style {
  readonly #own = new Map<string, string>();
  /** What it has inherited so far. Each word asks, and the way up is long. */
  readonly #known = new Map<string, string>();

  constructor(
    private readonly parent: Style | undefined,
    declarations: Declaration[],
    containerWidth = 0,
  ) {
    const isVariable = ([property]: Declaration) => property.startsWith("--");
    // Any declaration may use a variable that a later one sets.
    for (const [name, value] of declarations.filter(isVariable)) this.#own.set(name, value);
    for (const [name, value] of declarations.filter(isVariable)) this.#own.set(name, this.#filledIn(value));
    for (const [property, given] of declarations.filter((each) => !isVariable(each))) {
      for (const [name, value] of longhandsOf(property, this.#inPixels(this.#filledIn(given), containerWidth))) {
        if (value === "inherit") this.#own.delete(name);
        else this.#own.set(name, value);
      }
    }
  }

  /** An empty string, if it is not set. */
  get(property: string): string {
    const isInherited = INHERITED.has(property) || property.startsWith("--");
    return this.#own.get(property) ?? (isInherited ? this.#inherited(property) : "");
  }

  length(property: string, whole?: number): number | undefined {
    return lengthOf(this.get(property), whole);
  }

  get fontSize(): number {
    return this.length("font-size") ?? 16;
  }

  get lineHeight(): number {
    const height = this.length("line-height") ?? 1.2;
    return this.get("line-height").endsWith("px") ? height : height * this.fontSize;
  }

  get isBold(): boolean {
    return (this.length("font-weight") ?? 400) >= 600;
  }

  get isMonospace(): boolean {
    return this.get("font-family").includes("monospace");
  }

  #inherited(property: string): string {
    const value = this.#known.get(property) ?? this.parent?.get(property) ?? "";
    this.#known.set(property, value);
    return value;
  }

  #filledIn(value: string): string {
    return value.replace(VARIABLE, (_, name: string, otherwise = "") => this.get(name) || otherwise.trim());
  }

  #inPixels(value: string, containerWidth: number): string {
    return value.replace(/(?<![\w#"])(\d*\.?\d+)(em|ch|cqw)\b/g, (_, number: string, unit: string) => {
      const em = this.parent?.fontSize ?? 16;
      const size = unit === "cqw" ? containerWidth / 100 : unit === "ch" ? DIGIT_IN_EMS * em : em;
      return `${Number(number) * size}px`;
    });
  }
}
