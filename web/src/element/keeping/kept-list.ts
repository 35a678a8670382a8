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
  /** That of the element in which it was made. */
  storage: string;
  summary: Summary;
  /** Nothing, if it is only in memory. */
  savedAt: number | undefined;
  /** The person has been told that it is next to go. */
  isAnnounced: boolean;
  announce(isAnnounced: boolean): Promise<void>;
  open(): Promise<void>;
  remove(): Promise<void>;
}

/** For each cluster, those of its items in memory that have been announced. Its futures go by their ids. */
const announcedInMemory = new WeakMap<object, Set<number>>();

function announcedOf(owner: object, id: number): Pick<KeptItem, "isAnnounced" | "announce"> {
  const ids = announcedInMemory.get(owner) ?? new Set();
  announcedInMemory.set(owner, ids);
  return {
    isAnnounced: ids.has(id),
    announce: async (isAnnounced) => void (isAnnounced ? ids.add(id) : ids.delete(id)),
  };
}

/** Newest first, without the scene's own present. */
export function keptItems(scene: Scene): KeptItem[] {
  const { switcher, keeper } = scene;
  const labels = new Map(switcher.keptLabels.map((label) => [label.id, label]));
  labels.delete(keeper.keptId ?? "");
  for (const { id } of keeper.superseded) labels.delete(id);
  const inMemory: KeptItem[] = [];
  const stored: KeptItem[] = [];
  for (const { id, summary } of scene.travel.futures.toReversed()) {
    const label = labels.get(keeper.savedFutures.get(id)?.id ?? "");
    const open = () => scene.travel.returnToFuture(id);
    const remove = async () => {
      const saved = keeper.savedFutures.get(id);
      if (saved) await deleteKept(saved.id, saved.savedAt);
      keeper.dropFuture(id);
    };
    if (label) stored.push({ ...storedItem(scene, label), source: keeper.source, open, remove });
    else
      inMemory.push({
        key: `future ${id}`,
        source: keeper.source,
        storage: keeper.storage,
        summary,
        savedAt: undefined,
        ...announcedOf(keeper, id),
        open,
        remove,
      });
    labels.delete(label?.id ?? "");
  }
  for (const autosave of switcher.unsavedWork.waiting) {
    const { source, storage, keptId, workspace } = autosave.keeper;
    labels.delete(keptId ?? "");
    inMemory.push({
      key: `unsaved ${keptId ?? source.name}`,
      source,
      storage,
      summary: workspace.driver.engine.summary(),
      savedAt: undefined,
      ...announcedOf(autosave, 0),
      open: () => switcher.goTo(source, keptId),
      remove: () => switcher.unsavedWork.discard(autosave),
    });
  }
  stored.push(...[...labels.values()].map((label) => storedItem(scene, label)));
  return [...inMemory, ...stored.sort((a, b) => (b.savedAt ?? 0) - (a.savedAt ?? 0))];
}

function storedItem({ switcher, keeper }: Scene, label: Label): KeptItem {
  const { id, source, storage, summary, savedAt, isAnnounced } = label;
  const open = async () => {
    // A lesson opens at its own page. A workspace's future becomes that workspace's present.
    if (source.kind !== "workspace") return switcher.goTo(source, id);
    if (!isSameSource(source, keeper.source)) await switcher.goTo(source);
    await switcher.scene?.travel.returnToKept(label);
  };
  return {
    key: id,
    source,
    storage,
    summary,
    savedAt,
    isAnnounced,
    announce: (isAnnounced) => markAnnounced(id, isAnnounced),
    open,
    remove: () => deleteKept(id),
  };
}

/** Those that began as the scene did. A figure has no other list, so there it is also all that was made in the figure. */
export function otherFutures(scene: Scene): KeptItem[] {
  const { switcher, keeper } = scene;
  const isFigures = ({ storage }: KeptItem) => !switcher.offersWorkspaces && storage === keeper.storage;
  return keptItems(scene).filter((item) => isSameSource(item.source, keeper.source) || isFigures(item));
}

export function titleOf({ kind, name }: Source): string {
  if (kind === "lesson") return `Lesson: ${lessons.find((lesson) => lesson.name === name)?.title ?? name}`;
  if (kind === "link") return "A shared link";
  return kind === "import" ? `Imported: ${name}` : name || "My cluster";
}

export function describe({ now, start, acked }: Summary): string {
  return `${clock(now, start)} · ${count(acked, "record")} acknowledged`;
}
