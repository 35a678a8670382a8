// Clusters that were left with work that could not be saved. They wait in memory until the page closes, and go on trying.
import type { Autosave } from "./autosave.js";
import type { Keeper } from "./keeper.js";

export class UnsavedWork {
  /** Newest first. */
  waiting: Autosave[] = [];
  readonly #onLeaving = (event: Event): void => {
    if (this.waiting.some(({ wouldLoseWork }) => wouldLoseWork)) event.preventDefault();
  };

  add(autosave: Autosave): void {
    this.waiting = [autosave, ...this.waiting];
    // It outlives the element that it came from.
    if (autosave.wouldLoseWork) addEventListener("beforeunload", this.#onLeaving);
    autosave.start({
      isRunningScript: () => false,
      onTakenOver: () => {},
      onSaveEnded: () => {
        if (!autosave.keeper.hasUnsavedWork) void this.discard(autosave);
      },
    });
  }

  /** Takes one out, to be shown again. */
  take(isWanted: (keeper: Keeper) => boolean): Autosave | undefined {
    const found = this.waiting.find(({ keeper }) => isWanted(keeper));
    found?.stop();
    this.waiting = this.waiting.filter((autosave) => autosave !== found);
    if (this.waiting.length === 0) removeEventListener("beforeunload", this.#onLeaving);
    return found;
  }

  async discard({ keeper }: Autosave): Promise<void> {
    this.take((each) => each === keeper);
    await keeper.workspace.close();
  }
}

/** For all elements that have `storage`, so that a figure which is put back finds what the one before it left. */
export const unsavedInThisPage = /* @__PURE__ */ new UnsavedWork();
