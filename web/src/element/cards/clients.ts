// Adding producers and consumers.
import type { TemplateResult } from "lit/html.js";
import type { Scene } from "../scene.js";
import { choice, field, form } from "../views/widgets.js";
import { option, quoted } from "../words.js";
import { runFromCard } from "./card.js";

const REBALANCING: Record<string, string> = {
  range: "",
  "round-robin": " partition.assignment.strategy=roundrobin",
  "cooperative-sticky": " partition.assignment.strategy=cooperative-sticky",
  "by the coordinator (KIP-848)": " group.protocol=consumer",
};

function adds(
  scene: Scene,
  kind: string,
  names: string[],
): (read: (name: string) => string, more?: string) => Promise<void> {
  return (read, more = "") => {
    const options = names.map((name) => option(name, read(name).trim()));
    return runFromCard(scene, `${kind} add ${quoted(read("name").trim())}${options.join("")}${more}`);
  };
}

export function newProducerCard(scene: Scene): TemplateResult {
  const fields = [
    field("Name", "name", "p1"),
    choice("acks", "acks", ["all", "1", "0"]),
    choice("partitioner", "partitioner", ["murmur2", "crc32", "round-robin", "hashcode"]),
    field("linger.ms", "linger.ms", "", "5"),
    choice("compression.type", "compression.type", ["none", "gzip", "snappy", "lz4", "zstd"]),
  ];
  return form("Add", fields, adds(scene, "producer", ["acks", "partitioner", "linger.ms", "compression.type"]));
}

export function newConsumerCard(scene: Scene, topics: string[]): TemplateResult {
  const fields = [
    field("Name", "name", "c3"),
    choice("Topic", "topic", topics),
    field("Group", "group", "billing", "none"),
    choice("auto.offset.reset", "auto.offset.reset", ["earliest", "latest", "none"]),
    field("Time per record", "process", "", "0ms"),
    choice("Rebalancing", "rebalancing", Object.keys(REBALANCING)),
    field("group.instance.id", "group.instance.id", "", "none"),
  ];
  const add = adds(scene, "consumer", ["topic", "group", "auto.offset.reset", "process", "group.instance.id"]);
  return form("Add", fields, (read) => add(read, read("group").trim() && REBALANCING[read("rebalancing")]));
}
