// What the shapes mean. The playground says it outright, and a figure when a term is touched.
import { html, nothing } from "lit/html.js";
import type { PartitionView } from "../../engine/types.js";
import { type TERMS, term } from "../cards/glossary.js";
import type { Frame } from "../frame.js";
import type { Drawn } from "../views/widgets.js";
import { partitionsOf } from "./axis.js";
import { hasTransactions } from "./track.js";

export function legend({ scene, view, isBare, arrangement, layers }: Frame): Drawn {
  const partitions = partitionsOf(view);
  if (partitions.length === 0 || !layers.has("legend")) return nothing;
  const some = (test: (partition: PartitionView) => unknown) => partitions.some(test);
  const entry = (sample: string, name: keyof typeof TERMS, meaning: string) =>
    html`<span><i class="sample ${sample}"></i>${isBare ? term(scene, name) : html`<span><b>${name}</b> ${meaning}</span>`}</span>`;
  const isReplicated = some(({ replicas }) => replicas.length > 1);
  const hasUncommitted = some(({ replicas }) => replicas.some(({ end, highWatermark }) => end > highWatermark));
  const isRead = arrangement === "partition" && some(({ readers }) => readers.length > 0);
  const compacted = [
    entry("record gap", "gap", "left by compaction"),
    entry("record tombstone", "tombstone", "deletes its key"),
  ];
  const ofTransactions = [
    entry("record open", "open", "in a transaction that has not ended"),
    entry("record aborted", "aborted", "hidden from read_committed"),
    entry("record commit-marker", "marker", "ends a transaction"),
    entry("last-stable", "last stable offset", "read_committed stops here"),
  ];
  return html`<div class="legend">
    ${entry("record", "record", "numbered by offset, coloured by key")}
    ${entry("segment", "segment", "one file, with its name, fill and age")}
    ${entry("watermark", "high watermark", "readable up to here")}
    ${(isBare ? isReplicated : hasUncommitted) ? entry("record uncommitted", "uncommitted", "not on all copies yet") : nothing}
    ${isRead ? entry("arrow", "committed offset", "where a group would resume") : nothing}
    ${some(({ compaction }) => compaction) ? compacted : nothing}
    ${some(({ replicas }) => replicas.some(hasTransactions)) ? ofTransactions : nothing}
    ${isReplicated && !isBare ? html`<span><span><b>leader</b> takes the writes, and each <b>follower</b> copies them</span></span>` : nothing}
    ${some(({ inSync, replicas }) => inSync < replicas.length) ? html`<span><span>a replica is <b>in sync</b> while it keeps up</span></span>` : nothing}
  </div>`;
}
