// A declaration such as `padding: 2px 4px`, as the single properties that it sets.
import { lengthOf, wordsOf } from "./values.js";

export type Declaration = [property: string, value: string];

export const SIDES = ["top", "right", "bottom", "left"] as const;
export type Side = (typeof SIDES)[number];

const AXES: Record<string, Side[]> = { block: ["top", "bottom"], inline: ["left", "right"] };
const PAIRS: Record<string, [string, string]> = {
  gap: ["row-gap", "column-gap"],
  "place-content": ["align-content", "justify-content"],
};

export function longhandsOf(property: string, value: string): Declaration[] {
  const words = wordsOf(value);
  const [, spacing, axis] = /^(margin|padding|inset)(?:-(block|inline))?$/.exec(property) ?? [];
  if (spacing) return around(words, (side) => (spacing === "inset" ? side : `${spacing}-${side}`), AXES[axis ?? ""]);
  const border = /^border(?:-(top|right|bottom|left))?$/.exec(property);
  if (border) return (border[1] ? [border[1]] : SIDES).flatMap((side) => line(`border-${side}`, words));
  const pair = PAIRS[property];
  if (pair) return pair.map((name, at) => [name, words[at] ?? value]);
  switch (property) {
    case "border-color":
      return around(words, (side) => `border-${side}-color`);
    case "outline":
      return line("outline", words);
    case "flex":
      return flex(words);
    case "font":
      return font(words);
    case "grid-area": {
      const [row = "auto", column = "auto", rowEnd = "auto", columnEnd = "auto"] = value.split("/");
      return [
        ["grid-row", `${row}/${rowEnd}`],
        ["grid-column", `${column}/${columnEnd}`],
      ];
    }
    default:
      return [[property, value]];
  }
}

/** A side with no value of its own has that of the one opposite, or else the first. */
function around(words: string[], nameOf: (side: Side) => string, sides: readonly Side[] = SIDES): Declaration[] {
  return sides.map((side, at) => [nameOf(side), words[at] ?? words[at - 2] ?? words[0] ?? "0"]);
}

function line(name: string, [width = "0", style = "none", colour = "currentColor"]: string[]): Declaration[] {
  return [
    [`${name}-width`, width],
    [`${name}-style`, style],
    [`${name}-color`, colour],
  ];
}

function flex(words: string[]): Declaration[] {
  const keywords: Record<string, string[]> = { none: ["0", "0", "auto"], auto: ["1", "1", "auto"] };
  const [grow = "0", shrink = "1", basis = "0"] = keywords[words[0] ?? ""] ?? words;
  return [
    ["flex-grow", grow],
    ["flex-shrink", shrink],
    ["flex-basis", basis],
  ];
}

function font(words: string[]): Declaration[] {
  const names = ["font-weight", "font-size", "line-height", "font-family"];
  if (words[0] === "inherit") return names.map((name) => [name, "inherit"]);
  const slash = words.indexOf("/");
  const weight = slash > 1 && lengthOf(words[0]) ? words[0] : "400";
  const values = [weight, words[slash - 1], words[slash + 1], words.slice(slash + 2).join("")];
  return names.map((name, at) => [name, values[at] ?? "inherit"]);
}
