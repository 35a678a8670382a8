import lessons from "all:lessons";
import { html, type TemplateResult } from "lit/html.js";
import type { Scene } from "../scene.js";

export function lessonsCard(scene: Scene): TemplateResult {
  const item = ({ name, title }: (typeof lessons)[number]) =>
    html`<li><button class="link" aria-current=${name === scene.lesson} @click=${() => scene.switcher.go({ lesson: name })}>${title}</button></li>`;
  const list = (part: string) => html`<ol>${lessons.filter((lesson) => lesson.part === part).map(item)}</ol>`;
  return html`<p class="hint">Each takes a minute or two, on a cluster of its own. Yours waits for you.</p>
    <div class="catalogue">
      <div><h3>From the ground up</h3>${list("course")}</div>
      <div><h3>Incidents, and their cures</h3>${list("incidents")}</div>
    </div>`;
}
