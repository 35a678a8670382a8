// Puts the views together, as the whole playground or as a figure.

import { html, nothing, type TemplateResult } from "lit/html.js";
import { card } from "../cards/card.js";
import type { Frame } from "../frame.js";
import { CONTROLS } from "../layout.js";
import { drop } from "../own-files.js";
import type { Scene } from "../scene.js";
import { alerts } from "./alerts.js";
import { detail } from "./detail.js";
import { guide } from "./guide.js";
import { header } from "./header.js";
import { narration, notice } from "./notice.js";
import { picture, type RunFrame } from "./picture.js";
import { time } from "./time.js";
import { visitBar } from "./visit-bar.js";

export function page(frame: Frame<Scene>, runs: RunFrame[]): TemplateResult {
  const { scene, isFigure, isBare, layers } = frame;
  const takesFiles = frame.views.includes("bytes");
  const onDrag = (event: DragEvent) =>
    takesFiles && event.dataTransfer?.types.includes("Files") && event.preventDefault();
  // The greeting scrolls away with the picture. A script's words stay in sight, below what they speak of.
  const isGreeting = !isFigure && scene.isGreeting;
  const hasTime = layers.has("time") || (isFigure && frame.hasTimeControls);
  const controls = frame.hasTimeControls || !frame.hasUsualControls ? frame.controls : CONTROLS;
  return html`<div class="page ${isFigure ? "figure" : "whole"} ${isBare ? "bare" : ""} ${scene.ui.isPanelTall ? "tall" : ""}"
    @dragover=${onDrag} @drop=${(event: DragEvent) => takesFiles && drop(scene, event)}>
    ${isFigure ? nothing : [header(frame), visitBar(scene, hasTime)]} ${alerts(scene)}
    <div class="body">
      <div class="middle" role="group" aria-label="The cluster" tabindex="-1">${isGreeting ? guide(frame) : nothing}${picture(frame, runs)}</div>
      ${detail(frame)}
    </div>
    ${isBare && !hasTime ? narration(frame) : nothing} ${isGreeting ? nothing : guide(frame)}
    <div class="foot">${isBare && !hasTime && !isFigure ? nothing : notice(frame)}${hasTime ? time({ ...frame, controls }) : nothing}</div>
    ${card(scene, frame.cardContent)}
  </div>`;
}
