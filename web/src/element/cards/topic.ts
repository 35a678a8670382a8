// Creating and changing topics and partitions.

import { html, nothing, type TemplateResult } from "lit/html.js";
import { overviewOf } from "../../engine/cluster-source.js";
import type { SettingView } from "../../engine/types.js";
import type { Controls } from "../controls.js";
import { actions } from "../ui-state.js";
import { choice, field, form } from "../views/widgets.js";
import { option, quoted } from "../words.js";
import { opens, runFromCard } from "./card.js";
import { offered } from "./node.js";
import { whyButton } from "./why.js";

export function newTopicCard(scene: Controls): TemplateResult {
  const options = ["partitions", "replicas", "segment.bytes", "segment.ms", "retention.ms"];
  const suggested = ["1", "3", "512", "7d", "1h"];
  const fields = [
    field("Name", "name", "payments"),
    ...options.map((name, at) => field(name, name, suggested[at])),
    choice("cleanup.policy", "cleanup.policy", ["delete", "compact", "compact,delete"]),
  ];
  return form("Create", fields, async (read) => {
    const given = [...options, "cleanup.policy"].map((name) => option(name, read(name).trim()));
    const topic = read("name").trim();
    await runFromCard(scene, `topic create ${quoted(topic)}${given.join("")}`);
    if (!scene.card) scene.dispatch(actions.editDraft({ topic }));
  });
}

export async function topicCard(scene: Controls, name: string): Promise<TemplateResult | undefined> {
  const topic = (await overviewOf(scene.source, name)).topics[0];
  if (!topic) return undefined;
  if (topic.isInternal) return html`<p>The brokers keep each group's members and committed offsets in this topic.</p>`;
  const partitions: SettingView = { name: "partitions", value: String(topic.partitionCount), isDefault: false };
  const settings = [partitions, ...topic.settings];
  const alter = (read: (name: string) => string) => {
    const changed = settings.filter((setting) => read(setting.name).trim() !== setting.value);
    return runFromCard(
      scene,
      `topic alter ${name}${changed.map((each) => option(each.name, read(each.name).trim())).join("")}`,
    );
  };
  const confirm = () => offered(scene, [["Delete", `topic delete ${name}`, "All its records go with it."]]);
  return html`<div class="settings-list">${form(
    "Apply",
    settings.map((setting) => field(setting.name, setting.name, setting.value)),
    alter,
  )}</div>
    ${whyButton(scene, `topic ${name}`, "Why is it this size?")} ·
    <button class="link" @click=${opens(scene, `Delete ${name}?`, confirm)}>Delete this topic</button>`;
}

export async function partitionCard(scene: Controls, name: string): Promise<TemplateResult | undefined> {
  const partition = (await overviewOf(scene.source, name)).topics[0]?.partitions[0];
  if (!partition) return undefined;
  const { leader, leaderEpoch, replicas } = partition;
  const brokers = replicas.map(({ broker }) => broker.replace("broker-", "")).join(":");
  const [first] = replicas;
  return html`<p>${leader ? `${leader} leads it, in leader epoch ${leaderEpoch}.` : "It has no leader, so it can be neither read nor written."}
      ${first ? `The log starts at ${first.start}, and the next record gets offset ${first.end}.` : nothing}</p>
    ${offered(scene, [
      leader
        ? ["Elect preferred", `elect ${name} preferred`, "Hand it back to its first replica."]
        : ["Elect unclean", `elect ${name} unclean`, "Take any live replica, and lose what it lacks."],
    ])}
    ${form("Follow", field("The record at offset", "offset", String(Math.max(0, (first?.end ?? 0) - 1))), (read) => scene.follow({ partition: name, offset: Number.parseInt(read("offset"), 10) || 0 }))}
    ${form("Reassign", field("Brokers", "to", brokers), (read) => runFromCard(scene, `reassign ${name} ${quoted(read("to").trim())}`))}
    ${form("Delete", field("Records before offset", "before"), (read) => runFromCard(scene, `delete-records ${name}${option("before", read("before").trim())}`))}`;
}
