// What has just happened: the last command's answer, and the last event.
import { html, nothing, type TemplateResult } from "lit/html.js";
import { opens } from "../cards/card.js";
import type { ClusterScene } from "../cluster-scene.js";
import type { Frame } from "../frame.js";
import type { Scene } from "../scene.js";
import { clock } from "../words.js";
import type { Drawn } from "./widgets.js";

/** A screen reader could not keep up with every event. */
const ANNOUNCE_EVERY_MS = 4000;

const announced = new WeakMap<ClusterScene, { text: string; at: number }>();

function announcement({ scene, isFigure }: Frame<ClusterScene>, text: string): string {
  const last = announced.get(scene);
  const isDue = !last || !scene.isPlaying || performance.now() - last.at > ANNOUNCE_EVERY_MS;
  if (isDue && !scene.running && text !== last?.text && (scene.local?.switcher.hasFocus || !isFigure))
    announced.set(scene, { text, at: performance.now() });
  return announced.get(scene)?.text ?? "";
}

/** Under a bare picture in which time passes: the clock, and what has just happened. */
export function narration(frame: Frame<Scene>): Drawn {
  const { scene, view, layers, lastEvent, isFigure } = frame;
  const { current, plays } = scene.playback;
  // It is there before the button is pressed, so that the button stays where it is.
  const offersPlay = scene.story.buttons.some(({ runs }) => /^play\b/im.test(runs));
  const hasClock = layers.has("clock") || plays.length > 0 || offersPlay;
  // A lesson has no foot, so its answers come here.
  if (isFigure && !hasClock) return nothing;
  const event = current && lastEvent && lastEvent.at > current.from ? lastEvent : undefined;
  const done = current ? (view.now - current.from) / Math.max(1, current.to - current.from) : 0;
  return html`<div class="narration" .style=${`--done:${done.toFixed(3)}`}>
    ${hasClock ? html`<time>${clock(view.now, view.start)}</time>` : nothing}
    ${current || isFigure ? html`<p class=${event?.isTrouble ? "warn" : ""}>${event?.text}</p>` : notice(frame)}
  </div>`;
}

export function notice(frame: Frame<ClusterScene>): TemplateResult {
  const { scene } = frame;
  const { running, isPlaying, local } = scene;
  const { progress, playback, autosave } = local ?? {};
  const doing = progress?.text ?? (scene.doing && "Running…");
  const isToldByClock = frame.isBare && playback?.plays.some(({ command }) => command === scene.notice?.command);
  const last = doing
    ? { command: scene.doing ?? "", text: doing, isError: false }
    : isToldByClock
      ? undefined
      : scene.notice;
  // What it took to set a figure up is no news.
  const event = frame.isBare && !last && !isPlaying && !playback?.current ? undefined : frame.lastEvent;
  const isEmpty = !last && !progress && !running && !autosave?.failure && !isPlaying;
  const readable = (text: string) =>
    text.replace(
      /^(It is )?(\d{4}-[\d-]+T[\d:.]+Z)/,
      (_, words = "", date: string) => words + clock(Date.parse(date), frame.view.start),
    );
  const whole = () => html`<pre class="answer">${last?.text.slice(0, 20_000)}</pre>`;
  const more = html`<button class="link" @click=${opens(scene, last?.command.slice(0, 60) ?? "", whole)}>Read all</button>`;
  const isCut =
    last &&
    !last.isError &&
    (last.text.includes("\n") || (last.command.length + last.text.length) * 6.5 > frame.width - 50);
  return html`<div class="notice ${isEmpty ? "empty" : ""} ${last?.isError ? "refused" : ""}">
    <p role="status" class=${last?.isError ? "bad" : ""}>${last ? html`<code>${last.command}</code> ${readable(last.text.split("\n")[0] ?? "")}` : nothing}</p>
    ${progress ? html`<progress aria-label=${progress.text} value=${progress.done ?? nothing}></progress>` : nothing}
    ${running ? html`<button class="danger cancel" @click=${() => running.abort()}>Cancel</button>` : isCut ? more : nothing}
    ${autosave?.failure ? html`<b class="bad unsaved">Not saved</b>` : nothing}
    <p class="event ${event?.isTrouble ? "warn" : ""}" aria-hidden="true">${event?.text}</p>
    <span class="unseen" aria-live="polite">${announcement(frame, event?.text ?? "")}</span>
  </div>`;
}
