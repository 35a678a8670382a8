// The controllers, their election, and the log that they agree on.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ControllerView, MetadataEntry } from "../../engine/types.js";
import { term } from "../cards/glossary.js";
import { whyButton } from "../cards/why.js";
import type { Controls } from "../controls.js";
import type { Frame } from "../frame.js";
import { chip } from "./cluster.js";
import { countdown, scroller, table } from "./widgets.js";

const TIMERS: Record<string, string> = { leader: "quorum check", follower: "fetch timer" };

export function quorum({ scene, view, metadataLog = [] }: Frame): TemplateResult {
  const row = ({ offset, epoch, text, isCommitted }: MetadataEntry) => [
    offset,
    epoch,
    html`${text} ${isCommitted ? nothing : html`<b class="warn">uncommitted</b>`}`,
  ];
  const entries = table(["Offset", "Epoch", term(scene, "Metadata log")], metadataLog.toReversed().map(row));
  return html`<div class="split">
    ${scroller("Controllers", "controllers", [
      view.controllers.map((each) => controller(scene, each)),
      html`<p>${whyButton(scene, "quorum")}</p>`,
    ])}
    ${scroller("Metadata log", "", entries)}
  </div>`;
}

function controller(scene: Controls, shown: ControllerView): TemplateResult {
  const { node, role, epoch, votedFor, votes, timer, logEnd, committed } = shown;
  const facts = html`<p><b>${role}</b> in ${term(scene, "epoch")} ${epoch}</p>
    <p>${votedFor ? `voted for ${votedFor}` : "has not voted"}</p>
    ${votes.length > 0 ? html`<p>backed by ${votes.join(", ")}</p>` : nothing}
    <p>log ends at ${logEnd}</p>
    <p>committed to ${committed}</p>
    ${countdown(timer, role === "leader" ? "resigns" : "times out", TIMERS[role ?? ""] ?? "election timer")}`;
  return html`<div class="client ${role ?? ""}" role="group" aria-label=${node.name}>${chip(scene, node)}${role ? facts : nothing}</div>`;
}
