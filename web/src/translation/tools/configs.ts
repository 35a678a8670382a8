// kafka-configs, for topics and brokers. Kafka's counterpart is `ConfigCommand`.
import { quoted } from "../../element/words.js";
import type { Catalog } from "../../engine/types.js";
import { Mistake } from "../host.js";
import { type Flags, pairOf } from "./flags.js";
import { brokerSynonyms, type Synonym, topicSettings } from "./stored-settings.js";
import { asOptions, KafkaFailure, type Steps, type Terminal, type Tool, topicsOf } from "./tool.js";

const FAILED = "Error while executing config command: ";

/** An empty name stands for the brokers' defaults, and none for every entity of the type. */
interface Entity {
  type: "topic" | "broker";
  name: string | undefined;
}

export const configs: Tool = {
  flags: [
    ...["describe", "alter", "all", "entity-type=", "entity-name=", "entity-default"],
    ...["topic=", "broker=", "broker-defaults", "add-config=", "delete-config="],
  ],
  *run(flags, terminal) {
    const action = flags.exactlyOne("describe", "alter");
    const { type, name } = entityOf(flags);
    const catalog = terminal.host.catalog();
    const existing = type === "topic" ? [...topicsOf(catalog).keys()] : catalog.brokers.map((_, at) => `${at + 1}`);
    const isMissing = !!name && !existing.includes(name);
    if (action === "alter") {
      if (isMissing)
        throw new KafkaFailure(
          type === "topic" ? "UNKNOWN_TOPIC_OR_PARTITION" : "BROKER_ID_NOT_REGISTERED",
          `${FAILED}The ${type} '${name}' does not exist.`,
        );
      return yield* alter(flags, terminal, catalog, { type, name });
    }
    flags.refuseBeside(action, "add-config", "delete-config");
    if (isMissing) return terminal.print(`The ${type} '${name}' doesn't exist and doesn't have dynamic config.`);
    const names = name === undefined ? [...existing, ...(type === "broker" ? [""] : [])] : [name];
    for (const each of names) describe(terminal, catalog, { type, name: each }, flags.has("all"));
  },
};

function entityOf(flags: Flags): Entity {
  const way = flags.exactlyOne("entity-type", "topic", "broker", "broker-defaults");
  if (way !== "entity-type") return { type: way === "topic" ? "topic" : "broker", name: flags.text(way) };
  const types = flags.required(way);
  if (types !== "topics" && types !== "brokers") throw new Mistake("Here --entity-type is topics or brokers.");
  if (types === "topics") flags.refuseBeside("entity-type topics", "entity-default");
  return {
    type: types === "topics" ? "topic" : "broker",
    name: flags.has("entity-default") ? "" : flags.text("entity-name"),
  };
}

function* alter(flags: Flags, terminal: Terminal, catalog: Catalog, { type, name }: Entity): Steps {
  if (name === undefined) throw new Mistake("--alter needs --entity-name, or for brokers --entity-default.");
  // Square brackets keep the commas of a list, as in `cleanup.policy=[compact,delete]`.
  const added = flags.all("add-config").flatMap((list) => list.split(/,(?![^[]*\])/));
  const changes = new Map<string, string | null>(added.map((text) => pairOf(text.replace(/[[\]]/g, ""), "add-config")));
  for (const setting of flags.all("delete-config").flatMap((list) => list.split(",")))
    changes.set(setting.trim(), null);
  if (changes.size === 0) throw new Mistake("--alter needs --add-config or --delete-config.");
  // `cluster alter` would take any setting, as if the brokers had been restarted.
  const fixed = [...changes.keys()].filter((setting) => type === "broker" && isReadOnly(catalog, setting));
  if (fixed.length > 0)
    throw new KafkaFailure(
      "INVALID_REQUEST",
      `${FAILED}Cannot update these configs dynamically: [${fixed.join(", ")}]`,
    );
  const command = type === "topic" ? `topic alter ${quoted(name)}` : name ? `broker alter ${name}` : "cluster alter";
  yield* terminal.ask(command + asOptions(changes), FAILED);
  terminal.print(
    name
      ? `Completed updating config for ${type} ${name}.`
      : "Completed updating default config for brokers in the cluster.",
  );
}

/** The dynamic ones here are the throttles, and the defaults for topics. */
function isReadOnly({ known }: Catalog, setting: string): boolean {
  const ofCluster = known.filter(([scope]) => scope === "cluster");
  const isOfTopics = (name: string) => known.some(([scope, each]) => scope === "topic" && each === name);
  const isDynamic =
    setting.endsWith(".throttled.rate") || ofCluster.some(([, name, stored]) => stored === setting && isOfTopics(name));
  return !isDynamic && (ofCluster.some(([, name]) => name === setting) || /^log\.\w+\.(hours|minutes)$/.test(setting));
}

function describe(terminal: Terminal, catalog: Catalog, { type, name = "" }: Entity, wantsAll: boolean): void {
  const heading = `${wantsAll ? "All" : "Dynamic"} configs for ${type} ${name} are:`;
  terminal.print(name ? heading : "Default configs for brokers in the cluster are:");
  const ownSource =
    type === "topic" ? "DYNAMIC_TOPIC_CONFIG" : name ? "DYNAMIC_BROKER_CONFIG" : "DYNAMIC_DEFAULT_BROKER_CONFIG";
  const settings = type === "topic" ? topicSettings(catalog, name) : brokerSettings(catalog, name);
  for (const [setting, synonyms] of settings) {
    if (synonyms[0]?.source !== ownSource && !(wantsAll && name)) continue;
    const listed = synonyms
      .filter((synonym) => isListed(synonym, name))
      .map((each) => `${each.source}:${each.name}=${each.value}`);
    terminal.print(`  ${setting}=${synonyms[0]?.value} sensitive=false synonyms={${listed.join(", ")}}`);
  }
}

/** These have no default in Kafka's table of broker settings, or have it under a coarser name. */
const WITHOUT_DEFAULT = /^log\.(retention|roll|flush\.interval)\.ms$|throttled/;

function isListed({ source, name }: Synonym, entity: string): boolean {
  if (entity === "") return source === "DYNAMIC_DEFAULT_BROKER_CONFIG";
  return source !== "DEFAULT_CONFIG" || !WITHOUT_DEFAULT.test(name);
}

function brokerSettings(catalog: Catalog, id: string): [string, Synonym[]][] {
  const names = catalog.known.filter(([scope]) => scope === "cluster").map(([, , stored]) => stored);
  return [...new Set(names)].sort().map((name) => [name, brokerSynonyms(catalog, name, `broker-${id}`)]);
}
