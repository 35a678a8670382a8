// Points at what a script highlights: a ring round it, its label beside it, and a veil over the rest.
import { html, nothing, render, svg } from "lit/html.js";
import type { HighlightTarget } from "../../engine/types.js";
import { boxOf, type Rectangle } from "./geometry.js";

const RING_GAP = 3;
const LABEL_GAP = 3;
/** Each has a spotlight of its own. A diagram in the detail panel is one too. */
export const HOSTS = ".run, .detail .drawing, .detail .books";
/** What a label should not hide. */
export const OBSTACLES = `.record, .chip, .name, .who > *, .label, .tally, .arrow, .countdown, .size, .about > *, .notes > *,
  .client p, .group-box > p, .partition-head > .warn, .group-diagram > .row small, .share > *, .readers span, .commit-phases li,
  .metrics p > *, .rack > small`;

/** An element of the page, or of a picture that is drawn without one. */
interface Part<Self> {
  dataset: Record<string, string | undefined>;
  querySelectorAll(selector: string): Iterable<Self>;
}

let maskCount = 0;

/** Of the ways in which it may be drawn, the first that is there counts. */
function selectorsOf({ kind, name, offsets, other }: HighlightTarget): string[] {
  const escaped = (text: string) => text.replace(/[^\w-]/gu, (letter) => `\\${letter.codePointAt(0)?.toString(16)} `);
  const is = (attribute: string, value: string | number) => `[data-${attribute}="${escaped(String(value))}"]`;
  const row = `.replica${is("partition", name)}${other ? is("broker", other) : ".main"}`;
  const diagram = `:is(.target, .lookup)${is("partition", name)}`;
  switch (kind) {
    case "record":
      return [`${row} [data-offset]`, `${diagram} [data-offset]`];
    case "segment":
      return [`${row} ${is("base", offsets?.[0] ?? 0)}`];
    case "partition":
      return other ? [row] : [`.partition${is("partition", name)}`, row, diagram];
    case "topic":
      return [`.topic${is("topic", name)}`, ".log", `.columns:has(${is("topic", name)})`, ".lookup"];
    case "node":
      return [
        `.voter${is("controller", name)}`,
        `.broker${is("anchor", name)}`,
        `.replica${is("broker", name)}, .chip${is("anchor", name)}`,
        is("client", name),
      ];
    case "quorum":
      return [".election", ".controllers"];
    case "group":
      return [other ? `${is("group", name)} .share${is("partition", other)}` : is("group", name)];
    case "transaction":
      return [is("transaction", name)];
    case "ledger":
      return [".tallies", ".totals"];
    case "metrics":
      return [name ? is("metric", name) : ".metrics"];
    case "last":
      return [".last-answer"];
    default:
      return [is("client", name)];
  }
}

export function elementsOf<E extends Part<E>>(host: E, target: HighlightTarget): E[] {
  const [first = 0, last = 0] = target.offsets ?? [];
  // In the index's diagram, one element stands for a batch.
  const isInRange = ({ dataset }: E) =>
    Number(dataset.offset) <= last && Number(dataset.last ?? dataset.offset) >= first;
  const found = selectorsOf(target).map((selector) =>
    [...host.querySelectorAll(selector)].filter((each) => target.kind !== "record" || isInRange(each)),
  );
  return found.find((elements) => elements.length > 0) ?? [];
}

export function around(boxes: Rectangle[], gap: number): Rectangle {
  const [x, y] = [Math.min(...boxes.map((box) => box.x)) - gap, Math.min(...boxes.map((box) => box.y)) - gap];
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return { x, y, width: right + gap - x, height: bottom + gap - y };
}

/** Neighbouring records share a ring, and a segment's takes in its label. */
export function ringsOf<E extends Part<E>>(
  elements: E[],
  { kind }: HighlightTarget,
  placeOf: (element: E) => Rectangle,
): Rectangle[] {
  const parts = (element: E) => [element, ...(kind === "segment" ? element.querySelectorAll(".label") : [])];
  const groups = kind === "record" ? [elements] : elements.map(parts);
  return groups.map((group) => around(group.map(placeOf), RING_GAP));
}

/** After each drawing. */
export function spotlight(root: ShadowRoot, targets: readonly HighlightTarget[]): void {
  for (const element of root.querySelectorAll("[data-highlighted]")) element.removeAttribute("data-highlighted");
  for (const host of root.querySelectorAll<HTMLElement>(HOSTS)) {
    const pointed = targets.flatMap((target) => {
      const elements = elementsOf(host, target);
      for (const element of elements) element.setAttribute("data-highlighted", target.kind);
      return elements.length > 0
        ? [{ label: target.label, rings: ringsOf(elements, target, (element) => boxOf(element, host)) }]
        : [];
    });
    let layer = host.querySelector<HTMLElement>(":scope > .spotlight");
    if (pointed.length === 0) layer?.remove();
    else {
      layer ??= host.appendChild(
        Object.assign(document.createElement("div"), { className: "spotlight", id: `veil-${++maskCount}` }),
      );
      draw(layer, host, pointed);
    }
  }
}

function draw(layer: HTMLElement, host: HTMLElement, pointed: { label: string; rings: Rectangle[] }[]): void {
  const rings = pointed.flatMap((each) => each.rings);
  const shape = ({ x, y, width, height }: Rectangle) =>
    svg`<rect x=${x} y=${y} width=${width} height=${height} rx="8" />`;
  // Or the last drawing's labels would count towards the height.
  layer.style.display = "none";
  layer.style.height = `${host.scrollHeight}px`;
  layer.style.display = "";
  render(
    html`<svg aria-hidden="true">
        <mask id="${layer.id}-mask"><rect width="100%" height="100%" fill="white" /><g fill="black">${rings.map(shape)}</g></mask>
        <rect class="veil" width="100%" height="100%" mask="url(#${layer.id}-mask)" /><g class="rings">${rings.map(shape)}</g>
      </svg>
      ${pointed.map(({ label }) => (label ? html`<b class="pointer">${label}</b>` : nothing))}`,
    layer,
  );
  const labels = layer.querySelectorAll<HTMLElement>(".pointer");
  const obstacles = [...host.querySelectorAll<HTMLElement>(OBSTACLES)].map((each) => boxOf(each, host));
  const taken = [...rings];
  for (const [
    at,
    {
      rings: [ring],
    },
  ] of pointed.filter(({ label }) => label).entries()) {
    const label = labels[at];
    if (!label || !ring) continue;
    const place = placeLabel(
      ring,
      label.offsetWidth,
      label.offsetHeight,
      layer.offsetWidth,
      layer.offsetHeight,
      taken,
      obstacles,
    );
    label.style.translate = `${place.x}px ${place.y}px`;
    taken.push(place);
  }
}

function overlap(one: Rectangle, other: Rectangle): number {
  const across = Math.min(one.x + one.width, other.x + other.width) - Math.max(one.x, other.x);
  const down = Math.min(one.y + one.height, other.y + other.height) - Math.max(one.y, other.y);
  return Math.max(0, across) * Math.max(0, down);
}

/** Beside its ring, where it hides the least. Above all it keeps off what is `taken`: the rings and the other labels. */
export function placeLabel(
  ring: Rectangle,
  width: number,
  height: number,
  roomWidth: number,
  roomHeight: number,
  taken: Rectangle[],
  obstacles: Rectangle[],
): Rectangle {
  const across = [ring.x + (ring.width - width) / 2, ring.x + ring.width - width - 6, ring.x];
  const middle = ring.y + (ring.height - height) / 2;
  const wanted = [
    ...[ring.y - height - LABEL_GAP, ring.y + ring.height + LABEL_GAP].flatMap((y) => across.map((x) => ({ x, y }))),
    { x: ring.x + ring.width + LABEL_GAP, y: middle },
    { x: ring.x - width - LABEL_GAP, y: middle },
  ];
  const within = (value: number, most: number) => Math.max(2, Math.min(value, most - 2));
  const places = wanted.map(({ x, y }) => ({
    x: within(x, roomWidth - width),
    y: within(y, roomHeight - height),
    width,
    height,
  }));
  const hidden = (place: Rectangle, boxes: Rectangle[]) => boxes.reduce((sum, box) => sum + overlap(place, box), 0);
  const cost = (place: Rectangle) => 3 * hidden(place, taken) + hidden(place, obstacles);
  return places.reduce((best, place) => (cost(place) < cost(best) ? place : best));
}
