// The controls of time, and the timeline.

import { html, nothing, type TemplateResult } from "lit/html.js";
import { overviewOf } from "../../engine/cluster-source.js";
import type { Stop } from "../../engine/types.js";
import { opens } from "../cards/card.js";
import { futuresButton } from "../cards/kept.js";
import type { Frame } from "../frame.js";
import type { Scene } from "../scene.js";
import { SLOW_MOTION, SPEEDS } from "../speeds.js";
import { clock } from "../words.js";
import { action, type Drawn } from "./widgets.js";

const JUMPS = ["1s", "1m", "1h", "1d", "7d"];

export function time(frame: Frame<Scene>): TemplateResult {
  const { scene, view } = frame;
  const { player, travel } = scene;
  const control = (name: string, draw: () => unknown) => (frame.controls.includes(name) ? draw() : nothing);
  const isInPast = travel.isInPast;
  const setSpeed = ({ target }: Event) => player.setSpeed(Number((target as HTMLSelectElement).value));
  const speed = (each: number) =>
    html`<option value=${each} ?selected=${each === player.speed}>${each === SLOW_MOTION ? "Crawl" : `${each}×`}</option>`;
  const next = () => (isInPast ? travel.toStop(travel.timeline.index + 1) : scene.run("step next"));
  const due = html`<button class="quiet" @click=${opens(scene, "What is due", () => dueCard(scene, frame.focus))}>${view.due[0]}</button>`;
  return html`<div class="time" role="group" aria-label="Time">
    <div class="row">
      ${control("back", () => html`<button @click=${() => travel.back()}>Back</button>`)}
      ${control("play", () => html`<button class="primary play" @click=${() => (player.isPlaying ? player.pause() : player.play())}>${player.isPlaying ? "Pause" : "Play"}</button>`)}
      ${control("speed", () => html`<select aria-label="Speed" @change=${setSpeed}>${SPEEDS.map(speed)}</select>`)}
      ${control("next", () => html`<button @click=${next}>Next event</button>`)}
    </div>
    ${control("jumps", () => html`<div class="row jumps">${JUMPS.map((jump) => action(scene, `+${jump}`, `step ${jump}`))}</div>`)}
    <span class="next">${view.due.length > 0 ? due : nothing}</span>
    <time title=${new Date(view.now).toISOString()}>${clock(view.now, view.start)}</time>
    ${control("timeline", () => timeline(frame))} ${isInPast ? past(scene) : nothing}
  </div>`;
}

async function dueCard(scene: Scene, focus: string | null): Promise<TemplateResult> {
  const { due } = await overviewOf(scene.source, focus);
  return html`<ol class="list">${due.map((text) => html`<li>${text}</li>`)}</ol>
    <p class="hint">${due.length > 0 ? "That is, if nothing else is done." : "Nothing but heartbeats."}</p>`;
}

function timeline({ scene, view }: Frame<Scene>): TemplateResult {
  const { travel } = scene;
  const { stops, index } = travel.timeline;
  const [shown, last] = [travel.wanted ?? index, Math.max(1, stops.length - 1)];
  const words = (stop?: Stop) => (stop ? `${clock(stop.at, view.start)}: ${stop.text}` : "");
  const tick = (stop: Stop, at: number) =>
    html`<i class=${stop.kind} title=${words(stop)} .style=${`left:${(100 * at) / last}%`}></i>`;
  return html`<div class="timeline">
    <div class="rail">
      <div class="ticks" aria-hidden="true">${stops.map(tick)}</div>
      <input type="range" aria-label="Timeline" aria-valuetext=${words(stops[shown])} min="0" max=${last} .value=${String(shown)}
        @pointerdown=${() => scene.player.pause()} @input=${({ target }: Event) => travel.toStop((target as HTMLInputElement).valueAsNumber)} />
    </div>
    ${futuresButton(scene)}
  </div>`;
}

function past(scene: Scene): Drawn {
  const { stops, index, isAtStop } = scene.travel.timeline;
  return html`<p class="past">
    <span><b>The past.</b> ${isAtStop ? `${stops[index]?.text.replace(/\.$/, "")}.` : nothing} Acting here starts a new future, and the old one is kept.</span>
    <button class="link" @click=${() => scene.travel.toPresent()}>Return to the present</button>
  </p>`;
}
