// Adding producers and consumers.
import type { TemplateResult } from "lit/html.js";
import { nodesOf } from "../nodes.js";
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

function unusedName(scene: Scene, letter: string): string {
  const names = nodesOf(scene.look()).map(({ name }) => name);
  for (let number = 1; ; number++) if (!names.includes(letter + number)) return letter + number;
}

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
    field("Name", "name", unusedName(scene, "p")),
    choice("acks", "acks", ["all", "1", "0"]),
    choice("partitioner", "partitioner", ["murmur2", "crc32", "round-robin", "hashcode"]),
    field("linger.ms", "linger.ms", "", "5"),
    choice("compression.type", "compression.type", ["none", "gzip", "snappy", "lz4", "zstd"]),
  ];
  return form("Add", fields, adds(scene, "producer", ["acks", "partitioner", "linger.ms", "compression.type"]));
}

export function newConsumerCard(scene: Scene, topics: string[]): TemplateResult {
  const fields = [
    field("Name", "name", unusedName(scene, "c")),
    choice("Topic", "topic", topics),
    field("Group", "group", "billing", "none"),
    choice("auto.offset.reset", "auto.offset.reset", ["earliest", "latest", "none"]),
    field("Time per record", "process", "", "0ms"),
    choice("Rebalancing, alike in a group", "rebalancing", Object.keys(REBALANCING)),
    field("group.instance.id", "group.instance.id", "", "none"),
  ];
  const add = adds(scene, "consumer", ["topic", "group", "auto.offset.reset", "process", "group.instance.id"]);
  return form("Add", fields, (read) => add(read, read("group").trim() && REBALANCING[read("rebalancing")]));
}
