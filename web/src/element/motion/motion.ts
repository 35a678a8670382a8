// Sets in motion what has happened between one drawing and the next. All of it comes from the engine's own messages and
// states. The page is always drawn as it is now, so motion never holds anything up, and never changes the run.
import type { ClusterView } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import type { Scene } from "../scene.js";
import { prefersReducedMotion } from "../speeds.js";
import { cellWidth, partitionsOf, rowName } from "../stage/axis.js";
import { changesBetween } from "./changes.js";
import { fly, type Picture } from "./flights.js";
import { type Boxes, centre, measure } from "./geometry.js";
import { drawInFlight } from "./in-flight.js";
import { animateRow, changedElements } from "./rows.js";
import { schedule } from "./schedule.js";
import { along, showToken } from "./tokens.js";
import { drawWires, wiresOf } from "./wires.js";

/** How long one message is seen to travel, at the pace of life and in a hurry. */
const LEG_MS = 300;
const HURRIED_LEG_MS = 110;
const MOST_HURRIED_HOPS = 8;
/** A command that runs for longer is only redrawn, since motion would take the time that it needs. */
const LONGEST_ANIMATED_WORK_MS = 1200;
const HANDOVER_MS = 800;
const REARRANGING_MS = 450;

interface Drawing {
  view: ClusterView;
  arrangement: string;
  cell: number;
  boxes: Boxes | undefined;
}

export class Motion {
  #last: Drawing | undefined;
  /** The anchor of each partition's last leader, and of its last owner in each group. There may be none in between. */
  readonly #holders = new Map<string, string>();
  #marked: Element[] = [];
  /** What it took to set the scene is not shown to happen. */
  #isSceneSet = false;
  #workBegan: number | undefined;

  constructor(
    readonly scene: Scene,
    private readonly root: ShadowRoot,
  ) {}

  get lastView(): ClusterView | undefined {
    return this.#last?.view;
  }

  /** After each drawing. */
  follow(frame: Frame<Scene>): void {
    const { view, arrangement } = frame;
    const pictures = [...this.root.querySelectorAll(".picture")].flatMap((element) => layOut(frame, element));
    const stage = pictures.find(({ element }) => element.matches(".stage"));
    const [last, cell, isCalm] = [this.#last, cellWidth(view, frame.trackWidth), prefersReducedMotion()];
    this.#last = { view, arrangement, cell, boxes: stage?.boxes };
    for (const picture of pictures) drawInFlight(frame, picture, this.scene.player.isPlaying && !isCalm);

    // Going back undoes nothing in the cluster, so nothing is shown to happen.
    const isOnward =
      last &&
      view.now >= last.view.now &&
      view.nextSerial >= last.view.nextSerial &&
      this.scene.travel.wanted === undefined;
    const handovers = this.#handovers(view);
    this.#workBegan = this.scene.running && (this.#workBegan ?? performance.now());
    const isLongWork = this.#workBegan !== undefined && performance.now() - this.#workBegan > LONGEST_ANIMATED_WORK_MS;
    const wasSceneSet = this.#isSceneSet;
    this.#isSceneSet ||= !this.scene.running && view.brokers.length > 0;
    if (!isOnward || !wasSceneSet) {
      for (const { layer } of pictures) layer.replaceChildren();
      this.#mark([]);
      return;
    }
    const changes = stage ? changesBetween(last.view, view) : [];
    if (isCalm) {
      const newHolders = handovers.flatMap(({ to }) => stage?.boxes.get(to)?.element ?? []);
      const changed = [...newHolders, ...changes.flatMap((change) => (stage ? changedElements(stage, change) : []))];
      if (changed.length > 0) this.#mark(changed);
      return;
    }
    if (isLongWork) return;
    const isHurried = (this.scene.player.isPlaying && frame.speed > 1) || this.scene.doing?.startsWith("step");
    const flights = isHurried
      ? schedule(view.hops.slice(-MOST_HURRIED_HOPS), HURRIED_LEG_MS)
      : schedule(view.hops, LEG_MS);
    for (const picture of pictures) for (const flight of flights) fly(frame, picture, flight);
    if (!stage) return;
    for (const change of changes) animateRow(stage, change, flights, cell, last.cell);
    for (const { label, from, to } of handovers) {
      // The last leader may be drawn as a row, only as a broker, or not any more.
      const [start, end] = [
        stage.boxes.get(from) ?? stage.boxes.get(from.split(" ").at(-1) ?? "") ?? last.boxes?.get(from),
        stage.boxes.get(to),
      ];
      // A row is wide, and its name is at its start.
      const near = (box: NonNullable<typeof end>) => ({ x: box.x + Math.min(box.width / 2, 60), y: centre(box).y });
      if (start && end)
        showToken(stage.layer, { className: "handover", text: label }, along([near(start), near(end)]), 0, HANDOVER_MS);
      end?.element.animate({ backgroundColor: ["var(--tint)", "var(--tint)", "transparent"] }, 2 * HANDOVER_MS);
    }
    if (last.boxes && (arrangement !== last.arrangement || handovers.length > 0))
      moveRows(stage, last.boxes, arrangement !== last.arrangement);
  }

  #handovers(view: ClusterView): { label: string; from: string; to: string }[] {
    const leaders = partitionsOf(view).map(({ name, leader }) => ({
      what: name,
      label: "leader",
      to: leader && rowName(name, leader),
    }));
    const owners = view.groups.flatMap(({ id, partitions }) =>
      partitions.map(({ name, owner }) => ({ what: `${name} ${id}`, label: name, to: owner })),
    );
    return [...leaders, ...owners].flatMap(({ what, label, to }) => {
      const from = this.#holders.get(what);
      if (to) this.#holders.set(what, to);
      return from && to && from !== to ? [{ label, from, to }] : [];
    });
  }

  /** The marks stay until something else changes. */
  #mark(elements: Element[]): void {
    for (const element of this.#marked) element.removeAttribute("data-changed");
    for (const element of elements) element.setAttribute("data-changed", "");
    this.#marked = elements;
  }
}

function layOut(frame: Frame, element: Element): Picture[] {
  const [layer, wireLayer] = [element.querySelector(".motion"), element.querySelector<SVGElement>(".wires")];
  const boxes = measure(element);
  const wires = wireLayer ? wiresOf(frame, boxes) : [];
  if (wireLayer) drawWires(frame, wires, wireLayer);
  return layer ? [{ element, layer, boxes, wires }] : [];
}

/** Each replica's row goes from where it was to where it is. */
function moveRows({ boxes, element }: Picture, before: Boxes, isRearranged: boolean): void {
  const timing = { duration: REARRANGING_MS, easing: "ease-in-out" };
  for (const [name, box] of boxes) {
    const old = before.get(name);
    if (old && box.element.matches(".replica"))
      box.element.animate({ translate: [`${old.x - box.x}px ${old.y - box.y}px`, "0 0"] }, timing);
  }
  if (isRearranged) element.querySelector(".wires")?.animate({ opacity: [0, 0, 1] }, 1.5 * REARRANGING_MS);
}
