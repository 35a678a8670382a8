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
import { toDetails } from "./detail.js";
import type { Drawn } from "./widgets.js";

const JUMPS = { "1s": 1000, "1m": 60_000, "1h": 3_600_000, "1d": 86_400_000, "7d": 604_800_000 };
type Jump = keyof typeof JUMPS;

/** A figure has the controls that its author names. The whole playground keeps the rarer ones in a card. */
export function time(frame: Frame<Scene>): TemplateResult {
  const { scene, view, isFigure } = frame;
  const { player, travel } = scene;
  const control = (name: string, draw: () => unknown) => (frame.controls.includes(name) ? draw() : nothing);
  const isInPast = travel.isInPast;
  const jumps: Jump[] = isFigure ? ["1s", "1m", "1h", "1d", "7d"] : ["1m", "1h"];
  const more = html`<button aria-label="More about time" @click=${opens(scene, "Time", () => timeCard(scene, frame))}>…</button>`;
  return html`<div class="time" role="group" aria-label="Time">
    <div class="row buttons">
      ${control("back", () => html`<button @click=${() => travel.back()}>Back</button>`)}
      ${control("play", () => html`<button class="primary play" @click=${() => (player.isPlaying ? player.pause() : player.play())}>${player.isPlaying ? "Pause" : "Play"}</button>`)}
      ${isFigure ? [control("speed", () => speeds(scene)), control("next", () => nextEvent(scene))] : nothing}
      ${control("jumps", () => jumps.map((name) => jump(scene, name)))}
      ${isFigure || !frame.hasTimeControls ? nothing : more}
    </div>
    ${control("timeline", () => timeline(frame))}
    <span class="clock">
      <time title=${new Date(view.now).toISOString()}>${clock(view.now, view.start)}</time>
      <small class="next" title=${view.due[0] ?? ""}>${view.due[0]}</small>
    </span>
    ${isFigure ? nothing : toDetails(frame)} ${isInPast ? past(scene) : nothing}
  </div>`;
}

function jump(scene: Scene, name: Jump): TemplateResult {
  return html`<button title="step ${name}" @click=${() => scene.run(`step ${name}`, { lapseMs: JUMPS[name] })}>+${name}</button>`;
}

function speeds({ player }: Scene): TemplateResult {
  const setSpeed = ({ target }: Event) => player.setSpeed(Number((target as HTMLSelectElement).value));
  const speed = (each: number) =>
    html`<option value=${each} ?selected=${each === player.speed}>${each === SLOW_MOTION ? "Crawl" : `${each}×`}</option>`;
  return html`<select aria-label="Speed" @change=${setSpeed}>${SPEEDS.map(speed)}</select>`;
}

function nextEvent(scene: Scene): TemplateResult {
  const { travel } = scene;
  const next = () => (travel.isInPast ? travel.toStop(travel.timeline.index + 1) : scene.run("step next"));
  return html`<button @click=${next}>Next event</button>`;
}

async function timeCard(scene: Scene, { focus, controls }: Frame<Scene>): Promise<TemplateResult> {
  const { due } = await overviewOf(scene.source, focus);
  return html`<div class="row">
      ${controls.includes("speed") ? speeds(scene) : nothing} ${controls.includes("next") ? nextEvent(scene) : nothing}
      ${controls.includes("jumps") ? [jump(scene, "1s"), jump(scene, "1d"), jump(scene, "7d")] : nothing}
    </div>
    <h3>What is due, if nothing else is done</h3>
    <ol class="list">${due.map((text) => html`<li>${text}</li>`)}</ol>
    ${due.length > 0 ? nothing : html`<p class="hint">Nothing but heartbeats.</p>`}`;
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
