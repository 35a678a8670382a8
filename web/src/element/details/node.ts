// What can be done to a broker, a controller or a client.

import { html, nothing, type TemplateResult } from "lit/html.js";
import { overviewOf } from "../../engine/cluster-source.js";
import type { NodeView } from "../../engine/types.js";
import { TERMS } from "../cards/glossary.js";
import type { Controls } from "../controls.js";
import { consumersOf, nodesOf, serversOf } from "../nodes.js";
import { choice, field, form } from "../views/widgets.js";
import { option, quoted, size } from "../words.js";
import { type Offer, offered, runFromPanel } from "./offers.js";

export async function nodeFaults(scene: Controls, name: string): Promise<TemplateResult | undefined> {
  const view = await overviewOf(scene.source);
  const [servers, all] = [serversOf(view), nodesOf(view)];
  const node = all.find((each) => each.name === name);
  if (!node) return undefined;
  const hasDisk = servers.includes(node);
  const isReal = node.clientId !== null;
  const offers = isReal ? connectionFaults(node) : lifeCycle(node, hasDisk);
  const isProducer = view.producers.some((producer) => producer.node === node);
  if (isProducer) {
    offers.push(["Lose a response", `drop-response ${name}`, "Its next write is stored, but it never hears so."]);
  }
  if (consumersOf(view).some((consumer) => consumer.node === node && consumer.isManual)) {
    offers.unshift(
      ["Poll", `poll ${name}`, "Read what there is."],
      ["Commit", `commit ${name}`, "Store its positions."],
    );
  }
  if (!hasDisk && !isReal) offers.push(["Remove", `remove ${name}`, "Shut it down cleanly, and take it away."]);
  if (hasDisk && node.rack) {
    const [label, verb] = node.state === "down" ? ["Start", "start"] : ["Fail", "power-off"];
    offers.push([`${label} rack ${node.rack}`, `${verb} rack:${node.rack}`, "Every broker in it at once."]);
  }
  if (view.canHeal) offers.push(["Heal", "heal", "Undo every cut, stall and slowness in the cluster."]);
  const others = [...new Set(all.map((each) => each.name))].filter((each) => each !== name);
  const role = hasDisk ? (view.brokers.includes(node) ? "broker" : "controller") : isProducer ? "producer" : "consumer";
  const about = isReal
    ? html`A real program, with the client.id <code>${node.clientId || "(none)"}</code>.`
    : TERMS[role];
  return html`<p class="hint">${about}</p>
    <p class="sentence">${[node.status ?? "running", ...node.faults].join(", ")}. ${hasDisk ? `Its files take ${size(node.disk)}.` : nothing}</p>
    ${offered(scene, offers)}
    <details><summary>More faults</summary>${moreFaults(scene, node, hasDisk, others)}</details>`;
}

/** Start takes the place of Kill, so that a second touch there destroys nothing. */
function lifeCycle({ name, state }: NodeView, hasDisk: boolean): Offer[] {
  const kill: Offer = [
    "Kill",
    `kill ${name}`,
    hasDisk ? "Crash the process. Written bytes survive." : "Crash it, with no goodbye.",
  ];
  const powerOff: Offer[] = hasDisk
    ? [["Power off", `power-off ${name}`, "Crash the machine. Unsynced bytes are lost."]]
    : [];
  const wipe: Offer[] = hasDisk ? [["Wipe", `wipe ${name}`, "Give it an empty disk."]] : [];
  if (state === "down") return [["Start", `start ${name}`, "Run it again."], ...powerOff, ...wipe];
  if (state === "frozen") return [["Thaw", `thaw ${name}`, "Let it go on, as if nothing had happened."], kill];
  return [
    kill,
    ["Stop", `stop ${name}`, "Shut down cleanly, and hand over first."],
    ...powerOff,
    ["Freeze", `freeze ${name}`, "Pause it, as a long garbage collection does."],
    ["Isolate", `isolate ${name}`, "Cut all its network links."],
    ...wipe,
  ];
}

/** A real program cannot be killed from here. Its connections can. */
function connectionFaults({ name, state }: NodeView): Offer[] {
  if (state !== "up")
    return [["Let in", `${state === "down" ? "start" : "thaw"} ${name}`, "Take its connections again."]];
  return [
    ["Shut out", `kill ${name}`, "Close its connections, and each new one."],
    ["Isolate", `isolate ${name}`, "Nothing gets through, and it is not told."],
  ];
}

function moreFaults(scene: Controls, { name, clientId }: NodeView, hasDisk: boolean, others: string[]): TemplateResult {
  const one = (label: string, caption: string, value: string, command: (value: string) => string) =>
    form(label, field(caption, "value", value), (read) => runFromPanel(scene, command(read("value").trim())));
  const cut = (read: (name: string) => string) =>
    runFromPanel(scene, `cut ${name} ${read("other")}${read("way") === "one way" ? " one-way" : ""}`);
  return html`${form("Cut", [choice("Link to", "other", others), choice("Direction", "way", ["both ways", "one way"])], cut)}
    ${one("Slow", "Each message takes", "500ms", (value) => `slow ${name}${option("network", value)}`)}
    ${hasDisk ? one("Slow", "Each write takes", "1m", (value) => `slow ${name}${option("disk", value)}`) : nothing}
    ${hasDisk ? one("Limit", "Disk size, or none", "16KiB", (value) => `disk ${name}${option("capacity", value)}`) : nothing}
    ${clientId === null ? one("Skew", "Its clock is off by", "+2h", (value) => `skew ${name} ${/^\+\w+$/.test(value) ? value : quoted(value)}`) : nothing}`;
}
