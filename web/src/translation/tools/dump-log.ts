// kafka-dump-log. Kafka's counterpart is `DumpLogSegments`.
import type { BatchListing, Data, RecordView } from "../../engine/types.js";
import { Mistake } from "../host.js";
import type { Flags } from "./flags.js";
import { bytesOf, type Terminal, type Tool, textOf, topicsOf } from "./tool.js";

const MAX_BYTES = 16 << 20;
const PATH = /(?:^|\/)(?:(broker-\d+)\/)?([^/]+-\d+)\/(\d{20})\.(log|index|timeindex|txnindex)$/;

export const dumpLog: Tool = {
  flags: ["files=", "print-data-log", "deep-iteration", "skip-record-metadata"],
  run(flags, terminal): undefined {
    for (const path of flags.required("files").split(",")) {
      const [, broker, partition = "", digits, kind] = PATH.exec(path) ?? [];
      if (!kind)
        throw new Mistake("Name a .log, .index, .timeindex or .txnindex, as in orders-0/00000000000000000000.log.");
      const name = `${digits}.${kind}`;
      const bytes = fileOf(terminal, broker, partition, name);
      const [base, view] = [BigInt(digits ?? 0), new DataView(bytes.buffer, bytes.byteOffset, bytes.length)];
      terminal.print(`Dumping ${path}`);
      if (kind === "log") dumpSegment(flags, terminal, bytes, base, name);
      if (kind === "index") dumpIndex(terminal, view, base, path);
      if (kind === "timeindex") dumpTimeIndex(terminal, view, base);
      if (kind === "txnindex") dumpTransactionIndex(terminal, view);
    }
  },
};

/** A real broker's `log.dirs` means nothing here, so a path without a broker's name is the leader's. */
function fileOf(terminal: Terminal, broker: string | undefined, partition: string, name: string): Uint8Array {
  const state = [...topicsOf(terminal.host.catalog()).values()].flat().find((each) => each.name === partition);
  const node = broker ?? `broker-${state?.leader ?? state?.brokers[0][0] ?? 1}`;
  const path = `${node}/${partition}/${name}`;
  const bytes = terminal.host.files(path).get(path);
  if (!bytes) throw new Mistake(`There is no ${path}. Try files ${node}.`);
  if (bytes.length > MAX_BYTES)
    throw new Mistake("Here kafka-dump-log reads up to 16 MiB. For more, there is the Bytes tab.");
  return bytes;
}

const fieldOf = ({ header }: BatchListing, name: string): string =>
  new RegExp(`\\b${name}: (\\S+)`).exec(header)?.[1] ?? "";

function dumpSegment(flags: Flags, terminal: Terminal, bytes: Uint8Array, base: bigint, name: string): void {
  terminal.print(`Log starting offset: ${base}`);
  const wantsData = flags.has("print-data-log");
  let unread = bytes.length;
  for (const batch of terminal.host.batches(bytes)) {
    terminal.print(batch.header);
    unread -= Number(fieldOf(batch, "size"));
    const isControl = fieldOf(batch, "isControl") === "true";
    for (const record of wantsData || flags.has("deep-iteration") ? batch.records : []) {
      const metadata = flags.has("skip-record-metadata") ? [] : metadataOf(batch, record, isControl);
      const data = [
        record.key !== null && `key: ${textOf(record.key)}`,
        record.value !== null && `payload: ${textOf(record.value)}`,
      ];
      const fields = [...metadata, ...(wantsData && !isControl ? data.filter(Boolean) : [])];
      terminal.print(fields.length > 0 ? `| ${fields.join(" ")}` : "");
    }
  }
  if (unread > 0) terminal.print(`Found ${unread} invalid bytes at the end of ${name}`);
}

function metadataOf(
  batch: BatchListing,
  { offset, timestamp, key, value, headers }: RecordView,
  isControl: boolean,
): string[] {
  const size = (data: Data | null) => (data === null ? -1 : bytesOf(data).length);
  const first = Number(fieldOf(batch, "baseSequence"));
  const sequence = first < 0 ? -1 : (first + offset - Number(fieldOf(batch, "baseOffset"))) % 2 ** 31;
  const fields = [
    `offset: ${offset} ${fieldOf(batch, "CreateTime") ? "CreateTime" : "LogAppendTime"}: ${timestamp}`,
    `keySize: ${size(key)} valueSize: ${size(value)} sequence: ${sequence}`,
    `headerKeys: [${headers.map((header) => header.key).join(",")}]`,
  ];
  // A marker's key has a version and its type. Its value has a version and the coordinator's epoch.
  if (!isControl || key === null || value === null || size(key) < 4 || size(value) < 6) return fields;
  const [type, epoch] = [
    new DataView(bytesOf(key).buffer).getInt16(2),
    new DataView(bytesOf(value).buffer).getInt32(2),
  ];
  return [...fields, `endTxnMarker: ${type === 1 ? "COMMIT" : "ABORT"} coordinatorEpoch: ${epoch}`];
}

function positionsIn(view: DataView, entrySize: number): number[] {
  return Array.from({ length: Math.floor(view.byteLength / entrySize) }, (_, at) => at * entrySize);
}

/** An entry of zeros after the first is padding. */
function dumpIndex(terminal: Terminal, view: DataView, base: bigint, path: string): void {
  if (view.byteLength < 8) terminal.print(`${path} is empty.`);
  for (const at of positionsIn(view, 8)) {
    if (at > 0 && view.getInt32(at) === 0) return;
    terminal.print(`offset: ${base + BigInt(view.getInt32(at))} position: ${view.getInt32(at + 4)}`);
  }
}

function dumpTimeIndex(terminal: Terminal, view: DataView, base: bigint): void {
  for (const at of positionsIn(view, 12)) {
    if (at > 0 && view.getInt32(at + 8) === 0) return;
    terminal.print(`timestamp: ${view.getBigInt64(at)} offset: ${base + BigInt(view.getInt32(at + 8))}`);
  }
}

function dumpTransactionIndex(terminal: Terminal, view: DataView): void {
  for (const at of positionsIn(view, 34)) {
    const names = ["producerId", "firstOffset", "lastOffset", "lastStableOffset"];
    const fields = names.map((name, place) => `${name}: ${view.getBigInt64(at + 2 + 8 * place)}`);
    terminal.print(`version: ${view.getInt16(at)} ${fields.join(" ")}`);
  }
}
