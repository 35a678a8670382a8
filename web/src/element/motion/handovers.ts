// Leadership and ownership changing hands.
import type { ClusterView } from "../../engine/types.js";
import { partitionsOf, rowName } from "../stage/axis.js";
import type { Picture } from "./flights.js";
import { type Box, type Boxes, centre } from "./geometry.js";
import { along, showToken } from "./tokens.js";

const HANDOVER_MS = 800;

/** From one anchor to another. */
export interface Handover {
  label: string;
  from: string;
  to: string;
}

export class Holders {
  /** The anchor of each partition's last leader, and of its last owner in each group. There may be none in between. */
  readonly #last = new Map<string, string>();

  /** Since the view before. */
  handoversIn(view: ClusterView): Handover[] {
    const leaders = partitionsOf(view).map(({ name, leader }) => ({
      what: name,
      label: "leader",
      to: leader && rowName(name, leader),
    }));
    const owners = view.groups.flatMap(({ id, partitions }) =>
      partitions.map(({ name, owner }) => ({ what: `${name} ${id}`, label: name, to: owner })),
    );
    return [...leaders, ...owners].flatMap(({ what, label, to }) => {
      const from = this.#last.get(what);
      if (to) this.#last.set(what, to);
      return from && to && from !== to ? [{ label, from, to }] : [];
    });
  }
}

export function animateHandover(
  { boxes, layer }: Picture,
  before: Boxes | undefined,
  { label, from, to }: Handover,
): void {
  // The last leader may be drawn as a row, only as a broker, or not any more.
  const start = boxes.get(from) ?? boxes.get(from.split(" ").at(-1) ?? "") ?? before?.get(from);
  const end = boxes.get(to);
  // A row is wide, and its name is at its start.
  const near = (box: Box) => ({ x: box.x + Math.min(box.width / 2, 60), y: centre(box).y });
  if (start && end)
    showToken(layer, { kind: "handover", text: label }, along([near(start), near(end)]), 0, HANDOVER_MS);
  end?.element.animate({ backgroundColor: ["var(--tint)", "var(--tint)", "transparent"] }, 2 * HANDOVER_MS);
}
