// The connections that exist, drawn between the things that they join.
import { repeat } from "lit/directives/repeat.js";
import { nothing, render, svg } from "lit/html.js";
import type { Link, PartitionView } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import { consumersOf, linkInWords, producerAnchor } from "../nodes.js";
import { partitionsOf, rowName } from "../stage/axis.js";
import { select } from "../stage/selecting.js";
import { LOGS_ANCHOR } from "../stage/stage.js";
import { type Curve, curveBelow, curveBetween, curveDown, type Rectangle } from "./geometry.js";
import { clearest, pathOf, pointAlong, type Route, routesByGap, routesByMargin } from "./routes.js";

/** How far a wire may swing out, in pixels: within a partition's box, and beside the boxes. */
const INNER_BULGE = 13;
const OUTER_BULGE = 23;
/** How far from the logs the wires in a margin run. They take turns, so that each can be followed. */
const LANES = [6, 9, 12];
/** With more brokers, the links between them are drawn only where something is wrong. */
const MOST_BROKERS_ALL_JOINED = 5;
const MOST_BOLD_WIRES = 20;
const MARK_RADIUS = 8;

export interface Wire {
  link: Link;
  /** The anchors at its ends. Records flow from the first to the second. */
  from: string;
  to: string;
  route: Route;
}

/** With `isOneLog`, there is room above and below the only partition for wires to go straight to it. */
export function wiresOf(
  { view, arrangement }: Frame,
  boxes: ReadonlyMap<string, Rectangle>,
  obstacles: Rectangle[],
  isOneLog: boolean,
): Wire[] {
  const wires: Wire[] = [];
  const links = new Map(view.links.map((link) => [link.ends.toSorted().join(), link]));
  const consumers = consumersOf(view);
  const isConsumer = (name: string) => consumers.some(({ node }) => node.name === name);
  const isProducer = (name: string) => view.producers.some(({ node }) => node.name === name);
  const isBroker = (name: string) => view.brokers.some((broker) => broker.name === name);
  const [only] = isOneLog ? partitionsOf(view) : [];
  const log = only && boxes.get(rowName(only.name, ""));
  const curveFor = (from: string, to: string, start: Rectangle, end: Rectangle, bulge: number): Curve => {
    const isChip = (name: string) => name.startsWith("controller-") || (arrangement === "partition" && isBroker(name));
    if (isChip(from) && isChip(to)) return curveBelow(start, end);
    if (log && isProducer(from) && start.y + start.height < log.y) return curveDown(start, log);
    // From below the followers, it would seem to come from them.
    const isLastRow = log && start.y + 2 * start.height > log.y + log.height;
    if (log && isConsumer(to) && isLastRow && end.y > log.y + log.height) return curveDown(log, end);
    return curveBetween(start, end, isConsumer(to) ? "right" : "left", bulge);
  };
  const detours = (start: Rectangle, end: Rectangle, prefersRight: boolean): Route[] => {
    const logs = boxes.get(LOGS_ANCHOR);
    const lane = LANES[wires.length % LANES.length] ?? 0;
    const margins = logs ? [logs.x - lane, logs.x + logs.width + lane] : [];
    if (prefersRight) margins.reverse();
    return [...margins.flatMap((x) => routesByMargin(start, end, x)), ...routesByGap(start, end)];
  };
  const join = (ends: [string, string], [from, to] = ends, bulge = OUTER_BULGE) => {
    const [link, start, end] = [links.get(ends.toSorted().join()), boxes.get(from), boxes.get(to)];
    if (!link || !start || !end || start === end) return;
    const direct = [curveFor(from, to, start, end, bulge)];
    // A wire to a follower stays within its partition's box.
    const others = bulge === INNER_BULGE ? [] : detours(start, end, isConsumer(to));
    wires.push({ link, from, to, route: clearest([direct, ...others], [start, end], obstacles) });
  };

  for (const { name, leader, replicas } of arrangement === "partition" ? partitionsOf(view) : []) {
    if (!leader) continue;
    const [leaderRow, topic] = [rowName(name, leader), name.slice(0, name.lastIndexOf("-"))];
    for (const { node, topics } of view.producers) {
      const anchor = isConsumer(node.name) ? producerAnchor(node.name) : node.name;
      if (topics.includes(topic)) join([node.name, leader], [anchor, leaderRow]);
    }
    for (const { broker } of replicas) join([leader, broker], [leaderRow, rowName(name, broker)], INNER_BULGE);
    for (const { node, partitions, output } of consumers) {
      if (partitions.includes(name) || output?.[0] === topic) join([leader, node.name], [leaderRow, node.name]);
    }
  }
  // Among many brokers, a client is connected to nearly all, and wires to them all would only hide each other.
  const servesDrawnPartition = ({ ends }: Link) => {
    const read = consumers.find(({ node }) => ends.includes(node.name))?.partitions;
    const serves = ({ name, leader }: PartitionView) =>
      !!leader && ends.includes(leader) && (read?.includes(name) ?? true);
    return view.brokers.length <= MOST_BROKERS_ALL_JOINED || partitionsOf(view).some(serves);
  };
  const drawn = new Set(wires.map(({ link }) => link));
  for (const link of view.links.filter((each) => !drawn.has(each))) {
    const [first, second] = link.ends;
    const hasClient = link.ends.some((end) => isProducer(end) || isConsumer(end));
    const isAmongFewBrokers = link.ends.every(isBroker) && view.brokers.length <= MOST_BROKERS_ALL_JOINED;
    const isUsual = arrangement === "broker" && (hasClient ? servesDrawnPartition(link) : isAmongFewBrokers);
    if (isUsual || link.isCut.includes(true))
      join(isProducer(second) || isConsumer(first) ? [second, first] : [first, second]);
  }
  return wires;
}

export function isCrowded(wires: Wire[]): boolean {
  return wires.length > MOST_BOLD_WIRES;
}

export function drawWires(frame: Frame, wires: Wire[], layer: SVGElement): void {
  layer.classList.toggle("crowded", isCrowded(wires));
  render(wireShapes(frame, wires), layer);
}

export function wireShapes({ scene, subject }: Frame, wires: Wire[]): unknown {
  const wire = ({ link, route }: Wire) => {
    const [name, other] = link.ends;
    const path = pathOf(route);
    const middle = pointAlong(route, 0.5);
    // In a narrow margin, the picture's edge would cut the mark off.
    const markX = Math.max(middle.x, MARK_RADIUS + 1);
    const state = link.isCut.includes(true) ? "cut" : link.delayMs > 0 ? "slow" : "";
    const isSelected = subject?.kind === "link" && subject.name === name && subject.other === other;
    const mark = svg`<g class="mark" transform="translate(${markX} ${middle.y})"><circle r=${MARK_RADIUS} /><path d=${state === "cut" ? "M-3-3l6 6m0-6l-6 6" : "M0-4v4h4"} /></g>`;
    return svg`<g class="wire ${state} ${isSelected ? "chosen" : ""}" data-ends=${link.ends.join(" ")} @click=${() => select(scene, { kind: "link", name, other })}>
      <title>${linkInWords(link)}</title><path class="reach" d=${path} /><path class="line" d=${path} />${state ? mark : nothing}
    </g>`;
  };
  // A fault is drawn over the wires that cross it.
  const ordered = wires.toSorted(
    (one, other) => Number(one.link.isCut.includes(true)) - Number(other.link.isCut.includes(true)),
  );
  return repeat(ordered, ({ from, to }) => `${from}>${to}`, wire);
}
