import type { EventView, Outcome } from "./engine/types.js";
import { Workspace } from "./engine/workspace.js";

export interface ClusterOptions {
  /** `"memory"`, the default, or in a browser `"idb://NAME"`. */
  storage?: "memory" | `idb://${string}`;
  /** For a new cluster. It outranks the seed on a `cluster` line. */
  seed?: number;
}

export interface RunOptions {
  /** Stops the script where it is. What has run stays done. */
  signal?: AbortSignal;
  /** Called with each command's result as soon as there is one. */
  onOutcome?: (outcome: Outcome) => void;
}

/** A Kafka cluster on a simulated clock. Time passes only while a script runs. */
export class Cluster {
  #workspace: Workspace | undefined;
  #listeners = new Set<(event: EventView) => void>();
  #nextEvent: number;

  private constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#nextEvent = workspace.driver.engine.nextEventId();
    workspace.driver.onProgress = () => this.#announce(workspace);
  }

  static async open(options: ClusterOptions = {}): Promise<Cluster> {
    return new Cluster(await Workspace.open(options.storage ?? "memory", options.seed));
  }

  get #open(): Workspace {
    if (!this.#workspace) throw new Error("This cluster is closed.");
    return this.#workspace;
  }

  /** One result for each command. A Kafka error is a result; bad input or a failed `expect` rejects with a `ScriptError`. */
  async run(script: string, { signal, onOutcome }: RunOptions = {}): Promise<Outcome[]> {
    if (typeof script !== "string") throw new TypeError("The script must be a string.");
    return (await this.#open.driver.run(script, { signal, onOutcome: onOutcome && shielded(onOutcome) })).outcomes;
  }

  /** Calls `listener` with every event from now on. Returns a function that stops that. */
  subscribe(listener: (event: EventView) => void): () => void {
    const own = shielded(listener);
    this.#listeners.add(own);
    return () => void this.#listeners.delete(own);
  }

  #announce({ driver: { engine } }: Workspace): void {
    const from = this.#nextEvent;
    this.#nextEvent = engine.nextEventId();
    if (this.#listeners.size === 0) return;
    for (const event of engine.events(from, true, Math.max(0, this.#nextEvent - from))) {
      for (const listener of this.#listeners) listener(event);
    }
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
  async close(): Promise<void> {
    const workspace = this.#workspace;
    await workspace?.driver.inTurn(() => workspace.save());
    this.#workspace = undefined;
    await workspace?.close();
  }
}

/** A caller's mistake is reported as uncaught, as in any event listener, and does not stop a command halfway. */
function shielded<T>(callback: (value: T) => void): (value: T) => void {
  return (value) => {
    try {
      callback(value);
    } catch (error) {
      queueMicrotask(() => {
        throw error;
      });
    }
  };
}
