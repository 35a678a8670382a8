import type { TemplateResult } from "lit/html.js";
import type { Controls } from "../controls.js";
import { actions } from "../ui-state.js";
import { choice, field, form } from "../views/widgets.js";
import { option, quoted } from "../words.js";
import { runFromCard } from "./card.js";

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
