// Topics as they are declared for Strimzi and for Terraform.
import { Mistake } from "../host.js";
import { addBrokers } from "./brokers.js";
import type { Draft, Settings } from "./draft.js";
import { shown } from "./sift.js";
import { addTopics, MAX_BROKERS, type PastedTopic } from "./topics.js";
import { at, scalarOf, scalarsOf } from "./yaml.js";

export function readStrimzi(documents: unknown[], draft: Draft): string {
  const topics: PastedTopic[] = [];
  const items = (document: unknown) => [at(document, "items") ?? document].flat();
  for (const resource of documents.flatMap(items)) {
    const [kind, spec] = [scalarOf(at(resource, "kind")), at(resource, "spec")];
    if (kind === "KafkaTopic") {
      const name = scalarOf(at(spec, "topicName") ?? at(resource, "metadata", "name")) ?? "";
      const [partitions, replicas] = [scalarOf(at(spec, "partitions")), scalarOf(at(spec, "replicas"))];
      topics.push({ name, partitions, replicas, settings: scalarsOf(at(spec, "config")) });
    } else if (kind === "Kafka") {
      const count = Math.min(Number(scalarOf(at(spec, "kafka", "replicas"))), MAX_BROKERS);
      const settings = scalarsOf(at(spec, "kafka", "config"));
      addBrokers(
        draft,
        Array.from({ length: count > 0 ? count : 1 }, () => settings),
        count > 0 ? {} : undefined,
      );
    } else if (kind) draft.leaveOut(shown(kind), "only Kafka and KafkaTopic are read.");
  }
  addTopics(draft, topics);
  return "Strimzi's resources";
}

/** What the providers for Kafka, Confluent, Aiven and MSK call each part. */
const ARGUMENTS = {
  name: ["topic_name", "name"],
  partitions: ["partitions", "partitions_count", "partition_count"],
  replicas: ["replication_factor", "replication"],
};
/** A string, a comment, a brace, or `name = value` with the value as a string or as the rest of its line. */
const TOKEN =
  /"?([\w.-]+)"?\s*[=:]\s*(?:"((?:\\.|[^"\\\n])*)"|(?=\{|\w+\(\{)|([^\s,}#]+))|(\w+)\s*(?=\{)|"(?:\\.|[^"\\\n])*"|(?:#|\/\/).*|\/\*[\s\S]*?\*\/|[{}]/g;

export function readTerraform(lines: string[], draft: Draft): string {
  const topics = lines
    .join("\n")
    .split(/^(?=[ \t]*resource\s+")/m)
    .flatMap((block) => {
      const type = /^\s*resource\s+"(\w+)"/.exec(block)?.[1];
      if (type?.endsWith("_topic") && /kafka|msk/.test(type)) return [topicOf(block, draft)];
      if (type) draft.leaveOut(shown(type), "a resource that is no Kafka topic.");
      return [];
    });
  if (topics.length === 0) throw new Mistake("No resource here is a Kafka topic.");
  addTopics(draft, topics);
  return "Terraform's topics";
}

function topicOf(block: string, draft: Draft): PastedTopic {
  const [own, settings]: [Settings, Settings] = [new Map(), new Map()];
  const open: string[] = [];
  let lastName = "";
  for (const [token, name, string, bare, blockName] of block.matchAll(TOKEN)) {
    const value = string ?? bare;
    lastName = name ?? blockName ?? lastName;
    if (token === "{") open.push(lastName);
    if (token === "}" && open.pop() !== undefined && open.length === 0) break;
    if (!name || value === undefined) continue;
    // A name that is not in quotes is a reference.
    if (open.length === 1) own.set(name, bare && ARGUMENTS.name.includes(name) ? "" : value);
    if (open.length === 2 && /^configs?$/.test(open[1] ?? "")) settings.set(name.replaceAll("_", "."), value);
  }
  if (own.has("config")) draft.leaveOut("config", "its value is a variable, which is not known here.");
  const argument = (names: string[]) => names.map((name) => own.get(name)).find((value) => value !== undefined);
  return {
    name: argument(ARGUMENTS.name) ?? "",
    partitions: argument(ARGUMENTS.partitions),
    replicas: argument(ARGUMENTS.replicas),
    settings,
  };
}
