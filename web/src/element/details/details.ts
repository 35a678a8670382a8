// The tabs that say what a selected thing is doing, and offer what can be done to it.
import type { CardContent, Controls } from "../controls.js";
import type { Panel, Subject } from "../subject.js";
import type { Draft } from "../ui-state.js";
import { cachedMetadata } from "./cache.js";
import { assignmentSettings, groupSettings } from "./group.js";
import { linkFaults } from "./link.js";
import { nodeFaults } from "./node.js";
import { producerSettings } from "./producer.js";
import { partitionSettings, topicSettings } from "./topic.js";
import { reasons } from "./why.js";

/** Nothing, if the subject is gone or the tab is none of these. */
export async function detailsOf(scene: Controls, subject: Subject, panel: Panel, draft: Draft): Promise<CardContent> {
  const { kind, name, other } = subject;
  if (panel === "why") return reasons(scene, subject);
  if (panel === "metadata") return cachedMetadata(scene, name);
  if (panel === "faults") return kind === "link" ? linkFaults(scene, name, other ?? "") : nodeFaults(scene, name);
  if (panel !== "settings") return undefined;
  if (kind === "producer") return producerSettings(scene, name, draft.topic);
  if (kind === "group") return other ? assignmentSettings(scene, name, other) : groupSettings(scene, name);
  return kind === "topic" ? topicSettings(scene, name) : partitionSettings(scene, name);
}
