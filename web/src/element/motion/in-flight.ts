// Messages that are on their way now. Only at a crawl, or over a slow link, is that long enough to be seen.
import { keyed } from "lit/directives/keyed.js";
import { html, render } from "lit/html.js";
import type { Dot } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import type { Picture } from "./flights.js";
import { centre, type Point, pointOn } from "./geometry.js";
import { pointAlong } from "./routes.js";
import { along, placedAt } from "./tokens.js";

/** A trip that is over sooner than this is only a flicker. */
const SHORTEST_TRIP_MS = 300;
const STEPS = 8;

export function drawInFlight({ view, speed }: Frame, picture: Picture, isMoving: boolean): void {
  const layer = picture.element.querySelector<HTMLElement>(".in-flight");
  if (!layer) return;
  const trips = view.messages.flatMap((dot) => {
    const placeAt = dot.totalMs / speed >= SHORTEST_TRIP_MS && wayOf(picture, dot);
    return placeAt ? [{ ...dot, placeAt }] : [];
  });
  const dots = trips.map(
    ({ api, hasRecords, placeAt, elapsedMs, totalMs }) =>
      html`<i class=${hasRecords ? "loaded" : ""} .style=${`transform:${placedAt(placeAt((elapsedMs + 0.5) / totalMs))}`}><small>${api}</small></i>`,
  );
  render(keyed([view.now, dots.length, isMoving].join(), dots), layer);
  for (const [at, { placeAt, elapsedMs, totalMs }] of isMoving ? trips.entries() : []) {
    const [dot, leftMs] = [layer.children[at], totalMs - elapsedMs];
    const ahead = Array.from({ length: STEPS + 1 }, (_, step) =>
      placeAt((elapsedMs + (leftMs * step) / STEPS) / totalMs),
    );
    if (dot?.getAnimations().length === 0) dot.animate(along(ahead), { duration: leftMs / speed, fill: "forwards" });
  }
}

/** Where a message is when a part of its trip is done. It keeps to a wire, if its link has one. */
function wayOf({ wires, boxes }: Picture, { from, to }: Dot): ((part: number) => Point) | undefined {
  const wire = wires.find(({ link }) => link.ends.includes(from) && link.ends.includes(to));
  if (wire) return (part) => pointAlong(wire.route, wire.from.split(" ").at(-1) === from ? part : 1 - part);
  const [start, end] = [boxes.get(from), boxes.get(to)];
  if (!start || !end || start === end) return undefined;
  return (part) => pointOn([centre(start), centre(start), centre(end), centre(end)], part);
}
