// The person's own files: opening them, and loading them into the cluster. Nothing is uploaded.

import { messageOf } from "../engine/errors.js";
import { type FileSources, Files, fromBlob, isClutter, isZip, MAX_FILES } from "../inspector/files.js";
import { loadZipReader } from "./download-zip.js";
import { Inspection, spotAt } from "./inspection.js";
import type { Scene } from "./scene.js";
import { actions } from "./ui-state.js";
import { importWorkspace, workspaceFolder } from "./workspace-zip.js";

const MAX_LOADED_BYTES = 256 << 20;

type Named = [path: string, file: File];

export function pick(scene: Scene, { target }: Event): Promise<void> {
  const files = [...((target as HTMLInputElement).files ?? [])];
  return open(scene, async () => files.map((file) => [file.webkitRelativePath || file.name, file]));
}

export function drop(scene: Scene, event: DragEvent): void {
  const items = [...(event.dataTransfer?.items ?? [])].filter((item) => item.kind === "file");
  if (items.length === 0) return;
  event.preventDefault();
  // The items can be read only during the event.
  const dropped = items.map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  void open(scene, async () => {
    const found: Named[] = [];
    for (const each of dropped)
      if (each) each instanceof File ? found.push([each.name, each]) : await collect(each, found);
    return found;
  });
}

async function collect(entry: FileSystemEntry, found: Named[]): Promise<void> {
  if (entry.isFile) {
    found.push([
      entry.fullPath.slice(1),
      await new Promise((...settle) => (entry as FileSystemFileEntry).file(...settle)),
    ]);
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  while (found.length <= MAX_FILES) {
    const entries = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (entries.length === 0) return;
    for (const inner of entries) await collect(inner, found);
  }
}

async function open(scene: Scene, gather: () => Promise<Named[]>): Promise<void> {
  try {
    const named = (await gather()).filter(([path]) => !isClutter(path));
    if (named.length > MAX_FILES) throw new Error("That is more than 50,000 files, which is the limit.");
    let sources: FileSources = new Map(named.map(([path, file]) => [path, fromBlob(file)]));
    const [only] = sources.values();
    if (sources.size === 1 && only && (await isZip(only))) sources = await (await loadZipReader()).openZip(only);
    if (sources.size === 0) throw new Error("There is no file in that.");
    const folder = workspaceFolder(sources);
    if (folder !== undefined)
      return await importWorkspace(scene, sources, folder, named[0]?.[0].replace(/\.zip$|\/.*/is, "") || "imported");
    const paths = [...sources.keys()].filter((path) => !sources.get(path)?.whyUnread).sort();
    const logs = paths.filter((path) => /\d\.log$/i.test(path) && sources.get(path)?.size);
    const files = new Files(new scene.workspace.bindings.Inspector(), sources);
    files.onProgress = scene.redraw;
    const inspection = new Inspection(scene, undefined, files);
    scene.ownFiles?.cancel();
    scene.ownFiles = inspection;
    scene.setInspection(inspection);
    scene.closeCard();
    scene.dispatch(actions.openPanel("bytes"), actions.resizePanel(true));
    await inspection.go(spotAt(logs.find((path) => !/(^|\/)__/.test(path)) ?? logs[0] ?? paths[0] ?? ""));
    await inspection.verify();
  } catch (error) {
    scene.closeCard();
    scene.note({ command: "Inspect files", text: messageOf(error), isError: true });
  }
}

/** Makes a topic of the log that is being looked at. */
export async function loadAsTopic(scene: Scene, { files, spot }: Inspection<Files>, topic: string): Promise<void> {
  const segments = await files.ask((inspector) => inspector.segments(spot.path));
  if (segments.reduce((sum, path) => sum + (files.sources.get(path)?.size ?? 0), 0) > MAX_LOADED_BYTES) {
    throw new Error("A partition of up to 256 MiB can be loaded, and this is larger.");
  }
  if (!(await scene.run(`topic create ${topic} partitions=1 replicas=1 retention.ms=-1`)))
    throw new Error(scene.notice?.text);
  for (const path of segments) {
    for await (const batches of files.slices((inspector, position) => inspector.adopt(path, position))) {
      scene.engine.import(topic, batches);
      scene.autosave.soon();
    }
  }
  scene.closeCard();
  scene.dispatch(actions.resizePanel(false));
  await scene.run(`step 10ms\nshow partition ${topic}-0`);
}
