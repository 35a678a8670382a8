// From a topic's shape and settings to commands.
import { Mistake } from "../host.js";
import { isInternal } from "../tools/tool.js";
import type { Draft, Settings } from "./draft.js";
import { shown, sift } from "./sift.js";

export const MAX_BROKERS = 32;
export const MAX_PARTITIONS = 2000;

export interface PastedTopic {
  name: string;
  partitions?: string | undefined;
  replicas?: string | undefined;
  settings: Settings;
}

/** Whether it can be made. If not, that has been said. */
export function canCreate(draft: Draft, name: string): boolean {
  if (isInternal(name)) draft.leaveOut(name, "the cluster makes that topic by itself.");
  else if (!/^[\w.-]{1,249}$/.test(name)) draft.leaveOut("a topic", "its name is a variable, or not a legal one.");
  else return true;
  return false;
}

export function ensureBrokers(draft: Draft, needed: number): void {
  if (needed > MAX_BROKERS)
    throw new Mistake(`That needs ${needed} brokers, and a cluster has at most ${MAX_BROKERS}.`);
  if (draft.brokers === 0 && needed > 3) draft.add(`cluster brokers=${needed}`);
  while (draft.brokers > 0 && draft.brokers < needed) draft.add("broker add");
}

/** Altering it would leave a blend of the two. */
export function deleteNamesake(draft: Draft, name: string): void {
  if (!draft.topics.has(name)) return;
  if (draft.catalog.isLive)
    throw new Mistake(`${name} exists, and on a server its records could not be had back. Delete it first.`);
  // What the producers have left to send can only be for this topic, and would fill the new one.
  for (const producer of draft.topics.size === 1 ? draft.host.complete("cancel ") : [])
    if (draft.clients.has(producer)) draft.add(`cancel ${producer} all`);
  draft.add(`topic delete ${name}`);
  draft.note(`It takes the place of the ${name} that was here, which is still in the past.`);
}

export function addTopics(draft: Draft, pasted: PastedTopic[]): void {
  const topics = pasted.filter(({ name }) => canCreate(draft, name));
  ensureBrokers(
    draft,
    topics.reduce((most, { replicas }) => Math.max(most, Number(replicas) || 0), 0),
  );
  for (const { name, partitions, replicas, settings } of topics) {
    const shape = Object.entries({ partitions, replicas }).map(([option, count]) => {
      if (count !== undefined && /^[1-9]\d*$/.test(count)) return ` ${option}=${count}`;
      // With -1, Kafka takes the broker's default.
      if (count !== undefined && count !== "-1")
        draft.leaveOut(`the ${option} of ${shown(name)}`, "it is not given as a number.");
      return "";
    });
    deleteNamesake(draft, name);
    draft.add(`topic create ${name}${shape.join("")}`, sift(draft, "topic", settings));
  }
}

/** For a paste that has all of a topic's settings, and nothing of its partitions. */
export function replaceSettings(draft: Draft, { name, settings }: PastedTopic): void {
  if (!draft.topics.has(name)) {
    addTopics(draft, [{ name, settings }]);
    return;
  }
  const earlier = Object.keys(draft.settingsOf(`topic ${name}`)).map((setting): [string, null] => [setting, null]);
  const changes = new Map<string, string | null>([...earlier, ...sift(draft, "topic", settings)]);
  if (changes.size > 0) draft.add(`topic alter ${name}`, changes);
}
