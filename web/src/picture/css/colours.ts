// The page's colours as plain hex, which any program can show.
import { convertOklabToRgb, convertRgbToOklab, formatHex, parseHex, type Rgb } from "culori/fn";
import { callOf, lengthOf, wordsOf } from "./values.js";

export type Theme = "light" | "dark";

/** Nothing, for what is no colour or cannot be seen. */
export function hexOf(value: string | undefined, theme: Theme, isGrey = false): string | undefined {
  const colour = rgbOf(value ?? "", theme);
  if (!colour || colour.alpha === 0) return undefined;
  return formatHex(isGrey ? convertOklabToRgb({ ...convertRgbToOklab(colour), a: 0, b: 0 }) : colour);
}

function rgbOf(value: string, theme: Theme): Rgb | undefined {
  if (value.startsWith("#")) return parseHex(value);
  const { name, parts: [first = "", second = "", third = ""] = [] } = callOf(value) ?? {};
  if (name === "light-dark") return rgbOf(theme === "light" ? first : second, theme);
  if (name === "color-mix") return mixed(second, third, theme);
  if (name !== "oklch") return undefined;
  const [l = 0, chroma = 0, hue = 0] = wordsOf(first).map((word) => lengthOf(word, 1));
  const angle = (hue * Math.PI) / 180;
  return convertOklabToRgb({ l, a: chroma * Math.cos(angle), b: chroma * Math.sin(angle) });
}

/** `part` is a colour and its percentage. */
function mixed(part: string, rest: string, theme: Theme): Rgb | undefined {
  const [colour = "", percentage] = wordsOf(part);
  const share = lengthOf(percentage, 1) ?? 0.5;
  const [one, other] = [rgbOf(colour, theme), rgbOf(rest, theme)];
  if (!one || !other) return one;
  const channel = (name: "r" | "g" | "b") => share * one[name] + (1 - share) * other[name];
  return { mode: "rgb", r: channel("r"), g: channel("g"), b: channel("b") };
}
