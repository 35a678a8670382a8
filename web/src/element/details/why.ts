// "Why?" The engine gives the reasons, and each setting that it names can be changed on the spot.
import { keyed } from "lit/directives/keyed.js";
import { html, type TemplateResult } from "lit/html.js";
import type { Lever } from "../../engine/types.js";
import type { Controls } from "../controls.js";
import { inWords, type Subject } from "../subject.js";
import { actions } from "../ui-state.js";
import { field, form } from "../views/widgets.js";
import { changedSetting } from "../words.js";
import { runFromPanel } from "./offers.js";

export function whyButton(scene: Controls, subject: Subject, label = "Why?"): TemplateResult {
  return html`<button class="link why" title="why ${inWords(subject)}" aria-label="${label} (${inWords(subject)})"
    @click=${() => scene.dispatch(actions.select(subject, "why"))}>${label}</button>`;
}

/** `subject` may also be as the command `why` takes it. */
export async function reasons(scene: Controls, subject: Subject | string): Promise<TemplateResult> {
  const seen = new Set<string>();
  const isNew = ({ command, name }: Lever) => !seen.has(command + name) && seen.add(command + name);
  const lever = ({ command, name, value }: Lever) =>
    keyed(
      `${name}=${value}`,
      form("Set", field(name, "value", value, "default"), (read) =>
        runFromPanel(scene, command + changedSetting(name, read("value").trim())),
      ),
    );
  const found = await scene.source.why(typeof subject === "string" ? subject : inWords(subject));
  const items = found.map(({ text, settings }) => html`<li><p>${text}</p>${settings.filter(isNew).map(lever)}</li>`);
  return html`<ul class="reasons">${items}</ul>`;
}
