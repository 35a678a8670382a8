// A page's prediction, its goals and its hints.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { Scene } from "../scene.js";
import { marked, markedLabel } from "./marked.js";
import type { Drawn } from "./widgets.js";

/** It comes once the reader has seen what happens. */
export function verdictOnPrediction({ scriptPages, playback }: Scene): Drawn {
  if (!scriptPages.prediction) return nothing;
  const { answer, question } = scriptPages.prediction;
  const { correct } = question;
  if (playback.current || correct === null) return html`<div class="prediction">You said: ${marked(answer)}</div>`;
  return answer === correct
    ? html`<div class="prediction right" role="status">✓ You were right: ${marked(answer)}</div>`
    : html`<div class="prediction warn" role="status">✕ The answer is: ${marked(correct)}</div>`;
}

export function answers(all: string[], choose: (answer: string) => unknown): TemplateResult {
  const answer = (text: string) => html`<button @click=${() => choose(text)}>${markedLabel(text)}</button>`;
  return html`<div class="row offered answers" role="group" aria-label="Your prediction">${all.map(answer)}</div>`;
}

export function goals({ story, task }: Scene): Drawn {
  if (story.goals.length === 0) return nothing;
  const goal = ({ label }: { label: string }, at: number) =>
    html`<li class=${task.reached[at] ? "reached" : ""}><i role="img" aria-label=${task.reached[at] ? "Reached:" : "To do:"}></i><span>${marked(label)}</span></li>`;
  const hint = story.hints[task.shownHints - 1];
  return html`<div class="task ${task.isSolved ? "solved" : ""}">
    <ul aria-label="Goals">${story.goals.map(goal)}</ul>
    <div role="status">${task.isSolved ? html`<b class="right">Solved!</b>` : hint ? html`<small class="hint-text">${marked(hint.text)}</small>` : nothing}</div>
  </div>`;
}

export function hintButton({ story, task }: Scene): Drawn {
  const { hints } = story;
  if (task.isSolved || hints.length === 0) return nothing;
  if (task.shownHints < hints.length)
    return html`<button @click=${() => task.showHint()}>${task.shownHints > 0 ? "Next hint" : "Hint"}</button>`;
  const canSolve = hints.some(({ runs, sets }) => runs || sets);
  return canSolve ? html`<button @click=${() => task.solve()}>Show me</button>` : nothing;
}
