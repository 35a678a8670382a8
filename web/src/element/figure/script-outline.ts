// What can be told of a script before the engine has loaded. It only has to be nearly right.

export interface ScriptOutline {
  /** Each topic's name, and its number of partitions. */
  topics: [string, number][];
  brokers: number;
  /** The most that a topic has. */
  replicas: number;
  /** What its first page names with `view` and with `layers`. */
  opens: string[];
  layers: string[] | undefined;
  plays: boolean;
  hasPages: boolean;
  /** What it will show once its first page has run. */
  caption: string;
  question: string;
  /** The labels of its first page's buttons and answers. */
  buttons: string[];
  controls: ControlOutline[];
}

export interface ControlOutline {
  label: string;
  /** A slider has none. */
  options: string[];
  value: string;
  /** How far along a slider its value is, from 0 to 1. */
  share: number;
}

/** In milliseconds or bytes. KB is near enough to KiB to place a slider. */
const UNITS: Record<string, number> = { s: 1e3, m: 6e4, h: 36e5, d: 864e5, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30 };

const QUOTED = /["“]((?:[^"”\\]|\\.)*)["”]/g;

function unquoted(text: string): string {
  const inside = /^["“](.*)["”]/.exec(text)?.[1] ?? text;
  return inside.replace(/\\(.)/g, (_, letter: string) => (letter === "n" ? "\n" : letter));
}

/** A line's words that are not `name=value`. */
function plainWords(line: string): string[] {
  const words = line.match(new RegExp(`[^\\s"“]*${QUOTED.source}|\\S+`, "g")) ?? [];
  return words.filter((word) => !/^[\w.]+=/.test(word)).map(unquoted);
}

/** Of a number, a size, or a duration such as 1h30m. */
function amountOf(text: string): number {
  const parts = [
    ...text
      .toLowerCase()
      .replace("ib", "b")
      .matchAll(/(-?[\d.]+)([a-z]*)/g),
  ];
  return parts.reduce((sum, [, number, unit = ""]) => sum + Number(number) * (UNITS[unit] ?? 1), 0);
}

function shareOf(value: string, range: string): number {
  const [min = 0, max = 0] = range.split("..").map(amountOf);
  return max > min ? (amountOf(value) - min) / (max - min) : 0;
}

export function outlineOf(whole: string): ScriptOutline {
  const script = whole.slice(0, 20_000);
  const [firstPage = "", secondPage] = script.split(/^[ \t]*pause\b/im);
  const linesOf = (verb: string, text = firstPage) =>
    [...text.matchAll(new RegExp(`^[ \\t]*${verb}[ \\t]+(.*\\S)`, "gim"))].map((match) => match[1] ?? "");
  const declared = linesOf("(?:slider|choice)", script).map((line) => {
    const [name = "", values = "", label = name] = plainWords(line);
    const options = values.includes("|") ? values.split("|") : [];
    const value = unquoted(/\bvalue=("[^"]*"|\S+)/.exec(line)?.[1] ?? values.split(/\||\.\./)[0] ?? "");
    return { name, label, options, value, share: shareOf(value, values) };
  });
  const filled = (text: string) =>
    declared.reduce((done, { name, value }) => done.replaceAll(`$${name}`, () => value), text);
  const [question = "", ...answers] = plainWords(linesOf("ask").at(-1) ?? "");
  const numberOf = (name: string, line = "") => Number(new RegExp(`\\b${name}=(\\d+)`).exec(filled(line))?.[1]);
  const topics = linesOf("topic create").map((line) => {
    const assignment = /\bassignment=(\S+)/.exec(line)?.[1]?.split(",");
    const replicas = assignment?.[0]?.split(":").length ?? numberOf("replicas", line);
    return { name: line.split(" ")[0] ?? "", partitions: assignment?.length ?? numberOf("partitions", line), replicas };
  });
  return {
    topics: topics.map(({ name, partitions }) => [name, partitions || 1]),
    brokers: Math.min(numberOf("brokers", linesOf("cluster")[0]) || 3, 6),
    replicas: Math.min(Math.max(1, ...topics.map(({ replicas }) => replicas || 1)), 6),
    opens: linesOf("view").map((line) => line.split(" ")[0]?.toLowerCase() ?? ""),
    layers: linesOf("layers").at(-1)?.toLowerCase().split(/\s+/),
    plays: linesOf("(?:button .* )?play").length > 0,
    hasPages: !!secondPage?.trim(),
    caption: filled(unquoted(linesOf("say").at(-1) ?? "")),
    question,
    buttons: [
      ...(answers.length === 1 ? (answers[0]?.split("|") ?? []) : answers),
      ...linesOf("button").map((line) => filled(plainWords(line)[0] ?? "")),
    ],
    controls: declared
      .slice(0, linesOf("(?:slider|choice)").length)
      .filter(({ name }) => !linesOf("compare").includes(name)),
  };
}
