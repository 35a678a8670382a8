// The limit on what is kept without asking. Nothing goes unannounced: when the list is full, the person is told which
// item is next, and that item goes only when a later one needs its place. Until then the list may be over its limit.
import { Turns } from "../../engine/turns.js";
import type { Alert, Scene } from "../scene.js";
import { describe, type KeptItem, keptItems, titleOf } from "./kept-list.js";

const MAX_ITEMS = 100;
const MAX_BYTES = 1 << 30;
export const LIMIT = `${MAX_ITEMS} clusters or 1 GiB`;

export class KeptLimit {
  readonly #checks = new Turns();
  /** The newest item when the last announcement was made. */
  #announcedAt: string | undefined;
  #announcement: Alert | undefined;

  constructor(private readonly scene: Scene) {}

  /** Call it when the list may have grown. If it fails, the list is only longer than it should be. */
  check(): Promise<void> {
    return this.#checks.take(() => this.#check()).catch(() => {});
  }

  /** Call it when the person has deleted one. What is no longer next to go loses its mark. */
  relax(): Promise<void> {
    return this.#checks.take(async () => {
      const { scene } = this;
      await scene.switcher.refreshKept();
      const items = keptItems(scene);
      const next = beyond(items, MAX_ITEMS - 1);
      for (const item of items) if (item.isAnnounced && !next.includes(item)) await item.announce(false);
      if (scene.alert === this.#announcement) scene.setAlert(undefined);
      await scene.switcher.refreshKept();
    });
  }

  async #check(): Promise<void> {
    const { scene } = this;
    await scene.switcher.refreshKept();
    if (scene !== scene.switcher.scene) return;
    const items = keptItems(scene);
    if (items[0]?.key === this.#announcedAt) return;
    const going = beyond(items, MAX_ITEMS).filter(({ isAnnounced }) => isAnnounced);
    // One that is open somewhere is refused, and stays.
    for (const item of going) await item.remove().catch(() => {});

    const next = beyond(
      items.filter((item) => !going.includes(item)),
      MAX_ITEMS - 1,
    );
    const [newestOfThem] = next;
    if (newestOfThem) {
      this.#announcedAt = items[0]?.key;
      this.#announcement = { text: announcement(newestOfThem, next.length), ways: [] };
      scene.setAlert(this.#announcement);
      for (const item of next) await item.announce(true);
    }
    if (going.length + next.length > 0) await scene.switcher.refreshKept();
  }
}

/** The newest is always within the limit, however large it is. */
function beyond(items: KeptItem[], maxItems: number): KeptItem[] {
  let bytes = 0;
  return items.filter(({ summary }, index) => {
    bytes += summary.storedBytes;
    return index > 0 && (index >= maxItems || bytes > MAX_BYTES);
  });
}

function announcement({ source, summary }: KeptItem, count: number): string {
  const named = `${titleOf(source)}, ${describe(summary)}`;
  const which = count > 1 ? `the ${count} oldest go, of which the newest is ${named}` : `the oldest goes: ${named}`;
  return `Logarium keeps up to ${LIMIT} of other futures, and that is now reached. When you leave the next one, ${which}. To keep one for good, go there and save it as a workspace.`;
}
