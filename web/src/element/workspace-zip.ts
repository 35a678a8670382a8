// A whole workspace as a zip: its manifest, and every node's files. This is a stored format: see docs/storage.md.
import type { Bindings } from "../engine/load.js";
import { freeName, peek } from "../engine/slot.js";
import { Workspace } from "../engine/workspace.js";
import type { FileSources } from "../inspector/files.js";
import { makeZip } from "../inspector/zip.js";
import { download } from "./download.js";
import type { Host } from "./host.js";
import type { Scene } from "./scene.js";

const MANIFEST = "logarium.json";
const MAX_BYTES = 2 ** 30 + 2 ** 27;

export async function exportWorkspace({ workspace }: Scene): Promise<void> {
  await workspace.becomeWhole();
  download(`${workspace.slot?.name ?? "workspace"}.zip`, await makeZip(workspace.driver.engine.image()));
}

export async function exportSalvage(bindings: Bindings, name: string): Promise<void> {
  const store = await peek(bindings, name);
  download(`${name} salvaged.zip`, await makeZip(await store.salvage().finally(() => store.close())));
}

/** The folder that the manifest is in. A zip that was unpacked and packed again may have gained one. */
export function workspaceFolder(files: FileSources): string | undefined {
  return [...files.keys()]
    .find((path) => path === MANIFEST || path.endsWith(`/${MANIFEST}`))
    ?.slice(0, -MANIFEST.length);
}

/** It becomes a new workspace, or stays in memory where nothing is stored. */
export async function importWorkspace(host: Host, files: FileSources, folder: string, name: string): Promise<void> {
  const own = [...files].filter(([path]) => path.startsWith(folder));
  if (own.reduce((sum, [, { size }]) => sum + size, 0) > MAX_BYTES) throw new Error("A workspace holds at most 1 GiB.");
  const image = new Map<string, Uint8Array>();
  for (const [path, file] of own) image.set(path.slice(folder.length), await file.read(0, file.size));
  await host.receive(await Workspace.fromImage(image));
  const { visit } = host;
  if (visit && host.savesWork) await visit.busy(async () => host.keep(visit, await freeName(name)));
}
