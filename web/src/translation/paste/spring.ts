// Spring Boot's `spring.kafka` settings, from application.properties or application.yml.
import { Mistake } from "../host.js";
import { addConsumer, addProducer } from "./clients.js";
import type { Draft, Settings } from "./draft.js";
import { isOf } from "./names.js";
import { shown } from "./sift.js";
import { at, entriesOf, scalarOf } from "./yaml.js";

/** Aliases can make a small file stand for a huge one. */
const MAX_KEYS = 10_000;
/** Most of Spring's names are Kafka's with dashes. These are the others. */
const KAFKAS_NAMES = new Map(
  Object.entries({
    "auto.commit.interval": "auto.commit.interval.ms",
    "fetch.max.wait": "fetch.max.wait.ms",
    "fetch.min.size": "fetch.min.bytes",
    "heartbeat.interval": "heartbeat.interval.ms",
    "max.poll.interval": "max.poll.interval.ms",
    "transaction.id.prefix": "transactional.id",
  }),
);

/** As application.properties would have them. */
export function springKeysOf(documents: unknown[], draft: Draft): Settings {
  const keys: Settings = new Map();
  let visits = 0;
  const visit = (node: unknown, path: string[]) => {
    if (++visits > MAX_KEYS || path.length > 20) throw new Mistake(`A paste may have ${MAX_KEYS} keys, 20 deep.`);
    const value = scalarOf(node);
    if (value !== undefined) keys.set(path.join("."), value);
    for (const [key, child] of entriesOf(node)) visit(child, [...path, key]);
  };
  for (const document of documents) {
    if (at(document, "spring", "config", "activate"))
      draft.leaveOut("a profile", "only what holds without one is read.");
    else visit(document, []);
  }
  return keys;
}

export function readSpring(keys: Settings, draft: Draft): string {
  const parts = {
    producer: new Map<string, string>(),
    consumer: new Map<string, string>(),
    shared: new Map<string, string>(),
  };
  let topic: string | undefined;
  for (const [key, written] of keys) {
    const [, client, isRaw, rest] = /^spring\.kafka\.(?:(producer|consumer)\.)?(properties\.?)?(.+)$/.exec(key) ?? [];
    if (!rest) continue;
    const value = written.replace(/\$\{[\w.-]+:([^}]*)\}/g, "$1");
    // Spring takes `group-id`, `groupId` and `group_id` alike.
    const dotted = isRaw ? rest.replace(/[[\]]/g, "") : rest.replace(/[-_]|(?<=[a-z])(?=[A-Z])/g, ".").toLowerCase();
    const name = isRaw ? dotted : (KAFKAS_NAMES.get(dotted) ?? dotted);
    if (name === "template.default.topic" && /^[\w.-]+$/.test(value)) topic = value;
    else if (client === "producer" || client === "consumer")
      parts[client].set(name, isRaw ? value : kafkasValue(name, value));
    else if (isRaw) parts.shared.set(name, value);
    else draft.leaveOut(shown(key), "not modelled.");
  }
  const hasShared = (client: "producer" | "consumer", other: "producer" | "consumer") =>
    [...parts.shared.keys()].some((name) => isOf(draft, client, name) && !isOf(draft, other, name));
  const withShared = (client: "producer" | "consumer", other: "producer" | "consumer") => {
    const shared = [...parts.shared].filter(([name]) => isOf(draft, client, name) || !isOf(draft, other, name));
    return new Map([...shared, ...parts[client]]);
  };
  addProducer(draft, withShared("producer", "consumer"));
  if (parts.consumer.size > 0 || hasShared("consumer", "producer")) {
    const settings = withShared("consumer", "producer");
    // Then Spring's listener container commits in the client's place, after each poll's records.
    if (settings.get("enable.auto.commit") !== "true") {
      settings.delete("enable.auto.commit");
      settings.set("auto.commit.interval.ms", "0");
      draft.note("Spring commits after each poll's records. Here auto.commit.interval.ms=0 stands for that.");
    }
    addConsumer(draft, settings, topic);
  }
  return "Spring's settings";
}

function kafkasValue(name: string, value: string): string {
  if (name === "isolation.level") return value.toLowerCase().replace("-", "_");
  if (name === "transactional.id") return `${value}0`;
  // Spring's KB is 1,024 bytes.
  return value.replace(/^(\d+[KMG])B$/, "$1iB");
}
