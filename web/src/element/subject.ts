// What the detail panel can be about, and which of its tabs each thing has.

import { quoted } from "./words.js";

/** The tabs while nothing is selected. Each is also a figure's `view`. */
export const CLUSTER_PANELS = [
  "bytes",
  "records",
  "events",
  "ledger",
  "metrics",
  "quorum",
  "group",
  "keys",
  "index",
  "requests",
  "console",
] as const;
export const PANELS = [...CLUSTER_PANELS, "why", "settings", "faults", "metadata", "journey"] as const;
export type Panel = (typeof PANELS)[number];

/** The first is the one that opens. */
export const TABS = {
  node: ["faults", "why", "bytes", "requests"],
  producer: ["faults", "why", "settings", "keys", "metadata", "requests"],
  consumer: ["faults", "why", "metadata", "requests"],
  group: ["group", "why", "settings"],
  transaction: ["why"],
  topic: ["settings", "why", "keys"],
  partition: ["why", "records", "index", "settings"],
  segment: ["bytes", "why"],
  record: ["bytes", "why", "journey", "index"],
  link: ["faults", "requests"],
} as const satisfies Record<string, Panel[]>;

export interface Subject {
  kind: keyof typeof TABS;
  /** For a segment or a record, its partition's. For a link, that of one end. */
  name: string;
  /** A record's offset, or a segment's base offset. */
  offset?: number;
  /** The broker that has the replica, the link's other end, or one of the group's partitions. */
  other?: string;
  /** The segment's file. */
  path?: string;
}

export function titleOf({ kind, name, offset, other }: Subject): string {
  if (kind === "link") return `${name} and ${other}`;
  if (kind === "group") return `Group ${name}`;
  if (kind === "transaction") return `Transaction ${name}`;
  if (kind === "record") return `${name}, offset ${offset}`;
  if (kind === "segment") return `${name}, segment ${offset}`;
  return other ? `${name} on ${other}` : name;
}

/** As the command `why` takes it. */
export function inWords({ kind, name, offset, other }: Subject): string {
  const replica = other && kind !== "group" ? ` on=${other}` : "";
  return `${kind} ${quoted(name)}${offset === undefined ? "" : ` ${offset}`}${replica}`;
}

export function isSame(one: Subject | undefined, other: Subject): boolean {
  return one?.kind === other.kind && one.name === other.name && one.offset === other.offset;
}

export function isInPartition(subject: Subject | undefined): subject is Subject {
  return subject?.kind === "partition" || subject?.kind === "segment" || subject?.kind === "record";
}

/** The segment in a node's file, or the record at an offset in it. Nothing for any other file. */
export function subjectInFile(node: string, path: string, recordOffset: number | null): Subject | undefined {
  const [, name, base] = /^(.+-\d+)\/(\d+)\.log$/.exec(path) ?? [];
  if (!name || name.startsWith("__cluster")) return undefined;
  return {
    kind: recordOffset === null ? "segment" : "record",
    name,
    offset: recordOffset ?? Number(base),
    other: node,
    path,
  };
}
