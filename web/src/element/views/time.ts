// The foot of the page: what has just happened, and the controls of time.
import { html, nothing, type TemplateResult } from "lit/html.js";
import { clock } from "../words.js";
import type { Frame } from "./page.js";
import { action, type Drawn } from "./widgets.js";

const SPEEDS = [0.01, 0.1, 1, 10, 100];
const JUMPS = ["1s", "1m", "1h", "1d", "7d"];

export function notice({ scene, isFigure }: Frame): Drawn {
  const last = scene.notice;
  const [event] = scene.engine.events(0, false, 1);
  const lines = last?.text.split("\n") ?? [];
  const told = html`<p class="event ${event?.isTrouble ? "warn" : ""}">${event?.text}</p>`;
  return html`<div class="notice">
    <p role="status" class=${last?.isError ? "bad" : ""}>
      ${last ? html`<code>${last.command}</code> ${lines[0]}${lines.length > 1 ? " …" : ""}` : nothing}
    </p>
    ${isFigure && !event ? nothing : told}
  </div>`;
}

export function time({ scene, view }: Frame): TemplateResult {
  const { player, running } = scene;
  const setSpeed = (event: Event) => {
    player.speed = Number((event.target as HTMLSelectElement).value);
  };
  return html`<section class="time" aria-label="Time">
    <div class="row">
      <button class="primary play" @click=${() => (player.isPlaying ? player.pause() : player.play())}>${player.isPlaying ? "Pause" : "Play"}</button>
      <select aria-label="Speed" @change=${setSpeed}>
        ${SPEEDS.map((speed) => html`<option value=${speed} ?selected=${speed === player.speed}>${speed}×</option>`)}
      </select>
      ${action(scene, "Next event", "step next")}
    </div>
    <div class="row jumps">${JUMPS.map((jump) => action(scene, `+${jump}`, `step ${jump}`))}</div>
    <span class="next">${view.next ? `Next: ${view.next}` : nothing}</span>
    ${running ? html`<button class="danger cancel" @click=${() => running.abort()}>Cancel</button>` : nothing}
    <time title=${new Date(view.now).toISOString()}>${clock(view.now, view.start)}</time>
  </section>`;
}
