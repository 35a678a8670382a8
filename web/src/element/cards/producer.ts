// A producer up close: the way that a key takes, and its speed under different settings.

import { html, nothing, type TemplateResult } from "lit/html.js";
import { overviewOf } from "../../engine/cluster-source.js";
import type { KeyRoute } from "../../engine/types.js";
import type { Controls } from "../controls.js";
import { routesOf } from "../frame.js";
import { scatter } from "../views/charts.js";
import { choice, field, form, table } from "../views/widgets.js";
import { option } from "../words.js";

const LOAD = "count=3000 burst=20 every=1ms size=100 keys=50";

export async function keyCard(scene: Controls, topic: string, by: string): Promise<TemplateResult> {
  const { key } = scene.ui.draft;
  const routes = await routesOf(scene.source, { topic, by, key });
  const digits = [...new TextEncoder().encode(key).slice(0, 64)].map((byte) => byte.toString(16).padStart(2, "0"));
  const route = ({ partitioner, hash, partitions, partition, isInUse, meaning }: KeyRoute) => html`<li>
    <b>${partitioner}</b> ${isInUse ? html`<small>in use</small>` : nothing}
    ${hash === null ? nothing : html`<p><code>${hash} mod ${partitions} = ${partition}</code> → ${topic}-${partition}</p>`}
    <p><small>${meaning}</small></p>
  </li>`;
  return html`<p>The producer, not the broker, hashes the key's bytes and divides by the number of partitions. The remainder is the partition.</p>
    ${key ? html`<p>Bytes: <code>${digits.join(" ")}</code></p>` : nothing}
    <ul class="routes">${routes.map(route)}</ul>`;
}

export async function speedCard(scene: Controls, name: string, topic: string): Promise<TemplateResult | undefined> {
  const producer = (await overviewOf(scene.source)).producers.find(({ node }) => node.name === name);
  if (!producer) return undefined;
  const { acks, lingerMs, trials } = producer;
  const measure = (read: (name: string) => string) =>
    scene.run(`producer alter ${name} acks=${read("acks")}${option("linger.ms", read("linger").trim())}
produce ${topic} by=${name} ${LOAD}`);
  const rows = trials.map(({ settings, perSecond, latencyMs, perBatch }, at) => [
    at + 1,
    settings,
    perSecond.toLocaleString("en"),
    `${latencyMs} ms`,
    perBatch,
  ]);
  return html`<p>Each run offers 3,000 records to ${topic}, at 20,000 a second. Only the network and the disks take time here, not the processors. ${name} keeps the settings of the last run.</p>
    ${form("Run", [choice("acks", "acks", ["all", "1", "0"], acks), field("linger.ms", "linger", String(lingerMs))], measure)}
    ${trials.length > 0 ? [scatter(trials), table(["Run", "Settings", "Per s", "Latency", "Batch"], rows)] : nothing}`;
}
