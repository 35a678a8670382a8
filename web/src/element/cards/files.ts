// What can be done with files: opening, damaging, downloading and loading them.

import { html, nothing, type TemplateResult } from "lit/html.js";
import type { Files } from "../../inspector/files.js";
import type { ClusterScene } from "../cluster-scene.js";
import { download } from "../download.js";
import { downloadZip } from "../download-zip.js";
import { folderOf, type Inspection } from "../inspection.js";
import { loadAsTopic, pick } from "../own-files.js";
import type { Scene } from "../scene.js";
import { field, form } from "../views/widgets.js";
import { option, quoted } from "../words.js";
import { attemptFromCard, runFromCard } from "./card.js";

export function openFilesCard(scene: Scene): TemplateResult {
  const onChange = (event: Event) => pick(scene, event);
  return html`<p>Read a real broker's files: a segment, an index, a partition's folder, a log directory or a zip. You can also drop them on the page.</p>
    <div class="form">
      <label>Files or a zip<input type="file" multiple @change=${onChange} /></label>
      <label>A folder<input type="file" webkitdirectory @change=${onChange} /></label>
    </div>
    <p class="hint">They are read on this device. Nothing is uploaded.</p>`;
}

export function damageCard(scene: ClusterScene, { node, spot: { path, position } }: Inspection): TemplateResult {
  const file = `${node} ${quoted(path)}`;
  const change = (read: (name: string) => string) =>
    runFromCard(scene, `corrupt ${file}${option("at", read("at").trim())}${option("byte", read("byte").trim())}`);
  return html`<p>This changes the file behind the broker's back, as a failing disk would.</p>
    ${form("Change", [field("Byte at", "at", String(position)), field("To, such as 0xff", "byte", "", "its opposite")], change)}
    ${form("Cut", field("Drop everything from byte", "size", String(position)), (read) => runFromCard(scene, `truncate ${file}${option("size", read("size").trim())}`))}`;
}

export function downloadCard(scene: ClusterScene, { node, spot: { path } }: Inspection): TemplateResult {
  const file = () =>
    attemptFromCard(scene, async () => {
      const bytes = (await scene.copyFiles(`${node}/${path}`)).get(`${node}/${path}`);
      download(path.slice(folderOf(path).length), new Blob(bytes ? [bytes] : []));
    });
  const zip = (name: string, prefix: string) => () =>
    attemptFromCard(scene, async () => downloadZip(name, await scene.copyFiles(prefix)));
  const folder = folderOf(path).slice(0, -1);
  return html`<p>These are Kafka's own formats, so its tools read them.</p>
    <div class="row">
      <button @click=${file}>This file</button>
      ${folder ? html`<button @click=${zip(folder, `${node}/${folder}/`)}>This folder</button>` : nothing}
      <button @click=${zip(node ?? "", `${node}/`)}>All of ${node}</button>
      <button @click=${zip("cluster", "")}>The whole cluster</button>
    </div>`;
}

export function loadCard(scene: Scene, inspection: Inspection<Files>): TemplateResult {
  const name = /([A-Za-z0-9][\w.-]*)-\d+\/$/.exec(folderOf(inspection.spot.path))?.[1] ?? "loaded";
  const load = (read: (name: string) => string) =>
    attemptFromCard(scene, () => loadAsTopic(scene, inspection, quoted(read("name").trim())));
  return html`<p>Its sound records become a topic of one partition, with their offsets, times, keys, values and headers.
    Leader epochs and producer ids become this cluster's. A saved cluster then holds these records too.</p>
    <p class="warn">No script leads to a cluster that holds them. From then on it cannot go back to before, be shared as a link or be rerun. To keep this one as it is, start a new workspace first.</p>
    ${form("Load", field("Topic", "name", name), load)}`;
}
