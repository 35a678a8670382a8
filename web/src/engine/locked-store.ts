// A place in IndexedDB, which one tab at a time may write to.
import { deleteDB } from "idb";
import type { Store } from "../../engine/logarium.js";
import type { Bindings } from "./load.js";
import { lock, type Place } from "./locks.js";

const PREFIX = "logarium/";

export function workspacePlace(name: string): Place {
  return { database: PREFIX + name, prefix: "", title: `The workspace "${name}"` };
}

export class LockedStore {
  /** Called if another tab takes over. The store would refuse the next save anyway. */
  onLost: () => void = () => {};
  /** The connection was closed, perhaps because the storage was cleared. Only a save can tell. */
  isInDoubt = false;
  onDoubt: () => void = () => {};
  #release: () => void = () => {};
  readonly #doubt = (): void => {
    this.isInDoubt = true;
    this.onDoubt();
  };

  private constructor(readonly store: Store) {
    this.watch();
  }

  /** Again after each save, which may have made a new connection. */
  watch(): void {
    this.isInDoubt = false;
    for (const type of ["close", "versionchange"]) this.store.database().addEventListener(type, this.#doubt);
  }

  static async take(bindings: Bindings, place: Place, takeOver = false): Promise<LockedStore> {
    const lockedStore = new LockedStore(await peek(bindings, place));
    try {
      lockedStore.#release = await lock(place, takeOver, () => lockedStore.onLost());
    } catch (error) {
      lockedStore.close();
      throw error;
    }
    return lockedStore;
  }

  /** For a first save. The place must be free, for nothing is ever written over. */
  static async takeEmpty(bindings: Bindings, place: Place): Promise<LockedStore> {
    const lockedStore = await LockedStore.take(bindings, place);
    try {
      await lockedStore.store.claim();
    } catch (error) {
      lockedStore.close();
      throw error;
    }
    return lockedStore;
  }

  close(): void {
    this.#release();
    this.store.close();
  }
}

/** For reading only. */
export function peek(bindings: Bindings, { database, prefix }: Place): Promise<Store> {
  return bindings.Store.open(database, prefix);
}

export async function workspaceNames(): Promise<string[]> {
  const names = (await indexedDB.databases()).map(({ name }) => name ?? "").filter((name) => name.startsWith(PREFIX));
  return names.map((name) => name.slice(PREFIX.length)).sort();
}

/** `wanted`, or that with a number. */
export async function freeName(wanted: string): Promise<string> {
  const taken = await workspaceNames();
  const names = [wanted, ...taken.map((_, at) => `${wanted} ${at + 2}`)];
  return names.find((name) => !taken.includes(name)) ?? wanted;
}

/** Refuses one that is open anywhere. */
export async function deleteWorkspace(name: string): Promise<void> {
  const place = workspacePlace(name);
  const release = await lock(place);
  await deleteDB(place.database).finally(release);
}
