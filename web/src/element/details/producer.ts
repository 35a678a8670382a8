// A producer's speed under different settings.

import { html, nothing, type TemplateResult } from "lit/html.js";
import { overviewOf } from "../../engine/cluster-source.js";
import type { Controls } from "../controls.js";
import { scatter } from "../views/charts.js";
import { choice, field, form, table } from "../views/widgets.js";
import { option } from "../words.js";
import { runFromPanel } from "./offers.js";

const LOAD = "count=3000 burst=20 every=1ms size=100 keys=50";

export async function producerSettings(
  scene: Controls,
  name: string,
  topic: string,
): Promise<TemplateResult | undefined> {
  const producer = (await overviewOf(scene.source)).producers.find(({ node }) => node.name === name);
  if (!producer) return undefined;
  const { acks, lingerMs, trials } = producer;
  const measure = (read: (name: string) => string) =>
    runFromPanel(
      scene,
      `producer alter ${name} acks=${read("acks")}${option("linger.ms", read("linger").trim())}
produce ${topic} by=${name} ${LOAD}`,
    );
  const rows = trials.map(({ settings, perSecond, latencyMs, perBatch }, at) => [
    at + 1,
    settings,
    perSecond.toLocaleString("en"),
    `${latencyMs} ms`,
    perBatch,
  ]);
  return html`<p class="hint">acks says when a write counts as done: at once (0), when the leader has it (1), or when every in-sync replica has it (all). linger.ms is how long a batch waits to fill.</p>
    <p>Each run offers 3,000 records to ${topic}, at 20,000 a second. Only the network and the disks take time here, not the processors. ${name} keeps the settings of the last run.</p>
    ${form("Run", [choice("acks", "acks", ["all", "1", "0"], acks), field("linger.ms", "linger", String(lingerMs))], measure)}
    ${trials.length > 0 ? [scatter(trials), table(["Run", "Settings", "Per s", "Latency", "Batch"], rows)] : nothing}`;
}
