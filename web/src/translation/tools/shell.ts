// One of Kafka's commands, as it is copied from a terminal or a tutorial.
import { parse } from "shell-quote";
import { Mistake, mayBeSecret } from "../host.js";

export interface Invocation {
  /** Such as `kafka-topics`. */
  tool: string;
  words: string[];
  /** The lines of its standard input. */
  input: string[];
}

interface Found {
  invocation: Invocation;
  /** The index of the first line after it. */
  end: number;
  hasPrompt: boolean;
}

const PROMPT = /^\s*(?:[$%>❯]\s+|(?:\[[^\]]*\]|\S+@\S+|bash-[\d.]+)\s?[$#%]\s+|(?:PS )?[A-Z]:\\[^>]*>\s*)/;
/** A path, `sudo`, `docker exec` or `kubectl exec` may come before the name. */
const START =
  /^\s*(?:(?:sudo|docker|docker-compose|podman|kubectl|oc)\s.*\s)?(?:[^\s=]*[/\\])?(kafka-[a-z-]+)(?:\.sh|\.bat)?(?=\s|$)/i;
const ECHO = /^\s*(echo|printf)\s(.*)\|(?=[^|]*kafka-console-producer)/;
const HERE_DOCUMENT = /(?<!<)<<-?\s*(['"]?)(\w+)\1/;
/** As a POSIX shell, cmd and PowerShell have it. */
const CONTINUES = /[\\^`]\s*$/;

export function invocationAt(lines: string[], first: number): Found | undefined {
  const hasPrompt = PROMPT.test(lines[first] ?? "");
  let [text, end] = [(lines[first] ?? "").replace(PROMPT, ""), first + 1];
  if (!/^\s*(sudo|docker|podman|kubectl|oc|echo|printf|\S*kafka-)/i.test(text)) return undefined;
  while (CONTINUES.test(text) && end < lines.length)
    text = `${text.replace(CONTINUES, "")} ${lines[end++]?.replace(/^\s*> /, "")}`;
  const echo = ECHO.exec(text);
  const command = text.slice(echo?.[0].length);
  const start = START.exec(command);
  const rest = command.slice(start?.[0].length);
  // A container may be called kafka-broker, and a Spring property kafka-topic.
  if (!start?.[1] || !/^\s*($|[-–—<#])/.test(rest)) return undefined;
  const { words, input } = wordsOf(rest.replace(HERE_DOCUMENT, ""));
  const tool = start[1].toLowerCase();
  if (echo) input.push(...echoed(echo[1] === "printf", echo[2] ?? ""));
  const endWord = HERE_DOCUMENT.exec(rest)?.[2];
  if (endWord) {
    const last = lines.findIndex((line, at) => at >= end && line.trim() === endWord);
    if (last < 0) throw new Mistake(`No line ends the input that <<${endWord} begins.`);
    input.push(...lines.slice(end, last));
    end = last + 1;
  }
  // A console producer prompts with `>`, which tutorials keep.
  for (; tool === "kafka-console-producer" && /^\s*>/.test(lines[end] ?? ""); end++) {
    const typed = lines[end]?.replace(/^\s*>/, "") ?? "";
    if (!/^(\^[CD].*)?$/.test(typed.trim())) input.push(typed);
  }
  return { invocation: { tool, words: words.map(withoutSecret), input }, end, hasPrompt };
}

function wordsOf(typed: string): Pick<Invocation, "words" | "input"> {
  // A blog's engine turns quotes and dashes into typographic ones. In what is to be sent they stay as they are.
  const [flags = "", ...inputs] = typed.split(/(?=<<<)/);
  const plain = flags
    .replace(/[“”]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/[\u00a0\u200b]/g, " ")
    .replace(/(?<=\s)[–—]-?(?=[a-z])/g, "--");
  const [words, input]: [string[], string[]] = [[], []];
  let isInput = false;
  for (const entry of split(plain + inputs.join(""))) {
    if (typeof entry === "string") (isInput ? input : words).push(entry);
    else if ("pattern" in entry) words.push(entry.pattern);
    else if ("op" in entry && entry.op !== "<<<")
      throw new Mistake(`There is no shell here, so ${entry.op} does not work. Give a producer its lines after a >.`);
    isInput = typeof entry === "object" && "op" in entry && entry.op === "<<<";
  }
  return { words, input };
}

function split(text: string): ReturnType<typeof parse> {
  if (/['"]/.test(text.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|\s#.*/g, "")))
    throw new Mistake("A quote is not closed.");
  try {
    return parse(text, (name) => `$${name}`);
  } catch {
    throw new Mistake("A shell could not read this line either.");
  }
}

function echoed(isPrintf: boolean, text: string): string[] {
  const words = split(text).filter((entry) => typeof entry === "string");
  const hasEscapes = isPrintf || words[0] === "-e";
  const said = words.slice(words[0] === "-e" ? 1 : 0).join(" ");
  if (isPrintf && said.includes("%")) throw new Mistake("There is no shell here, so printf takes no % formats.");
  return hasEscapes ? said.replaceAll("\\t", "\t").replace(/\\n$/, "").split("\\n") : [said];
}

/** As Kafka's own logs hide one. */
function withoutSecret(word: string): string {
  const setting = [...word.matchAll(/[\w.-]+=/g)].find(([name]) => mayBeSecret(name));
  return setting ? `${word.slice(0, setting.index + setting[0].length)}[hidden]` : word;
}

/** One line that reads back as the same invocation. */
export function asLine({ tool, words, input }: Invocation): string {
  const quoted = (word: string) => (/^[\w.,:=/@%+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return [tool, ...words.map(quoted), ...input.map((line) => `<<< ${quoted(line)}`)].join(" ");
}
