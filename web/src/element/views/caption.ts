// What the script has to say, and its buttons and pages.
import lessons from "all:lessons";
import { html, nothing, type TemplateResult } from "lit/html.js";
import { futuresButton } from "../cards/kept.js";
import type { Frame } from "../frame.js";
import { playgroundUrl, shareLink } from "../links.js";
import type { Scene } from "../scene.js";
import { action, type Drawn } from "./widgets.js";

export function caption(frame: Frame<Scene>): Drawn {
  const { scene, isFigure } = frame;
  const { switcher, scriptPages } = scene;
  const isVisit = scene === switcher.visit;
  if (!scene.caption && scene.buttons.length === 0 && scriptPages.number === 0 && !isFigure && !isVisit) return nothing;
  const title = lessons.find(({ name }) => name === scene.lesson)?.title ?? (isVisit ? "A run from elsewhere" : "");
  const leave = html`<button class="link" @click=${() => switcher.goHome()}>Back to ${isFigure ? "the figure" : "my cluster"}</button>`;
  return html`<div class="caption">
    ${title && (!isFigure || (isVisit && switcher.home)) ? html`<div class="title"><h2>${title}</h2>${isVisit ? leave : nothing}</div>` : nothing}
    <p aria-live="polite">${scene.caption}</p>
    <div class="row">
      ${scene.buttons.map(({ label, runs }) => action(scene, label, runs))}
      ${scriptPages.length > 1 ? pages(frame) : nothing} ${isFigure ? figureTools(frame) : nothing}
    </div>
  </div>`;
}

function pages({ scene, isFigure }: Frame<Scene>): TemplateResult {
  const { scriptPages, switcher } = scene;
  const sequel =
    scene.lesson && !isFigure ? lessons[lessons.findIndex(({ name }) => name === scene.lesson) + 1] : undefined;
  // A button that is disabled loses the focus, so these only say that they are.
  const turn = (go: () => unknown) => () => scene.running || go();
  const onward = () => (scriptPages.hasNext ? scriptPages.next() : sequel && switcher.go({ lesson: sequel.name }));
  return html`<span class="row pages">
    <button aria-disabled=${scriptPages.number < 2} @click=${turn(() => scriptPages.number > 1 && scriptPages.back())}>Previous</button>
    <small>${scriptPages.number} of ${scriptPages.length}</small>
    <button class="primary" aria-disabled=${!scriptPages.hasNext && !sequel} @click=${turn(onward)}>${scriptPages.hasNext || !sequel ? "Next" : "Next lesson"}</button>
  </span>`;
}

function figureTools({ scene, controls }: Frame<Scene>): TemplateResult {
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
    ${scene.switcher.savesWork && !controls.includes("timeline") ? futuresButton(scene) : nothing}
    ${controls.includes("reset") ? html`<button class="quiet" @click=${() => scene.switcher.reset()}>Reset</button>` : nothing}
    ${controls.includes("open") && playgroundUrl() ? open : nothing}
  </span>`;
}
