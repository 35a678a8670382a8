// All that a person can go back to, as one list.
//
// An item is one of three things: a future that the engine holds, a cluster in the kept store, or one that waits in memory
// because it could not be saved. A future that has been saved is the first two at once.
import lessons from "all:lessons";
import type { Summary } from "../../engine/types.js";
import type { Scene } from "../scene.js";
import { clock, count } from "../words.js";
import { deleteKept, isSameSource, type Label, markAnnounced, type Source } from "./kept-store.js";

export interface KeptItem {
  /** No other item has it. */
  key: string;
  source: Source;
  summary: Summary;
  /** Nothing, if it is only in memory. */
  savedAt: number | undefined;
  /** The person has been told that it is next to go. */
  isAnnounced: boolean;
  announce(): Promise<void>;
  open(): Promise<void>;
  remove(): Promise<void>;
}

/** For each cluster, those of its items in memory that have been announced. Its futures go by their ids. */
const announcedInMemory = new WeakMap<object, Set<number>>();

function announcedOf(owner: object, id: number): Pick<KeptItem, "isAnnounced" | "announce"> {
  const ids = announcedInMemory.get(owner) ?? new Set();
  announcedInMemory.set(owner, ids);
  return { isAnnounced: ids.has(id), announce: async () => void ids.add(id) };
}

/** Newest first, without the scene's own present. */
export function keptItems(scene: Scene): KeptItem[] {
  const { host, keeper } = scene;
  const labels = new Map(host.keptLabels.map((label) => [label.id, label]));
  for (const id of [keeper.keptId, ...keeper.superseded]) labels.delete(id ?? "");
  const inMemory: KeptItem[] = [];
  const stored: KeptItem[] = [];
  for (const { id, summary } of scene.travel.futures.toReversed()) {
    const label = labels.get(keeper.savedFutures.get(id) ?? "");
    const open = () => scene.travel.returnToFuture(id);
    const remove = async () => {
      const keptId = keeper.savedFutures.get(id);
      if (keptId) await deleteKept(keptId);
      keeper.dropFuture(id);
    };
    if (label) stored.push({ ...storedItem(scene, label), source: keeper.source, open, remove });
    else
      inMemory.push({
        key: `future ${id}`,
        source: keeper.source,
        summary,
        savedAt: undefined,
        ...announcedOf(keeper, id),
        open,
        remove,
      });
    labels.delete(label?.id ?? "");
  }
  for (const autosave of host.unsavedWork.waiting) {
    const { source, keptId, workspace } = autosave.keeper;
    labels.delete(keptId ?? "");
    inMemory.push({
      key: `unsaved ${keptId ?? source.name}`,
      source,
      summary: workspace.driver.engine.summary(),
      savedAt: undefined,
      ...announcedOf(autosave, 0),
      open: () => host.goTo(source, keptId),
      remove: () => host.unsavedWork.discard(autosave),
    });
  }
  stored.push(...[...labels.values()].map((label) => storedItem(scene, label)));
  return [...inMemory, ...stored.sort((a, b) => (b.savedAt ?? 0) - (a.savedAt ?? 0))];
}

function storedItem({ host, keeper }: Scene, { id, source, summary, savedAt, isAnnounced }: Label): KeptItem {
  const open = async () => {
    // A lesson opens at its own page. A workspace's future becomes that workspace's present.
    if (source.kind !== "workspace") return host.goTo(source, id);
    if (!isSameSource(source, keeper.source)) await host.goTo(source);
    await host.scene?.travel.returnToKept(id);
  };
  return {
    key: id,
    source,
    summary,
    savedAt,
    isAnnounced,
    announce: () => markAnnounced(id),
    open,
    remove: () => deleteKept(id),
  };
}

/** Those that began as the scene did. */
export function otherFutures(scene: Scene): KeptItem[] {
  return keptItems(scene).filter(({ source }) => isSameSource(source, scene.keeper.source));
}

export function titleOf({ kind, name }: Source): string {
  if (kind === "lesson") return `Lesson: ${lessons.find((lesson) => lesson.name === name)?.title ?? name}`;
  if (kind === "link") return "A shared link";
  return kind === "import" ? `Imported: ${name}` : name || "My cluster";
}

export function describe({ now, start, acked }: Summary): string {
  return `${clock(now, start)} · ${count(acked, "record")} acknowledged`;
}
