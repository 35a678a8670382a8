// The directory at a zip's end, which lists its files and where they are. The format is PKWARE's APPNOTE.TXT.

import type { FileSource } from "./files.js";

const DIRECTORY_END = 0x06054b50;
const DIRECTORY_ENTRY = 0x02014b50;
const ZIP64_LOCATOR = 0x07064b50;
const ZIP64_LOCATOR_BYTES = 20;
const ZIP64_EXTRA_FIELD = 1;
/** In place of a number, this says that the Zip64 extra field has it. */
const IN_ZIP64_FIELD = 0xffffffff;
const UNIX_SYMBOLIC_LINK = 0xa;
const MAX_DIRECTORY_BYTES = 256 << 20;

export interface Entry {
  path: string;
  method: number;
  crc: number;
  packedSize: number;
  size: number;
  headerAt: number;
  isLink: boolean;
}

export function tooLarge(): Error {
  return new Error("A zip may hold 50,000 files, of 1 GiB each and 4 GiB in all. Unpack this one first.");
}

function damaged(): Error {
  return new Error("This zip is damaged or cut short.");
}

export async function view(zip: FileSource, from: number, length: number): Promise<DataView> {
  if (from + length > zip.size) throw damaged();
  const bytes = await zip.read(from, length);
  if (bytes.length < length) throw damaged();
  return new DataView(bytes.buffer, bytes.byteOffset, length);
}

const uint64 = (bytes: DataView, at: number) => Number(bytes.getBigUint64(at, true));

async function locateDirectory(zip: FileSource): Promise<{ from: number; size: number }> {
  // The last record has 22 bytes and a comment of up to 65,535.
  const tailSize = Math.min(zip.size, ZIP64_LOCATOR_BYTES + 22 + 65_535);
  const tail = await view(zip, zip.size - tailSize, tailSize);
  let end = tailSize - 22;
  while (end >= 0 && tail.getUint32(end, true) !== DIRECTORY_END) end--;
  if (end < 0) throw damaged();
  const locator = end - ZIP64_LOCATOR_BYTES;
  if (locator < 0 || tail.getUint32(locator, true) !== ZIP64_LOCATOR)
    return { size: tail.getUint32(end + 12, true), from: tail.getUint32(end + 16, true) };
  const zip64End = await view(zip, uint64(tail, locator + 8), 56);
  return { size: uint64(zip64End, 40), from: uint64(zip64End, 48) };
}

/** Some programs write the Zip64 field for files of any size. It has only the numbers that refer to it. */
function readZip64Field(entry: Entry, list: DataView, from: number, end: number): void {
  let at = from;
  while (at + 4 <= end && list.getUint16(at, true) !== ZIP64_EXTRA_FIELD) at += 4 + list.getUint16(at + 2, true);
  at += 4;
  for (const name of ["size", "packedSize", "headerAt"] as const) {
    if (entry[name] !== IN_ZIP64_FIELD) continue;
    if (at + 8 > end) throw damaged();
    entry[name] = uint64(list, at);
    at += 8;
  }
}

export async function readDirectory(zip: FileSource): Promise<Entry[]> {
  const { from, size } = await locateDirectory(zip);
  if (size > MAX_DIRECTORY_BYTES) throw tooLarge();
  const list = await view(zip, from, size);
  const entries: Entry[] = [];
  for (let at = 0; at < size; ) {
    const short = (field: number) => list.getUint16(at + field, true);
    const long = (field: number) => list.getUint32(at + field, true);
    const nameAt = at + 46;
    if (nameAt > size || long(0) !== DIRECTORY_ENTRY) throw damaged();
    if (short(8) & 1) throw new Error("This zip is encrypted. Unpack it first.");
    const extraAt = nameAt + short(28);
    const commentAt = extraAt + short(30);
    if (commentAt > size) throw damaged();
    const name = new Uint8Array(list.buffer, list.byteOffset + nameAt, short(28));
    const entry = {
      path: new TextDecoder().decode(name).replaceAll("\\", "/"),
      method: short(10),
      crc: long(16),
      packedSize: long(20),
      size: long(24),
      headerAt: long(42),
      isLink: long(38) >>> 28 === UNIX_SYMBOLIC_LINK,
    };
    readZip64Field(entry, list, extraAt, commentAt);
    entries.push(entry);
    at = commentAt + short(32);
  }
  return entries;
}
