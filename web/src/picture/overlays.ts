// What the page adds once it has been laid out: wires, the spotlight, and scrolling to what matters.
import type { Element } from "domhandler";
import { html } from "lit/html.js";
import type { Frame } from "../element/frame.js";
import type { Rectangle } from "../element/motion/geometry.js";
import { WIRE_OBSTACLES } from "../element/motion/routes.js";
import { elementsOf, HOSTS, OBSTACLES, placeLabel, ringsOf } from "../element/motion/spotlight.js";
import { isCrowded, wireShapes, wiresOf } from "../element/motion/wires.js";
import type { HighlightTarget } from "../engine/types.js";
import { type Box, greatest } from "./layout/box.js";
import { append, find } from "./tree.js";

const SCROLL_MARGIN = 24;

/** A box, with as much of a DOM element as the page's spotlight asks of one. */
class Found {
  constructor(
    readonly element: Element,
    private readonly boxes: ReadonlyMap<Element | undefined, Box>,
  ) {}

  get box(): Box {
    return this.boxes.get(this.element) as Box;
  }

  get dataset(): Record<string, string | undefined> {
    return Object.fromEntries(
      Object.entries(this.element.attribs).map(([name, value]) => [name.replace("data-", ""), value]),
    );
  }

  querySelectorAll(selector: string): Found[] {
    const shown = find(this.element, selector).filter((element) => this.boxes.has(element));
    return shown.map((element) => new Found(element, this.boxes));
  }

  placeIn({ box: around }: Found): Rectangle {
    const { x, y, width, height } = this.box;
    return { x: x - around.x, y: y - around.y, width, height };
  }
}

function foundOf(root: Box): Found {
  return new Found(root.element as Element, new Map(root.all().map((box) => [box.element, box])));
}

export function widthOfFirst(root: Box, selector: string): number | undefined {
  return foundOf(root).querySelectorAll(selector)[0]?.box.width;
}

/** To the markup, which must then be laid out again. `frames` has one for each run. */
export function addWires(root: Box, frames: Frame[]): void {
  for (const [at, stage] of foundOf(root).querySelectorAll(".stage").entries()) {
    const [frame, [layer]] = [frames[at], find(stage.element, ".wires")];
    if (!frame || !layer) continue;
    const anchors = stage
      .querySelectorAll("[data-anchor]")
      .flatMap((each) => (each.dataset.anchor ?? "").split("|").map((name) => [name, each.placeIn(stage)] as const));
    const obstacles = stage.querySelectorAll(WIRE_OBSTACLES).map((each) => each.placeIn(stage));
    const wires = wiresOf(frame, new Map(anchors), obstacles, /\bone-log\b/.test(stage.dataset.class ?? ""));
    if (isCrowded(wires)) layer.attribs.class += " crowded";
    append(layer, wireShapes(frame, wires));
  }
}

function pointedIn(host: Found, targets: readonly HighlightTarget[]): { label: string; rings: Rectangle[] }[] {
  return targets.flatMap((target) => {
    const elements = elementsOf<Found>(host, target);
    return elements.length > 0
      ? [{ label: target.label, rings: ringsOf(elements, target, (each) => each.placeIn(host)) }]
      : [];
  });
}

/** To the markup, which must then be laid out again, since a picture leaves room for labels. */
export function addSpotlights(root: Box, targets: readonly HighlightTarget[]): void {
  for (const host of foundOf(root).querySelectorAll(HOSTS)) {
    const pointed = pointedIn(host, targets);
    const labels = pointed.filter(({ label }) => label).map(({ label }) => html`<b class="pointer">${label}</b>`);
    if (pointed.length > 0)
      append(host.element, html`<div class="spotlight"><i class="veil"></i><i class="rings"></i>${labels}</div>`);
  }
}

/** Moves each label beside its ring, and gives each spotlight's rings. */
export function aimSpotlights(root: Box, targets: readonly HighlightTarget[]): Map<Box, Rectangle[]> {
  const ringsOfLayers = new Map<Box, Rectangle[]>();
  for (const host of foundOf(root).querySelectorAll(HOSTS)) {
    const [layer] = host.querySelectorAll(".spotlight");
    if (!layer) continue;
    const { x, y, width, height } = host.box;
    const pointed = pointedIn(host, targets);
    const rings = pointed.flatMap((each) => each.rings);
    const obstacles = host.querySelectorAll(OBSTACLES).map((each) => each.placeIn(host));
    const taken = [...rings];
    const labelled = pointed.filter(({ label }) => label);
    for (const [at, { box: label }] of layer.querySelectorAll(".pointer").entries()) {
      const [ring] = labelled[at]?.rings ?? [];
      if (!ring) continue;
      const place = placeLabel(ring, label.width, label.height, width, height, taken, obstacles);
      move(label, x + place.x - label.x, y + place.y - label.y);
      taken.push(place);
    }
    layer.box.height = height;
    ringsOfLayers.set(
      layer.box,
      rings.map((ring) => ({ ...ring, x: x + ring.x, y: y + ring.y })),
    );
  }
  return ringsOfLayers;
}

/** The chosen field is brought into sight in its list. */
export function revealSelection(root: Box): void {
  for (const half of foundOf(root).querySelectorAll(".hex, .fields")) {
    const [mark] = half.querySelectorAll("div:has(> * > .cursor), .field.selected");
    const { y = 0, height = 0 } = mark?.placeIn(half) ?? {};
    if (y + height <= half.box.height) continue;
    const hidden = greatest(half.box.children.map((child) => child.y + child.height)) - half.box.y - half.box.height;
    for (const child of half.box.children) move(child, 0, -Math.min(y - SCROLL_MARGIN, hidden));
  }
}

function move(box: Box, across: number, down: number): void {
  box.x += across;
  box.y += down;
  for (const each of box.all()) if (!each.isText) each.shift(across, down);
}
