// All that is drawn of one run: the stage, and the diagrams that a script has chosen as layers.
import { html, nothing, type TemplateResult } from "lit/html.js";
import type { RecordView } from "../../engine/types.js";
import { groupDiagrams } from "../diagrams/group.js";
import { indexDiagram } from "../diagrams/index.js";
import { keysDiagram } from "../diagrams/keys.js";
import { metricsDiagram } from "../diagrams/metrics.js";
import { quorumDiagram } from "../diagrams/quorum.js";
import type { Frame } from "../frame.js";
import { DIAGRAMS, type Diagram } from "../layers.js";
import type { Run } from "../lesson/comparison.js";
import { plainText } from "../lesson/markup.js";
import type { Scene } from "../scene.js";
import { legend } from "../stage/legend.js";
import { stage } from "../stage/stage.js";
import { hue } from "../words.js";
import { tallies } from "./ledger.js";
import { data } from "./records.js";
import type { Drawn } from "./widgets.js";

const MOST_ANSWERED_RECORDS = 5;

const DIAGRAM_VIEWS: Record<Diagram, (frame: Frame, isLayer: boolean) => TemplateResult> = {
  group: groupDiagrams,
  quorum: quorumDiagram,
  keys: keysDiagram,
  index: indexDiagram,
  ledger: tallies,
  metrics: metricsDiagram,
};

export interface RunFrame {
  run: Run;
  frame: Frame;
}

export function layers(frame: Frame): unknown[] {
  // A diagram in the picture is about the cluster, whatever is selected.
  const diagram = (name: Diagram) =>
    html`<div class="layer">${DIAGRAM_VIEWS[name]({ ...frame, subject: undefined }, true)}</div>`;
  return [stage(frame), ...DIAGRAMS.map((name) => (frame.layers.has(name) ? diagram(name) : nothing)), legend(frame)];
}

export function picture(frame: Frame<Scene>, runs: RunFrame[]): Drawn {
  const { scene } = frame;
  const { comparison } = scene;
  if (!comparison || runs.length === 0) {
    const parts = [...layers(frame), lastAnswer(scene)];
    return parts.every((part) => part === nothing)
      ? nothing
      : html`<div class="scene"><div class="run">${parts}</div></div>`;
  }
  const column = ({ run, frame }: RunFrame) => {
    const title = [plainText(comparison.choice.label), run.value].filter(Boolean).join(": ");
    const lookAt = () => {
      comparison.lookedAt = run;
    };
    return html`<div class="run" role="group" aria-label=${title} @click=${{ handleEvent: lookAt, capture: true }}>
      <h2>${title}</h2>${run.problem ? html`<p class="refusal">${run.problem}</p>` : nothing}${layers(frame)}
    </div>`;
  };
  return html`<div class="scene compared">${runs.map(column)}</div>`;
}

/** What `highlight last` points at. */
function lastAnswer({ ui, lastAnswer }: Scene): Drawn {
  if (!lastAnswer || ![...ui.highlights, ...ui.pointedAt].some(({ kind }) => kind === "last")) return nothing;
  const { command, text, records, error } = lastAnswer;
  const row = ({ offset, key, value }: RecordView) => html`<li>
    <span class="record ${key ? "keyed" : ""}" .style=${`--hue:${hue(typeof key === "string" ? key : "")}`}>${offset}</span>
    <span>${key === null ? nothing : html`<b>${data(key)}</b> `}${data(value)}</span>
  </li>`;
  const hidden = records.length - MOST_ANSWERED_RECORDS;
  return html`<div class="layer"><div class="last-answer box">
    <code>${command}</code><p class=${error ? "bad" : ""}>${text.split("\n")[0]}</p>
    <ol>${records.slice(0, MOST_ANSWERED_RECORDS).map(row)}</ol>${hidden > 0 ? html`<small>and ${hidden} more</small>` : nothing}
  </div></div>`;
}
