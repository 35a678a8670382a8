import { checkRun, refuseOthers, shielded } from "./arguments.js";
import { workspacePlace } from "./engine/locked-store.js";
import type { EventView, Outcome } from "./engine/types.js";
import { nameIn, Workspace } from "./engine/workspace.js";

export interface ClusterOptions {
  /** `"memory"`, the default, or in a browser `"idb://NAME"`. */
  storage?: "memory" | `idb://${string}`;
  /** For a new cluster. It outranks the seed on a `cluster` line. */
  seed?: number;
  /** Opens a workspace even if it is open elsewhere. There, saving fails from then on. */
  takeOver?: boolean;
}

export interface RunOptions {
  /** Stops the script where it is. What has run stays done. */
  signal?: AbortSignal;
  /** Called with each command's result as soon as there is one. */
  onOutcome?: (outcome: Outcome) => void;
}

export interface CloseOptions {
  /** With `false`, what is not saved yet is given up. */
  save?: boolean;
}

/** A Kafka cluster on a simulated clock. Time passes only while a script runs. */
export class Cluster {
  #workspace: Workspace | undefined;
  #closing: Promise<void> | undefined;
  #listeners = new Set<(event: EventView) => void>();

  private constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  static async open({ storage = "memory", seed, takeOver, ...others }: ClusterOptions = {}): Promise<Cluster> {
    refuseOthers(others);
    const name = nameIn(storage);
    const workspace = await Workspace.open(name === undefined ? undefined : workspacePlace(name), { seed, takeOver });
    await workspace.driver.drive();
    return new Cluster(workspace);
  }

  get #open(): Workspace {
    if (!this.#workspace) throw new Error("This cluster is closed.");
    return this.#workspace;
  }

  /** One result for each command. A Kafka error is a result; bad input or a failed `expect` rejects with a `ScriptError`. */
  async run(script: string, options?: RunOptions): Promise<Outcome[]> {
    return (await this.#open.driver.run(script, checkRun(script, options))).outcomes;
  }

  /** Calls `listener` with every event from now on. Returns a function that stops that. */
  subscribe(listener: (event: EventView) => void): () => void {
    const [own, { driver }] = [shielded(listener), this.#open];
    this.#listeners.add(own);
    driver.tellsRoutineEvents = true;
    driver.onEvent = (event) => {
      for (const each of this.#listeners) each(event);
    };
    return () => {
      this.#listeners.delete(own);
      if (this.#listeners.size === 0) driver.onEvent = undefined;
    };
  }

  /** A copy of each file whose path starts with `prefix`, by paths such as `broker-1/orders-0/00000000000000000000.log`. */
  files(prefix = ""): Map<string, Uint8Array> {
    return this.#open.driver.engine.files(prefix);
  }

  /** Resolves once IndexedDB has committed. With `storage: "memory"` it does nothing. */
  async save(): Promise<void> {
    await this.#open.save();
  }

  /** Waits for running scripts, saves, and lets go. If the save fails, it rejects and the cluster stays open. */
  async close({ save = true, ...others }: CloseOptions = {}): Promise<void> {
    refuseOthers(others);
    const workspace = this.#workspace;
    if (!workspace) return this.#closing;
    // From now on nothing is taken, for it would come after the last save.
    this.#workspace = undefined;
    this.#closing = workspace.driver
      .inTurn(async () => save && workspace.save())
      .then(
        () => workspace.close(),
        (error: unknown) => {
          this.#workspace = workspace;
          throw error;
        },
      );
    return this.#closing;
  }
}
