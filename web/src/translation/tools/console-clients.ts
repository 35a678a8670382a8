// What the console producer and the console consumer have in common.
import { quoted } from "../../element/words.js";
import { Mistake } from "../host.js";
import { KafkaFailure, type Steps, type Terminal, topicsOf } from "./tool.js";

/** They say how to reach the cluster and how to encode text, and change nothing here. */
const OF_CONNECTING = /^(ssl|sasl|security|bootstrap)\.|^client\.id$|serializer$/;

export function withoutConnecting(settings: Map<string, string>): Map<string, string> {
  return new Map([...settings].filter(([name]) => !OF_CONNECTING.test(name)));
}

/** Kafka's console clients are real clients, so they get Kafka's default for `auto.create.topics.enable`. */
export function* createIfMissing(terminal: Terminal, topic: string): Steps {
  const catalog = terminal.host.catalog();
  if (topicsOf(catalog).has(topic)) return;
  if (catalog.settings.properties?.["auto.create.topics.enable"] === "false")
    throw new KafkaFailure("UNKNOWN_TOPIC_OR_PARTITION", `Topic ${topic} not present in metadata.`);
  yield* terminal.ask(`topic create ${quoted(topic)}`);
}

export function checkProperties(properties: Map<string, string>, accepted: string[]): void {
  const stray = [...properties.keys()].find((name) => !accepted.includes(name));
  if (stray) throw new Mistake(`There is no property ${stray} here. There are ${accepted.join(", ")}.`);
}

export function isSet(properties: Map<string, string>, name: string, byDefault = "false"): boolean {
  return (properties.get(name) ?? byDefault).trim().toLowerCase() === "true";
}
