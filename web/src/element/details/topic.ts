// Changing topics and partitions.

import { keyed } from "lit/directives/keyed.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import { overviewOf } from "../../engine/cluster-source.js";
import type { SettingView } from "../../engine/types.js";
import type { Controls } from "../controls.js";
import { field, form } from "../views/widgets.js";
import { changedSetting, option, quoted } from "../words.js";
import { lastCleaning } from "./compaction.js";
import { offered, runFromPanel } from "./offers.js";

export async function topicSettings(scene: Controls, name: string): Promise<TemplateResult | undefined> {
  const topic = (await overviewOf(scene.source, name)).topics[0];
  if (!topic) return undefined;
  if (topic.isInternal) return html`<p>The brokers keep each group's members and committed offsets in this topic.</p>`;
  const partitions: SettingView = { name: "partitions", value: String(topic.partitionCount), isDefault: false };
  const settings = [partitions, ...topic.settings];
  const alter = (read: (name: string) => string) => {
    const changed = settings.filter((setting) => read(setting.name).trim() !== setting.value);
    const changes = changed.map((each) => changedSetting(each.name, read(each.name).trim()));
    return runFromPanel(scene, `topic alter ${name}${changes.join("")}`);
  };
  const fields = settings.map((each) =>
    keyed(`${each.value} ${each.isDefault}`, field(each.name, each.name, each.value, "default")),
  );
  return html`<p class="hint">A topic is a named stream of records, split into partitions. Empty a setting to restore its default.</p>
    <div class="settings-list">${form("Apply", fields, alter)}</div>
    <details><summary>Delete this topic</summary>${offered(scene, [["Delete", `topic delete ${name}`, "All its records go with it."]])}</details>`;
}

export async function partitionSettings(scene: Controls, name: string): Promise<TemplateResult | undefined> {
  const partition = (await overviewOf(scene.source, name)).topics[0]?.partitions[0];
  if (!partition) return undefined;
  const { leader, leaderEpoch, replicas, compaction } = partition;
  const brokers = replicas.map(({ broker }) => broker.replace("broker-", "")).join(":");
  const [first] = replicas;
  return html`${compaction ? lastCleaning(compaction) : nothing}
    <p>${leader ? `${leader} leads it, in leader epoch ${leaderEpoch}.` : "It has no leader, so it can be neither read nor written."}
      ${first ? `The log starts at ${first.start}, and the next record gets offset ${first.end}.` : nothing}</p>
    ${offered(scene, [
      leader
        ? ["Elect preferred", `elect ${name} preferred`, "Hand it back to its first replica."]
        : ["Elect unclean", `elect ${name} unclean`, "Take any live replica, and lose what it lacks."],
    ])}
    ${form("Reassign", [field("Brokers", "to", brokers), field("Throttle", "throttle", "", "1MiB/s")], (read) => runFromPanel(scene, `reassign ${name} ${quoted(read("to").trim())}${option("throttle", read("throttle").trim())}`))}
    ${form("Delete", field("Records before offset", "before"), (read) => runFromPanel(scene, `delete-records ${name}${option("before", read("before").trim())}`))}`;
}
