// The one card that opens beside whatever was clicked.
import { keyed } from "lit/directives/keyed.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import { messageOf } from "../../engine/errors.js";
import type { Card, CardContent, Controls } from "../controls.js";

const MARGIN = 8;

/** A click handler that opens a card. */
export function opens(scene: Controls, title: string, body: Card["body"]): (event: Event) => void {
  return (event) => {
    const anchor = event.currentTarget as Element;
    // A card that is opened from a card takes its place.
    scene.openCard({ anchor: (anchor.closest(".card") && scene.card?.anchor) || anchor, title, body });
  };
}

/** Does something from a card, which closes if it went well and shows the error if not. */
export async function attemptFromCard(scene: Controls, work: () => Promise<unknown>): Promise<void> {
  const from = scene.card;
  const error = await work().then(() => undefined, messageOf);
  if (!from || scene.card !== from) return;
  if (error === undefined) scene.closeCard();
  else scene.openCard(Object.assign(from, { error }));
}

export function runFromCard(scene: Controls, command: string): Promise<void> {
  return attemptFromCard(scene, async () => {
    if (!(await scene.run(command))) throw new Error(scene.notice?.text);
  });
}

export function card(scene: Controls, cardContent: CardContent): unknown {
  const shown = scene.card;
  if (!shown) return nothing;
  const close = () => scene.card === shown && scene.closeCard();
  const content: TemplateResult = html`<div class="card" popover role="dialog" aria-label=${shown.title} tabindex="-1"
    @toggle=${(event: ToggleEvent) => event.newState === "closed" && close()}>
    <div class="card-head"><h2>${shown.title}</h2><button class="quiet" aria-label="Close" @click=${close}>✕</button></div>
    ${shown.error ? html`<p class="refusal" role="alert">${shown.error}</p>` : nothing}
    ${cardContent ?? html`<p class="hint">It is gone.</p>`}
  </div>`;
  return keyed(shown, content);
}

const anchors = new WeakMap<ShadowRoot, Element>();

/** After drawing: opens a new card and puts it beside its anchor, or gives the focus back when it has closed. */
export function settleCard(scene: Controls, root: ShadowRoot): void {
  const element = root.querySelector<HTMLElement>(".card");
  if (!element || !scene.card) {
    if (document.activeElement === document.body)
      (anchors.get(root) as HTMLElement | undefined)?.focus({ preventScroll: true });
    anchors.delete(root);
    return;
  }
  if (!anchors.has(root) || !element.style.left) {
    anchors.set(root, scene.card.anchor);
    element.showPopover();
    element.focus({ preventScroll: true });
  }
  const [anchor, { width, height }] = [scene.card.anchor.getBoundingClientRect(), element.getBoundingClientRect()];
  const { clientWidth, clientHeight } = document.documentElement;
  const top = anchor.bottom + height + MARGIN < clientHeight ? anchor.bottom + 4 : anchor.top - height - 4;
  element.style.left = `${Math.max(MARGIN, Math.min(anchor.left, clientWidth - width - MARGIN))}px`;
  element.style.top = `${Math.max(MARGIN, Math.min(top, clientHeight - height - MARGIN))}px`;
}
