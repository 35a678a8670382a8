// The latest requests and responses between two parties. Each opens to its fields.
import { repeat } from "lit/directives/repeat.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { MessageView } from "../../engine/types.js";
import type { Frame } from "../frame.js";
import { nodesOf } from "../nodes.js";
import { actions } from "../ui-state.js";
import { clock } from "../words.js";
import { scroller, table } from "./widgets.js";

export function requests({ scene, view, requests: all = [] }: Frame): TemplateResult {
  const { parties, showsKeepAlives } = scene.ui;
  const [one, other] = parties;
  const names = [...new Set(["", ...nodesOf(view).map(({ name }) => name), ...parties])];
  const party = (label: string, chosen: string, choose: (name: string) => [string, string]) =>
    html`<label>${label}<select @change=${({ target }: Event) => scene.dispatch(actions.chooseParties(...choose((target as HTMLSelectElement).value)))}>
      ${names.map((name) => html`<option value=${name} .selected=${name === chosen}>${name || "anyone"}</option>`)}
    </select></label>`;
  const item = ({ at, from, to, api, version, isResponse, fields }: MessageView) => {
    const [, error] = fields.find(([name, value]) => name === "error_code" && value !== "NONE") ?? [];
    return html`<details>
      <summary>
        <b>${api}${isResponse ? " response" : nothing}</b> ${from} → ${to} ${error ? html`<span class="bad">${error}</span>` : nothing}
        <time>${clock(at, view.start).slice(-8)}.${String(at % 1000).padStart(3, "0")}</time>
      </summary>
      ${table(["Field", `Version ${version}`], fields)}
    </details>`;
  };
  const list = repeat(all, ({ serial }) => serial, item);
  return html`<div class="form">${party("Between", one, (name) => [name, other])}${party("and", other, (name) => [one, name])}</div>
    <label class="check"><input type="checkbox" .checked=${showsKeepAlives}
      @change=${() => scene.dispatch(actions.toggleKeepAlives())} />Heartbeats and empty fetches too, from now on</label>
    ${scroller("Requests, newest first", "exchanges", all.length > 0 ? list : html`<p class="hint">None is remembered yet.</p>`)}`;
}
