// When each message is seen to travel. A millisecond is stretched so that it can be seen, and the order is kept.
import type { Hop } from "../../engine/types.js";

export interface Flight extends Hop {
  /** In real milliseconds from now. */
  departs: number;
  arrives: number;
}

/** The most legs that one showing has. More share the same time. */
const MOST_LEGS = 5;

/** Messages that arrived in the same millisecond, and do not follow from each other, travel together. */
export function schedule(hops: Hop[], legMs: number): Flight[] {
  const legs: number[] = [];
  let together: Hop[] = [];
  for (const hop of hops) {
    const isLater = together.some(({ at, to }) => at < hop.at || to === hop.from);
    // The copies to two followers are one step, though one may arrive a millisecond after the other.
    const isSameStep =
      together.length > 0 && together.every(({ kind, to }) => STEPS[kind] === STEPS[hop.kind] && to !== hop.from);
    const startsLeg = isLater && !isSameStep;
    if (startsLeg) together = [];
    together.push(hop);
    legs.push((legs.at(-1) ?? 0) + Number(startsLeg));
  }
  const strideMs = legMs * Math.min(1, MOST_LEGS / ((legs.at(-1) ?? 0) + 1));
  return hops.map((hop, at) => {
    const departs = (legs[at] ?? 0) * strideMs;
    return { ...hop, departs, arrives: departs + Math.max(strideMs, legMs / 2) };
  });
}

/** The high watermark releases the acknowledgement and the consumers' fetches at once, or a coordinator's markers. */
const STEPS: Record<Hop["kind"], string> = {
  produce: "produce",
  copy: "copy",
  confirm: "confirm",
  ack: "answer",
  refusal: "answer",
  deliver: "answer",
  commit: "commit",
  join: "join",
  vote: "vote",
  end: "end",
  marker: "answer",
};
