// The inspector's toolbar: whose files, which file, and where in it.
import { html, nothing, type TemplateResult } from "lit/html.js";
import { parseTime } from "../../inspector/time.js";
import { opens } from "../cards/card.js";
import { damageCard, downloadCard, loadCard } from "../cards/files.js";
import type { ClusterScene } from "../cluster-scene.js";
import type { Frame } from "../frame.js";
import { folderOf, INNERMOST, type Inspection, spotAt } from "../inspection.js";
import { serversOf } from "../nodes.js";
import { size } from "../words.js";
import { choice, field, form } from "./widgets.js";

const OWN_FILES = "your files";

const MAX_CHOICES = 2000;

export function toolbar(frame: Frame<ClusterScene>, inspection: Inspection): TemplateResult {
  const { scene, view } = frame;
  const { local } = scene;
  const ownFiles = local?.ownFiles;
  const { node, spot, page } = inspection;
  const [paths, folder] = [inspection.files.paths(), folderOf(spot.path)];
  const nodes = serversOf(view).map(({ name }) => name);
  const select = (
    label: string,
    names: string[],
    chosen: string,
    choose: (name: string) => unknown,
    shown = (name: string) => name,
  ) =>
    html`<select aria-label=${label} @change=${({ target }: Event) => choose((target as HTMLSelectElement).value)}>
      ${names.slice(0, MAX_CHOICES).map((name) => html`<option value=${name} .selected=${name === chosen}>${shown(name)}</option>`)}
    </select>`;
  const chooseSource = (name: string) =>
    name === OWN_FILES ? scene.setInspection(ownFiles) : scene.inspect(name, node ? spot.path : "meta.properties");
  const inFolder = (name: string) => paths.filter((path) => folderOf(path) === name);
  const chooseFolder = (name: string) =>
    inspection.go(spotAt(inFolder(name).find((path) => /\.log$/i.test(path)) ?? inFolder(name)[0] ?? ""));
  const folders = [...new Set(paths.map(folderOf))];
  const tool = (label: string, card: typeof damageCard) =>
    html`<button @click=${opens(scene, label, () => card(scene, inspection))}>${label}</button>`;
  return html`<div class="row toolbar">
    ${select("Whose files", [...nodes, ...(ownFiles ? [OWN_FILES] : [])], node ?? OWN_FILES, chooseSource)}
    ${folders.length > 1 ? select("Folder", folders, folder, chooseFolder, (name) => name || "/") : nothing}
    ${select(
      "File",
      [...new Set([...inFolder(folder), spot.path])],
      spot.path,
      (path) => inspection.go(spotAt(path)),
      (path) => path.slice(folder.length),
    )}
    <span class="hint">${page ? size(page.hex.size) : nothing}</span>
    ${form("Go", [choice("Go to", "kind", ["offset", "time", "byte", "text"]), field("Offset, time, byte or text", "wanted")], (read) => goTo(frame, inspection, read("kind"), read("wanted")))}
    ${node ? [tool("Damage", damageCard), tool("Download", downloadCard)] : page?.isLog && local && ownFiles ? tool("Load as a topic", () => loadCard(local, ownFiles)) : nothing}
  </div>`;
}

function goTo({ scene }: Frame<ClusterScene>, inspection: Inspection, kind: string, text: string): unknown {
  const digits = /^hex:((?:[\da-f]{2})+)$/i.exec(text.trim())?.[1]?.match(/../g);
  if (kind === "text" && text !== "")
    return inspection.search(
      digits ? Uint8Array.from(digits, (pair) => Number.parseInt(pair, 16)) : new TextEncoder().encode(text),
    );
  const plain = text.trim().replace(/[,_](?=\d{3})/g, "");
  const time = kind === "time" ? parseTime(text.trim()) : Number.NaN;
  const wanted = /^(\d+|0x[\da-f]+)$/i.test(plain) ? Number(plain) : time;
  if (Number.isSafeInteger(wanted))
    return kind === "byte"
      ? inspection.go(spotAt(inspection.spot.path, wanted, INNERMOST))
      : inspection.lookUp(wanted, kind === "time");
  inspection.message =
    {
      time: "Give a time such as 2026-01-01 00:05:00, or milliseconds since 1970.",
      text: "Give some text, or bytes such as hex:00ff.",
    }[kind] ?? "Give a whole number.";
  return scene.redraw();
}
