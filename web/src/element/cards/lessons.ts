import lessons from "all:lessons";
import { html, nothing, type TemplateResult } from "lit/html.js";
import { readProgress, writeProgress } from "../lesson/progress.js";
import type { Scene } from "../scene.js";

/** One that is done starts again. Any other goes on where it was left. */
export function openLessonAnew({ switcher }: Scene, name: string): Promise<void> {
  if (switcher.savesWork && readProgress(name)?.isDone) writeProgress(name, { page: 1, values: [] });
  return switcher.go({ lesson: name });
}

export function lessonsCard(scene: Scene): TemplateResult {
  const item = ({ name, title }: (typeof lessons)[number]) => {
    const progress = scene.switcher.savesWork ? readProgress(name) : undefined;
    const state = progress?.isDone
      ? html`<b class="right">✓ done</b>`
      : progress && progress.page > 1
        ? `page ${progress.page}`
        : nothing;
    return html`<li><button class="link" aria-current=${name === scene.lesson} @click=${() => openLessonAnew(scene, name)}>${title}</button> <small>${state}</small></li>`;
  };
  const list = (part: string) => html`<ol>${lessons.filter((lesson) => lesson.part === part).map(item)}</ol>`;
  return html`<p class="hint">Each takes a few minutes, on a cluster of its own. Yours waits for you.</p>
    <div class="catalogue">
      <div><h3>From the ground up</h3>${list("course")}</div>
      <div><h3>Incidents, for you to cure</h3>${list("incidents")}</div>
    </div>`;
}
