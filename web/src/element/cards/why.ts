// "Why?" The engine gives the reasons, and each setting that it names can be changed on the spot.
import { keyed } from "lit/directives/keyed.js";
import { html, type TemplateResult } from "lit/html.js";
import type { Lever } from "../../engine/types.js";
import type { Controls } from "../controls.js";
import { field, form } from "../views/widgets.js";
import { option } from "../words.js";
import { opens } from "./card.js";

/** `subject` is as the command `why` takes it. */
export function whyButton(scene: Controls, subject: string, label = "Why?"): TemplateResult {
  return html`<button class="link why" title="why ${subject}" aria-label="${label} (${subject})"
    @click=${opens(scene, `Why: ${subject}`, () => whyCard(scene, subject))}>${label}</button>`;
}

async function whyCard(scene: Controls, subject: string): Promise<TemplateResult> {
  const change = async ({ command, name }: Lever, value: string) => {
    const isFine = await scene.run(`${command}${option(name, value.trim())}`);
    if (scene.card) scene.openCard(Object.assign(scene.card, { error: isFine ? undefined : scene.notice?.text }));
  };
  const seen = new Set<string>();
  const isNew = ({ command, name }: Lever) => !seen.has(command + name) && seen.add(command + name);
  const lever = (each: Lever) =>
    keyed(
      each.name,
      form("Set", field(each.name, "value", each.value), (read) => change(each, read("value"))),
    );
  const reasons = (await scene.source.why(subject)).map(
    ({ text, settings }) => html`<li><p>${text}</p>${settings.filter(isNew).map(lever)}</li>`,
  );
  return html`<ul class="reasons">${reasons}</ul>`;
}
