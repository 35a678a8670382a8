// What a script has to say and to offer: its caption, its controls, its task, and the way through its pages.
import lessons from "all:lessons";
import { repeat } from "lit/directives/repeat.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import { opens } from "../cards/card.js";
import { futuresButton } from "../cards/kept.js";
import { lessonsCard, openLessonAnew } from "../cards/lessons.js";
import type { Frame } from "../frame.js";
import { readProgress } from "../lesson/progress.js";
import { playgroundUrl, shareLink } from "../links.js";
import type { Scene } from "../scene.js";
import { marked, markedLabel } from "./marked.js";
import { control } from "./script-controls.js";
import { answers, goals, hintButton, verdictOnPrediction } from "./task.js";
import type { Drawn } from "./widgets.js";

const isDrawn = (part: unknown): boolean => part !== nothing;

export function guide(frame: Frame<Scene>): Drawn {
  const { scene, isFigure } = frame;
  const { story, scriptPages, playback } = scene;
  const { question } = story;
  const button = ({ label, runs }: (typeof story.buttons)[number]) =>
    html`<button title=${runs} @click=${() => scene.task.attempt(runs, label)}>${markedLabel(label)}</button>`;
  const controls = story.controls.filter(({ name }) => name !== story.compared);
  const sliders = repeat(
    controls,
    ({ name }) => name,
    (each) =>
      control(each, scriptPages.values.get(each.name) ?? each.value, (value) =>
        scriptPages.setControl(each.name, value),
      ),
  );
  const isAsking = question && scriptPages.prediction?.question !== question;
  const tools: Drawn[] = [hintButton(scene), replayButton(scene), ...(isFigure ? figureTools(frame) : [])];
  const hasPages = scriptPages.length > 1;
  const hasFootRow = hasPages || story.buttons.length > 0 || tools.some(isDrawn);
  // With pages, the script's buttons get a row of their own.
  const buttons = html`<div class="row offered">${story.buttons.map(button)}</div>`;
  const parts = [
    verdictOnPrediction(scene),
    story.caption ? words(scene) : nothing,
    scene.isGreeting && !isFigure ? invitation(scene) : nothing,
    question ? html`<div class="question">${marked(question.text)}</div>` : nothing,
    isAsking ? answers(question.answers, (answer) => scene.running || scriptPages.predict(answer)) : nothing,
    controls.length > 0 ? html`<div class="controls">${sliders}</div>` : nothing,
    goals(scene),
    hasPages && story.buttons.length > 0 ? buttons : nothing,
    hasFootRow
      ? html`<div class="row ways">${hasPages ? pages(frame, tools) : [story.buttons.map(button), tools]}</div>`
      : nothing,
  ];
  return parts.some(isDrawn) ? html`<div class="caption ${playback.current ? "playing" : ""}">${parts}</div>` : nothing;
}

/** It has room for each caption that comes while it plays, so that nothing moves under the reader's finger. */
function words({ story, playback }: Scene): TemplateResult {
  const shown = playback.current?.caption ?? story.caption;
  const others = playback.current ? [story.caption, ...playback.plays.map(({ caption }) => caption)] : [];
  const room = (text: string) => html`<span class="room" aria-hidden="true" data-text=${text}></span>`;
  return html`<div class="words"><p aria-live="polite">${marked(shown)}</p>${others.map(room)}</div>`;
}

/** For someone who has opened no lesson yet. */
function invitation(scene: Scene): Drawn {
  const [first] = lessons;
  if (!first || lessons.some(({ name }) => readProgress(name))) return nothing;
  return html`<button class="link invitation" @click=${() => openLessonAnew(scene, first.name)}>New to Kafka? Start lesson one</button>`;
}

/** On a page with a task, it takes back what the reader has tried. Otherwise it shows what was played again. */
function replayButton(scene: Scene): Drawn {
  const { story, scriptPages, playback } = scene;
  if (playback.current) return html`<button class="replay" @click=${() => playback.stop()}>Skip</button>`;
  if (story.goals.length > 0 && scriptPages.number > 0 && scriptPages.isChanged)
    return html`<button class="replay" @click=${() => scene.running || scriptPages.restartPage()}>Try again</button>`;
  if (playback.plays.length === 0) return nothing;
  return html`<button class="replay" @click=${() => scene.running || playback.start()}>Replay</button>`;
}

function pages({ scene, isFigure }: Frame<Scene>, tools: Drawn[]): TemplateResult {
  const { scriptPages, story, task } = scene;
  const { number, length, hasNext } = scriptPages;
  const ending = scene.lesson && !isFigure ? wayOutOfLesson(scene) : undefined;
  // A button that is disabled loses the focus, so these only say that they are.
  const turn = (go: (event: Event) => unknown) => (event: Event) => scene.running || go(event);
  const onward = (event: Event) => (scriptPages.hasNext ? scriptPages.next() : ending?.go(event));
  // The reader may go on without answering or solving, but is not led to.
  const hasSomethingToDo = story.question || (story.goals.length > 0 && !task.isSolved);
  return html`<span class="row pages">
    <button class="previous" aria-label="Previous" aria-disabled=${number < 2} @click=${turn(() => scriptPages.number > 1 && scriptPages.back())}><span>Previous</span></button>
    ${tools}<small>${number} of ${length}</small>
    <button class="onward ${hasSomethingToDo ? "" : "primary"}" aria-disabled=${!hasNext && !ending} @click=${turn(onward)}>${hasNext || !ending ? "Next" : ending.label}</button>
  </span>`;
}

/** The last lesson leads to the list, which shows what is still to do. */
function wayOutOfLesson(scene: Scene): { label: string; go(event: Event): unknown } {
  const sequel = lessons[lessons.findIndex(({ name }) => name === scene.lesson) + 1];
  if (sequel) return { label: "Next lesson", go: () => openLessonAnew(scene, sequel.name) };
  return { label: "All lessons", go: opens(scene, "Lessons", () => lessonsCard(scene)) };
}

function figureTools({ scene, controls, hasUsualControls }: Frame<Scene>): Drawn[] {
  const { switcher, keeper, scriptPages, story } = scene;
  // The link is made only when it is about to be followed.
  const aim = ({ currentTarget }: Event) => {
    try {
      (currentTarget as HTMLAnchorElement).href = shareLink(scene);
    } catch (error) {
      scene.fail(error);
    }
  };
  const open = html`<a class="tool" href=${playgroundUrl() ?? ""} target="_blank" rel="noopener" @pointerdown=${aim} @focus=${aim} @click=${aim}>Open in the playground</a>`;
  const isVisit = scene === switcher.visit;
  const hasWorkToUndo = isVisit || (keeper.hasOwnWork && scriptPages.length < 2 && story.goals.length === 0);
  const hasReset = controls.includes("reset") || (hasUsualControls && hasWorkToUndo);
  return [
    switcher.savesWork && !controls.includes("timeline") ? futuresButton(scene) : nothing,
    isVisit && switcher.home
      ? html`<button class="link tool" @click=${() => switcher.goHome()}>Back to the figure</button>`
      : nothing,
    hasReset ? html`<button class="quiet tool" @click=${() => switcher.reset()}>Reset</button>` : nothing,
    controls.includes("open") && playgroundUrl() ? open : nothing,
  ];
}
