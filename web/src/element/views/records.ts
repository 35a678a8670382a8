// One Fetch request, and what came back.
import { guard } from "lit/directives/guard.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import { overviewOf } from "../../engine/cluster-source.js";
import type { Data, RecordView } from "../../engine/types.js";
import { ISOLATION_LEVELS } from "../cards/clients.js";
import type { ClusterScene } from "../cluster-scene.js";
import { runFromPanel } from "../details/offers.js";
import type { Frame } from "../frame.js";
import { partitionsOf } from "../stage/axis.js";
import { hasTransactions } from "../stage/track.js";
import { clock, option, quoted } from "../words.js";
import { choice, field, form, scroller, table } from "./widgets.js";

const MAX_ROWS = 200;
const MAX_LETTERS = 300;

export function records({ scene, view, subject }: Frame<ClusterScene>): TemplateResult {
  const { topicNames, partitionCounts } = view;
  const internal = view.topics
    .filter(({ isInternal }) => isInternal)
    .flatMap((topic) => topic.partitions.map(({ name }) => name));
  const namesOf = (topic: string, at: number) =>
    Array.from({ length: partitionCounts[at] ?? 0 }, (_, index) => `${topic}-${index}`);
  const chosen = subject?.name ?? view.topics[0]?.partitions[0]?.name;
  // There may be thousands, so the list is made only when it has changed.
  const partitions = guard([[topicNames, partitionCounts, internal].join()], () =>
    choice("Partition", "partition", [...topicNames.flatMap(namesOf), ...internal], chosen),
  );
  const asksLevel =
    view.transactions.length > 0 || partitionsOf(view).some(({ replicas }) => replicas.some(hasTransactions));
  const fields = [
    subject ? nothing : partitions,
    field("From offset", "offset", "", "the first"),
    asksLevel ? choice("isolation.level", "level", ISOLATION_LEVELS) : nothing,
  ];
  const fetch = async (read: (name: string) => string) => {
    const name = subject?.name ?? read("partition");
    const first = (await overviewOf(scene.source, name)).topics[0]?.partitions[0]?.replicas[0]?.start ?? 0;
    return runFromPanel(
      scene,
      `fetch ${name} offset=${quoted(read("offset").trim() || String(first))} limit=${MAX_ROWS}${option("isolation.level", asksLevel ? read("level") : "")}`,
    );
  };
  const row = ({ offset, timestamp, key, value, headers }: RecordView) => [
    offset,
    clock(timestamp, view.start),
    data(key),
    data(value),
    headers.map((header) => html`<div>${header.key}: ${data(header.value)}</div>`),
  ];
  const isOfSubject = !subject || scene.fetched?.command.includes(` ${subject.name} `);
  const { answer, text } = (isOfSubject && scene.fetched) || {};
  // A phone has no room for an empty column.
  const heads = [
    "Offset",
    "Time",
    "Key",
    "Value",
    ...(answer?.records.some(({ headers }) => headers.length > 0) ? ["Headers"] : []),
  ];
  const rows = answer?.records.slice(0, MAX_ROWS).map((record) => row(record).slice(0, heads.length)) ?? [];
  return html`${topicNames.length + internal.length > 0 ? form("Fetch", fields, fetch) : nothing}
    <p class=${answer?.error ? "bad" : "hint"} ?hidden=${!!scene.ui.refusal}>${text?.split("\n")[0] ?? "Reading removes nothing. Fetch from any offset, as often as you like."}</p>
    ${rows.length > 0 ? scroller("Records", "", table(heads, rows)) : nothing}`;
}

export function data(content: Data | null): TemplateResult | string {
  if (content === null || content === "") return html`<i class="hint">${content === null ? "null" : "empty"}</i>`;
  if (typeof content !== "string") return html`<i class="hint">base64</i> ${data(content.base64)}`;
  return content.length > MAX_LETTERS ? `${content.slice(0, MAX_LETTERS)}…` : content;
}
