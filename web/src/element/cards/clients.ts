// Adding producers and consumers.
import type { TemplateResult } from "lit/html.js";
import type { Controls } from "../controls.js";
import { choice, field, form } from "../views/widgets.js";
import { option, quoted } from "../words.js";
import { runFromCard } from "./card.js";

export const ISOLATION_LEVELS = ["read_uncommitted", "read_committed"];
/** No topic can have this name. */
const NO_OUTPUT = "no topic";

function adds(
  scene: Controls,
  kind: string,
  names: string[],
): (read: (name: string) => string, more?: string) => Promise<void> {
  return (read, more = "") => {
    const options = names.map((name) => option(name, read(name).trim()));
    return runFromCard(scene, `${kind} add ${quoted(read("name").trim())}${options.join("")}${more}`);
  };
}

export async function newProducerCard(scene: Controls): Promise<TemplateResult> {
  const { producerName, codecs } = await scene.source.newClientOffer();
  const fields = [
    field("Name", "name", producerName),
    choice("acks", "acks", ["all", "1", "0"]),
    choice("partitioner", "partitioner", ["murmur2", "crc32", "round-robin", "hashcode"]),
    field("linger.ms", "linger.ms", "", "5"),
    choice("compression.type", "compression.type", codecs),
    field("transactional.id", "transactional.id", "", "none"),
  ];
  const settings = ["acks", "partitioner", "linger.ms", "compression.type", "transactional.id"];
  return form("Add", fields, adds(scene, "producer", settings));
}

export async function newConsumerCard(scene: Controls, topics: string[]): Promise<TemplateResult> {
  const { consumerName, rebalancing } = await scene.source.newClientOffer();
  const settings = new Map(rebalancing);
  const fields = [
    field("Name", "name", consumerName),
    choice("Topic", "topic", topics),
    field("Group", "group", "billing", "none"),
    choice("auto.offset.reset", "auto.offset.reset", ["earliest", "latest", "none"]),
    field("Time per record", "process", "", "0ms"),
    choice("Rebalancing, alike in a group", "rebalancing", [...settings.keys()]),
    field("group.instance.id", "group.instance.id", "", "none"),
    choice("isolation.level", "isolation.level", ISOLATION_LEVELS),
    ...(topics.length > 1 ? processorFields(topics) : []),
  ];
  const shared = ["group", "auto.offset.reset", "process", "group.instance.id"];
  return form("Add", fields, (read) => {
    const rebalancing = read("group").trim() && ` ${settings.get(read("rebalancing"))}`.trimEnd();
    const isolation = read("isolation.level") === "read_committed" ? " isolation.level=read_committed" : "";
    if (topics.length < 2 || read("to") === NO_OUTPUT)
      return adds(scene, "consumer", ["topic", ...shared])(read, rebalancing + isolation);
    const addProcessor = adds(scene, "processor", ["to", "guarantee", ...shared]);
    return addProcessor(read, option("from", read("topic")) + rebalancing + isolation);
  });
}

/** With an output, the consumer is a processor. */
function processorFields(topics: string[]): TemplateResult[] {
  return [
    choice("Writes each record on to", "to", [NO_OUTPUT, ...topics]),
    choice("Guarantee, if it writes", "guarantee", ["at-least-once", "exactly-once"]),
  ];
}
