// The inspector: a file's bytes beside their fields, each leading to the other.

import { html, nothing, type TemplateResult } from "lit/html.js";
import type { FileView, Spot } from "../../engine/types.js";
import type { ClusterScene } from "../cluster-scene.js";
import { whyButton } from "../details/why.js";
import type { Frame } from "../frame.js";
import { INNERMOST, type Inspection, spotAt } from "../inspection.js";
import { subjectInFile } from "../subject.js";
import { actions } from "../ui-state.js";
import { toolbar } from "./bytes-toolbar.js";
import { fields } from "./fields.js";
import { hex } from "./hex.js";
import { recovery } from "./recovery.js";
import { verdict } from "./verdict.js";
import type { Drawn } from "./widgets.js";

export function bytes(frame: Frame<ClusterScene>): TemplateResult {
  const { inspection } = frame.scene;
  if (!inspection) return html``;
  const { page, node, spot } = inspection;
  const guidance = guide(inspection);
  const about = page && (transaction(inspection) ?? [page.about, frame.fileNote].filter(Boolean).join(" "));
  return html`${verdict(frame, inspection)}${recovery(frame)}${toolbar(frame, inspection)}
    <div class="note" role="status">${guidance} ${questions(frame, inspection)} ${guidance ? nothing : page === null ? `${node} no longer has ${spot.path}.` : about}</div>
    ${page ? halves(frame, inspection, page) : nothing}`;
}

/** What can be asked about the segment, and about the record that is selected. */
function questions({ scene }: Frame<ClusterScene>, { node, spot, page }: Inspection): Drawn {
  const segment = node && page && subjectInFile(node, spot.path, null);
  if (!segment) return nothing;
  const record = page.recordOffset === null ? undefined : subjectInFile(node, spot.path, page.recordOffset);
  const follow =
    record &&
    html` · <button class="link why" @click=${() => scene.dispatch(actions.select(record, "journey"))}>Follow record ${record.offset}</button>`;
  return html`${whyButton(scene, segment, "Why is it still here?")}${follow}<br />`;
}

function transaction(inspection: Inspection): TemplateResult | undefined {
  if (!inspection.transaction) return undefined;
  const { text, firstBatch, marker } = inspection.transaction;
  const link = (label: string, spot: Spot | null) =>
    spot && html`<button class="link why" @click=${() => inspection.go(spot)}>${label}</button>`;
  return html`<span>${text}</span> ${link("Its first batch", firstBatch)} ${link("Its marker", marker)}`;
}

function halves(
  { width, isFigure, scene }: Frame<ClusterScene>,
  inspection: Inspection,
  page: FileView,
): TemplateResult {
  const isBesideStage = !isFigure && !scene.ui.isPanelTall && width >= 1000;
  const [{ spot }, perRow] = [inspection, width < 600 || isBesideStage ? 8 : 16];
  const stored = hex("Bytes", page.hex, spot.position, perRow, (position) =>
    inspection.go(spotAt(spot.path, position, INNERMOST)),
  );
  const unpacked =
    page.unpacked &&
    html`<p class="hint">The records, decompressed.
      <button class="link" @click=${() => inspection.go(spotAt(spot.path, spot.position, INNERMOST))}>Show the stored bytes</button></p>
    ${hex("Decompressed bytes", page.unpacked, spot.inner ?? 0, perRow, (inner) => inspection.go({ ...spot, inner, depth: INNERMOST }))}`;
  return html`<div class="split"><div class="raw">${unpacked ?? stored}</div>${fields(inspection, page.fields)}</div>`;
}

/** What the last question came to, if there is anything to say. */
function guide(inspection: Inspection): Drawn | string | undefined {
  const { steps, step, message, isBusy } = inspection;
  if (message) return message;
  if (isBusy && !inspection.node)
    return html`<span class="cancel">Reading… <button class="link" @click=${() => inspection.cancel()}>Cancel</button></span>`;
  if (steps.length === 0) return undefined;
  const isLast = step === steps.length - 1;
  return html`<button ?disabled=${step === 0} aria-label="Step before" @click=${() => inspection.showStep(step - 1)}>‹</button>
    <button @click=${() => inspection.showStep(isLast ? 0 : step + 1)}>${isLast ? "How was it found?" : "Next step ›"}</button>
    <b>${step + 1} of ${steps.length}</b> ${steps[step]?.text}`;
}

/** Scrolls the two halves, and nothing around them. The keyboard follows the selection. */
export function revealSelection(root: ShadowRoot, hadFocus: boolean): void {
  for (const half of root.querySelectorAll(".hex, .fields")) {
    const [box, mark] = [
      half.getBoundingClientRect(),
      (half.querySelector(".cursor") ?? half.querySelector(".selected"))?.getBoundingClientRect(),
    ];
    if (mark && (mark.top < box.top || mark.bottom > box.bottom)) half.scrollTop += mark.top - box.top - 24;
  }
  if (hadFocus) root.querySelector<HTMLElement>(".fields .selected")?.focus({ preventScroll: true });
}
