// A cluster and the place where it is saved.

import type { Engine } from "../../engine/logarium.js";
import { Driver } from "./driver.js";
import { nameOf } from "./errors.js";
import { type Bindings, instantiateEngine } from "./load.js";
import { LockedStore, peek } from "./locked-store.js";
import type { Place } from "./locks.js";
import { Turns } from "./turns.js";

const CLAIM_ATTEMPTS = 3;

interface OpenOptions {
  seed?: number;
  takeOver?: boolean;
}

/** The NAME of `idb://NAME`, or nothing for `memory`. */
export function nameIn(storage: string): string | undefined {
  const name = /^idb:\/\/(.+)$/s.exec(storage)?.[1];
  if (!name && storage !== "memory") throw new TypeError('storage must be "memory" or "idb://NAME".');
  return name;
}

export class Workspace {
  readonly driver: Driver;
  /** A save must end before the next begins. */
  readonly saves = new Turns();
  #savedRevision: number;

  constructor(
    readonly bindings: Bindings,
    engine: Engine,
    public lockedStore?: LockedStore,
  ) {
    this.driver = new Driver(engine);
    this.#savedRevision = engine.revision();
  }

  /** Without a place it is in memory. A cluster that was saved has yet to settle: drive it. */
  static async open(place?: Place, { seed, takeOver }: OpenOptions = {}): Promise<Workspace> {
    if (seed !== undefined && !(Number.isSafeInteger(seed) && seed >= 0)) {
      throw new TypeError("seed must be a whole number, at least 0.");
    }
    const bindings = await instantiateEngine();
    const lockedStore = place && (await LockedStore.take(bindings, place, takeOver));
    try {
      return new Workspace(
        bindings,
        (lockedStore && (await loadAndClaim(lockedStore))) ?? new bindings.Engine(seed),
        lockedStore,
      );
    } catch (error) {
      lockedStore?.close();
      throw error;
    }
  }

  /** The last save in a place, in memory. Whoever has it open is not disturbed. */
  static async copyOf(place: Place): Promise<Workspace> {
    const bindings = await instantiateEngine();
    return new Workspace(bindings, (await loadCopy(bindings, place)) ?? new bindings.Engine());
  }

  get isSaved(): boolean {
    return this.#savedRevision === this.driver.engine.revision() && !this.lockedStore?.isInDoubt;
  }

  /** Resolves once the cluster, as it is now or later, is committed. */
  save(): Promise<void> {
    return this.saves.take(async () => {
      if (this.lockedStore && !this.isSaved) await this.write(this.lockedStore);
    });
  }

  /** Saves the cluster as it is at this call. Call it in a turn of `saves`. */
  async write(lockedStore: LockedStore, label?: object): Promise<void> {
    const { engine } = this.driver;
    const revision = engine.revision();
    await lockedStore.store.save(engine, label);
    lockedStore.watch();
    this.#savedRevision = revision;
  }

  /** Lets go at once, and saves nothing more. */
  abandon(): void {
    const { lockedStore } = this;
    this.lockedStore = undefined;
    lockedStore?.close();
  }

  close(): Promise<void> {
    return this.saves.take(async () => this.abandon());
  }
}

/** The engine has yet to settle. */
export async function loadCopy(bindings: Bindings, place: Place): Promise<Engine | undefined> {
  const store = await peek(bindings, place);
  return store.load().finally(() => store.close());
}

/** A tab that is being taken over may get one more save in between the two. */
async function loadAndClaim({ store }: LockedStore): Promise<Engine | undefined> {
  for (let attempt = 1; ; attempt++) {
    const engine = await store.load();
    try {
      await store.claim();
      return engine;
    } catch (error) {
      engine?.free();
      if (attempt === CLAIM_ATTEMPTS || nameOf(error) !== "ConflictError") throw error;
    }
  }
}
