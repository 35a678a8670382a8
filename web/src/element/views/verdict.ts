// Whether the inspected files are healthy. A node's own files get a word only when they are not.

import { html, nothing } from "lit/html.js";
import type { Finding } from "../../engine/types.js";
import type { ClusterScene } from "../cluster-scene.js";
import type { Frame } from "../frame.js";
import { folderOf, type Inspection } from "../inspection.js";
import { partitionsOf } from "../stage/axis.js";
import { action, type Drawn } from "./widgets.js";

export function verdict(frame: Frame<ClusterScene>, inspection: Inspection): Drawn {
  const { node, verifying } = inspection;
  if (!inspection.verdict) {
    if (node) return nothing;
    const done = frame.scene.local?.ownFiles?.files.inspector.progress() ?? 0;
    return html`<div class="verdict row">
      <b>${verifying ? "Checking every batch…" : "Not checked to the end."}</b>
      <progress aria-label="Checked" .value=${done}></progress> ${Math.floor(100 * done)}%
      <button @click=${() => (verifying ? inspection.cancel() : inspection.verify())}>${verifying ? "Cancel" : "Go on"}</button>
    </div>`;
  }
  const { health, summary, findings, notes } = inspection.verdict;
  if (node && health !== "damaged") return nothing;
  const finding = ({ spot, lines: [first, ...rest] }: Finding) => html`<li>
    ${first} <button class="link" @click=${() => inspection.go(spot)}>Show it</button><br />${rest.join(" ")}
  </li>`;
  return html`<div class="verdict ${health}" role="status" tabindex="0">
    <b>${summary}</b>
    <ul>${findings.map(finding)}${node ? nothing : notes.map((note) => html`<li>${note}</li>`)}</ul>
    ${node ? experiments(frame, node, folderOf(inspection.spot.path).slice(0, -1)) : nothing}
  </div>`;
}

function experiments({ scene, view }: Frame<ClusterScene>, node: string, folder: string): Drawn {
  const replica = partitionsOf(view).find(({ name }) => name === folder)?.replicas[0];
  const damaged = replica?.segments.find(({ path }) => path === scene.inspection?.verdict?.findings[0]?.spot.path);
  return html`<div class="row">
    ${replica ? action(scene, "Fetch it", `fetch ${folder} offset=${Math.max(damaged?.base ?? 0, replica.start)}`) : nothing}
    ${action(scene, "Crash and restart", `kill ${node}\nstart ${node}\nstep 15s`)}
    ${action(scene, "Stop cleanly and restart", `stop ${node}\nstart ${node}\nstep 15s`)}
  </div>`;
}
