// Puts the views together, as the whole playground or as a figure.

import { html, nothing, type TemplateResult } from "lit/html.js";
import { card } from "../cards/card.js";
import type { Frame } from "../frame.js";
import type { Layout } from "../layout.js";
import { drop } from "../own-files.js";
import type { Alert, Scene } from "../scene.js";
import { actions, PANELS, type Panel } from "../ui-state.js";
import { alertBar, alerts } from "./alerts.js";
import { bytes } from "./bytes.js";
import { caption } from "./caption.js";
import { cluster } from "./cluster.js";
import { consoleView } from "./console.js";
import { events } from "./events.js";
import { groups } from "./groups.js";
import { header } from "./header.js";
import { ledger } from "./ledger.js";
import { log } from "./log.js";
import { messages } from "./messages.js";
import { notice } from "./notice.js";
import { producers } from "./producers.js";
import { quorum } from "./quorum.js";
import { records } from "./records.js";
import { time } from "./time.js";
import type { Drawn } from "./widgets.js";

const PANEL_VIEWS: Record<Panel, (frame: Frame<Scene>) => TemplateResult> = {
  bytes,
  records,
  events,
  ledger,
  quorum,
  console: consoleView,
};

/** Takes the room that the page will take. */
export function placeholder({ isFigure, height, waitingCaption }: Layout, problem: Alert | undefined): TemplateResult {
  return html`<div class="page ${isFigure ? "figure" : "whole"}" .style=${`--room:${height}px`}>
    ${waitingCaption && !problem ? html`<div class="caption"><p>${waitingCaption}</p></div>` : nothing}
    ${problem ? alertBar(problem) : html`<p class="waiting" role="status">Starting the cluster…</p>`}
  </div>`;
}

export function page(frame: Frame<Scene>): TemplateResult {
  const { scene, view } = frame;
  const has = (part: string) => frame.views.includes(part);
  const part = (name: string, draw: (frame: Frame<Scene>) => TemplateResult) => (has(name) ? draw(frame) : nothing);
  const onDrag = (event: DragEvent) =>
    has("bytes") && event.dataTransfer?.types.includes("Files") && event.preventDefault();

  return html`<div class="page ${frame.isFigure ? "figure" : "whole"} ${scene.ui.isPanelTall && scene.ui.panel ? "tall" : ""} ${scene.lesson ? "lesson" : ""}"
    .style=${`--room:${frame.height}px;--panel:${frame.panelHeight}px`}
    @dragover=${onDrag} @drop=${(event: DragEvent) => has("bytes") && drop(scene, event)}>
    ${frame.isFigure ? nothing : header(frame)} ${alerts(scene)} ${caption(frame)}
    <div class="middle">
      ${view.brokers.length > 0 ? part("cluster", cluster) : nothing}
      <div class="stage">${part("produce", producers)}${part("log", log)}${part("group", groups)}</div>
      ${messages(frame)}
    </div>
    ${panels(frame, has)}
    <div class="foot">${notice(frame)}${frame.hasTimeControls ? time(frame) : nothing}</div>
    ${card(frame)}
  </div>`;
}

function panels(frame: Frame<Scene>, has: (part: string) => boolean): Drawn {
  const { scene, isFigure, openPanel: open } = frame;
  const offered = PANELS.filter((name) => has(name) || scene.ui.panel === name);
  if (offered.length === 0) return nothing;
  const tab = (name: Panel) => html`<button aria-expanded=${name === open}
    @click=${() => scene.dispatch(actions.openPanel(name === open ? undefined : name))}
    >${name[0]?.toUpperCase()}${name.slice(1)}${name === "ledger" && frame.view.losses.length > 0 ? html` <b class="bad">!</b>` : nothing}</button>`;
  const resize = html`<button class="resize" @click=${() => scene.dispatch(actions.resizePanel(!scene.ui.isPanelTall))}>${scene.ui.isPanelTall ? "Shrink" : "Enlarge"}</button>`;
  const close = html`<button class="close" @click=${() => scene.dispatch(actions.openPanel(undefined))}>Close</button>`;
  return html`<div class="panels" role="group" aria-label="Details">
    ${offered.length > 1 || !has(offered[0] ?? "") ? html`<div class="tabs">${offered.map(tab)}${!open ? nothing : !isFigure ? resize : has(open) ? nothing : close}</div>` : nothing}
    ${open ? html`<div class="panel ${open}">${PANEL_VIEWS[open](frame)}</div>` : nothing}
  </div>`;
}
