// The controllers in a ring: their timers, their votes, and each one's copy of the log that they agree on.
import { html, nothing, svg, type TemplateResult } from "lit/html.js";
import type { ClusterView, ControllerView, MetadataEntry } from "../../engine/types.js";
import { opens } from "../cards/card.js";
import { term } from "../cards/glossary.js";
import type { Controls } from "../controls.js";
import { reasons } from "../details/why.js";
import type { Frame } from "../frame.js";
import { linkBetween } from "../nodes.js";
import { healthOf, select } from "../stage/selecting.js";
import { scroller, table } from "../views/widgets.js";
import { duration } from "../words.js";

const DRAWN_ENTRIES = 10;

/** In percent of the ring's box. The first is at the top. */
function placeOf(index: number, count: number): { x: number; y: number } {
  const [angle, radius] = [(2 * Math.PI * index) / count, count > 1 ? 1 : 0];
  return {
    x: 50 + 34 * radius * Math.sin(angle),
    y: (count === 3 ? 45 : 42) - (count === 3 ? 32 : 29) * radius * Math.cos(angle),
  };
}

export function quorumDiagram({ scene, view, metadataLog = [] }: Frame, isLayer = false): TemplateResult {
  const { controllers } = view;
  const row = ({ offset, epoch, text, isCommitted }: MetadataEntry) => [
    offset,
    epoch,
    html`${text} ${isCommitted ? nothing : html`<b class="warn">uncommitted</b>`}`,
  ];
  return scroller(
    "Controllers",
    "drawing",
    html`<div class="election">
        <div class="ring-box picture">
          <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">${links(view)}</svg>
          ${controllers.map((each, at) => voter(scene, each, at, controllers.length))}
          <div class="motion" aria-hidden="true"></div><div class="in-flight" aria-hidden="true"></div>
        </div>
        <div class="copies">
          <small>The newest entries of each copy, by ${term(scene, "epoch")}</small>
          ${controllers.map((each) => copy(each, Math.max(...controllers.map(({ logEnd }) => logEnd ?? 0))))}
          <small>A dashed entry is not known there to be committed.
            <button class="link why" @click=${opens(scene, "Why: quorum", () => reasons(scene, "quorum"))}>Why?</button></small>
        </div>
      </div>
      ${isLayer ? nothing : table(["Offset", "Epoch", term(scene, "Metadata log")], metadataLog.toReversed().map(row))}`,
  );
}

function links(view: ClusterView): unknown {
  const names = view.controllers.map(({ node }) => node.name);
  return names.flatMap((one, at) =>
    names.slice(0, at).map((other, otherAt) => {
      const [link, from, to] = [
        linkBetween(view, one, other),
        placeOf(at, names.length),
        placeOf(otherAt, names.length),
      ];
      return svg`<path class=${!link ? "idle" : link.isCut.includes(true) ? "cut" : ""} d="M${from.x} ${from.y}L${to.x} ${to.y}" />`;
    }),
  );
}

function voter(scene: Controls, shown: ControllerView, index: number, count: number): TemplateResult {
  const { node, role, epoch, votedFor, votes, timer } = shown;
  const { x, y } = placeOf(index, count);
  const needed = Math.floor(count / 2) + 1;
  const vote =
    votes.length > 0
      ? `${votes.length} of ${needed} votes needed`
      : votedFor && role !== "leader"
        ? `voted for ${votedFor.replace("controller-", "")}`
        : "";
  const timeout = timer?.isLate ? `${role === "leader" ? "resigns" : "times out"} in ${duration(timer.leftMs)}` : "";
  const trouble = [role && node.status, ...node.faults.slice(0, 1), timeout].filter(Boolean).join(", ");
  return html`<div class="voter ${role ?? ""} ${healthOf(node)}" role="group" aria-label=${node.name} data-controller=${node.name} .style=${`left:${x}%;top:${y}%`}>
    <button class=${timer?.isLate ? "late" : ""} aria-label=${node.name} data-anchor=${node.name}
      .style=${`--left:${timer ? (timer.leftMs / timer.totalMs).toFixed(2) : 0}`} @click=${() => select(scene, { kind: "node", name: node.name })}>${index + 1}</button>
    <p><span class="standing"><b>${role ?? node.status}</b>${role ? `, epoch ${epoch}` : nothing}</span><span>${vote}</span><span class="warn">${trouble}</span></p>
  </div>`;
}

/** All rows end at the same offset, so that equal offsets line up. */
function copy({ node, epochs, logEnd, committed }: ControllerView, longest: number): TemplateResult {
  const first = Math.max(0, longest - DRAWN_ENTRIES);
  const entry = (offset: number) => {
    const epoch = logEnd !== null && offset < logEnd ? epochs[epochs.length - (logEnd - offset)] : undefined;
    if (epoch === undefined) return html`<i></i>`;
    return html`<i class="record keyed ${offset < (committed ?? 0) ? "" : "unsure"}" title="Offset ${offset}" .style=${`--hue:${(epoch * 137 + 60) % 360}`}>${epoch}</i>`;
  };
  const entries = Array.from({ length: longest - first }, (_, at) => entry(first + at));
  const absent = logEnd === null ? node.status : logEnd <= first && `‹ ends at offset ${logEnd}`;
  return html`<div class="copy"><b>${node.name.replace("controller-", "")}</b>${absent ? html`<small>${absent}</small>` : entries}</div>`;
}
