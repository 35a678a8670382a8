// Sets in motion what has happened between one drawing and the next. All of it comes from the engine's own messages and
// states. The page is always drawn as it is now, so motion never holds anything up, and never changes the run.
import type { ClusterView } from "../../engine/types.js";
import type { ClusterScene } from "../cluster-scene.js";
import type { Frame } from "../frame.js";
import { prefersReducedMotion } from "../speeds.js";
import { cellWidth } from "../stage/axis.js";
import { changesBetween, type RowChange } from "./changes.js";
import { fly, type Picture } from "./flights.js";
import { type Boxes, boxOf, measure } from "./geometry.js";
import { animateHandover, type Handover, Holders } from "./handovers.js";
import { drawInFlight } from "./in-flight.js";
import { animatePhases } from "./phases.js";
import { WIRE_OBSTACLES } from "./routes.js";
import { animateRow, changedElements } from "./rows.js";
import { type Flight, schedule } from "./schedule.js";
import { drawWires, wiresOf } from "./wires.js";

/** How long one message is seen to travel, at the pace of life and in a hurry. */
const LEG_MS = 300;
const HURRIED_LEG_MS = 110;
const MOST_HURRIED_HOPS = 8;
/** Of a command that runs for longer, only what is rare moves. */
const LONGEST_ANIMATED_WORK_MS = 1200;
/** The parts of a time-lapse are drawn closer together than this, unless the engine has much to do in each. */
const SPARSE_DRAWINGS_MS = 150;
const REARRANGING_MS = 450;

interface Drawing {
  view: ClusterView;
  runNumber: number;
  arrangement: string;
  cell: number;
  boxes: Boxes | undefined;
  drawnAt: number;
}

export class Motion {
  #last: Drawing | undefined;
  readonly #holders = new Holders();
  #marked: Element[] = [];
  /** What it took to set the scene is not shown to happen. */
  #isSceneSet = false;
  #workBegan: number | undefined;

  constructor(private readonly scene: ClusterScene) {}

  get lastView(): ClusterView | undefined {
    return this.#last?.view;
  }

  /** After each drawing. `areas` hold this run's pictures. */
  follow(frame: Frame, areas: Element[]): void {
    const { view, arrangement } = frame;
    const { runNumber, isPlaying, running } = this.scene;
    const pictures = areas
      .flatMap((area) => [...area.querySelectorAll(".picture")])
      .flatMap((each) => layOut(frame, each));
    const stage = pictures.find(({ element }) => element.matches(".stage"));
    const last = this.#last;
    const cell = cellWidth(view, frame.trackWidth);
    const now = { view, runNumber, arrangement, cell, boxes: stage?.boxes, drawnAt: performance.now() };
    this.#last = now;
    for (const picture of pictures) drawInFlight(frame, picture, isPlaying && !prefersReducedMotion());

    const handovers = this.#holders.handoversIn(view);
    const wasSceneSet = this.#isSceneSet;
    this.#isSceneSet ||= !running && view.brokers.length > 0;
    // A server's command may wait for long, but takes none of this tab's time.
    this.#workBegan = this.scene.local && running && (this.#workBegan ?? performance.now());
    if (!last || !wasSceneSet || !this.#followsFrom(last, now)) {
      for (const { layer } of pictures) layer.replaceChildren();
      this.#mark([]);
    } else if (prefersReducedMotion()) {
      if (stage) this.#markChanges(stage, changesBetween(last.view, view), handovers);
    } else {
      const allChanges = changesBetween(last.view, view);
      const isBusy = this.#isBusy(last, now, allChanges);
      const flights = isBusy ? [] : this.#flightsOf(frame);
      const changes = isBusy ? allChanges.filter(isRare) : allChanges;
      for (const picture of pictures) for (const flight of flights) fly(frame, picture, flight);
      if (stage) for (const change of changes) animateRow(stage, change, flights, now.cell, last.cell);
      if (stage) animatePhases(stage, view, flights);
      if (stage) animateStage(stage, last, now, handovers);
    }
  }

  /** Going back undoes nothing in the cluster, so nothing is shown to happen. */
  #followsFrom(last: Drawing, { view, runNumber }: Drawing): boolean {
    const isLater = view.now >= last.view.now && view.nextSerial >= last.view.nextSerial;
    return isLater && runNumber === last.runNumber && this.scene.local?.travel.wanted === undefined;
  }

  /** Whether a command is still at work, and needs the time that motion would take. */
  #isBusy(last: Drawing, now: Drawing, changes: RowChange[]): boolean {
    if (this.#workBegan === undefined) return false;
    if (now.drawnAt - this.#workBegan > LONGEST_ANIMATED_WORK_MS) return true;
    // So much has happened between the two drawings that motion could show only a sample of it.
    return now.drawnAt - last.drawnAt > SPARSE_DRAWINGS_MS && changes.some(hasDeletedUndrawnRecords);
  }

  #flightsOf({ view, speed }: Frame): Flight[] {
    const { isPlaying, doing, local } = this.scene;
    const isCrowdedPlay = local?.playback.current && view.hops.length > MOST_HURRIED_HOPS;
    const isHurried = (isPlaying && speed > 1) || doing?.startsWith("step") || isCrowdedPlay;
    return isHurried ? schedule(view.hops.slice(-MOST_HURRIED_HOPS), HURRIED_LEG_MS) : schedule(view.hops, LEG_MS);
  }

  #markChanges(stage: Picture, changes: RowChange[], handovers: Handover[]): void {
    const newHolders = handovers.flatMap(({ to }) => stage.boxes.get(to)?.element ?? []);
    const changed = [...newHolders, ...changes.flatMap((change) => changedElements(stage, change))];
    if (changed.length > 0) this.#mark(changed);
  }

  /** The marks stay until something else changes. */
  #mark(elements: Element[]): void {
    for (const element of this.#marked) element.removeAttribute("data-changed");
    for (const element of elements) element.setAttribute("data-changed", "");
    this.#marked = elements;
  }
}

/** Some records were appended after the last drawing, and are deleted already. */
function hasDeletedUndrawnRecords({ replica, before }: RowChange): boolean {
  return replica.start > before.replica.end;
}

function isRare({ gone }: RowChange): boolean {
  return gone.some(({ fate }) => fate === "truncated");
}

function animateStage(stage: Picture, last: Drawing, now: Drawing, handovers: Handover[]): void {
  for (const handover of handovers) animateHandover(stage, last.boxes, handover);
  const isRearranged = now.arrangement !== last.arrangement;
  if (last.boxes && (isRearranged || handovers.length > 0)) moveRows(stage, last.boxes, isRearranged);
}

function layOut(frame: Frame, element: Element): Picture[] {
  const [layer, wireLayer] = [element.querySelector(".motion"), element.querySelector<SVGElement>(".wires")];
  const boxes = measure(element);
  const obstacles = [...element.querySelectorAll<HTMLElement>(WIRE_OBSTACLES)].map((each) => boxOf(each, element));
  const wires = wireLayer ? wiresOf(frame, boxes, obstacles, element.matches(".one-log")) : [];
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
