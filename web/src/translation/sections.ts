// Divides a text into this language's commands, Kafka's own commands, and stretches of anything else.
import { Mistake } from "./host.js";
import { DESCRIPTION } from "./paste/described.js";
import { type Invocation, invocationAt } from "./tools/shell.js";

export type Section = { line: number } & (
  | { kind: "own" | "other"; lines: string[] }
  | { kind: "tool"; invocation: Invocation }
);

const indentOf = (line: string): number => line.search(/\S/);
const isEmpty = (line: string): boolean => /^\s*(#|$)/.test(line);

export function sectionsOf(text: string, isVerb: (word: string) => boolean): Section[] {
  const lines = text
    .replace(/^\ufeff/, "")
    .split(/\r\n?|\n/)
    .map((line) => line.replace(/^[\s\u200b]+/, (indent) => indent.replace(/\u200b/g, "").replace(/[^\t]/g, " ")));
  // `topic = x` and `cluster: x` are settings.
  const isOwn = (line: string) => isVerb(/^\s*([a-z-]+)(?:\s+[^\s=:]|\s*$)/i.exec(line)?.[1]?.toLowerCase() ?? "");
  const sections: Section[] = [];
  for (let at = 0; at < lines.length; ) {
    const [line = "", last] = [lines[at], sections.at(-1)];
    const paste = last?.kind === "other" ? last.lines : undefined;
    // In a compose file, a health check may be one of Kafka's commands.
    const isInPaste = paste && (isEmpty(line) || indentOf(line) > indentOf(paste[0] ?? "") || isContinued(paste));
    const isCommand = isOwn(line) || isEmpty(line);
    const found = !isInPaste && !isCommand && Mistake.at(at + 1, () => invocationAt(lines, at));
    if (found) {
      const isOutput = (next: string) => !isOwn(next) && !DESCRIPTION.test(next) && !invocationAt([next], 0);
      let end = found.end;
      // What follows a prompt is what the command printed where it was copied from.
      while (found.hasPrompt && end < lines.length && isOutput(lines[end] ?? "")) end++;
      const headsPaste = found.invocation.words.includes("--describe") && DESCRIPTION.test(lines[end] ?? "");
      if (!headsPaste) sections.push({ kind: "tool", line: at + 1, invocation: found.invocation });
      at = end;
      continue;
    }
    if (paste && (isInPaste || !isCommand)) paste.push(line);
    else sections.push({ kind: isCommand ? "own" : "other", line: at + 1, lines: [line] });
    at++;
  }
  return sections;
}

function isContinued(lines: string[]): boolean {
  return lines.at(-1)?.endsWith("\\") ?? false;
}
