// Things that exist only while they move: a message on its way, and a record that is going.
import type { Point } from "./geometry.js";

/**
 * With so many tokens under way, one more would only hide them. The rarer a kind is, the later it is left out, so that a
 * rush of messages cannot crowd out a change of leader.
 */
const MOST_TOKENS = { batch: 80, signal: 80, ghost: 110, handover: 130 };

export interface Look {
  kind: keyof typeof MOST_TOKENS;
  className?: string;
  text?: string;
  hue?: number | undefined;
  width?: number;
}

export function showToken(layer: Element, look: Look, keyframes: Keyframe[], delay: number, duration: number): void {
  if (layer.childElementCount >= MOST_TOKENS[look.kind]) return;
  const token = document.createElement("i");
  token.className = `token ${look.kind} ${look.className ?? ""} ${look.hue === undefined ? "" : "keyed"}`;
  token.textContent = look.text ?? "";
  token.style.setProperty("--hue", String(look.hue ?? 0));
  if (look.width) token.style.width = `${look.width}px`;
  layer.append(token);
  const animation = token.animate(keyframes, { delay, duration, easing: "ease-in-out" });
  animation.onfinish = () => token.remove();
  animation.oncancel = () => token.remove();
}

export function placedAt({ x, y }: Point): string {
  return `translate(${x}px, ${y}px) translate(-50%, -50%)`;
}

/** Keyframes that pass through the points at an even speed. */
export function along(points: Point[]): Keyframe[] {
  let travelled = 0;
  const distances = points.map((point, at) => {
    const last = points[at - 1] ?? point;
    travelled += Math.hypot(point.x - last.x, point.y - last.y);
    return travelled;
  });
  return points.map((point, at) => ({
    transform: placedAt(point),
    opacity: 1,
    offset: travelled > 0 ? (distances[at] ?? 0) / travelled : null,
  }));
}
