// Puts the views together, as the whole playground or as a figure.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ClusterView } from "../../engine/types.js";
import { card } from "../cards/card.js";
import { drop } from "../own-files.js";
import type { Panel, Scene } from "../scene.js";
import { bytes, revealSelection } from "./bytes.js";
import { cluster } from "./cluster.js";
import { consoleView } from "./console.js";
import { events } from "./events.js";
import { groups } from "./groups.js";
import { header } from "./header.js";
import { ledger } from "./ledger.js";
import { log, SMALLEST_CELL } from "./log.js";
import { producers } from "./producers.js";
import { quorum } from "./quorum.js";
import { records } from "./records.js";
import { notice, time } from "./time.js";
import { action, type Drawn } from "./widgets.js";

/** What a view draws from. */
export interface Frame {
  scene: Scene;
  view: ClusterView;
  /** Of the element, and of one replica's row of records. */
  width: number;
  trackWidth: number;
  isFigure: boolean;
  restart: (script?: string) => Promise<void>;
}

const PANELS: Record<Panel, (frame: Frame) => TemplateResult> = {
  bytes,
  records,
  events,
  ledger,
  quorum,
  console: consoleView,
};
const PARTS = ["log", "cluster", "group", "produce", "time", ...Object.keys(PANELS)];

/** The parts that a `view` attribute names, or what is wrong with it. */
export function partsNamed(attribute: string | null): string[] | string {
  const parts = (attribute ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const unknown = parts.find((part) => !PARTS.includes(part));
  return unknown ? `"${unknown}" is not a view. Choose from: ${PARTS.join(", ")}.` : parts;
}

type Layout = Pick<Frame, "width" | "trackWidth" | "restart"> & { parts: string[]; focus: string | null };

export function page(scene: Scene, { parts, focus, ...layout }: Layout): TemplateResult {
  const view = scene.engine.view({
    window: Math.floor(layout.trackWidth / SMALLEST_CELL) - 1,
    windowEnds: scene.windowEnds,
    expanded: [...scene.expanded],
    withInternalTopics: scene.showsInternalTopics,
    focus,
  });
  const frame: Frame = { ...layout, scene, view, isFigure: parts.length > 0 };
  const has = (part: string) => !frame.isFigure || parts.includes(part);
  const part = (name: string, draw: (frame: Frame) => TemplateResult) => (has(name) ? draw(frame) : nothing);
  const onDrag = (event: DragEvent) =>
    has("bytes") && event.dataTransfer?.types.includes("Files") && event.preventDefault();
  return html`<div class="page ${frame.isFigure ? "figure" : "whole"} ${scene.isPanelTall && scene.panel ? "tall" : ""}"
    @dragover=${onDrag} @drop=${(event: DragEvent) => has("bytes") && drop(scene, event)}>
    ${frame.isFigure ? nothing : header(frame)}
    <div class="middle">
      ${caption(frame)} ${part("cluster", cluster)}
      <div class="stage">${part("produce", producers)}${part("log", log)}${part("group", groups)}</div>
    </div>
    ${panels(frame, has)}
    <div class="foot">${notice(frame)}${part("time", time)}</div>
    ${card(scene)}
  </div>`;
}

function caption({ scene, isFigure, restart }: Frame): Drawn {
  const next = scene.rest ? html`<button class="primary" @click=${() => scene.proceed()}>Next</button>` : nothing;
  const reset = isFigure ? html`<button class="quiet" @click=${() => restart()}>Reset</button>` : nothing;
  if (!scene.caption && scene.buttons.length === 0 && !scene.rest && !isFigure) return nothing;
  return html`<div class="caption">
    <p aria-live="polite">${scene.caption}</p>
    <div class="row">${scene.buttons.map(({ label, runs }) => action(scene, label, runs))}${next}${reset}</div>
  </div>`;
}

function panels(frame: Frame, has: (part: string) => boolean): Drawn {
  const { scene, isFigure } = frame;
  const offered = (Object.keys(PANELS) as Panel[]).filter((name) => has(name) || scene.panel === name);
  // A figure that names a panel always shows one.
  const open = scene.panel ?? (isFigure ? offered[0] : undefined);
  if (offered.length === 0) return nothing;
  const tab = (name: Panel) => html`<button aria-expanded=${name === open}
    @click=${() => scene.show({ panel: name === open ? undefined : name })}
    >${name[0]?.toUpperCase()}${name.slice(1)}${name === "ledger" && frame.view.ledger.lost > 0 ? html` <b class="bad">!</b>` : nothing}</button>`;
  const resize = html`<button class="resize" @click=${() => scene.show({ isPanelTall: !scene.isPanelTall })}>${scene.isPanelTall ? "Shrink" : "Enlarge"}</button>`;
  return html`<section class="panels" aria-label="Details">
    ${offered.length > 1 || !has(offered[0] ?? "") ? html`<div class="tabs">${offered.map(tab)}${open && !isFigure ? resize : nothing}</div>` : nothing}
    ${open ? html`<div class="panel ${open}">${PANELS[open](frame)}</div>` : nothing}
  </section>`;
}

const revealed = new WeakMap<Scene, unknown[]>();

/** Scrolls to what is new. It does so once, so that it never fights a person's own scrolling. */
export function afterDrawing(scene: Scene, root: ShadowRoot, wasInFields: boolean): void {
  const now = [scene.panel, scene.inspection?.spot, scene.transcript, scene.markedEvent];
  const before = revealed.get(scene);
  if (before && now.every((thing, at) => thing === before[at])) return;
  revealed.set(scene, now);
  root.querySelector(".transcript")?.scrollTo(0, 1e9);
  revealSelection(root, wasInFields);
  if (before && before[0] !== scene.panel) root.querySelector(".panel")?.scrollIntoView({ block: "nearest" });
}
