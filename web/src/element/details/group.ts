// A group up close, and one of its partitions.

import { html, nothing, type TemplateResult } from "lit/html.js";
import { overviewOf } from "../../engine/cluster-source.js";
import type { ClusterView, GroupView } from "../../engine/types.js";
import type { Controls } from "../controls.js";
import { sparkline } from "../views/charts.js";
import { clock, quoted } from "../words.js";
import { offered } from "./offers.js";

function lagChart({ now, start }: ClusterView, { sampledAt }: GroupView, lags: number[]): TemplateResult {
  return html`<figure class="lag-chart">
    ${sparkline(sampledAt, lags, now, "Lag over time")}
    <small>Lag since ${clock(sampledAt[0] ?? now, start)}: at most ${Math.max(0, ...lags).toLocaleString("en")}.</small>
  </figure>`;
}

export async function groupSettings(scene: Controls, id: string): Promise<TemplateResult | undefined> {
  const view = await overviewOf(scene.source);
  const group = view.groups.find((each) => each.id === id);
  if (!group) return undefined;
  const leader = group.members.find((member) => member.isLeader)?.node.name;
  const who = group.usesConsumerProtocol ? "The coordinator" : `Its leader${leader ? `, ${leader},` : ""}`;
  return html`<p>${group.coordinator ?? "No broker"} coordinates it.
      ${group.assignor ? `${who} divides the partitions with the ${group.assignor} assignor.` : nothing}</p>
    ${lagChart(view, group, group.lags)}
    ${offered(scene, [
      ["Replay", `group reset ${quoted(id)} earliest`, "Reset to the earliest offsets. Stop every member first."],
      ["Skip", `group reset ${quoted(id)} latest`, "Reset to the latest offsets."],
    ])}`;
}

export async function assignmentSettings(
  scene: Controls,
  id: string,
  name: string,
): Promise<TemplateResult | undefined> {
  const view = await overviewOf(scene.source);
  const group = view.groups.find((each) => each.id === id);
  const share = group?.partitions.find((each) => each.name === name);
  if (!group || !share) return undefined;
  const { assigned, owner, mistaken, committed, lag } = share;
  if (lag === null)
    return html`<p>The group has no coordinator just now, so its owner and its committed offset are unknown.</p>`;
  const simulated = group.members.filter(({ node }) => node.clientId === null);
  const canRelease = simulated.some(({ node }) => node.name === owner);
  const others = simulated.filter(({ node }) => node.state === "up" && node.name !== owner).slice(0, 4);
  return html`<p>${name} is assigned to <b>${assigned ?? "nobody"}</b>, and owned by <b>${owner ?? "nobody"}</b>.
      ${mistaken.length > 0 ? html`<span class="warn">${mistaken.join(" and ")} has not heard, and believes it owns this too.</span>` : nothing}
      ${committed === null ? "Nothing is committed" : `Offset ${committed} is committed`}, and the lag is ${lag}.</p>
    ${lagChart(view, group, share.lags)}
    ${canRelease ? offered(scene, [[`Release for ${owner}`, `release ${owner} ${name}`, "It stops reading, but stays assigned."]]) : nothing}
    ${offered(
      scene,
      others.map(({ node }) => [`Claim for ${node.name}`, `claim ${node.name} ${name}`, "Only if assigned, and free."]),
    )}`;
}
