// What `kafka-topics --describe` and `kafka-configs --describe` print.
import { Mistake } from "../host.js";
import { addBrokers } from "./brokers.js";
import type { Draft, Settings } from "./draft.js";
import { addPlacedTopics, type PartitionState, type PlacedTopic } from "./placement.js";
import { PROPERTY } from "./properties.js";
import { withoutDefaults } from "./sift.js";
import { addTopics, MAX_PARTITIONS, replaceSettings } from "./topics.js";

export const DESCRIPTION = /^\s*(Topic:\s*\S+\s+(TopicId|Partition)|((Dynamic|All|Default) c|C)onfigs for )/;
const CONFIGS_HEADING = /onfigs for (?:topic '?([^\s']+)'?|brokers?\b.*?) are:?(.*)/;

export function readDescribed(lines: string[], draft: Draft): string {
  const topics = new Map<string, PlacedTopic>();
  const listings: { topic: string | undefined; isWhole: boolean; settings: Settings }[] = [];
  for (const [at, line] of lines.entries()) {
    const field = (label: string) => new RegExp(`(?:^|\\s)${label}: ?([^\\s:]*)(?=\\s|$)`).exec(line)?.[1];
    const [name, heading] = [/^\s*Topic:\s*(\S+)/.exec(line)?.[1], CONFIGS_HEADING.exec(line)];
    const [, setting, value = ""] = PROPERTY.exec(line.split(" sensitive=")[0] ?? "") ?? [];
    if (name) {
      const topic: PlacedTopic = topics.get(name) ?? { name, settings: new Map(), states: [] };
      topics.set(name, topic);
      if (field("PartitionCount")) {
        Object.assign(topic, { partitions: field("PartitionCount"), replicas: field("ReplicationFactor") });
        topic.settings = listed(line.split("Configs:")[1] ?? "");
      } else {
        const index = Number(field("Partition"));
        const state = stateOf(field);
        if (!(index >= 0) || !state)
          throw new Mistake("This line lacks its Partition, Leader, Replicas or Isr.", at + 1);
        if (index >= MAX_PARTITIONS) throw new Mistake(`A cluster has at most ${MAX_PARTITIONS} partitions.`, at + 1);
        topic.states[index] = state;
      }
    } else if (heading)
      listings.push({ topic: heading[1], isWhole: /^\s*All/.test(line), settings: listed(heading[2] ?? "") });
    else if (setting && listings.length > 0) listings.at(-1)?.settings.set(setting, value);
    else if (!/^\s*(#|\$|$)/.test(line))
      throw new Mistake("This line is neither part of the description nor a command.", at + 1);
  }
  const settingsOf = ({ topic, isWhole, settings }: (typeof listings)[number]) =>
    isWhole ? withoutDefaults(draft, topic ? "topic" : "broker", settings) : settings;
  const ofBrokers = listings.filter(({ topic }) => !topic).map(settingsOf);
  if (ofBrokers.length > 0)
    addBrokers(
      draft,
      ofBrokers.filter((settings) => settings.size > 0),
    );
  const all = [...topics.values()];
  addPlacedTopics(
    draft,
    all.filter(({ states }) => states.length > 0),
  );
  addTopics(
    draft,
    all.filter(({ states }) => states.length === 0),
  );
  for (const listing of listings)
    if (listing.topic) replaceSettings(draft, { name: listing.topic, settings: settingsOf(listing) });
  return `the output of ${all.length > 0 ? "kafka-topics" : "kafka-configs"} --describe`;
}

function stateOf(field: (label: string) => string | undefined): PartitionState | undefined {
  const ids = (label: string) => (field(label)?.match(/\d+/g) ?? []).map(Number);
  const [leaderText, replicas] = [field("Leader"), ids("Replicas")];
  const leader = /^\d+$/.test(leaderText ?? "") ? Number(leaderText) : undefined;
  const isWhole = leaderText && replicas.length > 0 && (leader === undefined || ids("Isr").includes(leader));
  const isReplica = (id: number) => replicas.includes(id);
  if (!isWhole || !ids("Isr").every(isReplica)) return undefined;
  return { leader, replicas, isr: ids("Isr"), elr: ids("Elr").filter(isReplica) };
}

/** As in `a=1,cleanup.policy=compact,delete,b=2`, where a comma may also be part of a value. */
function listed(text: string): Settings {
  const pairs = text
    .trim()
    .split(/,\s*(?=[\w.]+=)/)
    .map((pair) => pair.split(/=(.*)/));
  return new Map(pairs.filter(([name]) => name).map(([name = "", value = ""]) => [name, value.trim()]));
}
