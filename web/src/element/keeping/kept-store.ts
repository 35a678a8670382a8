// The clusters that are kept without anyone asking: futures that were left, and work in a lesson, a link or a second tab.
// They share one database, where each is saved like a workspace. This is a stored format: see docs/storage.md.
import { type IDBPDatabase, openDB } from "idb";
import { nameOf } from "../../engine/errors.js";
import { lock, type Place } from "../../engine/locks.js";
import type { Summary } from "../../engine/types.js";

const DATABASE = "logarium-kept";
const STATE = "state";
const CHUNKS = "chunks";
/** The engine's store puts a label under this and its cluster's prefix. */
const LABELS = "labels/";

/** What a cluster began as. All that have one source are futures of each other. */
export interface Source {
  kind: "workspace" | "lesson" | "link" | "import";
  name: string;
  /** A link's code, so that it can be started again. */
  link?: string;
}

/** One save of a kept cluster. Work in a lesson, a link or a copy is saved again and again under the same id. */
export interface Version {
  id: string;
  savedAt: number;
}

export interface Label extends Version {
  source: Source;
  /** That of the element in which it was made. */
  storage: string;
  summary: Summary;
  /** False if it holds only what a script of the page did. */
  hasOwnWork: boolean;
  /** How far the reader had come in the lesson. */
  lessonPage: number;
  /** The person has been told that it is next to go. */
  isAnnounced: boolean;
}

export function isSameSource(a: Source, b: Source): boolean {
  return a.kind === b.kind && a.name === b.name;
}

export function newKeptId(): string {
  const [random = 0n] = crypto.getRandomValues(new BigUint64Array(1));
  return random.toString(36);
}

export function keptPlace(id: string): Place {
  return { database: DATABASE, prefix: `${id}/`, title: "That cluster" };
}

/** Newest first. Where nothing can be stored, there are none. */
export async function listKept(): Promise<Label[]> {
  const labels = await inDatabase<Label[]>((database) => database.getAll(STATE, startingWith(LABELS))).catch(() => []);
  return (labels ?? []).sort((a, b) => b.savedAt - a.savedAt);
}

/** A workspace has one too, unless it was last saved in format 1. */
export function readLabel({ database, prefix }: Place): Promise<Label | undefined> {
  return inDatabase<Label | undefined>((opened) => opened.get(STATE, LABELS + prefix), database).catch(() => undefined);
}

/** Refuses one that is open anywhere. With `savedAt`, one that has been saved again since then stays. */
export async function deleteKept(id: string, savedAt?: number): Promise<void> {
  const place = keptPlace(id);
  const release = await lock(place);
  await inDatabase(async (database) => {
    if (savedAt !== undefined && savedAt !== (await readLabel(place))?.savedAt) return;
    const transaction = database.transaction([STATE, CHUNKS], "readwrite");
    await Promise.all([
      transaction.objectStore(STATE).delete(LABELS + place.prefix),
      transaction.objectStore(STATE).delete(startingWith(place.prefix)),
      transaction.objectStore(CHUNKS).delete(startingWith(place.prefix)),
      transaction.done,
    ]);
  }).finally(release);
}

export async function markAnnounced(id: string, isAnnounced: boolean): Promise<void> {
  const key = LABELS + keptPlace(id).prefix;
  await inDatabase(async (database) => {
    const { store, done } = database.transaction(STATE, "readwrite");
    const label: Label | undefined = await store.get(key);
    await Promise.all([label && store.put({ ...label, isAnnounced }, key), done]);
  });
}

function startingWith(prefix: string): IDBKeyRange {
  return IDBKeyRange.bound(prefix, `${prefix}\uffff`);
}

/** It does nothing if no cluster has been kept yet. Only the engine's store makes the database. */
async function inDatabase<T>(work: (database: IDBPDatabase) => Promise<T>, name = DATABASE): Promise<T | undefined> {
  const database = await openDB(name, 1, {
    upgrade(_database, _from, _to, transaction) {
      transaction.done.catch(() => {});
      transaction.abort();
    },
  }).catch((error: unknown) => (nameOf(error) === "AbortError" ? undefined : Promise.reject(error)));
  return database && work(database).finally(() => database.close());
}
