// One Fetch request, and what came back.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { Data, RecordView } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import type { Scene } from "../scene.js";
import { clock, quoted } from "../words.js";
import { choice, field, form, scroller, table } from "./widgets.js";

const MAX_ROWS = 200;
const MAX_LETTERS = 300;

export function records({ scene, view }: Frame<Scene>): TemplateResult {
  const partitions = view.topics.flatMap((topic) => topic.partitions);
  const fields = [
    choice(
      "Partition",
      "partition",
      partitions.map(({ name }) => name),
    ),
    field("From offset", "offset", "", "the first"),
  ];
  const fetch = (read: (name: string) => string) => {
    const first = partitions.find(({ name }) => name === read("partition"))?.replicas[0]?.start ?? 0;
    return scene.run(
      `fetch ${read("partition")} offset=${quoted(read("offset").trim() || String(first))} limit=${MAX_ROWS}`,
    );
  };
  const row = ({ offset, timestamp, key, value, headers }: RecordView) => [
    offset,
    clock(timestamp, view.start),
    data(key),
    data(value),
    headers.map((header) => html`<div>${header.key}: ${data(header.value)}</div>`),
  ];
  const { answer, text } = scene.fetched ?? {};
  // A phone has no room for an empty column.
  const heads = [
    "Offset",
    "Time",
    "Key",
    "Value",
    ...(answer?.records.some(({ headers }) => headers.length > 0) ? ["Headers"] : []),
  ];
  const rows = answer?.records.slice(0, MAX_ROWS).map((record) => row(record).slice(0, heads.length)) ?? [];
  return html`${partitions.length > 0 ? form("Fetch", fields, fetch) : nothing}
    <p class=${answer?.error ? "bad" : "hint"}>${text?.split("\n")[0] ?? "Reading removes nothing. Fetch from any offset, as often as you like."}</p>
    ${rows.length > 0 ? scroller("Records", "", table(heads, rows)) : nothing}`;
}

function data(content: Data | null): TemplateResult | string {
  if (content === null || content === "") return html`<i class="hint">${content === null ? "null" : "empty"}</i>`;
  if (typeof content !== "string") return html`<i class="hint">base64</i> ${data(content.base64)}`;
  return content.length > MAX_LETTERS ? `${content.slice(0, MAX_LETTERS)}…` : content;
}
