// A client's cached metadata.

import { html, type TemplateResult } from "lit/html.js";
import { overviewOf } from "../../engine/cluster-source.js";
import type { Controls } from "../controls.js";
import { consumersOf } from "../nodes.js";
import { table } from "../views/widgets.js";
import { duration } from "../words.js";

export async function cachedMetadata(scene: Controls, name: string): Promise<TemplateResult | undefined> {
  const view = await overviewOf(scene.source);
  const clients = [...view.producers, ...consumersOf(view)];
  const cache = clients.find(({ node }) => node.name === name)?.cache;
  if (!cache) return undefined;
  const rows = cache.routes.map(({ partition, cached, actual }) => [
    partition,
    cached ?? "nobody",
    cached === actual ? "the same" : html`<b class="warn">${actual ?? "nobody"}</b>`,
  ]);
  const age = rows.length > 0 ? `This copy is ${duration(cache.ageMs)} old.` : "It has none yet.";
  return html`<p>Nobody tells a client that a leader has moved. It asks again when a request fails, or after metadata.max.age.ms.
    ${age} ${cache.isRefreshing ? "It is asking now." : ""}</p>
    ${table(["Partition", "It goes to", "The leader is"], rows)}`;
}
