// Reading zips.
//
// It goes by the directory at the zip's end and unpacks a file only when it is first read, so a large zip opens
// at once. The unpacking is the platform's, and stops as soon as a file outgrows the size that it claims.

import { type FileSource, type FileSources, fromBlob, isClutter, isManifest, MAX_FILES } from "./files.js";

const MAX_ENTRY_BYTES = 2 ** 30 + 2 ** 20;
const MAX_TOTAL_BYTES = 4 * 2 ** 30;
const MAX_DIRECTORY_BYTES = 256 << 20;
const [DIRECTORY_END, DIRECTORY_ENTRY, STORED, DEFLATED] = [0x06054b50, 0x02014b50, 0, 8];
/** The length counts the locator that follows it. */
const [ZIP64_END, ZIP64_END_BYTES] = [0x06064b50, 76];
const CHUNK = 1 << 16;

interface Entry {
  path: string;
  method: number;
  packedSize: number;
  size: number;
  headerAt: number;
}

export async function isZip(file: FileSource): Promise<boolean> {
  return ["80,75,3,4", "80,75,5,6"].includes(String(await file.read(0, 4)));
}

async function view(file: FileSource, from: number, length: number): Promise<DataView> {
  const bytes = await file.read(from, length);
  if (bytes.length < length) throw new Error("This zip is damaged or cut short.");
  return new DataView(bytes.buffer, bytes.byteOffset, length);
}

async function directory(zip: FileSource): Promise<Entry[]> {
  const tailSize = Math.min(zip.size, 65_557);
  const tail = await view(zip, zip.size - tailSize, tailSize);
  let end = tailSize - 22;
  while (end >= 0 && tail.getUint32(end, true) !== DIRECTORY_END) end--;
  if (end < 0) throw new Error("This zip is damaged or cut short.");
  // Past 65,535 files, the numbers are in a longer record just before.
  const zip64 = end - ZIP64_END_BYTES;
  const [size, from] =
    zip64 >= 0 && tail.getUint32(zip64, true) === ZIP64_END
      ? [Number(tail.getBigUint64(zip64 + 40, true)), Number(tail.getBigUint64(zip64 + 48, true))]
      : [tail.getUint32(end + 12, true), tail.getUint32(end + 16, true)];
  if (size > MAX_DIRECTORY_BYTES || from >= 0xffffffff) throw tooLarge();
  const [list, entries] = [await view(zip, from, size), [] as Entry[]];

  for (let at = 0; at < size; ) {
    if (at + 46 > size || list.getUint32(at, true) !== DIRECTORY_ENTRY)
      throw new Error("This zip's directory is damaged.");
    const [short, long] = [
      (field: number) => list.getUint16(at + field, true),
      (field: number) => list.getUint32(at + field, true),
    ];
    if (short(8) & 1) throw new Error("This zip is encrypted. Unpack it first.");
    const name = new Uint8Array(list.buffer, list.byteOffset, size).subarray(at + 46, at + 46 + short(28));
    const path = new TextDecoder().decode(name).replaceAll("\\", "/");
    entries.push({ path, method: short(10), packedSize: long(20), size: long(24), headerAt: long(42) });
    at += 46 + short(28) + short(30) + short(32);
  }
  return entries;
}

function tooLarge(): Error {
  return new Error("A zip may hold 50,000 files, of 1 GiB each and 4 GiB in all. Unpack this one first.");
}

export async function openZip(zip: FileSource): Promise<FileSources> {
  const entries = (await directory(zip)).filter(({ path }) => !path.endsWith("/") && !isClutter(path));
  const total = entries.reduce((sum, { size }) => sum + size, 0);
  // Whatever was exported must open again.
  if (entries.length > MAX_FILES && !entries.some(({ path }) => isManifest(path))) throw tooLarge();
  if (total > MAX_TOTAL_BYTES || entries.some(({ size }) => size > MAX_ENTRY_BYTES)) throw tooLarge();
  // Only the latest few stay unpacked.
  const unpacked = new Map<Entry, Promise<FileSource>>();
  const open = (entry: Entry) => {
    const opened = unpacked.get(entry) ?? unpack(zip, entry);
    unpacked.set(entry, opened);
    for (const old of [...unpacked.keys()].slice(0, -8)) unpacked.delete(old);
    return opened;
  };
  return new Map(
    entries.map((entry) => [
      entry.path,
      { size: entry.size, read: async (from, length) => (await open(entry)).read(from, length) },
    ]),
  );
}

async function unpack(zip: FileSource, { path, method, packedSize, size, headerAt }: Entry): Promise<FileSource> {
  const header = await view(zip, headerAt, 30);
  const start = headerAt + 30 + header.getUint16(26, true) + header.getUint16(28, true);
  if (method === STORED) return { size, read: (from, length) => zip.read(start + from, Math.min(length, size - from)) };
  if (method !== DEFLATED)
    throw new Error(`${path} is compressed by a method other than deflate. Unpack the zip first.`);
  let read = 0;
  const packed = new ReadableStream<BufferSource>({
    async pull(stream) {
      const bytes = await zip.read(start + read, Math.min(CHUNK, packedSize - read));
      read += bytes.length;
      bytes.length > 0 ? stream.enqueue(bytes) : stream.close();
    },
  });
  let written = 0;
  const limited = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, stream) {
      written += bytes.length;
      written > size ? stream.error() : stream.enqueue(bytes);
    },
  });
  const blob = await new Response(packed.pipeThrough(new DecompressionStream("deflate-raw")).pipeThrough(limited))
    .blob()
    .catch(() => undefined);
  if (blob?.size !== size) throw new Error(`${path} does not unpack to the size that its zip claims.`);
  return fromBlob(blob);
}
