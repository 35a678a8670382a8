// What Send would send, and where to.

import type { ClusterSource } from "../engine/cluster-source.js";
import type { ClusterView, KeyRoute } from "../engine/types.js";
import type { Controls } from "./controls.js";
import { simulatedProducers } from "./nodes.js";
import { SLOW_MOTION } from "./speeds.js";
import type { Draft } from "./ui-state.js";
import { option, quoted } from "./words.js";

export function routesOf(source: ClusterSource, { by, topic, key }: Draft): Promise<KeyRoute[]> {
  return source.keyRoutes(by, topic, key === "" ? undefined : new TextEncoder().encode(key));
}

/**
 * Where the person has not chosen, or what they chose is gone, the first topic and the first producer stand in. In the
 * past it is not gone but still to come, so it stays.
 */
export function chosenDraft(draft: Draft, { topicNames, topics, producers }: ClusterView, isInPast: boolean): Draft {
  const firstTopic = topics.find(({ isInternal }) => !isInternal)?.name ?? topicNames[0] ?? "";
  const senders = simulatedProducers({ producers });
  const stays = (chosen: string, existing: string[]) => existing.includes(chosen) || (isInPast && chosen !== "");
  return {
    ...draft,
    topic: stays(draft.topic, topicNames) ? draft.topic : firstTopic,
    by: stays(draft.by, senders) ? draft.by : (senders[0] ?? ""),
  };
}

/** The key and the value are read anew, since the person may have typed after `draft` was drawn. */
export function send(scene: Controls, { topic, by }: Draft, speed: number, isTombstone = false): Promise<boolean> {
  const { key, value } = scene.ui.draft;
  // In slow motion the point is to watch it travel.
  const wait = speed === SLOW_MOTION ? " wait=false" : "";
  return scene.run(
    `produce ${topic}${option("key", key)} value=${isTombstone ? "null" : quoted(value)}${option("by", by)}${wait}`,
  );
}
