// What saving one cluster on the page involves. The rule is that what a person did is never discarded unless they say so.
//
// - A future that was left is written to the kept store before the present takes its place.
// - A cluster that has no workspace, such as a lesson, is saved in the kept store from the person's first act on.
import { Driver } from "../../engine/driver.js";
import { LockedStore, workspacePlace } from "../../engine/locked-store.js";
import type { Place } from "../../engine/locks.js";
import type { FutureView, Summary } from "../../engine/types.js";
import type { Workspace } from "../../engine/workspace.js";
import { deleteKept, keptPlace, type Label, listKept, newKeptId, type Source, type Version } from "./kept-store.js";

export class Keeper {
  /** Its own id in the kept store, unless it is saved as a workspace or has not been acted on. */
  keptId: string | undefined;
  /** Why it is not saved in the place that it was opened from. */
  whyCopy: string | undefined;
  /** The kept cluster that it is a copy of, if it is one. */
  originalId: string | undefined;
  /** Whether the present holds anything that the person did. If not, it is not worth keeping when it is left. */
  hasOwnWork = false;
  /** Those of the engine's futures that have been saved. */
  readonly savedFutures = new Map<number, Version>();
  /** Kept clusters that go after the next save, because the present has taken their place. */
  readonly superseded = new Set<Version>();
  #lessonPage = 0;
  /** The page on which each future was left, once the reader has turned on. */
  readonly #pagesOfFutures = new Map<number, number>();
  #acts = 0;
  #savedActs = 0;

  /** `storage` is the element's attribute. */
  constructor(
    readonly workspace: Workspace,
    public source: Source,
    readonly storage: string,
  ) {}

  /** If not, as in a figure that has no `storage`, it saves nothing. */
  get mayStore(): boolean {
    return this.storage !== "memory";
  }

  /** The kept cluster to which a reload must lead. */
  get addressedId(): string | undefined {
    return this.keptId ?? this.originalId;
  }

  turnToPage(page: number): void {
    for (const { id } of this.workspace.driver.engine.futures()) {
      if (!this.#pagesOfFutures.has(id)) this.#pagesOfFutures.set(id, this.#lessonPage);
    }
    this.#lessonPage = page;
  }

  /** Whether saving would do anything. */
  get hasPlace(): boolean {
    return this.mayStore && (this.workspace.lockedStore !== undefined || this.keptId !== undefined);
  }

  get hasActed(): boolean {
    return this.#acts > 0;
  }

  /** Time that has merely played does not count. */
  get hasUnsavedWork(): boolean {
    return this.#acts > this.#savedActs;
  }

  /** The person has changed the cluster. */
  noteAct(): void {
    this.#acts++;
    this.hasOwnWork = true;
    if (!this.workspace.lockedStore) this.keptId ??= newKeptId();
  }

  /** One of the engine's futures is no longer one: it has become the present, or is not worth keeping. */
  dropFuture(id: number): void {
    this.workspace.driver.engine.forgetFuture(id);
    const saved = this.savedFutures.get(id);
    this.savedFutures.delete(id);
    if (saved) this.superseded.add(saved);
  }

  /** Someone may have gone on with a saved future elsewhere. Then the stored one counts, and the engine's is out of date. */
  forgetOutdatedFutures(labels: Label[]): void {
    for (const [future, saved] of this.savedFutures) {
      if (!labels.some(({ id, savedAt }) => id === saved.id && savedAt !== saved.savedAt)) continue;
      this.workspace.driver.engine.forgetFuture(future);
      this.savedFutures.delete(future);
    }
  }

  /** Another tab has its place now. From here on it is a copy. */
  giveUpPlace(why: string): void {
    this.workspace.abandon();
    this.whyCopy = why;
    this.originalId = this.keptId;
    this.keptId = this.hasUnsavedWork ? newKeptId() : undefined;
  }

  /** Resolves once the cluster, as it is now or later, is committed: to whether the kept store gained or lost one. */
  save(): Promise<boolean> {
    return this.workspace.saves.take(async () => {
      const { workspace, keptId } = this;
      if (!this.hasPlace) return false;
      if (workspace.lockedStore) return this.#write(workspace.lockedStore, this.source, keptId);
      if (keptId) await this.#writeTo(keptPlace(keptId), this.source, keptId);
      return true;
    });
  }

  /** From now on it is the workspace `name`, which must be free. */
  saveAs(name: string): Promise<void> {
    return this.workspace.saves.take(async () => {
      const { keptId } = this;
      // Its futures are saved again under the new name. A workspace that stays keeps its own.
      const oldFutures = new Map(this.savedFutures);
      this.savedFutures.clear();
      try {
        await this.#writeTo(workspacePlace(name), { kind: "workspace", name }, undefined);
      } catch (error) {
        for (const [future, saved] of oldFutures) this.savedFutures.set(future, saved);
        throw error;
      }
      this.whyCopy = undefined;
      this.originalId = undefined;
      if (!keptId) return;
      await deleteKept(keptId).catch(() => {});
      for (const { id, savedAt } of oldFutures.values()) await deleteKept(id, savedAt).catch(() => {});
    });
  }

  /** After the browser has cleared its storage. */
  saveAgain(): Promise<void> {
    return this.workspace.saves.take(async () => {
      const left = new Set((await listKept()).map(({ id }) => id));
      for (const [future, { id }] of this.savedFutures) if (!left.has(id)) this.savedFutures.delete(future);
      this.workspace.lockedStore?.close();
      await this.#writeTo(
        this.keptId ? keptPlace(this.keptId) : workspacePlace(this.source.name),
        this.source,
        this.keptId,
      );
    });
  }

  async #writeTo(place: Place, source: Source, keptId: string | undefined): Promise<void> {
    const lockedStore = await LockedStore.takeEmpty(this.workspace.bindings, place);
    try {
      await this.#write(lockedStore, source, keptId);
    } catch (error) {
      lockedStore.close();
      throw error;
    }
    this.workspace.abandon();
    this.workspace.lockedStore = lockedStore;
    this.source = source;
    this.keptId = keptId;
  }

  /** At every point, each future is in the browser's storage at least once. */
  async #write(lockedStore: LockedStore, source: Source, keptId: string | undefined): Promise<boolean> {
    const { workspace } = this;
    let savedFutures = 0;
    for (let future = this.#unsavedFuture(); future; future = this.#unsavedFuture()) {
      await this.#saveFuture(future, source);
      savedFutures++;
    }
    // Nothing may be awaited from the last look at the futures until `write` has the present.
    const acts = this.#acts;
    const superseded = [...this.superseded];
    if (lockedStore !== workspace.lockedStore || !workspace.isSaved || this.hasUnsavedWork) {
      await workspace.write(lockedStore, this.#label(keptId ?? "", source, workspace.driver.engine.summary()));
    }
    this.#savedActs = acts;
    for (const version of superseded) {
      // If another tab has it open, it stays that tab's.
      await deleteKept(version.id, version.savedAt).catch(() => {});
      this.superseded.delete(version);
    }
    return savedFutures + superseded.length > 0;
  }

  #unsavedFuture(): FutureView | undefined {
    return this.workspace.driver.engine.futures().find(({ id }) => !this.savedFutures.has(id));
  }

  async #saveFuture({ id, summary }: FutureView, source: Source): Promise<void> {
    const { bindings, driver } = this.workspace;
    const future = driver.engine.openFuture(id);
    if (!future) return;
    const keptId = newKeptId();
    const lessonPage = this.#pagesOfFutures.get(id) ?? this.#lessonPage;
    const label = { ...this.#label(keptId, source, summary), hasOwnWork: true, lessonPage };
    // If it is dropped while it is being written, `dropFuture` must find it.
    this.savedFutures.set(id, label);
    try {
      await new Driver(future).drive();
      const lockedStore = await LockedStore.takeEmpty(bindings, keptPlace(keptId));
      await lockedStore.store.save(future, label).finally(() => lockedStore.close());
    } catch (error) {
      this.savedFutures.delete(id);
      // Claiming has left a row.
      await deleteKept(keptId).catch(() => {});
      throw error;
    } finally {
      future.free();
    }
  }

  #label(id: string, source: Source, summary: Summary): Label {
    const { storage, hasOwnWork } = this;
    const lessonPage = this.#lessonPage;
    return { id, source, storage, summary, hasOwnWork, lessonPage, savedAt: Date.now(), isAnnounced: false };
  }
}
