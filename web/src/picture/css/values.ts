// Reading CSS values: their words, and lengths with sums in them.
import parseValue, { type Node } from "postcss-value-parser";

export interface Call {
  name: string;
  /** Each of what stands between its commas. */
  parts: string[];
}

export function wordsOf(value: string): string[] {
  if (!/[\s/,]/.test(value)) return [value];
  return parseValue(value)
    .nodes.filter(({ type }) => type !== "space")
    .map((node) => parseValue.stringify(node).trim());
}

export function listOf(value: string): string[] {
  return splitAtCommas(parseValue(value).nodes);
}

/** Nothing, unless the value begins with a function. */
export function callOf(value: string): Call | undefined {
  const [node] = parseValue(value).nodes;
  return node?.type === "function" ? { name: node.value, parts: splitAtCommas(node.nodes) } : undefined;
}

function splitAtCommas(nodes: Node[]): string[] {
  const parts = [""];
  for (const node of nodes) {
    if (node.type === "div" && node.value === ",") parts.push("");
    else parts[parts.length - 1] += parseValue.stringify(node);
  }
  return parts.map((part) => part.trim());
}

/** In pixels. Nothing for a word such as `auto`, or for a percentage where there is no `whole`. */
export function lengthOf(value: string | undefined, whole?: number): number | undefined {
  const length = value ? evaluate(value, whole ?? Number.NaN) : Number.NaN;
  return Number.isNaN(length) ? undefined : length;
}

function evaluate(value: string, whole: number): number {
  if (!value.includes("(")) return Number.parseFloat(value) * (value.endsWith("%") ? whole / 100 : 1);
  const { name, parts = [] } = callOf(value) ?? {};
  const numbers = parts.map((part) => sumOf(wordsOf(part), whole));
  const [first = Number.NaN, second = 0, third = 0] = numbers;
  if (name === "min") return Math.min(...numbers);
  if (name === "max") return Math.max(...numbers);
  if (name === "clamp") return Math.max(first, Math.min(second, third));
  return name === "calc" ? first : Number.NaN;
}

function sumOf(words: string[], whole: number): number {
  // The operator that is applied last splits it.
  const lastOf = (...operators: string[]) => words.findLastIndex((word) => operators.includes(word));
  const at = lastOf("+", "-") > 0 ? lastOf("+", "-") : lastOf("*", "/");
  if (at <= 0) return evaluate(words[0] ?? "", whole);
  const [left, right] = [sumOf(words.slice(0, at), whole), sumOf(words.slice(at + 1), whole)];
  return { "+": left + right, "-": left - right, "*": left * right, "/": left / right }[words[at] ?? ""] ?? Number.NaN;
}
