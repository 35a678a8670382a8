// Where the cluster is saved, and the other workspaces in this browser.
import { html, nothing, type TemplateResult } from "lit/html.js";
import { deleteWorkspace, workspaceNames } from "../../engine/locked-store.js";
import { keptItems } from "../keeping/kept-list.js";
import { deleteKept, isSameSource, listKept } from "../keeping/kept-store.js";
import { pick } from "../own-files.js";
import type { Scene } from "../scene.js";
import { field, form } from "../views/widgets.js";
import { exportWorkspace } from "../workspace-zip.js";
import { attemptFromCard, opens } from "./card.js";
import { keptList } from "./kept.js";

export function workspacesCard(scene: Scene): () => TemplateResult {
  const { switcher, keeper } = scene;
  const isOpen = (name: string) =>
    isSameSource(keeper.source, { kind: "workspace", name }) && !keeper.keptId && keeper.hasPlace;
  void switcher.refreshKept();
  let names: string[] | undefined;
  if (switcher.savesWork) {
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
    html`<p>Its cluster, its other futures and all their records are gone for good.</p>
    <button class="danger" @click=${attempt(() => deleteWithFutures(scene, name).finally(() => scene.keptLimit.relax()))}>Delete it</button>`;
  const row = (name: string) => html`<li><span>${name}</span>
    ${
      isOpen(name)
        ? html`<small>open</small>`
        : html`
      <button aria-label="Open ${name}" @click=${() => switcher.go({ workspace: name }, switcher.home?.keeper.whyCopy ? "again" : undefined)}>Open</button>
      <button aria-label="Delete ${name}" @click=${opens(scene, `Delete ${name}?`, confirm(name))}>Delete</button>`
    }
  </li>`;
  const named = (label: string, caption: string, use: (name: string) => Promise<void>) =>
    form(label, field(caption, "name"), (read) => attempt(async () => use(fresh(read("name").trim())))());
  const kept = () => {
    const items = keptItems(scene);
    return items.length > 0 ? html`<h3>Kept for you</h3>${keptList(scene, items, true)}` : nothing;
  };
  return () => html`<p>${whereItIs(scene)}</p>
    ${
      names
        ? html`<ul class="workspaces">${names.map(row)}</ul>
      ${named("Save", "Save this cluster as", (name) => switcher.keep(scene, name))}
      ${named("Start", "Start a new one named", (name) => switcher.go({ workspace: name }))}`
        : nothing
    }
    <div class="form"><label>Import a zip<input type="file" accept=".zip" @change=${(event: Event) => pick(scene, event)} /></label></div>
    <button @click=${attempt(() => exportWorkspace(scene))}>Export as a zip</button>
    ${kept()}`;
}

function whereItIs({ autosave, keeper }: Scene): string {
  if (autosave.failure) return autosave.failure.text;
  if (!keeper.mayStore) return "Nothing of this cluster is stored. It is gone when the page closes.";
  if (!keeper.hasPlace) return "Nothing of this cluster is stored yet. It will be kept once you act here.";
  const stored = "Every node's files are kept in this browser. After a reload, the nodes restart from them.";
  return keeper.keptId ? `${stored} To keep this cluster for good, save it under a name.` : stored;
}

async function deleteWithFutures({ switcher }: Scene, name: string): Promise<void> {
  await deleteWorkspace(name);
  switcher.deletedWorkspaces.add(name);
  const futures = (await listKept()).filter(({ source }) => isSameSource(source, { kind: "workspace", name }));
  // One that is open somewhere is refused, and stays.
  await Promise.allSettled(futures.map(({ id }) => deleteKept(id)));
}
