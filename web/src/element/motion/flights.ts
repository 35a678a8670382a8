// Messages travelling from their senders to their receivers, along the wires.
import type { Cell } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import { producerAnchor } from "../nodes.js";
import { cellWidth, partitionsOf, rowName } from "../stage/axis.js";
import { transactionAnchor } from "../stage/transactions.js";
import { hue } from "../words.js";
import { type Boxes, boxOf, centre, type Point } from "./geometry.js";
import { pointAlong } from "./routes.js";
import type { Flight } from "./schedule.js";
import { along, type Look, showToken } from "./tokens.js";
import type { Wire } from "./wires.js";

const CURVE_POINTS = 16;
const CARRY_RECORDS: Flight["kind"][] = ["produce", "copy", "deliver", "marker"];
const OF_PRODUCERS: Flight["kind"][] = ["produce", "ack", "refusal", "end"];
const SIGNS: Partial<Record<Flight["kind"], string>> = { ack: "✓", refusal: "✕", vote: "?" };

export interface Picture {
  element: Element;
  layer: Element;
  boxes: Boxes;
  wires: Wire[];
}

interface Endpoint {
  /** The anchors by which a wire may lead to it. */
  names: (string | undefined)[];
  point: Point | undefined;
  isRow: boolean;
}

/** The middle of a record's place in a row, or the nearest place that is drawn. */
export function placeInRow({ element, boxes }: Picture, row: string, index: number, cell: number): Point | undefined {
  const track = boxes.get(row)?.element.querySelector<HTMLElement>(".track");
  if (!track) return undefined;
  const { x, y, width, height } = boxOf(track, element);
  return { x: x + Math.min(Math.max(0, (index + 0.5) * cell - 1), width), y: y + height - Math.min(height, 32) / 2 };
}

export function fly({ view, trackWidth }: Frame, picture: Picture, flight: Flight): void {
  const { kind, first, end } = flight;
  const partition = partitionsOf(view).find(({ name }) => name === flight.partition);
  const endpoint = (node: string): Endpoint => {
    const row = partition && rowName(partition.name, node);
    const inRow =
      row &&
      partition &&
      placeInRow(picture, row, Math.max(first, end - 1) - partition.from, cellWidth(view, trackWidth));
    const asProducer = OF_PRODUCERS.includes(kind) ? producerAnchor(node) : undefined;
    const box = (asProducer && picture.boxes.get(asProducer)) || picture.boxes.get(node);
    return { names: [node, row, asProducer], point: inRow || (box && centre(box)), isRow: !!inRow };
  };
  // A coordinator is its transaction's box, where that is drawn.
  const box = flight.producerId === null ? undefined : picture.boxes.get(transactionAnchor(flight.producerId));
  const coordinator = box && { names: [], point: centre(box), isRow: false };
  const from = (kind !== "end" && coordinator) || endpoint(flight.from);
  const to = (kind === "end" && coordinator) || endpoint(flight.to);
  if (!from.point || !to.point || (from.point.x === to.point.x && from.point.y === to.point.y)) return;

  const joins = (wire: Wire, one: Endpoint, other: Endpoint) =>
    one.names.includes(wire.from) && other.names.includes(wire.to);
  const wire = picture.wires.find((each) => joins(each, from, to) || joins(each, to, from));
  const onWire = wire
    ? Array.from({ length: CURVE_POINTS + 1 }, (_, at) => pointAlong(wire.route, at / CURVE_POINTS))
    : [];
  if (wire && !joins(wire, from, to)) onWire.reverse();
  // Where replicas line up, a copy drops straight to its place.
  const dropsStraight = from.isRow && to.isRow && wire?.from.includes(" ");
  const points =
    !wire || dropsStraight
      ? [from.point, to.point]
      : [from.isRow ? [from.point] : [], onWire, to.isRow ? [to.point] : []].flat();

  const look = lookOf(flight, partition?.replicas[0]?.cells[end - 1 - partition.from]);
  showToken(picture.layer, look, along(points), flight.departs, flight.arrives - flight.departs);
}

/** `last` is the last record that it carries. */
function lookOf({ kind, first, end }: Flight, last: Cell | null | undefined): Look {
  if (kind === "end") return { kind: "handover", text: "end" };
  if (!CARRY_RECORDS.includes(kind)) return { kind: "signal", className: kind, text: SIGNS[kind] };
  if (end - first === 1 && last?.transaction?.endsWith("marker"))
    return { kind: "batch", className: `${kind} ${last.transaction}`, text: last.transaction.replace("-marker", "") };
  const text = end - first > 1 ? `×${end - first}` : "";
  return { kind: "batch", className: kind, text, hue: last?.key ? hue(last.key) : undefined };
}
