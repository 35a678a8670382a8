// A whole workspace as a zip: its manifest, and every node's files. This is a stored format: see docs/storage.md.
import type { Bindings } from "../engine/load.js";
import { freeName, peek } from "../engine/slot.js";
import { Workspace } from "../engine/workspace.js";
import { type FileSources, isManifest } from "../inspector/files.js";
import { downloadZip } from "./download.js";
import type { Host } from "./host.js";
import type { Scene } from "./scene.js";

const MAX_BYTES = 2 ** 30 + 2 ** 27;

export async function exportWorkspace({ workspace }: Scene): Promise<void> {
  await downloadZip(workspace.slot?.name ?? "workspace", workspace.driver.engine.image());
}

export async function exportSalvage(bindings: Bindings, name: string): Promise<void> {
  const store = await peek(bindings, name);
  await downloadZip(`${name} salvaged`, await store.salvage().finally(() => store.close()));
}

/** The folder that the manifest is in. A zip that was unpacked and packed again may have gained one. */
export function workspaceFolder(files: FileSources): string | undefined {
  return [...files.keys()].find(isManifest)?.replace(/[^/]*$/, "");
}

/** It becomes a new workspace, or stays in memory if nothing is stored or that would cost other work. */
export async function importWorkspace(host: Host, files: FileSources, folder: string, name: string): Promise<void> {
  const own = [...files].filter(([path]) => path.startsWith(folder));
  if (own.reduce((sum, [, { size }]) => sum + size, 0) > MAX_BYTES) throw new Error("A workspace holds at most 1 GiB.");
  const image = new Map<string, Uint8Array>();
  for (const [path, file] of own) image.set(path.slice(folder.length), await file.read(0, file.size));
  await host.receive(await Workspace.fromImage(image));
  const { visit } = host;
  if (!visit || !host.savesWork || !host.offersWorkspaces) return;
  const keep = async () => host.keep(visit, await freeName(name));
  if (!host.hasUnsavedWork) return visit.busy(keep);
  const text = "This import is in memory for now, as your own cluster has work that is not saved.";
  visit.show({ alert: { text, ways: [["Keep the import, and discard that work", keep]] } });
}
