// The network between two processes.
import { html, type TemplateResult } from "lit/html.js";
import { overviewOf } from "../../engine/cluster-source.js";
import type { Controls } from "../controls.js";
import { linkBetween, linkInWords } from "../nodes.js";
import { type Offer, offered } from "./offers.js";

export async function linkFaults(scene: Controls, one: string, other: string): Promise<TemplateResult> {
  const view = await overviewOf(scene.source);
  const link = linkBetween(view, one, other);
  const cuts: Offer[] = [
    ["Cut", `cut ${one} ${other}`, "Nothing gets through, and neither end is told."],
    ["Cut one way", `cut ${one} ${other} one-way`, `${other} hears nothing from ${one}.`],
  ];
  const heal: Offer[] = [["Heal", "heal", "Undo every cut and slowness in the cluster."]];
  return html`<p>${link ? linkInWords(link) : "They have no connection now."}</p>
    ${offered(scene, [...(link?.isCut.includes(false) === false ? [] : cuts), ...(view.canHeal ? heal : [])])}`;
}
