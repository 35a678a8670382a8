// The logs, arranged by broker: what each machine holds.

import { repeat } from "lit/directives/repeat.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { NodeView } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import { cellWidth, partitionsOf } from "./axis.js";
import { inRacks } from "./racks.js";
import { chip, healthOf, nameButton } from "./selecting.js";
import { noTopic, topicHead } from "./topic-head.js";
import { replica } from "./track.js";

export function byBroker(frame: Frame): TemplateResult {
  const { view } = frame;
  return html`${view.topics.map((topic, at) => topicHead(frame, topic, at === 0))}${noTopic(frame)}
    ${inRacks(view.brokers, (node, at) => broker(frame, node, view.shares[at] ?? [0, 0]))}`;
}

function broker(frame: Frame, node: NodeView, [leads, follows]: [number, number]): TemplateResult {
  const { scene, view } = frame;
  const cell = cellWidth(view, frame.trackWidth);
  const held = partitionsOf(view).flatMap((partition) =>
    partition.replicas.filter((each) => each.broker === node.name).map((shown) => ({ partition, shown })),
  );
  const row = ({ partition, shown }: (typeof held)[number]) =>
    replica(
      frame,
      { partition, cell },
      shown,
      nameButton(scene, { kind: "partition", name: partition.name }),
      shown.role === "leader",
    );
  return html`<div class="broker box ${healthOf(node)}" role="group" aria-label=${node.name} data-anchor=${node.name}>
    <div class="row">
      ${chip(scene, "node", node)}
      ${leads + follows === held.length && held.length > 0 ? nothing : html`<small>leads ${leads}, follows ${follows}</small>`}
    </div>
    ${repeat(held, ({ partition }) => partition.name, row)}
  </div>`;
}
