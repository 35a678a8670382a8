// The run as a link, and as a script to keep or to edit.
import { html, type TemplateResult } from "lit/html.js";
import { messageOf } from "../../engine/errors.js";
import { download } from "../download.js";
import { shareLink } from "../links.js";
import type { Scene } from "../scene.js";
import { copyable } from "../views/widgets.js";
import { exportWorkspace } from "../workspace-zip.js";
import { attemptFromCard } from "./card.js";

/** It is of the moment at which it opens. */
export function shareCard(scene: Scene): () => TemplateResult {
  scene.player.pause();
  let script = scene.engine.script();
  let link: TemplateResult;
  try {
    link = html`<p>This link replays the run up to this moment, and shows what you are looking at. It holds the whole run, so nothing is uploaded.</p>
      ${copyable("Link", shareLink(scene), 2)}`;
  } catch (error) {
    link = html`<p>${messageOf(error)}</p>
      <button @click=${() => attemptFromCard(scene, () => exportWorkspace(scene))}>Export as a zip</button>`;
  }
  const run = () =>
    attemptFromCard(scene, async () => {
      // Pasted settings may hold secrets, which must not get into the address.
      if (scene.engine.isForeign(script)) await scene.perform(script, { afresh: true });
      else void scene.switcher.go({ run: scene.workspace.bindings.encodeLink(script, "{}") });
    });
  const onInput = ({ target }: Event) => {
    script = (target as HTMLTextAreaElement).value;
  };
  const content = html`<div class="wide">${link}</div>
    <label class="text">Script<textarea rows="9" spellcheck="false" autocapitalize="off" wrap="off" .value=${script} @input=${onInput}></textarea></label>
    <div class="row">
      <button @click=${run}>Run it afresh</button>
      <button @click=${() => download("run.scenario", new Blob([`${script}\n`]))}>Download</button>
      <small>Or, in a terminal: <code>logarium run run.scenario</code></small>
    </div>`;
  return () => content;
}
