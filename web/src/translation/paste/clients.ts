// From a client's settings, in Java's names, to commands.
import { quoted } from "../../element/words.js";
import { freeClientName } from "../client-names.js";
import type { Draft, Settings } from "./draft.js";
import { sift } from "./sift.js";

/** By librdkafka's name or Java's class. */
const PARTITIONERS: [RegExp, string][] = [
  [/^consistent(_random)?$/, "crc32"],
  [/^murmur2(_random)?$/, "murmur2"],
  [/\.RoundRobinPartitioner$/, "round-robin"],
];
/** For a consumer that is pasted into a cluster with nothing to read. */
const SPARE_TOPIC = "events";

export function addProducer(draft: Draft, pasted: Settings): void {
  const others = new Map(pasted);
  let partitioner = "";
  for (const name of ["partitioner", "partitioner.class"]) {
    const ours = PARTITIONERS.find(([pattern]) => pattern.test(pasted.get(name) ?? ""))?.[1];
    if (ours) partitioner = ` partitioner=${ours}`;
    else if (/^(?!null$)./.test(pasted.get(name) ?? ""))
      draft.leaveOut(name, "that partitioner is not among those here.");
    others.delete(name);
  }
  const settings = sift(draft, "producer", others);
  // A producer cannot be given a transactional.id once it runs.
  if (settings.has("transactional.id")) {
    draft.add(`producer add ${freeClientName("producer", draft.clients)}${partitioner}`, settings);
    return;
  }
  const earlier = Object.keys(draft.settingsOf("client default")).map((name): [string, null] => [name, null]);
  const changes = new Map<string, string | null>([...earlier, ...settings]);
  if (changes.size === 0 && !partitioner) return;
  draft.add(`producer alter default${partitioner}`, changes);
  draft.note("The producer is default, which sends whatever produce names no other for.");
}

export function addConsumer(draft: Draft, pasted: Settings, wantedTopic?: string): void {
  const settings = sift(draft, "consumer", pasted);
  const group = settings.get("group.id");
  settings.delete("group.id");
  for (const name of [...settings.keys()].filter((name) => !group && name.startsWith("group."))) {
    settings.delete(name);
    draft.leaveOut(name, "it means nothing without a group.id.");
  }
  const topics = wantedTopic ? [wantedTopic] : draft.topics.size > 0 ? [...draft.topics] : [SPARE_TOPIC];
  for (const topic of topics) if (!draft.topics.has(topic)) draft.add(`topic create ${quoted(topic)}`);
  if (!wantedTopic) draft.note(`A consumer's settings name no topic, so it reads ${topics.join(", ")}.`);
  draft.add(
    `consumer add ${freeClientName("consumer", draft.clients)} topic=${quoted(topics.join(","))}${group ? ` group=${quoted(group)}` : ""}`,
    settings,
  );
}
