// The flags of one of Kafka's commands.
import { Mistake } from "../host.js";
import type { Invocation } from "./shell.js";

/** They say how to reach the cluster, which is right here. */
const OF_CONNECTING = ["bootstrap-server=", "broker-list=", "command-config=", "help"];

export class Flags {
  readonly #given = new Map<string, string[]>();

  /** In `accepted`, a flag that takes a value ends in `=`, and one that may take a value in `?`. */
  constructor({ tool, words }: Invocation, accepted: string[]) {
    const forms = [...accepted, ...OF_CONNECTING];
    for (let at = 0; at < words.length; at++) {
      const [, name, attached] = /^--?([a-z][\w.-]*)(?:=(.*))?$/is.exec(words[at] ?? "") ?? [];
      if (!name) throw new Mistake(`${tool} takes only flags, and its word ${at + 1} is not one.`);
      const form = forms.find((form) => form.replace(/[=?]$/, "") === name);
      if (name === "zookeeper") throw new Mistake("Kafka 4 has no --zookeeper. Use --bootstrap-server.");
      if (!form) throw new Mistake(`${tool} has no --${name} here. Try ${tool} --help.`);
      const isNextValue = form !== name && attached === undefined && /^(?!--)/.test(words[at + 1] ?? "--");
      const value = isNextValue ? words[++at] : attached;
      if (value === undefined && form.endsWith("=")) throw new Mistake(`--${name} needs a value.`);
      this.#given.set(name, [...this.all(name), value ?? ""]);
    }
  }

  has(name: string): boolean {
    return this.#given.has(name);
  }

  all(...names: string[]): string[] {
    return names.flatMap((name) => this.#given.get(name) ?? []);
  }

  text(name: string): string | undefined {
    if (this.all(name).length > 1) throw new Mistake(`--${name} is given twice.`);
    return this.all(name)[0];
  }

  required(name: string): string {
    const text = this.text(name);
    if (!text) throw new Mistake(`Missing required argument "[${name}]"`);
    return text;
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    if (text !== undefined && !/^[+-]?\d{1,15}$/.test(text)) throw new Mistake(`--${name} takes a whole number.`);
    return text === undefined ? undefined : Number(text);
  }

  /** Of flags such as `--config name=value`. */
  pairs(...names: string[]): Map<string, string> {
    return new Map(this.all(...names).map((text) => pairOf(text, names[0] ?? "")));
  }

  exactlyOne<Name extends string>(...names: Name[]): Name {
    const [only, ...others] = names.filter((name) => this.has(name));
    if (!only || others.length > 0) throw new Mistake(`Give exactly one of --${names.join(", --")}.`);
    return only;
  }

  /** Refuses flags that mean nothing beside `action`. */
  refuseBeside(action: string, ...names: string[]): void {
    const stray = names.find((name) => this.has(name));
    if (stray) throw new Mistake(`--${stray} cannot be used with --${action}.`);
  }
}

export function pairOf(text: string, flag: string): [string, string] {
  const [, name, value = ""] = /^\s*([\w.-]+)\s*=(.*)$/s.exec(text) ?? [];
  if (!name) throw new Mistake(`--${flag} takes name=value.`);
  return [name, value];
}

/** Kafka's tools take a regular expression for topics, in which a comma means "or". */
export function matcher(pattern: string | undefined): (name: string) => boolean {
  if (!pattern) return () => true;
  // Such a pattern can take a backtracking matcher longer than anyone would wait.
  if (/\)[*+{]/.test(pattern) || pattern.split(/[*+{?]/).length > 4)
    throw new Mistake("A pattern for topics may have three repeats here, and none after a group.");
  try {
    const expression = new RegExp(`^(?:${pattern.trim().replace(/\s*,\s*/g, "|")})$`);
    return (name) => expression.test(name);
  } catch {
    throw new Mistake(`${pattern} is an invalid regex.`);
  }
}
