// Touching something in the picture makes it the subject of the detail panel.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { CacheView, NodeView } from "../../engine/types.js";
import type { Controls } from "../controls.js";
import { scriptedLayers } from "../layers.js";
import { isSame, type Panel, type Subject } from "../subject.js";
import { actions } from "../ui-state.js";
import { countdown } from "../views/widgets.js";

export function select(scene: Controls, subject: Subject, panel?: Panel): void {
  scene.closeCard();
  scene.dispatch(actions.select(subject, panel));
  if (scene.ui.panel !== "bytes") return;
  const { kind, name, other, path, offset } = subject;
  if (kind === "node") void scene.inspect(name, "meta.properties");
  else if (other && path) void scene.inspect(other, path, kind === "record" ? offset : undefined);
}

/** A button with the name of a topic, a partition or a group. */
export function nameButton(scene: Controls, subject: Subject, label = subject.name): TemplateResult {
  return html`<button class="name" title=${label} aria-current=${isSame(scene.ui.subject, subject)} @click=${() => select(scene, subject)}>${label}</button>`;
}

export function healthOf({ state, status, faults }: NodeView): string {
  return state === "up" && (status || faults.length > 0) ? "troubled" : state;
}

/** Any process, with its state. Wires lead to it if it `isAnchor`. */
export function chip(scene: Controls, kind: Subject["kind"], node: NodeView, isAnchor = false): TemplateResult {
  const subject = { kind, name: node.name };
  const notes = [node.status, ...node.faults].filter(Boolean).join(", ");
  return html`<button class="chip ${healthOf(node)}" data-anchor=${isAnchor ? node.name : nothing}
    aria-current=${isSame(scene.ui.subject, subject)} @click=${() => select(scene, subject)}>
    ${node.name}${notes ? html` <small>${notes}</small>` : nothing}
    ${node.fencing?.isLate ? countdown(node.fencing, "fenced") : nothing}
  </button>`;
}

export function isHighlighted({ ui }: Controls, name: string): boolean {
  return [...ui.highlights, ...ui.pointedAt].some((target) => target.name === name);
}

/** It is nearly always true of some client, so a lesson tells it only of one that it points at. */
export function staleMetadata(
  scene: Controls,
  kind: "producer" | "consumer",
  node: NodeView,
  cache: CacheView,
): unknown {
  const isWanted = !scriptedLayers(scene.ui) || isHighlighted(scene, node.name);
  if (!cache.isStale || node.state !== "up" || !isWanted) return nothing;
  return html`<button class="link warn" @click=${() => select(scene, { kind, name: node.name }, "metadata")}>stale metadata</button>`;
}

/** At most `most`, in their order. Those in trouble and those that are selected or highlighted are the last to be left out. */
export function foremost<T extends { node: NodeView }>(scene: Controls, all: T[], most: number): T[] {
  const matters = ({ node }: T) =>
    Number(healthOf(node) !== "up") +
    2 * Number(scene.ui.subject?.name === node.name || isHighlighted(scene, node.name));
  const chosen = new Set(all.toSorted((one, other) => matters(other) - matters(one)).slice(0, most));
  return all.filter((each) => chosen.has(each));
}

/** Stands for the clients that are not drawn, and leads to any of them. */
export function others(scene: Controls, kind: "producer" | "consumer", hidden: { node: NodeView }[]): unknown {
  if (hidden.length === 0) return nothing;
  const choose = ({ target }: Event) => {
    const list = target as HTMLSelectElement;
    select(scene, { kind, name: list.value });
    list.selectedIndex = 0;
  };
  return html`<select class="others" aria-label="More ${kind}s" @change=${choose}>
    <option disabled selected>and ${hidden.length} more</option>${hidden.map(({ node }) => html`<option>${node.name}</option>`)}
  </select>`;
}
