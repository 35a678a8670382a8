// Every term on the page explains itself.
import { html, type TemplateResult } from "lit/html.js";
import type { Controls } from "../controls.js";
import { opens } from "./card.js";

const TERMS = {
  Brokers: "The servers that store partitions and answer producers and consumers. Click one to break it.",
  Controllers:
    "They decide which brokers are alive and who leads each partition. A majority must agree, by the Raft protocol.",
  Producers: "Programs that append records. A record's key decides which partition it goes to.",
  Consumers: "Programs that read records, each at its own pace. Reading removes nothing.",
  Group:
    "Consumers that share a topic's partitions, each partition read by one of them. Every group gets every record.",
  record:
    "One message: a key, a value and a time. Its number is its offset, which never changes. Equal keys have equal colours.",
  segment:
    "One file of a partition's log. Only the last, outlined in colour, is appended to. Retention deletes whole segments. Click one to read its bytes.",
  uncommitted:
    "Written, but not yet known to be on every in-sync replica. Consumers cannot see it, and a new leader may not have it.",
  "high watermark": "Every in-sync replica has all records below this offset. Consumers read only up to here.",
  "committed offset":
    "The next offset that a group will read after a restart. The group stores it in the topic __consumer_offsets.",
  "log start": "The first offset that can still be read. Records below it were deleted.",
  acks: "When a write counts as done: at once (0), when the leader has it (1), or when every in-sync replica has it (all).",
  generation: "Counts the times that the group has divided its partitions. A member of an older generation is refused.",
  lag: "How many records lie between the group's committed offsets and the high watermarks.",
  owner:
    "Being assigned a partition is a plan. A member owns it from when it takes it up until it lets go. While the two differ, nobody may be reading it.",
  tombstone: "A record with a null value. It tells compaction to drop its key, and is dropped itself some time later.",
  gap: "An offset whose record compaction has removed. Offsets never change, so readers simply pass over it.",
  scaled:
    "Each byte here stands for many. Byte settings and traffic are shrunk together, and sizes are shown as they would be in production. Offsets and record counts are not.",
  epoch: "A numbered reign with at most one leader. Textbook Raft calls it a term.",
  "Metadata log":
    "Every decision about the cluster is a record in this log. It counts once a majority of the controllers has it.",
};

export function term(scene: Controls, name: keyof typeof TERMS): TemplateResult {
  const title = name.replace(/^./, (first) => first.toUpperCase());
  return html`<button class="term" @click=${opens(scene, title, () => html`<p>${TERMS[name]}</p>`)}>${name}</button>`;
}
