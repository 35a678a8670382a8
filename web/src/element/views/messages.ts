// Requests and responses as dots that travel between the things that send and get them.
import { keyed } from "lit/directives/keyed.js";
import { html, type TemplateResult } from "lit/html.js";
import type { Dot } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import type { Scene } from "../scene.js";

/** A trip that is over sooner than this is only a flicker. */
const SHORTEST_TRIP_MS = 300;

const pending = new WeakMap<Scene, Dot[]>();

export function messages({ scene, view }: Frame<Scene>): TemplateResult {
  const { speed, isPlaying } = scene.player;
  const dots = view.messages.filter(({ totalMs }) => totalMs / speed >= SHORTEST_TRIP_MS);
  pending.set(scene, dots);
  const drawn = dots.map(
    ({ api, hasRecords }) => html`<i class=${hasRecords ? "loaded" : ""}><small>${api}</small></i>`,
  );
  return html`<div class="messages" aria-hidden="true">${keyed([view.now, dots.length, isPlaying].join(), drawn)}</div>`;
}

/** After drawing, when it is known where everything is. */
export function moveMessages(scene: Scene, root: ShadowRoot): void {
  const { speed, isPlaying } = scene.player;
  const layer = root.querySelector(".messages");
  const centre = (name: string) => {
    const box = root.querySelector(`.middle [data-node~="${CSS.escape(name)}"]`)?.getBoundingClientRect();
    const origin = layer?.getBoundingClientRect();
    return box && origin && { x: box.x + box.width / 2 - origin.x, y: box.bottom - origin.y };
  };
  for (const [at, { from, to, elapsedMs, totalMs }] of (pending.get(scene) ?? []).entries()) {
    const [dot, start, end] = [layer?.children[at] as HTMLElement | undefined, centre(from), centre(to)];
    if (!dot || !start || !end || (start.x === end.x && start.y === end.y) || dot.style.translate) continue;
    // Neighbours in a row are joined by an arc, which is deeper the further apart they are.
    const sag = (part: number) => 4 * part * (1 - part) * Math.min(60, Math.abs(end.x - start.x) / 4);
    const place = (part: number) =>
      `${start.x + (end.x - start.x) * part}px ${start.y + (end.y - start.y) * part + sag(part)}px`;
    const ahead = Array.from({ length: 9 }, (_, step) =>
      place((elapsedMs + ((totalMs - elapsedMs) * step) / 8) / totalMs),
    );
    Object.assign(dot.style, { translate: place((elapsedMs + 0.5) / totalMs), display: "block" });
    if (!isPlaying || matchMedia("(prefers-reduced-motion: reduce)").matches) continue;
    dot.animate({ translate: ahead }, { duration: (totalMs - elapsedMs) / speed, fill: "forwards" });
  }
}
