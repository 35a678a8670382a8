// How a stretch of the cluster's time is spread over real time, so that it slows at what matters.
import type { EventView } from "../../engine/types.js";

const TICK_MS = 125;
/** Without `over=`, a stretch takes as long as it really would, within these, and then rests at each notable event. */
const SHORTEST_MS = 1500;
const LONGEST_MS = 3000;
const REST_MS = 800;
const MOST_RESTS = 5;

export interface Beat {
  /** The cluster's time that is shown. */
  at: number;
  /** In real time. */
  holdMs: number;
  isNotable: boolean;
}

/** Trouble comes first. Of the other events, some are taken from all along the stretch. */
function notableTimes(events: EventView[]): number[] {
  const spread = (times: number[], most: number) => {
    const distinct = [...new Set(times)];
    return distinct.filter((_, at) => most > 0 && (distinct.length - 1 - at) % Math.ceil(distinct.length / most) === 0);
  };
  const troubles = spread(
    events.filter(({ isTrouble }) => isTrouble).map(({ at }) => at),
    MOST_RESTS,
  );
  const others = events.map(({ at }) => at).filter((at) => !troubles.includes(at));
  return [...troubles, ...spread(others, MOST_RESTS - troubles.length)];
}

/** `events` are those after `from`, up to `to`. */
export function beatsOf(from: number, to: number, overMs: number | null, events: EventView[]): Beat[] {
  const notable = notableTimes(events);
  const totalMs = overMs ?? Math.min(Math.max(to - from, SHORTEST_MS), LONGEST_MS) + notable.length * REST_MS;
  const restMs = Math.min(REST_MS, (totalMs * 0.6) / Math.max(1, notable.length));
  const flowingMs = totalMs - notable.length * restMs;
  const ticks = Math.max(1, Math.round(flowingMs / TICK_MS));
  const flowing = Array.from({ length: ticks }, (_, tick) => ({
    at: from + Math.round(((to - from) * tick) / ticks),
    holdMs: flowingMs / ticks,
    isNotable: false,
  }));
  const rests = notable.map((at) => ({ at, holdMs: restMs, isNotable: true }));
  return [...flowing, ...rests].toSorted((one, other) => one.at - other.at);
}
