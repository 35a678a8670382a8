// The metrics as charts, on the timeline's axis. Touching a chart finds its nearest change, and tells what caused that.

import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ClusterScene } from "../cluster-scene.js";
import type { Frame } from "../frame.js";
import { actions } from "../ui-state.js";
import { scroller } from "../views/widgets.js";
import { clock, size } from "../words.js";

/** As a layer it has those that are highlighted, or else this many of those that have moved. */
const MOST_IN_A_LAYER = 3;
const IS_TROUBLE = /Partition|Unclean/;

function inWords(name: string, value: number): string {
  if (/bytes|disk/i.test(name)) return size(value) + (name.endsWith("PerSec") ? "/s" : "");
  return value.toLocaleString("en") + (name.endsWith("Ms") ? " ms" : "");
}

/** The step nearest to a point. In a chart that moves all the time, a larger step counts as nearer. */
function nearestChange(values: number[], point: number): number {
  const peak = Math.max(1, ...values);
  const weights = values.map(
    (value, at) => Math.abs(value - (values[at - 1] ?? value)) / peak / (Math.abs(at - point) + 3) ** 2,
  );
  return weights.lastIndexOf(Math.max(...weights));
}

export function metricsDiagram(frame: Frame, isLayer = false): TemplateResult {
  const { scene, view, metrics: { times, charts } = { times: [], charts: [] } } = frame;
  const last = times.length - 1;
  const shown = frame.isInPast
    ? Math.max(
        0,
        times.findIndex((time) => time >= view.now),
      )
    : last;
  const { metricChange, highlights, pointedAt } = scene.ui;
  const mark = (kind: string, point: number) => html`<i class=${kind} .style=${`left:${(100 * point) / last}%`}></i>`;
  const chart = ([name, values]: (typeof charts)[number]) => {
    const [peak, value = 0] = [Math.max(...values), values[shown]];
    const y = (each: number) => (30 - (29 * each) / Math.max(1, peak)).toFixed(1);
    const steps = values.map((each, at) =>
      each === values[at - 1] ? "" : `L${at} ${y(values[at - 1] ?? 0)}L${at} ${y(each)}`,
    );
    const explain = ({ currentTarget, clientX, detail }: MouseEvent) => {
      const { left, width } = (currentTarget as Element).getBoundingClientRect();
      // A key press has no place, and asks about the moment that is shown.
      const point = nearestChange(values, detail ? (last * (clientX - left)) / width : shown);
      scene.dispatch(actions.explainMetric({ name, from: times[point - 1] ?? 0, to: times[point] ?? 0 }));
    };
    const change = metricChange?.name === name ? metricChange : undefined;
    const drawing = html`<button class="plot" aria-label="What changed ${name}?" @click=${explain}>
      <svg class="spark" viewBox="0 0 ${last} 31" preserveAspectRatio="none" aria-hidden="true"><path d="M0 30${steps.join("")}L${last} ${y(values[last] ?? 0)}L${last} 30" /></svg>
      ${frame.isInPast ? mark("now", shown) : nothing}${
        change
          ? mark(
              "change",
              times.findIndex((time) => time >= change.to),
            )
          : nothing
      }
    </button>`;
    return html`<li class=${IS_TROUBLE.test(name) ? "trouble" : ""} data-metric=${name}>
      <p><code>${name}</code> <b class=${IS_TROUBLE.test(name) && value > 0 ? "bad" : ""}>${inWords(name, value)}</b>
        ${peak > value ? html`<small>peak ${inWords(name, peak)}</small>` : nothing}</p>
      ${peak > 0 ? drawing : nothing}${change ? cause(frame) : nothing}
    </li>`;
  };
  const named = charts.filter(([name]) => [...highlights, ...pointedAt].some((target) => target.name === name));
  const moved = charts.filter(([, values]) => values.some(Boolean));
  const ofLayer = named.length > 0 ? named : moved.slice(0, MOST_IN_A_LAYER);
  const all = [...moved, ...charts.filter((each) => !moved.includes(each))];
  const list = html`<ul class="metrics">${(isLayer ? ofLayer : all).map(chart)}</ul>`;
  const hint = html`<p class="hint">From ${clock(times[0] ?? 0, view.start)} to ${clock(times[last] ?? 0, view.start)}. Touch a change to see its cause.</p>`;
  return isLayer ? list : scroller("Metrics", "drawing", html`${hint}${list}`);
}

function cause({ scene, view, metricCause, isBare }: Frame): TemplateResult {
  if (!metricCause) return html`<p role="status">No event that is still remembered explains it.</p>`;
  const { at, text, event } = metricCause;
  const travel = (scene as ClusterScene).local?.travel;
  const goThere = () =>
    travel?.toStop(travel.timeline.stops.findIndex((stop, index, all) => stop.at >= at || index === all.length - 1));
  return html`<p role="status"><time>${clock(at, view.start)}</time> ${text}
    ${event === null || isBare ? nothing : html`<button class="link" @click=${() => scene.dispatch(actions.showEvent(event))}>See what led to it</button>`}
    ${travel && !isBare ? html`<button class="link" @click=${goThere}>Go to that moment</button>` : nothing}</p>`;
}
