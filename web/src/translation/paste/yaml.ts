// YAML, with every scalar kept as it is written, since Kafka's numbers do not all fit JavaScript's.
import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException } from "js-yaml";
import { Mistake } from "../host.js";

/** Compose files share settings between brokers with `<<: *anchor`. */
const MERGE = new Type("tag:yaml.org,2002:merge", { kind: "scalar", resolve: (text) => text === "<<" });
const SCHEMA = FAILSAFE_SCHEMA.extend({ implicit: [MERGE] });

export function documentsOf(lines: string[]): unknown[] {
  const indent = lines.reduce(
    (least, line) => (/^\s*(#|$)/.test(line) ? least : Math.min(least, line.search(/\S/))),
    80,
  );
  const text = lines.map((line) => line.slice(Math.min(indent, Math.max(0, line.search(/\S/))))).join("\n");
  try {
    return loadAll(text, null, { schema: SCHEMA, json: true });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // Its message shows the lines around, and its reason may quote a word of them.
    const reason = /^[a-z ,;]+/.exec(error.reason)?.[0].trim();
    throw new Mistake(`This YAML cannot be read${reason ? `: ${reason}` : ""}.`, (error.mark?.line ?? 0) + 1);
  }
}

/** None, unless it is a mapping. */
export function entriesOf(node: unknown): [string, unknown][] {
  return typeof node === "object" && node !== null && !Array.isArray(node) ? Object.entries(node) : [];
}

export function at(node: unknown, ...path: string[]): unknown {
  return path.reduce((parent, key) => entriesOf(parent).find(([name]) => name === key)?.[1], node);
}

/** A list becomes its items with commas between them, as Kafka writes one. */
export function scalarOf(node: unknown): string | undefined {
  if (Array.isArray(node)) return node.filter((item) => typeof item === "string").join(",");
  return typeof node === "string" ? node : undefined;
}

export function scalarsOf(node: unknown): Map<string, string> {
  return new Map(entriesOf(node).map(([name, value]) => [name, scalarOf(value) ?? ""]));
}
