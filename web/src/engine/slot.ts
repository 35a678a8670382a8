// A named place in IndexedDB, which one tab at a time may write to.
import type { Store } from "../../engine/logarium.js";
import type { Bindings } from "./load.js";

const PREFIX = "logarium/";
/** After a reload, the page before may hold on for a moment. */
const LOCK_ATTEMPTS = 6;
const LOCK_PAUSE_MS = 120;

export class Slot {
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

  private constructor(
    readonly name: string,
    readonly store: Store,
  ) {
    this.watch();
  }

  /** Again after each save, which may have made a new connection. */
  watch(): void {
    this.isInDoubt = false;
    for (const type of ["close", "versionchange"]) this.store.database().addEventListener(type, this.#doubt);
  }

  static async take(bindings: Bindings, name: string, takeOver = false): Promise<Slot> {
    const slot = new Slot(name, await peek(bindings, name));
    try {
      slot.#release = await lock(name, takeOver, () => slot.onLost());
    } catch (error) {
      slot.close();
      throw error;
    }
    return slot;
  }

  close(): void {
    this.#release();
    this.store.close();
  }
}

/** For reading only. */
export function peek(bindings: Bindings, name: string): Promise<Store> {
  return bindings.Store.open(PREFIX + name);
}

/** Gives the function that lets go. Where there are no Web Locks, as over plain HTTP, the last tab to open wins. */
async function lock(name: string, steal: boolean, onLost: () => void): Promise<() => void> {
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    const release = await new Promise<(() => void) | undefined>((settle) => {
      if (!navigator.locks) return settle(() => {});
      const hold = (held: Lock | null) => (held ? new Promise<void>((end) => settle(end)) : settle(undefined));
      navigator.locks
        .request(PREFIX + name, steal ? { steal } : { ifAvailable: true }, hold)
        .catch((error: Error) => (error.name === "AbortError" ? onLost() : settle(() => {})));
    });
    if (release) return release;
    await new Promise((resolve) => setTimeout(resolve, LOCK_PAUSE_MS));
  }
  throw Object.assign(new Error(`The workspace "${name}" is already open, perhaps in another tab.`), {
    name: "LockedError",
  });
}

export async function workspaceNames(): Promise<string[]> {
  const names = (await indexedDB.databases()).map(({ name }) => name ?? "");
  return names
    .filter((name) => name.startsWith(PREFIX))
    .map((name) => name.slice(PREFIX.length))
    .sort();
}

/** `wanted`, or that with a number. */
export async function freeName(wanted: string): Promise<string> {
  const taken = await workspaceNames();
  const names = [wanted, ...taken.map((_, at) => `${wanted} ${at + 2}`)];
  return names.find((name) => !taken.includes(name)) ?? wanted;
}

/** Refuses one that is open anywhere. */
export async function deleteWorkspace(name: string): Promise<void> {
  const release = await lock(name, false, () => {});
  const request = indexedDB.deleteDatabase(PREFIX + name);
  await new Promise((resolve, reject) => {
    request.onsuccess = resolve;
    request.onerror = () => reject(request.error);
  }).finally(release);
}
