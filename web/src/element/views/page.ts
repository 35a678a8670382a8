// Puts the views together, as the whole playground or as a figure.

import { html, nothing, type TemplateResult } from "lit/html.js";
import { card } from "../cards/card.js";
import type { Frame } from "../frame.js";
import type { Layout } from "../layout.js";
import { drop } from "../own-files.js";
import type { Alert, Scene } from "../scene.js";
import { stage } from "../stage/stage.js";
import { alertBar, alerts } from "./alerts.js";
import { caption } from "./caption.js";
import { detail } from "./detail.js";
import { header } from "./header.js";
import { notice } from "./notice.js";
import { time } from "./time.js";

/** Takes the room that the page will take. */
export function placeholder({ isFigure, height, waitingCaption }: Layout, problem: Alert | undefined): TemplateResult {
  return html`<div class="page ${isFigure ? "figure" : "whole"}" .style=${`--room:${height}px`}>
    ${waitingCaption && !problem ? html`<div class="caption"><p>${waitingCaption}</p></div>` : nothing}
    ${problem ? alertBar(problem) : html`<p class="waiting" role="status">Starting the cluster…</p>`}
  </div>`;
}

export function page(frame: Frame<Scene>): TemplateResult {
  const { scene, isFigure } = frame;
  const takesFiles = frame.views.includes("bytes");
  const onDrag = (event: DragEvent) =>
    takesFiles && event.dataTransfer?.types.includes("Files") && event.preventDefault();
  // The greeting scrolls away with the picture. A script's words stay in sight.
  const isGreeting = !isFigure && scene.isGreeting;
  return html`<div class="page ${isFigure ? "figure" : "whole"} ${scene.ui.isPanelTall ? "tall" : ""}"
    .style=${`--room:${frame.height}px;--panel:${frame.panelHeight}px`}
    @dragover=${onDrag} @drop=${(event: DragEvent) => takesFiles && drop(scene, event)}>
    ${isFigure ? nothing : header(frame)} ${alerts(scene)} ${isGreeting ? nothing : caption(frame)}
    <div class="body">
      <div class="middle" role="group" aria-label="The cluster" tabindex="-1">${isGreeting ? caption(frame) : nothing}${stage(frame)}</div>
      ${detail(frame)}
    </div>
    <div class="foot">${notice(frame)}${frame.hasTimeControls || !isFigure ? time(frame) : nothing}</div>
    ${card(scene, frame.cardContent)}
  </div>`;
}
