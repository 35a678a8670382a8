// The journal of a server's folder: every change since the files were last synced. See docs/storage.md.
import * as fs from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { syncNow, writeAll } from "./host-files.js";

/** The file keeps what it has before `position`, and then has `bytes`. Without bytes it is deleted. */
export type Change = [path: string, position: number, bytes: Uint8Array | null];
type Listed = [path: string, position: number, length: number | null];

const JOURNAL = "logarium.journal-2";
const FORMAT_1_JOURNAL = "logarium.journal";
const CRC_DIGITS = 8;

export class Journal {
  #size = 0;

  private constructor(private readonly descriptor: number) {}

  /** Takes the old journal's place in one step. `sizes` has every file, and all of them must be synced. */
  static begin(folder: string, sizes: Map<string, number>): Journal {
    const draft = join(folder, `${JOURNAL}.new`);
    const journal = new Journal(fs.openSync(draft, "w"));
    try {
      journal.append([...sizes].map(([path, size]) => [path, size, new Uint8Array()]));
      journal.sync();
      fs.renameSync(draft, join(folder, JOURNAL));
      syncNow(folder);
    } catch (error) {
      journal.close();
      throw error;
    }
    return journal;
  }

  get size(): number {
    return this.#size;
  }

  /** One entry: after any crash it counts wholly or not at all. */
  append(changes: Change[]): void {
    const listed = changes.map(([path, position, bytes]): Listed => [path, position, bytes?.length ?? null]);
    const parts = [Buffer.from(`${JSON.stringify(listed)}\n`), ...changes.flatMap(([, , bytes]) => bytes ?? [])];
    this.#size = writeAll(this.descriptor, this.#size, [Buffer.from(checksum(parts)), ...parts]);
  }

  sync(): void {
    fs.fdatasyncSync(this.descriptor);
  }

  close(): void {
    fs.closeSync(this.descriptor);
  }
}

export interface LeftJournal {
  /** Every file that there was when the journal began. A journal in format 1 does not say. */
  listing: Set<string> | undefined;
  changes: Change[];
}

/** What a server left that did not close. It ends before the first entry that is torn or fails its checksum. */
export function readJournal(folder: string): LeftJournal | undefined {
  const path = [JOURNAL, FORMAT_1_JOURNAL].map((name) => join(folder, name)).find(fs.existsSync);
  if (!path) return undefined;
  // The files are about to depend on it.
  syncNow(path);
  const bytes = fs.readFileSync(path);
  if (path.endsWith(FORMAT_1_JOURNAL)) return { listing: undefined, changes: parseEntry(bytes, 0)?.changes ?? [] };
  const entries: Change[][] = [];
  for (let start = 0; start < bytes.length; ) {
    const entry = parseEntry(bytes, start + CRC_DIGITS);
    const stated = bytes.toString("latin1", start, start + CRC_DIGITS);
    if (!entry || stated !== checksum([bytes.subarray(start + CRC_DIGITS, entry.end)])) break;
    entries.push(entry.changes);
    start = entry.end;
  }
  return { listing: entries[0] && new Set(entries[0].map(([name]) => name)), changes: entries.flat() };
}

/** Once all the files are synced. */
export function removeJournal(folder: string): void {
  for (const name of [FORMAT_1_JOURNAL, `${JOURNAL}.new`, JOURNAL]) fs.rmSync(join(folder, name), { force: true });
  syncNow(folder);
}

function checksum(parts: Uint8Array[]): string {
  const crc = parts.reduce((sum, part) => (part.length > 0 ? crc32(part, sum) : sum), 0);
  return crc.toString(16).padStart(CRC_DIGITS, "0");
}

/** A line of JSON, and then the bytes that it lists. */
function parseEntry(bytes: Buffer, start: number): { changes: Change[]; end: number } | undefined {
  let end = bytes.indexOf("\n", start) + 1;
  try {
    const listed: Listed[] = JSON.parse(bytes.toString("utf8", start, end));
    const changes = listed.map(([path, position, length]): Change => {
      end += length ?? 0;
      return [path, position, length === null ? null : bytes.subarray(end - length, end)];
    });
    return end <= bytes.length ? { changes, end } : undefined;
  } catch {
    return undefined;
  }
}
