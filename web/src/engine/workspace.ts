// A cluster and the place where it is saved.

import type { Engine } from "../../engine/logarium.js";
import { Driver } from "./driver.js";
import { nameOf } from "./errors.js";
import { type Bindings, instantiateEngine } from "./load.js";
import { peek, Slot } from "./slot.js";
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
  driver: Driver;
  #savedRevision: number;
  #savedCommands: string;
  readonly #saves = new Turns();

  private constructor(
    readonly bindings: Bindings,
    engine: Engine,
    public slot?: Slot,
  ) {
    this.driver = new Driver(engine);
    this.#savedRevision = engine.revision();
    this.#savedCommands = slot ? engine.commands() : "";
  }

  /** A cluster that was saved has yet to settle: drive it. */
  static async open(storage: string, { seed, takeOver }: OpenOptions = {}): Promise<Workspace> {
    const name = nameIn(storage);
    if (seed !== undefined && !(Number.isSafeInteger(seed) && seed >= 0)) {
      throw new TypeError("seed must be a whole number, at least 0.");
    }
    const bindings = await instantiateEngine();
    const slot = name ? await Slot.take(bindings, name, takeOver) : undefined;
    try {
      return new Workspace(bindings, (slot && (await loadAndClaim(slot))) ?? new bindings.Engine(seed), slot);
    } catch (error) {
      slot?.close();
      throw error;
    }
  }

  /** The last save of a workspace, in memory. Whoever has it open is not disturbed. */
  static async copyOf(name: string): Promise<Workspace> {
    const bindings = await instantiateEngine();
    const store = await peek(bindings, name);
    return new Workspace(bindings, (await store.load().finally(() => store.close())) ?? new bindings.Engine());
  }

  static async fromImage(image: Map<string, Uint8Array>): Promise<Workspace> {
    const bindings = await instantiateEngine();
    return new Workspace(bindings, bindings.Engine.fromImage(image));
  }

  get isSaved(): boolean {
    return this.#savedRevision === this.driver.engine.revision() && !this.slot?.isInDoubt;
  }

  /**
   * Resolves once the cluster, as it is now or later, is committed.
   * Unless someone asked for the save, it refuses to put a new future in the place of commands that are saved.
   */
  save({ isAskedFor = true } = {}): Promise<void> {
    return this.#saves.take(async () => {
      if (this.slot && !this.isSaved) await this.#write(this.slot, isAskedFor ? "" : this.#savedCommands);
    });
  }

  /** From now on it is saved under `name`. That must be free, for nothing is ever written over. */
  saveAs(name: string): Promise<void> {
    return this.#saves.take(async () => {
      if (this.slot?.name === name) this.slot.close();
      const slot = await Slot.take(this.bindings, name);
      try {
        await slot.store.claim();
        await this.#write(slot);
      } catch (error) {
        slot.close();
        throw error;
      }
      this.slot?.close();
      this.slot = slot;
    });
  }

  async #write(slot: Slot, commandsToKeep = ""): Promise<void> {
    const { engine } = this.driver;
    const [revision, commands] = [engine.revision(), engine.commands()];
    if (!commands.startsWith(commandsToKeep)) {
      throw new DOMException("A new future was not saved, as it would have replaced saved commands.", "ForkedError");
    }
    await slot.store.save(engine);
    slot.watch();
    if (engine === this.driver.engine) [this.#savedRevision, this.#savedCommands] = [revision, commands];
  }

  /** Goes on with an empty world. What was saved stays until the next save. */
  clear(): void {
    this.driver = new Driver(new this.bindings.Engine());
    [this.#savedRevision, this.#savedCommands] = [-1, ""];
  }

  /** Lets go at once, and saves nothing more. */
  abandon(): void {
    const { slot } = this;
    this.slot = undefined;
    slot?.close();
  }

  close(): Promise<void> {
    return this.#saves.take(async () => this.abandon());
  }
}

/** A tab that is being taken over may get one more save in between the two. */
async function loadAndClaim({ store }: Slot): Promise<Engine | undefined> {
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
