// kafka-topics. Kafka's counterpart is `TopicCommand`.
import { quoted } from "../../element/words.js";
import type { Catalog } from "../../engine/types.js";
import { Mistake } from "../host.js";
import { type Flags, matcher } from "./flags.js";
import { topicSettings } from "./stored-settings.js";
import {
  asOptions,
  isInternal,
  KafkaFailure,
  type Partition,
  type Steps,
  type Terminal,
  type Tool,
  topicsOf,
} from "./tool.js";

const FAILED = "Error while executing topic command : ";
const COLLISION_WARNING =
  "WARNING: Due to limitations in metric names, topics with a period ('.') or underscore ('_') could collide. To avoid issues it is best to use either, but not both.";

/** Each of these flags has only such partitions described. */
const FILTERS: Record<string, (partition: Partition, minIsr: number) => boolean> = {
  "under-replicated-partitions": (partition) => partition.brokers[1].length < replicationFactor(partition),
  "unavailable-partitions": ({ leader }) => leader === null,
  "under-min-isr-partitions": ({ leader, brokers: [, isr] }, minIsr) => leader === null || isr.length < minIsr,
  "at-min-isr-partitions": ({ brokers: [, isr] }, minIsr) => isr.length === minIsr,
};

export const topics: Tool = {
  flags: [
    ...["create", "list", "describe", "alter", "delete", "topic=", "partitions=", "replication-factor="],
    ...["replica-assignment=", "config=", "if-exists", "if-not-exists", "exclude-internal", "topics-with-overrides"],
    ...Object.keys(FILTERS),
  ],
  *run(flags, terminal) {
    const action = flags.exactlyOne("list", "describe", "create", "alter", "delete");
    if (action !== "describe") flags.refuseBeside(action, "topics-with-overrides", ...Object.keys(FILTERS));
    if (action === "create") return yield* create(flags, terminal);
    if (action === "alter" && flags.has("config"))
      throw new Mistake("To change a topic's settings, use kafka-configs.");
    flags.refuseBeside(action, "config", "replication-factor", "replica-assignment", "if-not-exists");
    if (action !== "alter") flags.refuseBeside(action, "partitions");

    const catalog = terminal.host.catalog();
    const pattern = action === "list" || action === "describe" ? flags.text("topic") : flags.required("topic");
    const isWanted = matcher(pattern);
    const chosen = [...topicsOf(catalog)].filter(
      ([name]) => isWanted(name) && !(flags.has("exclude-internal") && isInternal(name)),
    );
    if (action !== "list" && pattern && chosen.length === 0 && !flags.has("if-exists"))
      throw new KafkaFailure("UNKNOWN_TOPIC_OR_PARTITION", `${FAILED}Topic '${pattern}' does not exist as expected`);
    for (const [name, partitions] of chosen) {
      if (action === "list") terminal.print(name);
      if (action === "describe") describe(flags, terminal, catalog, partitions);
      if (action === "delete") yield* terminal.ask(`topic delete ${name}`, FAILED);
      if (action === "alter")
        yield* terminal.ask(`topic alter ${name} partitions=${quoted(flags.required("partitions"))}`, FAILED);
    }
  },
};

function* create(flags: Flags, terminal: Terminal): Steps {
  const name = flags.required("topic");
  if (/[._]/.test(name)) terminal.print(COLLISION_WARNING);
  if (topicsOf(terminal.host.catalog()).has(name)) {
    if (flags.has("if-not-exists")) return;
    throw new KafkaFailure("TOPIC_ALREADY_EXISTS", `${FAILED}Topic '${name}' already exists.`);
  }
  if (flags.has("replica-assignment")) flags.refuseBeside("replica-assignment", "partitions", "replication-factor");
  const shape = [
    ["partitions", flags.number("partitions")],
    ["replicas", flags.number("replication-factor")],
    ["assignment", flags.text("replica-assignment")?.replaceAll(" ", "")],
  ].map(([option, value]) => (value === undefined ? "" : ` ${option}=${quoted(String(value))}`));
  yield* terminal.ask(`topic create ${quoted(name)}${shape.join("")}${asOptions(flags.pairs("config"))}`, FAILED);
  terminal.print(`Created topic ${name}.`);
}

/** Replicas that are still being added do not count. */
function replicationFactor({ brokers: [replicas, , , , adding] }: Partition): number {
  return replicas.length - adding.length;
}

function describe(flags: Flags, terminal: Terminal, catalog: Catalog, partitions: Partition[]): void {
  const [first] = partitions;
  if (!first) return;
  const settings = topicSettings(catalog, first.topic).map(([name, [holding]]) => ({ ...holding, name }));
  const overrides = settings.filter(({ source }) => source !== "DEFAULT_CONFIG");
  const filters = Object.entries(FILTERS).filter(([flag]) => flags.has(flag));
  const wantsOverrides = flags.has("topics-with-overrides");
  if (filters.length === 0 && (!wantsOverrides || overrides.length > 0)) {
    const fields = [
      `Topic: ${first.topic}`,
      `TopicId: ${first.topicId}`,
      `PartitionCount: ${partitions.length}`,
      `ReplicationFactor: ${replicationFactor(first)}`,
      `Configs: ${overrides.map(({ name, value }) => `${name}=${value}`).join(",")}`,
    ];
    terminal.print(fields.join("\t"));
  }
  const minIsr = Number(settings.find(({ name }) => name === "min.insync.replicas")?.value);
  for (const partition of wantsOverrides ? [] : partitions) {
    if (filters.length > 0 && !filters.some(([, test]) => test(partition, minIsr))) continue;
    const [replicas, isr, elr, lastKnownElr, adding, removing] = partition.brokers;
    const isMoving = adding.length + removing.length > 0;
    const fields = [
      `Topic: ${partition.topic}`,
      `Partition: ${partition.index}`,
      `Leader: ${partition.leader ?? "none"}`,
      `Replicas: ${replicas}`,
      `Isr: ${isr}`,
      ...(isMoving ? [`Adding Replicas: ${adding}`, `Removing Replicas: ${removing}`] : []),
      `Elr: ${elr}`,
      `LastKnownElr: ${lastKnownElr}`,
    ];
    terminal.print(`\t${fields.join("\t")}`);
  }
}
