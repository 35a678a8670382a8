// A whole workspace as a zip: its manifest, and every node's files. This is a stored format: see docs/storage.md.
import { instantiateEngine } from "../engine/load.js";
import { freeName, peek } from "../engine/locked-store.js";
import type { Place } from "../engine/locks.js";
import { Pacer } from "../engine/pacer.js";
import { Workspace } from "../engine/workspace.js";
import { type FileSource, type FileSources, isManifest } from "../inspector/files.js";
import { downloadZip } from "./download-zip.js";
import type { Source } from "./keeping/kept-store.js";
import type { Scene } from "./scene.js";
import { size } from "./words.js";

const READ_BYTES_AT_ONCE = 4 << 20;
const MAX_BYTES = 2 ** 30 + 2 ** 27;

const nameOf = ({ kind, name }: Source): string => (kind !== "link" && name) || "workspace";

export async function exportWorkspace({ workspace, keeper }: Scene): Promise<void> {
  await downloadZip(nameOf(keeper.source), workspace.driver.engine.image());
}

export async function exportSalvage({ workspace, keeper }: Scene, place: Place): Promise<void> {
  const store = await peek(workspace.bindings, place);
  await downloadZip(`${nameOf(keeper.source)} salvaged`, await store.salvage().finally(() => store.close()));
}

/** The folder that the manifest is in. A zip that was unpacked and packed again may have gained one. */
export function workspaceFolder(files: FileSources): string | undefined {
  return [...files.keys()].find(isManifest)?.replace(/[^/]*$/, "");
}

/** It becomes a new workspace. Where there is no list of those, it is kept like work in a link. */
export async function importWorkspace(scene: Scene, files: FileSources, folder: string, name: string): Promise<void> {
  const { switcher } = scene;
  const own = new Map<string, FileSource>();
  for (const [path, file] of files) if (path.startsWith(folder)) own.set(path.slice(folder.length), file);
  const workspace = await withProgress(scene, (signal) => read(scene, own, signal));
  if (!workspace) return;
  await switcher.receive(workspace, name);
  const { visit } = switcher;
  if (visit?.workspace !== workspace) return;
  if (switcher.savesWork && switcher.offersWorkspaces) {
    visit.setProgress({ text: "Saving the import…" });
    await withProgress(visit, async () => switcher.keep(visit, await freeName(name)));
  }
  // Saving it as a workspace may have failed. Then it goes on trying, and is not dropped when it is left.
  if (!visit.keeper.hasPlace) visit.noteAct();
  visit.autosave.soon(0);
}

/** Gives nothing if the work failed or was cancelled, which the scene then says. */
async function withProgress<T>(scene: Scene, work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
  let result: T | undefined;
  await scene.busy(async (signal) => {
    result = await work(signal);
  });
  scene.setProgress(undefined);
  return result;
}

async function read(scene: Scene, files: FileSources, signal: AbortSignal): Promise<Workspace> {
  const total = [...files.values()].reduce((sum, file) => sum + file.size, 0);
  if (total > MAX_BYTES) throw new Error("A workspace holds at most 1 GiB.");
  const report = (bytes: number) =>
    scene.setProgress({ text: `Importing: ${size(bytes)} of ${size(total)}`, done: bytes / Math.max(total, 1) });
  scene.closeCard();
  report(0);
  const bindings = await instantiateEngine();
  const stored = new bindings.StoredFiles();
  const pacer = new Pacer();
  let done = 0;
  for (const [path, file] of files) {
    // An empty file is a file too.
    for (let from = 0; from === 0 || from < file.size; from += READ_BYTES_AT_ONCE) {
      const bytes = await file.read(from, READ_BYTES_AT_ONCE);
      stored.append(path, bytes);
      done += bytes.length;
      report(done);
      if (pacer.isDue) await pacer.rest();
      signal.throwIfAborted();
    }
  }
  const engine = stored.start();
  stored.free();
  return new Workspace(bindings, engine);
}
