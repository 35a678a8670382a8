// The Web Locks that keep two tabs from saving in one place.
// Where there are none, as over plain HTTP, the last tab to open wins, and the other finds out at its next save.

/** After a reload, the page before may hold on for a moment. */
const LOCK_ATTEMPTS = 6;
const LOCK_PAUSE_MS = 120;
/** A tab that is only reloading has its lock again by then. */
const RELOAD_MS = 1500;

/** Where one cluster is saved. */
export interface Place {
  database: string;
  /** Before each of its keys. */
  prefix: string;
  /** For messages. */
  title: string;
}

const nameOfLock = ({ database, prefix }: Place): string => (prefix ? `${database}/${prefix}` : database);
const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Gives the function that lets go. */
export async function lock(place: Place, steal = false, onLost = (): void => {}): Promise<() => void> {
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    const release = await new Promise<(() => void) | undefined>((settle) => {
      if (!navigator.locks) return settle(() => {});
      const hold = (held: Lock | null) => (held ? new Promise<void>((end) => settle(end)) : settle(undefined));
      navigator.locks
        .request(nameOfLock(place), steal ? { steal } : { ifAvailable: true }, hold)
        .catch((error: Error) => (error.name === "AbortError" ? onLost() : settle(() => {})));
    });
    if (release) return release;
    await sleep(LOCK_PAUSE_MS);
  }
  throw Object.assign(new Error(`${place.title} is already open, perhaps in another tab.`), { name: "LockedError" });
}

/** Resolves to true once the tab that has a place has left it, or to false if that cannot be known. */
export async function whenFree(place: Place, signal: AbortSignal): Promise<boolean> {
  const name = nameOfLock(place);
  try {
    do {
      await navigator.locks.request(name, { signal }, () => {});
      await sleep(RELOAD_MS);
    } while ((await navigator.locks.query()).held?.some((held) => held.name === name));
    return !signal.aborted;
  } catch {
    return false;
  }
}
