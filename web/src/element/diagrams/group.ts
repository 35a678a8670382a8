// A group: who owns which partition, and which phase of a rebalance it is in.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ConsumerView, GroupView, PartitionAssignment } from "../../engine/types.js";
import { term } from "../cards/glossary.js";
import type { Frame } from "../frame.js";
import { consumer } from "../stage/consumers.js";
import { chip, foremost, healthOf, nameButton, others, select } from "../stage/selecting.js";
import { countdown, scroller } from "../views/widgets.js";
import { duration } from "../words.js";
import { curves, type Joint } from "./curves.js";

const CLASSIC_PHASES = ["Stable", "PreparingRebalance", "CompletingRebalance"];
const CONSUMER_PHASES = ["Stable", "Reconciling"];
const MOST_MEMBERS = 8;

export function groupDiagrams(frame: Frame): TemplateResult {
  const { scene, view, subject } = frame;
  const groups = view.groups.filter(({ id }) => !subject || id === subject.name);
  const loners = subject ? [] : view.consumers.map((each) => consumer(scene, each));
  const content = [...groups.map((each) => group(frame, each)), ...loners];
  return scroller("Groups", "drawing", content.length > 0 ? content : html`<p class="hint">There is no consumer.</p>`);
}

function group({ scene, subject }: Frame, shown: GroupView): TemplateResult {
  const { id, state, generation, partitions, usesConsumerProtocol } = shown;
  const owns = ({ node }: ConsumerView) => Number(partitions.some(({ owner }) => owner === node.name));
  const ordered =
    shown.members.length > MOST_MEMBERS
      ? shown.members.toSorted((one, other) => owns(other) - owns(one))
      : shown.members;
  const members = foremost(scene, ordered, MOST_MEMBERS);
  const joints = partitions.flatMap(({ name, owner, assigned }, left): Joint[] => {
    const right = members.findIndex(({ node }) => node.name === (owner ?? assigned));
    const className = !owner ? "idle" : members[right]?.session?.isLate ? "late" : "";
    return right < 0 ? [] : [{ name, left, right, className }];
  });
  const share = ({
    name,
    lag,
    owner,
  }: PartitionAssignment) => html`<button class="share" data-partition=${name} title=${name}
    aria-label="${name}, owned by ${owner ?? "nobody"}, lag ${lag ?? "unknown"}" @click=${() => select(scene, { kind: "group", name: id, other: name }, "settings")}>
    <span>${name}</span><small>lag</small><span>${lag?.toLocaleString("en") ?? "–"}</span>
  </button>`;
  const member = ({
    node,
    session,
    heartbeatInMs,
    isJoining,
  }: ConsumerView) => html`<div class="client box ${healthOf(node)}" role="group" aria-label="Member ${node.name}" data-client=${node.name}>
    ${chip(scene, "consumer", node)}
    <p>${countdown(session, "expelled")} ${session?.isLate ? nothing : isJoining ? "joining…" : heartbeatInMs === null ? nothing : `heartbeat in ${duration(heartbeatInMs)}`}</p>
  </div>`;
  const phases = new Set([...(usesConsumerProtocol ? CONSUMER_PHASES : CLASSIC_PHASES), state ?? "No coordinator"]);
  const phase = (name: string) => html`<li aria-current=${name === (state ?? "No coordinator") && "step"}>${name}</li>`;
  return html`<div class="group-diagram" role="group" aria-label="Diagram of ${id}" data-group=${id}>
    <div class="row">
      ${subject ? nothing : html`<h3>${nameButton(scene, { kind: "group", name: id }, `Group ${id}`)}</h3>`}
      <small>lines lead to each ${term(scene, "owner")}, ${term(scene, "lag")} ${shown.lag?.toLocaleString("en") ?? "–"}${generation === null ? nothing : html`, ${term(scene, "generation")} ${generation}`}</small>
    </div>
    <div class="columns">
      <div class="column">${partitions.map(share)}</div>${curves(joints, partitions.length, members.length)}<div class="column">${members.map(member)}</div>
    </div>
    ${others(
      scene,
      "consumer",
      shown.members.filter((each) => !members.includes(each)),
    )}
    <ol class="phases">${[...phases].map(phase)}</ol>
    ${partitions.map(({ name, disagreement }) => (disagreement ? html`<p class="warn">${name}: ${disagreement}</p>` : nothing))}
  </div>`;
}
