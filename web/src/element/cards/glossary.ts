// Every term on the page explains itself.
import { html, type TemplateResult } from "lit/html.js";
import type { Controls } from "../controls.js";
import { capitalised } from "../words.js";
import { opens } from "./card.js";

export const TERMS = {
  broker: "A broker stores partitions, and answers producers and consumers.",
  controller:
    "The controllers decide which brokers are alive and who leads each partition. A majority must agree, by the Raft protocol.",
  producer: "A producer appends records. A record's key decides which partition it goes to.",
  consumer: "A consumer reads records at its own pace. Reading removes nothing.",
  record:
    "One message: a key, a value and a time. Its number is its offset, which never changes. Equal keys have equal colours.",
  segment:
    "One file of a partition's log. Only the last, outlined in colour, is appended to. Retention deletes whole segments. Click one to read its bytes.",
  uncommitted:
    "Written, but not yet known to be on every in-sync replica. Consumers cannot see it, and a new leader may not have it.",
  "high watermark": "Every in-sync replica has all records below this offset. Consumers read only up to here.",
  "committed offset":
    "The next offset that a group will read after a restart. The group stores it in the topic __consumer_offsets.",
  generation: "Counts the times that the group has divided its partitions. A member of an older generation is refused.",
  lag: "How many records lie between the group's committed offsets and the high watermarks.",
  owner:
    "Being assigned a partition is a plan. A member owns it from when it takes it up until it lets go. While the two differ, nobody may be reading it.",
  tombstone: "A record with a null value. It tells compaction to drop its key, and is dropped itself some time later.",
  gap: "An offset whose record compaction has removed. Offsets never change, so readers simply pass over it.",
  open: "Its transaction has no marker here yet. Only a consumer with isolation.level=read_uncommitted, the default, is given it.",
  aborted: "Its transaction was aborted. It stays in the log, and a read_committed consumer passes over it.",
  marker:
    "The record that commits or aborts a transaction in one partition. It takes an offset, but no application is given it.",
  "last stable offset":
    "The first offset of the oldest open transaction, or else the high watermark. A read_committed consumer reads only up to here.",
  scaled:
    "Each byte here stands for many. Byte settings and traffic are shrunk together, and sizes are shown as they would be in production. Offsets and record counts are not.",
  epoch: "A numbered reign with at most one leader. Textbook Raft calls it a term.",
  "Metadata log":
    "Every decision about the cluster is a record in this log. It counts once a majority of the controllers has it.",
};

export function term(scene: Controls, name: keyof typeof TERMS): TemplateResult {
  return html`<button class="term" @click=${opens(scene, capitalised(name), () => html`<p>${TERMS[name]}</p>`)}>${name}</button>`;
}
