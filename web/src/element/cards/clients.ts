// Adding producers and consumers.
import type { TemplateResult } from "lit/html.js";
import type { Scene } from "../scene.js";
import { choice, field, form } from "../views/widgets.js";
import { option, quoted } from "../words.js";
import { runFromCard } from "./card.js";

function adds(scene: Scene, kind: string, names: string[]): (read: (name: string) => string) => Promise<void> {
  return (read) => {
    const options = names.map((name) => option(name, read(name).trim()));
    return runFromCard(scene, `${kind} add ${quoted(read("name").trim())}${options.join("")}`);
  };
}

export function newProducerCard(scene: Scene): TemplateResult {
  const fields = [
    field("Name", "name", "p1"),
    choice("acks", "acks", ["all", "1", "0"]),
    choice("partitioner", "partitioner", ["murmur2", "crc32", "round-robin", "hashcode"]),
    field("linger.ms", "linger.ms", "", "5"),
  ];
  return form("Add", fields, adds(scene, "producer", ["acks", "partitioner", "linger.ms"]));
}

export function newConsumerCard(scene: Scene, topics: string[]): TemplateResult {
  const fields = [
    field("Name", "name", "c3"),
    choice("Topic", "topic", topics),
    field("Group", "group", "billing", "none"),
    choice("auto.offset.reset", "auto.offset.reset", ["earliest", "latest", "none"]),
    field("Time per record", "process", "", "0ms"),
  ];
  return form("Add", fields, adds(scene, "consumer", ["topic", "group", "auto.offset.reset", "process"]));
}
