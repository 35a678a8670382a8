// A cluster and the place where it is saved.
import type { Store } from "../../engine/logarium.js";
import { Driver } from "./driver.js";
import { instantiate } from "./load.js";

export class Workspace {
  #savedRevision: number;
  #saving: Promise<unknown> = Promise.resolve();

  private constructor(
    public driver: Driver,
    readonly store: Store | undefined,
  ) {
    this.#savedRevision = driver.engine.revision();
  }

  static async open(storage: string, seed?: number): Promise<Workspace> {
    const name = /^idb:\/\/(.+)$/.exec(storage)?.[1];
    if (!name && storage !== "memory") throw new TypeError('storage must be "memory" or "idb://NAME".');
    if (seed !== undefined && !(Number.isSafeInteger(seed) && seed >= 0)) {
      throw new TypeError("seed must be a whole number, at least 0.");
    }
    const bindings = await instantiate();
    const store = name ? await bindings.Store.open(`logarium/${name}`) : undefined;
    try {
      const driver = new Driver(bindings, (await store?.load()) ?? new bindings.Engine(seed));
      await driver.drive();
      return new Workspace(driver, store);
    } catch (error) {
      store?.close();
      throw error;
    }
  }

  get isSaved(): boolean {
    return this.#savedRevision === this.driver.engine.revision();
  }

  /** Resolves once the cluster, as it is now or later, is committed. */
  save(): Promise<void> {
    const saved = this.#saving.then(async () => {
      if (!this.store || this.isSaved) return;
      const { engine } = this.driver;
      const revision = engine.revision();
      await this.store.save(engine);
      if (engine === this.driver.engine) this.#savedRevision = revision;
    });
    this.#saving = saved.catch(() => {});
    return saved;
  }

  /** Goes on with an empty world. What was saved stays until the next save. */
  clear(): void {
    const { bindings } = this.driver;
    this.driver = new Driver(bindings, new bindings.Engine());
    this.#savedRevision = 0;
  }

  async close(): Promise<void> {
    await this.#saving;
    this.store?.close();
  }
}
