// Where the cluster is saved, and the other workspaces in this browser.
import { html, nothing, type TemplateResult } from "lit/html.js";
import { deleteWorkspace, workspaceNames } from "../../engine/slot.js";
import { pick } from "../own-files.js";
import type { Scene } from "../scene.js";
import { field, form } from "../views/widgets.js";
import { exportWorkspace } from "../workspace-zip.js";
import { attemptFromCard, opens } from "./card.js";

export function workspacesCard(scene: Scene): () => TemplateResult {
  const { host, workspace } = scene;
  let names: string[] | undefined;
  if (host.savesWork) {
    workspaceNames().then(
      (found) => {
        names = found;
        scene.redraw();
      },
      () => {},
    );
  }
  const attempt = (work: () => Promise<unknown>) => () => attemptFromCard(scene, work);
  const fresh = (name: string) => {
    if (!/^[^\p{C}]{1,60}$/u.test(name)) throw new Error("Give it a name of up to 60 letters.");
    if (names?.includes(name)) throw new Error("There is a workspace of that name already.");
    return name;
  };
  const confirm = (name: string) => () =>
    html`<p>Its cluster and all its records are gone for good.</p>
    <button class="danger" @click=${attempt(() => deleteWorkspace(name))}>Delete it</button>`;
  const row = (name: string) => html`<li><span>${name}</span>
    ${
      name === workspace.slot?.name
        ? html`<small>open</small>`
        : html`
      <button aria-label="Open ${name}" @click=${() => host.go({ workspace: name }, host.home?.workspace.slot ? undefined : "again")}>Open</button>
      <button aria-label="Delete ${name}" @click=${opens(scene, `Delete ${name}?`, confirm(name))}>Delete</button>`
    }
  </li>`;
  const named = (label: string, caption: string, use: (name: string) => Promise<void>) =>
    form(label, field(caption, "name"), (read) => attempt(async () => use(fresh(read("name").trim())))());
  return () => html`<p>${
    scene.autosave.failure?.text ??
    (workspace.slot
      ? "Every node's files are kept in this browser. After a reload, the nodes restart from them."
      : "Nothing of this cluster is stored. It is gone when the page closes.")
  }</p>
    ${
      names
        ? html`<ul class="workspaces">${names.map(row)}</ul>
      ${host.hasUnsavedWork ? html`<p class="warn">${scene === host.home ? "Opening or starting another workspace discards what is not saved here." : "Your own cluster has work that is not saved. Saving this one, or opening or starting another, discards that."}</p>` : nothing}
      ${named("Save", "Save this cluster as", (name) => host.keep(scene, name))}
      ${named("Start", "Start a new one named", (name) => host.go({ workspace: name }))}`
        : nothing
    }
    <div class="form"><label>Import a zip<input type="file" accept=".zip" @change=${(event: Event) => pick(scene, event)} /></label></div>
    <button @click=${attempt(() => exportWorkspace(scene))}>Export as a zip</button>`;
}

export function startOverCard({ host }: Scene): TemplateResult {
  return html`<p>This discards the cluster and all its records.</p>
    <button class="danger" @click=${() => host.restart()}>Discard and start over</button>`;
}
