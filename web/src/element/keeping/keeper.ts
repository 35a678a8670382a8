// What saving one cluster on the page involves. The rule is that what a person did is never discarded unless they say so.
//
// - A future that was left is written to the kept store before the present takes its place.
// - A cluster that has no workspace, such as a lesson, is saved in the kept store from the person's first act on.
import { Driver } from "../../engine/driver.js";
import type { Place } from "../../engine/locks.js";
import { Slot, workspacePlace } from "../../engine/slot.js";
import type { FutureView, Summary } from "../../engine/types.js";
import type { Workspace } from "../../engine/workspace.js";
import { deleteKept, keptPlace, type Label, listKept, newKeptId, type Source } from "./kept-store.js";

export class Keeper {
  /** Its own id in the kept store, unless it is saved as a workspace or has not been acted on. */
  keptId: string | undefined;
  /** Why it is not saved in the workspace that it was opened from. */
  whyCopy: string | undefined;
  lessonPage = 0;
  /** The kept id of each of the engine's futures that has been saved. */
  readonly savedFutures = new Map<number, string>();
  /** Kept clusters that go after the next save, because the present has taken their place. */
  readonly superseded = new Set<string>();
  #acts = 0;
  #savedActs = 0;

  /** Without `mayStore`, as in a figure that has no `storage`, it saves nothing. */
  constructor(
    readonly workspace: Workspace,
    public source: Source,
    readonly mayStore: boolean,
  ) {}

  /** Whether saving would do anything. */
  get hasPlace(): boolean {
    return this.mayStore && (this.workspace.slot !== undefined || this.keptId !== undefined);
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
    if (!this.workspace.slot) this.keptId ??= newKeptId();
  }

  /** One of the engine's futures is no longer one: it has become the present, or is not worth keeping. */
  dropFuture(id: number): void {
    this.workspace.driver.engine.forgetFuture(id);
    const keptId = this.savedFutures.get(id);
    this.savedFutures.delete(id);
    if (keptId) this.superseded.add(keptId);
  }

  /** Another tab has its place now. From here on it is a copy. */
  giveUpPlace(why: string): void {
    this.workspace.abandon();
    this.whyCopy = why;
    this.keptId = this.hasUnsavedWork ? newKeptId() : undefined;
  }

  /** Resolves once the cluster, as it is now or later, is committed: to whether the kept store gained or lost one. */
  save(): Promise<boolean> {
    return this.workspace.saves.take(async () => {
      const { workspace, keptId } = this;
      if (!this.hasPlace) return false;
      if (workspace.slot) return this.#write(workspace.slot, this.source, keptId);
      if (keptId) await this.#writeTo(keptPlace(keptId), this.source, keptId);
      return true;
    });
  }

  /** From now on it is the workspace `name`, which must be free. */
  saveAs(name: string): Promise<void> {
    return this.workspace.saves.take(async () => {
      const { keptId } = this;
      await this.#writeTo(workspacePlace(name), { kind: "workspace", name }, undefined);
      this.whyCopy = undefined;
      if (keptId) await deleteKept(keptId).catch(() => {});
    });
  }

  /** After the browser has cleared its storage. */
  saveAgain(): Promise<void> {
    return this.workspace.saves.take(async () => {
      const left = new Set((await listKept()).map(({ id }) => id));
      for (const [future, keptId] of this.savedFutures) if (!left.has(keptId)) this.savedFutures.delete(future);
      this.workspace.slot?.close();
      await this.#writeTo(
        this.keptId ? keptPlace(this.keptId) : workspacePlace(this.source.name),
        this.source,
        this.keptId,
      );
    });
  }

  async #writeTo(place: Place, source: Source, keptId: string | undefined): Promise<void> {
    const slot = await Slot.takeEmpty(this.workspace.bindings, place);
    try {
      await this.#write(slot, source, keptId);
    } catch (error) {
      slot.close();
      throw error;
    }
    this.workspace.abandon();
    this.workspace.slot = slot;
    this.source = source;
    this.keptId = keptId;
  }

  /** At every point, each future is in the browser's storage at least once. */
  async #write(slot: Slot, source: Source, keptId: string | undefined): Promise<boolean> {
    const { workspace } = this;
    let savedFutures = 0;
    for (let future = this.#unsavedFuture(); future; future = this.#unsavedFuture()) {
      await this.#saveFuture(future, source);
      savedFutures++;
    }
    // Nothing may be awaited from the last look at the futures until `write` has the present.
    const acts = this.#acts;
    const superseded = [...this.superseded];
    if (slot !== workspace.slot || !workspace.isSaved) {
      await workspace.write(slot, keptId ? this.#label(keptId, source, workspace.driver.engine.summary()) : undefined);
    }
    this.#savedActs = acts;
    for (const id of superseded) {
      // If another tab has it open, it stays that tab's.
      await deleteKept(id).catch(() => {});
      this.superseded.delete(id);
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
    // If it is dropped while it is being written, `dropFuture` must find it.
    this.savedFutures.set(id, keptId);
    try {
      await new Driver(future).drive();
      const slot = await Slot.takeEmpty(bindings, keptPlace(keptId));
      await slot.store.save(future, this.#label(keptId, source, summary)).finally(() => slot.close());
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
    return { id, source, summary, savedAt: Date.now(), lessonPage: this.lessonPage, isAnnounced: false };
  }
}
