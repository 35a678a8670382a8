// The one place for detail. It is about what is selected, or else about the cluster.

import { keyed } from "lit/directives/keyed.js";
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ClusterView } from "../../engine/types.js";
import type { ClusterScene } from "../cluster-scene.js";
import { groupDiagrams } from "../diagrams/group.js";
import { indexDiagram } from "../diagrams/index.js";
import { keysDiagram } from "../diagrams/keys.js";
import { metricsDiagram } from "../diagrams/metrics.js";
import { quorumDiagram } from "../diagrams/quorum.js";
import { NARROW } from "../figure/estimate.js";
import type { Frame } from "../frame.js";
import { scriptedLayers } from "../layers.js";
import { nodesOf } from "../nodes.js";
import { select } from "../stage/selecting.js";
import { CLUSTER_PANELS, type Panel, type Subject, TABS, titleOf } from "../subject.js";
import { actions } from "../ui-state.js";
import { capitalised } from "../words.js";
import { bytes } from "./bytes.js";
import { consoleView } from "./console.js";
import { events } from "./events.js";
import { journey } from "./journey.js";
import { ledger } from "./ledger.js";
import { records } from "./records.js";
import { requests } from "./requests.js";
import { type Drawn, scroller } from "./widgets.js";

const VIEWS: Partial<Record<Panel, (frame: Frame<ClusterScene>) => TemplateResult>> = {
  bytes,
  records,
  events,
  ledger,
  metrics: metricsDiagram,
  requests,
  journey,
  quorum: quorumDiagram,
  group: groupDiagrams,
  keys: keysDiagram,
  index: indexDiagram,
  console: consoleView,
};

/** A real client's settings, partitioner and cached metadata cannot be seen. */
const OF_REAL_CLIENTS: readonly Panel[] = ["faults", "why", "requests"];

function tabsOf({ kind, name }: Subject, view: ClusterView): readonly Panel[] {
  const isClient = kind === "producer" || kind === "consumer";
  const isReal = isClient && nodesOf(view).some((node) => node.name === name && node.clientId !== null);
  return isReal ? OF_REAL_CLIENTS : TABS[kind];
}

export function detail(frame: Frame<ClusterScene>): Drawn {
  const { scene, isFigure, isBare, ownPanels, subject, openPanel: open } = frame;
  if (!open) return nothing;
  const isOwn = !subject && ownPanels.includes(open);
  const ofCluster = isBare ? [...new Set([...ownPanels, open])] : CLUSTER_PANELS;
  const offered: readonly Panel[] = subject ? tabsOf(subject, frame.view) : ofCluster;
  // What a lesson has opened is part of its page.
  const isScripted = !subject && !!scriptedLayers(scene.ui) && !scene.local?.ownFiles;
  const turnTo = (name: Panel) => (subject ? select(scene, subject, name) : scene.dispatch(actions.openPanel(name)));
  const tab = (name: Panel) => html`<button aria-pressed=${name === open} @click=${() => turnTo(name)}
    >${capitalised(name)}${name === "ledger" && frame.view.losses.length > 0 ? html` <b class="bad">!</b>` : nothing}</button>`;
  const close = () => scene.dispatch(actions.openPanel(undefined));
  const { isPanelTall, refusal } = scene.ui;
  const resize = html`<button class="quiet" @click=${() => scene.dispatch(actions.resizePanel(!isPanelTall))}>${isPanelTall ? "Shrink" : "Enlarge"}</button>`;
  const title = subject
    ? titleOf(subject)
    : scene.inspection && !scene.inspection.node && open === "bytes"
      ? "Your files"
      : "The cluster";
  // A title and two rows of tabs would take a third of a phone's sheet.
  const hasMenu = !subject && !isBare && frame.width < NARROW;
  const menu = html`<select aria-label="Details of the cluster" @change=${({ target }: Event) => turnTo((target as HTMLSelectElement).value as Panel)}>
    ${offered.map((name) => html`<option value=${name} .selected=${name === open}>${capitalised(name)}</option>`)}
  </select>`;
  const head = html`<div class="detail-head">
    ${hasMenu ? menu : html`${subject || !isBare ? html`<h2>${title}</h2>` : nothing}<div class="tabs">${offered.map(tab)}</div>`}
    ${isFigure ? nothing : resize}
    ${isOwn ? nothing : html`<button class="quiet" aria-label="Close the details" @click=${close}>✕</button>`}
  </div>`;
  const content =
    VIEWS[open]?.(frame) ??
    scroller(capitalised(open), "details", frame.details ?? html`<p class="hint">It is not there at this moment.</p>`);
  return html`<div class="detail ${isScripted ? "scripted" : ""}" role="group" aria-label="Details" tabindex="-1"
    @keydown=${({ key }: KeyboardEvent) => key === "Escape" && close()}>
    ${(isOwn || isScripted) && offered.length === 1 ? nothing : head}
    ${refusal ? html`<p class="refusal" role="alert">${refusal}</p>` : nothing}
    <div class="panel ${open}">${keyed(open === "bytes" ? open : `${open} ${title} ${subject?.other}`, content)}</div>
  </div>`;
}

/** The button that opens the cluster's tabs. */
export function toDetails({ scene, view }: Frame): TemplateResult {
  const toggle = () => scene.dispatch(actions.openPanel(scene.ui.panel && !scene.ui.subject ? undefined : "events"));
  return html`<button class="to-details" @click=${toggle}>Details${view.losses.length > 0 ? html` <b class="bad">!</b>` : nothing}</button>`;
}
