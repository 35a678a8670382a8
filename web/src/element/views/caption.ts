// What the script has to say, and its buttons and pages.
import lessons from "all:lessons";
import { html, nothing, type TemplateResult } from "lit/html.js";
import { futuresButton } from "../cards/kept.js";
import { playgroundUrl, shareLink } from "../links.js";
import type { Frame } from "./page.js";
import { action, type Drawn } from "./widgets.js";

export function caption(frame: Frame): Drawn {
  const { scene, isFigure } = frame;
  const { host, tour } = scene;
  const isVisit = scene === host.visit;
  if (!scene.caption && scene.buttons.length === 0 && tour.number === 0 && !isFigure && !isVisit) return nothing;
  const title = lessons.find(({ name }) => name === scene.lesson)?.title ?? (isVisit ? "A run from elsewhere" : "");
  const leave = html`<button class="link" @click=${() => host.goHome()}>Back to ${isFigure ? "the figure" : "my cluster"}</button>`;
  return html`<div class="caption">
    ${title && (!isFigure || (isVisit && host.home)) ? html`<div class="title"><h2>${title}</h2>${isVisit ? leave : nothing}</div>` : nothing}
    <p aria-live="polite">${scene.caption}</p>
    <div class="row">
      ${scene.buttons.map(({ label, runs }) => action(scene, label, runs))}
      ${tour.length > 1 ? pages(frame) : nothing} ${isFigure ? figureTools(frame) : nothing}
    </div>
  </div>`;
}

function pages({ scene, isFigure }: Frame): TemplateResult {
  const { tour, host } = scene;
  const sequel =
    scene.lesson && !isFigure ? lessons[lessons.findIndex(({ name }) => name === scene.lesson) + 1] : undefined;
  // A button that is disabled loses the focus, so these only say that they are.
  const turn = (go: () => unknown) => () => scene.running || go();
  const onward = () => (tour.hasNext ? tour.next() : sequel && host.go({ lesson: sequel.name }));
  return html`<span class="row pages">
    <button aria-disabled=${tour.number < 2} @click=${turn(() => tour.number > 1 && tour.back())}>Previous</button>
    <small>${tour.number} of ${tour.length}</small>
    <button class="primary" aria-disabled=${!tour.hasNext && !sequel} @click=${turn(onward)}>${tour.hasNext || !sequel ? "Next" : "Next lesson"}</button>
  </span>`;
}

function figureTools({ scene, controls }: Frame): TemplateResult {
  // The link is made only when it is about to be followed.
  const aim = ({ currentTarget }: Event) => {
    try {
      (currentTarget as HTMLAnchorElement).href = shareLink(scene);
    } catch (error) {
      scene.fail(error);
    }
  };
  const open = html`<a href=${playgroundUrl() ?? ""} target="_blank" rel="noopener" @pointerdown=${aim} @focus=${aim} @click=${aim}>Open in the playground</a>`;
  return html`<span class="row figure-tools">
    ${scene.host.savesWork && !controls.includes("timeline") ? futuresButton(scene) : nothing}
    ${controls.includes("reset") ? html`<button class="quiet" @click=${() => scene.host.reset()}>Reset</button>` : nothing}
    ${controls.includes("open") && playgroundUrl() ? open : nothing}
  </span>`;
}
