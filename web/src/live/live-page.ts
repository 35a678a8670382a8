// The playground's views, put together for a server's cluster.
import { html, nothing, type TemplateResult } from "lit/html.js";
import { card, opens } from "../element/cards/card.js";
import type { Frame } from "../element/frame.js";
import { nodesOf } from "../element/nodes.js";
import { actions } from "../element/ui-state.js";
import { detail, toDetails } from "../element/views/detail.js";
import { notice } from "../element/views/notice.js";
import { layers } from "../element/views/picture.js";
import type { LiveScene } from "./live-scene.js";

const JUMPS = ["1h", "1d", "7d"];

/** Without a frame, nothing has been heard of the cluster yet. The last frame stays while the server is away. */
export function livePage(scene: LiveScene, frame: Frame<LiveScene> | undefined): TemplateResult {
  const { greeting, isSilent } = scene.link;
  const isAway = !greeting || isSilent;
  return html`<div class="page whole live ${scene.ui.isPanelTall ? "tall" : ""}">
    <header>
      <h1>Logarium</h1>
      <b class="presence ${isAway ? "away" : ""}">${isAway ? "Offline" : "Live"}</b>
      <code class="addresses" title="bootstrap.servers">${greeting?.brokers.join()}</code>
      <button ?disabled=${isAway} @click=${opens(scene, "More", () => moreCard(scene))}>More</button>
    </header>
    <div role="alert">${isAway && frame ? away(isSilent) : nothing}</div>
    ${frame ? cluster(frame, isAway) : html`<p class="first-step">Connecting to the server…</p>`}
  </div>`;
}

function away(isSilent: boolean): TemplateResult {
  return html`<div class="alert">
    <p><b>${isSilent ? "The server does not answer." : "The server has gone."}</b> This is the last that was seen of its cluster. The page comes back when the server does.</p>
  </div>`;
}

function cluster(frame: Frame<LiveScene>, isAway: boolean): TemplateResult {
  const { scene, view } = frame;
  const hasRealClient = nodesOf(view).some(({ clientId }) => clientId !== null);
  const invitation = html`<p class="first-step">
    Give your program <code>bootstrap.servers=${scene.link.greeting?.brokers[0]}</code>. It appears here once it writes or reads.
  </p>`;
  return html`<div class="body" ?inert=${isAway}>
      <div class="middle" role="group" aria-label="The cluster" tabindex="-1">
        ${hasRealClient || isAway ? nothing : invitation}
        <div class="scene"><div class="run">${layers(frame)}</div></div>
      </div>
      ${detail(frame)}
    </div>
    <div class="foot" ?inert=${isAway}>${notice(frame)}${calendar(frame)}</div>
    ${isAway ? nothing : card(scene, frame.cardContent)}`;
}

function calendar(frame: Frame<LiveScene>): TemplateResult {
  const { scene, view } = frame;
  const jump = (span: string) =>
    html`<button title="step ${span}: ages what is stored. No session expires." @click=${() => scene.run(`step ${span}`)}>+${span}</button>`;
  const now = new Date(view.now);
  const isToday = now.toDateString() === new Date().toDateString();
  return html`<div class="time" role="group" aria-label="Time">
    <div class="row buttons">${JUMPS.map(jump)}</div>
    <span class="clock">
      <time title=${now.toISOString()}>${isToday ? "" : `${now.toLocaleDateString("en", { month: "short", day: "numeric" })}, `}${now.toLocaleTimeString("en-GB")}</time>
      <small class="next" title=${view.due[0] ?? ""}>${view.due[0]}</small>
    </span>
    ${toDetails(frame)}
  </div>`;
}

function moreCard(scene: LiveScene): TemplateResult {
  return html`<p>Clients connect to these, with no TLS and no SASL:</p>
    <pre class="answer">bootstrap.servers=${scene.link.greeting?.brokers.join()}</pre>
    <label class="check"><input type="checkbox" .checked=${scene.ui.showsInternalTopics}
      @change=${() => scene.dispatch(actions.toggleInternalTopics())} />Draw the internal topics too</label>`;
}
