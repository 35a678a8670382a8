// What can be told of a script before the engine has loaded. The build outlines each lesson.

export interface ScriptOutline {
  /** Each topic's name, and its number of partitions. */
  topics: [string, number][];
  brokers: number;
  /** The most that a topic has. */
  replicas: number;
  showsReplicas: boolean;
  compacts: boolean;
  /** What its first page opens with `view`. */
  opens: string[];
  /** The one that it will show once its first page has run. */
  caption: string;
  /** In letters. */
  longestCaption: number;
  buttons: number;
}

/** A button's padding, in letters. */
const PADDING = 4;

function unquoted(text: string): string {
  const inside = /^["“](.*)["”]/.exec(text)?.[1] ?? text;
  return inside.replace(/\\(.)/g, (_, letter: string) => (letter === "n" ? "\n" : letter));
}

export function outlineOf(whole: string): ScriptOutline {
  const script = whole.slice(0, 20_000);
  const found = (pattern: RegExp) => [...script.matchAll(pattern)].map((match) => match[1] ?? "");
  const [firstPage = ""] = script.split(/^[ \t]*pause\b/im);
  return {
    topics: found(/^\s*topic create (.*)/gim).map((line) => [
      line.split(" ")[0] ?? "",
      Number(/partitions=(\d+)/.exec(line)?.[1] ?? 1),
    ]),
    brokers: Math.min(Number(found(/^\s*cluster .*\bbrokers=(\d+)/gim)[0]) || 3, 6),
    replicas: Math.min(Math.max(1, ...found(/\breplicas=(\d+)/g).map(Number)), 6),
    showsReplicas: /^\s*view replicas/im.test(script),
    compacts: script.includes("compact"),
    opens: [...firstPage.matchAll(/^\s*view (\w+)/gim)].map((match) => match[1]?.toLowerCase() ?? ""),
    caption: unquoted([...firstPage.matchAll(/^\s*say (.*)/gim)].at(-1)?.[1]?.trim() ?? ""),
    longestCaption: Math.max(0, ...found(/^\s*say (.*)/gim).map((text) => text.length)),
    buttons: found(/^\s*button "(.*?)"/gim).reduce((sum, label) => sum + label.length + PADDING, 0),
  };
}
