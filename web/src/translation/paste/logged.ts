// The settings that a Java client or a broker logs as it starts.
import { addBrokers } from "./brokers.js";
import { addConsumer, addProducer } from "./clients.js";
import type { Draft, Settings } from "./draft.js";
import { withoutDefaults } from "./sift.js";

export const LOGGED_HEADER = /\b(\w+)Config values:/;
const LOGGED_SETTING = /^\s*([a-z][\w.]*) =\s?(.*?)\s*$/;

export function readLogged(lines: string[], draft: Draft): string {
  const blocks: { kind: string; settings: Settings }[] = [];
  for (const line of lines) {
    const kind = LOGGED_HEADER.exec(line)?.[1];
    if (kind) blocks.push({ kind, settings: new Map() });
    const [, name, value = ""] = LOGGED_SETTING.exec(line) ?? [];
    if (name) blocks.at(-1)?.settings.set(name, plainValue(value));
  }
  for (const { kind, settings } of blocks) {
    if (kind === "Producer") addProducer(draft, withoutDefaults(draft, "producer", settings));
    else if (kind === "Consumer") addConsumer(draft, withoutDefaults(draft, "consumer", settings));
    else if (kind === "Kafka") addBrokers(draft, [withoutDefaults(draft, "broker", settings)]);
    else draft.leaveOut(`${kind}Config`, "not a producer's, a consumer's or a broker's.");
  }
  draft.note("Settings that have their default are not repeated.");
  return `a logged ${[...new Set(blocks.map(({ kind }) => `${kind}Config`))].join(" and ")}`;
}

const ASSIGNORS = {
  RangeAssignor: "range",
  RoundRobinAssignor: "roundrobin",
  CooperativeStickyAssignor: "cooperative-sticky",
};

/** A list is logged as `[a, b]`, and a class as `class a.B`. */
function plainValue(logged: string): string {
  const items = logged.replace(/^\[(.*)\]$/, "$1").split(", ");
  const plain = (item: string) =>
    Object.entries(ASSIGNORS).find(([name]) => item.endsWith(`.consumer.${name}`))?.[1] ?? item.replace(/^class /, "");
  return items.map(plain).join(",");
}
