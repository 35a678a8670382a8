// A .properties file: a broker's, or a client's with Java's names or librdkafka's.
import { Mistake } from "../host.js";
import { addBrokers } from "./brokers.js";
import { addConsumer, addProducer } from "./clients.js";
import type { Draft, Settings } from "./draft.js";
import { inJavasNames, isOfLibrdkafka, ownersInLibrdkafka } from "./librdkafka.js";
import { ownersOf, rowOf } from "./names.js";
import { checkCount } from "./sift.js";

export const PROPERTY = /^\s*["']?([a-z][\w.[\]-]*)["']?\s*[=:]\s*(.*?)\s*$/is;

/** As in Java, the last of two wins, and a backslash continues a line. */
export function propertiesOf(lines: string[]): Settings {
  const settings: Settings = new Map();
  for (let at = 0; at < lines.length; at++) {
    const number = at + 1;
    let line = lines[at] ?? "";
    if (/^\s*([#!]|$)/.test(line)) continue;
    while (line.endsWith("\\") && at + 1 < lines.length) line = line.slice(0, -1) + lines[++at]?.trimStart();
    const [, name, value = ""] = PROPERTY.exec(line) ?? [];
    if (!name) throw new Mistake("This line is neither a setting, as in name=value, nor a command.", number);
    settings.set(name.startsWith("spring.") ? name : name.toLowerCase(), unquoted(value));
  }
  return settings;
}

/** Also drops a comment after it, and the comma that follows it in a program's map. */
export function unquoted(value: string): string {
  return /^["'“‘](.*?)["'”’],?(\s+#.*)?$/.exec(value)?.[1] ?? value.replace(/\s+#.*$/, "").replace(/,$/, "");
}

/** The file does not say whose it is, so that goes by the names that only one owner has. */
export function readProperties(settings: Settings, draft: Draft): string {
  checkCount(settings);
  const names = [...settings.keys()];
  const isOnlyOf =
    (...owners: string[]) =>
    (name: string) => {
      const all = [...ownersOf(draft, name), ...ownersInLibrdkafka(name)];
      return all.length > 0 && all.every((owner) => owners.includes(owner));
    };
  const namesServers = settings.has("bootstrap.servers") || settings.has("metadata.broker.list");
  const isBrokers = !namesServers && names.some((name) => isOnlyOf("broker")(name) || name.startsWith("zookeeper."));
  if (isBrokers) {
    addBrokers(draft, [settings]);
    return "a broker's settings";
  }
  if (!namesServers && !names.some(isOnlyOf("producer", "consumer"))) {
    const inBrokersNames = [...settings].map(
      ([name, value]) => [rowOf(draft, "broker", name)?.[2] ?? name, value] as const,
    );
    addBrokers(draft, [new Map(inBrokersNames)]);
    return "the cluster's defaults";
  }
  const isLibrdkafka = names.some(isOfLibrdkafka);
  const hasConsumer = names.some(isOnlyOf("consumer"));
  const hasProducer = !hasConsumer || names.some(isOnlyOf("producer"));
  const partOf = (owner: "producer" | "consumer", other: string, hasOther: boolean) => {
    const own = new Map([...settings].filter(([name]) => !hasOther || !isOnlyOf(other)(name)));
    return isLibrdkafka ? inJavasNames(draft, owner, own) : own;
  };
  if (hasProducer) addProducer(draft, partOf("producer", "consumer", hasConsumer));
  if (hasConsumer) addConsumer(draft, partOf("consumer", "producer", hasProducer));
  const whose =
    hasProducer && hasConsumer ? "a producer's and a consumer's" : hasProducer ? "a producer's" : "a consumer's";
  return `${whose} settings${isLibrdkafka ? " for librdkafka" : ""}`;
}
