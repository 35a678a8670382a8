// Opening a saved cluster. One that cannot be opened for saving is left as it is, and the page goes on with a copy.
import { messageOf, nameOf } from "../../engine/errors.js";
import type { Place } from "../../engine/locks.js";
import { Workspace } from "../../engine/workspace.js";
import { describeFailure, isBlocked } from "./autosave.js";

/** Why the cluster is a copy, or a new one in the saved one's place. */
export interface Obstacle {
  kind: "locked" | "blocked" | "damaged" | "newer" | "other";
  text: string;
  place: Place;
}

const KEPT_APART = "What you do here is kept as another future of it.";

export async function openSaved(
  place: Place,
  takeOver: boolean,
): Promise<{ workspace: Workspace; obstacle?: Obstacle }> {
  try {
    return { workspace: await Workspace.open(place, { takeOver }) };
  } catch (error) {
    // The save may well be sound, as when the quota is too full even to claim it.
    const copy = await Workspace.copyOf(place).catch(() => undefined);
    const hasCopy = copy?.driver.engine.hasCluster() ?? false;
    return { workspace: copy ?? (await Workspace.open()), obstacle: { ...explain(error, hasCopy), place } };
  }
}

function explain(error: unknown, hasCopy: boolean): Omit<Obstacle, "place"> {
  const name = nameOf(error);
  const untouched = `It is left as it is, and this is a new cluster. ${KEPT_APART}`;
  if (name === "LockedError") {
    return { kind: "locked", text: `This workspace is open in another tab, so this is a copy. ${KEPT_APART}` };
  }
  if (hasCopy) {
    const text = `This workspace could not be opened for saving, so this is a copy. (${messageOf(error)}) ${KEPT_APART}`;
    return { kind: "other", text };
  }
  if (isBlocked(error)) return { kind: "blocked", text: describeFailure(error).text };
  if (name === "DataError") return { kind: "damaged", text: `${messageOf(error)} ${untouched}` };
  if (name === "VersionError") return { kind: "newer", text: `A newer Logarium saved this workspace. ${untouched}` };
  return { kind: "other", text: `The workspace could not be opened. (${messageOf(error)}) ${untouched}` };
}
