// Saves shortly after each change, tries again after a failure, and knows what to tell the person about it.
import { messageOf, nameOf } from "../../engine/errors.js";
import type { Keeper } from "./keeper.js";

const WHILE_PLAYING_MS = 1000;
const RETRY_MS = 5000;
const TAKEN_OVER = "Another tab has taken this workspace over. What you do here is kept as another future of it.";

export interface SaveFailure {
  /** Only `other` is tried again without being asked. */
  kind: "blocked" | "cleared" | "other";
  text: string;
}

/** Whoever shows the cluster. */
export interface SaveWatcher {
  /** A script that is refused halfway is undone, so half of one is not saved. */
  isRunningScript(): boolean;
  onSaveEnded(hasKeptStoreChanged: boolean): void;
  onTakenOver(): void;
}

let hasAskedToPersist = false;

export class Autosave {
  failure: SaveFailure | undefined;
  #watcher: SaveWatcher | undefined;
  /** Saves of commands that are not committed yet. Time that has merely passed does not count, or "Saved" would flicker. */
  #waiting = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly keeper: Keeper) {}

  get isWaiting(): boolean {
    return this.#waiting > 0;
  }

  /** Whether closing the page now would lose what a person did. */
  get wouldLoseWork(): boolean {
    return this.keeper.mayStore && this.keeper.hasUnsavedWork;
  }

  /** Nothing is saved by itself until this is called, nor after `stop`. */
  start(watcher: SaveWatcher): void {
    this.#watcher = watcher;
    this.#watchStore();
    this.soon(0);
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#watcher = undefined;
  }

  #watchStore(): void {
    const { lockedStore } = this.keeper.workspace;
    if (!lockedStore) return;
    lockedStore.onDoubt = () => this.soon();
    lockedStore.onLost = () => this.#onTakenOver();
  }

  #onTakenOver(): void {
    if (!this.keeper.workspace.lockedStore) return;
    this.keeper.giveUpPlace(TAKEN_OVER);
    this.failure = undefined;
    this.#watcher?.onTakenOver();
    this.soon(0);
  }

  soon(delayMs = WHILE_PLAYING_MS): void {
    const isHopeless = this.failure && this.failure.kind !== "other";
    if (!this.#watcher || !this.keeper.hasPlace || isHopeless) return;
    if (delayMs === 0) {
      this.now().catch(() => {});
      return;
    }
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      if (this.#watcher?.isRunningScript()) this.soon();
      else this.#attempt(() => this.keeper.save()).catch(() => {});
    }, delayMs);
  }

  /** Resolves once all that has been done so far is committed, or rejects with the reason that it cannot be. */
  async now(): Promise<void> {
    this.#waiting++;
    await this.#attempt(() => this.keeper.save().finally(() => this.#waiting--));
  }

  /** After the browser has cleared its storage. */
  again(): Promise<void> {
    return this.#attempt(() => this.keeper.saveAgain().then(() => true));
  }

  /** If this fails, it goes on being saved where it was. */
  async saveAs(name: string): Promise<void> {
    await this.keeper.saveAs(name);
    await this.#attempt(async () => true);
  }

  async #attempt(save: () => Promise<boolean>): Promise<void> {
    let hasKeptStoreChanged = false;
    // The lock may be lost, and the workspace given up, while this save is under way.
    const wasOwner = !!this.keeper.workspace.lockedStore;
    try {
      hasKeptStoreChanged = await save();
      this.failure = undefined;
      this.#watchStore();
      if (this.keeper.hasActed && this.keeper.hasPlace) askToPersist();
    } catch (error) {
      if (nameOf(error) === "ConflictError" && (wasOwner || this.keeper.workspace.lockedStore)) {
        this.#onTakenOver();
        return await this.#attempt(() => this.keeper.save());
      }
      this.failure = describeFailure(error);
      this.soon(RETRY_MS);
      throw error;
    } finally {
      this.#watcher?.onSaveEnded(hasKeptStoreChanged);
    }
  }
}

export function isBlocked(error: unknown): boolean {
  return ["SecurityError", "NotSupportedError"].includes(nameOf(error));
}

export function describeFailure(error: unknown): SaveFailure {
  if (isBlocked(error)) {
    const text = `This browser lets nothing be stored here, so the cluster is in memory only. (${messageOf(error)})`;
    return { kind: "blocked", text };
  }
  if (nameOf(error) === "ClearedError") {
    return { kind: "cleared", text: "The browser's storage was cleared. This cluster is now only in memory." };
  }
  const text =
    nameOf(error) === "QuotaExceededError"
      ? "The browser has no more room. The last save is whole, and Logarium keeps trying. Delete a topic, a workspace or a kept future."
      : `Saving failed: ${messageOf(error)} The last save is whole, and Logarium keeps trying.`;
  return { kind: "other", text };
}

/** A browser that is short of room may evict a site's storage, unless it has granted this. Some ask the person. */
function askToPersist(): void {
  if (hasAskedToPersist) return;
  hasAskedToPersist = true;
  navigator.storage?.persist?.().catch(() => {});
}
