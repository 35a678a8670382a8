// How a key chooses its partition.
import { repeat } from "lit/directives/repeat.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { KeyRoute, PartitionView } from "../../engine/types.js";
import { send } from "../draft.js";
import type { Frame } from "../frame.js";
import { draftField } from "../stage/producers.js";
import { addPartition } from "../stage/topic-head.js";
import { record } from "../stage/track.js";
import { form, scroller } from "../views/widgets.js";
import { curves } from "./curves.js";

const MOST_BYTES_SHOWN = 64;

/** As a layer it has the diagram alone, without the notes below it. */
export function keysDiagram(frame: Frame, isLayer = false): TemplateResult {
  const { scene, routing, speed } = frame;
  if (!routing?.topic) return html`<p class="hint">There is no topic to send to.</p>`;
  const { draft, routes, topic } = routing;
  const route = routes.find(({ isInUse }) => isInUse);
  const isChosen = ({ name }: PartitionView) => name === `${topic.name}-${route?.partition}`;
  const joints = topic.partitions.map((each, right) => ({
    name: each.name,
    left: 0,
    right,
    className: isChosen(each) ? "" : "idle",
  }));
  const partition = (shown: PartitionView) => {
    const cells = (shown.replicas[0]?.cells ?? []).map((cell, at) => ({ cell, offset: shown.from + at }));
    const records = repeat(
      cells,
      ({ offset }) => offset,
      ({ cell, offset }) => record(frame, shown.name, offset, cell, true),
    );
    return html`<div class="target ${isChosen(shown) ? "chosen" : ""}" data-partition=${shown.name} data-topic=${topic.name}>
      <small title=${shown.name}>${shown.name}</small><div class="records">${records}</div>
    </div>`;
  };
  const working = (each: KeyRoute | undefined) =>
    each?.hash == null
      ? html`<small>The key does not decide</small>`
      : html`<code>${each.hash}</code> <b>mod ${each.partitions} = ${each.partition}</b>`;
  const other = (each: KeyRoute) =>
    html`<li><b>${each.partitioner}</b> ${working(each)}<p><small>${each.meaning}</small></p></li>`;
  const digits = [...new TextEncoder().encode(draft.key).slice(0, MOST_BYTES_SHOWN)].map((byte) =>
    byte.toString(16).padStart(2, "0"),
  );
  const notes = html`<p class="hint">The producer hashes the key and divides by the number of partitions. The remainder is the partition.</p>
    <details><summary>Other clients hash otherwise</summary>
      <p>The key's bytes: <code>${digits.join(" ")}</code></p><ul class="routes">${routes.map(other)}</ul>
    </details>`;
  return scroller(
    "From key to partition",
    "drawing",
    html`<div class="columns">
        <div class="column source">
          ${form("Send", draftField(scene, "Key", "key"), () => send(scene, draft, speed))}
          <div class="box hash"><small>${route?.partitioner}</small>${working(route)}</div>
          ${topic.isInternal || isLayer ? nothing : addPartition(scene, topic)}
        </div>
        ${curves(joints, 1, joints.length)}
        <div class="column targets">${repeat(topic.partitions, ({ name }) => name, partition)}</div>
      </div>
      ${isLayer ? nothing : notes}`,
  );
}
