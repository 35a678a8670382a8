// A row's changes, in motion. The row is already drawn as it is now, so each animation starts from how it was.
import type { PartitionView } from "../../engine/types.js";
import { rowName } from "../stage/axis.js";
import { hue } from "../words.js";
import type { GoneRecord, RowChange } from "./changes.js";
import { type Picture, placeInRow } from "./flights.js";
import type { Flight } from "./schedule.js";
import { type Look, placedAt, showToken } from "./tokens.js";

const SLIDE_MS = 260;
const FALL_MS = 700;
/** Each animation is a layer to the browser. So when more records come or go at once, they do it more plainly. */
const MOST_SINGLE_RECORDS = 4;
const MOST_DECIDED_RECORDS = 12;
const STILL_OPEN = { border: "1.5px dashed var(--warn)", background: "none", textDecoration: "none", color: "inherit" };
const FLASH = { outline: ["3px solid var(--accent)", "3px solid transparent"] };
/** How a record leaves: it falls away, shrinks to nothing, or is pushed off the end. */
const DEPARTURES: Record<GoneRecord["fate"], string> = {
  deleted: "translateY(44px) rotate(-14deg)",
  compacted: "scale(0)",
  truncated: "translate(36px, 16px) rotate(20deg)",
};

export function animateRow(
  picture: Picture,
  change: RowChange,
  flights: Flight[],
  cell: number,
  cellBefore: number,
): void {
  const { partition, replica, before } = change;
  const element = picture.boxes.get(change.row)?.element;
  if (!element) return;
  const own = flights.filter((flight) => flight.partition === partition.name);
  const arrivalOf = (offset: number) =>
    own.find(
      ({ to, first, end, kind }) => to === replica.broker && kind !== "confirm" && first <= offset && offset < end,
    )?.arrives ?? 0;
  const lastArrival = Math.max(0, ...change.appended.map(arrivalOf));
  // The leader commits once the last follower has confirmed its copy.
  const commitsAt = Math.max(
    lastArrival,
    ...own.filter(({ kind }) => kind === "confirm").map(({ arrives }) => arrives),
  );

  for (const offset of change.appended.length <= MOST_SINGLE_RECORDS ? change.appended : []) {
    const record = element.querySelector(`[data-offset="${offset}"]`);
    record?.animate({ scale: [0, 1] }, { delay: arrivalOf(offset), duration: 120, fill: "backwards" });
    if (commitsAt > arrivalOf(offset)) record?.animate({ opacity: [0.5, 0.5] }, commitsAt);
  }
  // A record is open until its marker has come.
  for (const offset of change.decided.slice(-MOST_DECIDED_RECORDS))
    element.querySelector(`[data-offset="${offset}"]`)?.animate([STILL_OPEN, STILL_OPEN], lastArrival);
  for (const base of change.rolled.slice(-1)) {
    const [segment, delay] = [element.querySelector(`[data-base="${base}"]`), arrivalOf(base)];
    segment?.animate(
      { opacity: [0, 1] },
      { delay: Math.max(0, delay - SLIDE_MS), duration: SLIDE_MS, fill: "backwards" },
    );
    segment?.animate(FLASH, { delay, duration: FALL_MS });
  }
  const slide = (selector: string, offsets: number, delay: number) => {
    const from = `${Math.max(-600, Math.min(600, offsets * cell))}px`;
    if (offsets !== 0)
      element
        .querySelector(selector)
        ?.animate(
          { translate: [from, "0px"] },
          { delay, duration: SLIDE_MS, fill: "backwards", easing: "ease-out", composite: "add" },
        );
  };
  const advance = replica.highWatermark - before.replica.highWatermark;
  // A follower learns the high watermark from its next fetch, when the leader's may not yet have been seen to move.
  const learnsAt = advance > 0 && replica.role !== "leader" ? leaderWatermarkDelay(picture, partition) : 0;
  slide(".watermark", -advance, Math.max(commitsAt, learnsAt));
  slide(".last-stable", before.replica.lastStable - replica.lastStable, Math.max(commitsAt, learnsAt));
  // What is left closes up only once the deleted records are out of its way.
  slide(".strip", partition.from - before.partition.from, change.gone.length > 0 ? FALL_MS / 3 : 0);

  const showsGone =
    element.matches(".main") || change.gone.length <= MOST_SINGLE_RECORDS || change.gone[0]?.fate === "truncated";
  for (const { offset, key, fate } of showsGone ? change.gone : []) {
    const place = placeInRow(picture, change.row, offset - before.partition.from, cellBefore);
    if (!place) continue;
    const look: Look = {
      kind: "ghost",
      className: fate,
      text: String(offset),
      hue: key ? hue(key) : undefined,
      width: cellBefore - 3,
    };
    const keyframes = [
      { transform: placedAt(place), opacity: 1 },
      { transform: `${placedAt(place)} ${DEPARTURES[fate]}`, opacity: 0 },
    ];
    showToken(picture.layer, look, keyframes, 0, FALL_MS);
  }
}

/** How long it is until the leader's high watermark starts its last slide. */
function leaderWatermarkDelay({ boxes }: Picture, { name, replicas }: PartitionView): number {
  const leader = replicas.find(({ role }) => role === "leader");
  const row = leader && boxes.get(rowName(name, leader.broker));
  const slides = row?.element.querySelector(".watermark")?.getAnimations() ?? [];
  const delays = slides.map(({ effect, currentTime }) => (effect?.getTiming().delay ?? 0) - Number(currentTime));
  return Math.max(0, ...delays);
}

/** In place of the motion, for those who prefer none: what has changed in a row. */
export function changedElements(
  { boxes }: Picture,
  { row, appended, decided, rolled, gone, replica, before }: RowChange,
): Element[] {
  const selectors = [
    ...[...appended, ...decided].map((offset) => `[data-offset="${offset}"]`),
    ...rolled.map((base) => `[data-base="${base}"]`),
    ...(gone.length > 0 ? [".track"] : []),
    ...(replica.role === before.replica.role ? [] : [".role"]),
  ];
  return selectors.flatMap((selector) => boxes.get(row)?.element.querySelector(selector) ?? []);
}
