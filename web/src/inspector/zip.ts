// Reading zips.
//
// A file is unpacked only when it is first read, so a large zip opens at once. The unpacking is the platform's. It
// stops as soon as a file outgrows the size that it claims, or the rest of the file is known to be zeros.

import { Crc32 } from "./crc32.js";
import {
  type FileSource,
  type FileSources,
  fromBlob,
  fromBytes,
  isClutter,
  isManifest,
  MAX_FILES,
  unread,
} from "./files.js";
import { readingAhead } from "./read-ahead.js";
import { type Entry, readDirectory, tooLarge, view } from "./zip-directory.js";

const MAX_ENTRY_BYTES = 2 ** 30 + 2 ** 20;
const MAX_TOTAL_BYTES = 4 * 2 ** 30;
/** Padded indexes may take a zip past that limit, if they hold no more than this before their padding. */
const MAX_PADDED_INDEX_BYTES = 256 << 20;
/** A blob costs calls to another process, so a file of up to this size is kept as plain bytes. */
const SMALL_BYTES = 1 << 20;
const LARGE_BYTES = 8 << 20;
const STORED = 0;
const DEFLATED = 8;
const CHUNK = 1 << 16;
/** Zeros unpack to a thousand times their size, so a file that may be padded is unpacked in small steps. */
const PADDED_CHUNK = 256;

function mayBePadded({ size, packedSize }: Entry): boolean {
  return size > 20 * packedSize;
}

function mayBePaddedIndex(entry: Entry): boolean {
  return /index$/i.test(entry.path) && mayBePadded(entry);
}

function totalSize(entries: Entry[]): number {
  return entries.reduce((sum, { size }) => sum + size, 0);
}

/** Makes a file from its deflated bytes. It throws `wrongSize()` if they do not unpack to `size`. */
export type Inflater = (packed: FileSource, size: number, wrongSize: () => Error) => FileSource;

/** Without `inflateLarge`, each file is unpacked whole. A browser keeps a large blob on disk. */
export async function openZip(file: FileSource, inflateLarge?: Inflater): Promise<FileSources> {
  const zip = readingAhead(file);
  const entries = (await readDirectory(zip)).filter(({ path }) => !path.endsWith("/") && !isClutter(path));
  // Whatever was exported must open again.
  if (entries.length > MAX_FILES && !entries.some(({ path }) => isManifest(path))) throw tooLarge();
  const uncounted = new Set(totalSize(entries) > MAX_TOTAL_BYTES ? entries.filter(mayBePaddedIndex) : []);
  const counted = entries.filter((entry) => !uncounted.has(entry));
  if (totalSize(counted) > MAX_TOTAL_BYTES || entries.some(({ size }) => size > MAX_ENTRY_BYTES)) throw tooLarge();
  let paddedIndexBytes = 0;

  // Only the latest few stay unpacked.
  const unpacked = new Map<Entry, Promise<FileSource>>();
  const open = async (entry: Entry) => {
    const opening = unpacked.get(entry) ?? unpack(zip, entry, inflateLarge);
    unpacked.set(entry, opening);
    for (const old of [...unpacked.keys()].slice(0, -8)) unpacked.delete(old);
    const unpadded = await opening;
    if (uncounted.delete(entry)) paddedIndexBytes += unpadded.size;
    if (paddedIndexBytes > MAX_PADDED_INDEX_BYTES) throw tooLarge();
    return unpadded;
  };
  const source = (entry: Entry): FileSource => ({
    size: entry.size,
    zerosFrom: async () => (await open(entry)).size,
    async read(from, length) {
      const unpadded = await open(entry);
      const bytes = new Uint8Array(Math.max(0, Math.min(length, entry.size - from)));
      if (from < unpadded.size) bytes.set(await unpadded.read(from, bytes.length));
      return bytes;
    },
  });
  const link = unread("It is a symbolic link, and the zip does not have what it leads to.");
  return new Map(entries.map((entry) => [entry.path, entry.isLink ? link : source(entry)]));
}

/** The result may be shorter than the entry. The rest of the entry is then zeros. */
async function unpack(zip: FileSource, entry: Entry, inflateLarge?: Inflater): Promise<FileSource> {
  const { path, method, packedSize, size, headerAt } = entry;
  const header = await view(zip, headerAt, 30);
  const start = headerAt + 30 + header.getUint16(26, true) + header.getUint16(28, true);
  const wrongSize = () => new Error(`${path} does not unpack to the size that its zip claims.`);
  const asStored = (size: number): FileSource => ({
    size,
    read: (from, length) => zip.read(start + from, Math.min(length, size - from)),
  });
  if (method === STORED) {
    if (start + size > zip.size) throw wrongSize();
    return asStored(size);
  }
  if (method !== DEFLATED)
    throw new Error(`${path} is compressed by a method other than deflate. Unpack the zip first.`);
  if (inflateLarge && size > LARGE_BYTES && !mayBePaddedIndex(entry))
    return inflateLarge(asStored(packedSize), size, wrongSize);

  const crc = mayBePadded(entry) ? new Crc32() : undefined;
  let read = 0;
  const packed = new ReadableStream<BufferSource>({
    async pull(stream) {
      // The steps grow, so that a file without padding is not read in thousands of them.
      const step = crc ? Math.min(CHUNK, PADDED_CHUNK + (read >> 2)) : CHUNK;
      const bytes = await zip.read(start + read, Math.min(step, packedSize - read));
      read += bytes.length;
      bytes.length > 0 ? stream.enqueue(bytes) : stream.close();
    },
  });
  let written = 0;
  let isRestZeros = false;
  const limited = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, stream) {
      written += bytes.length;
      if (written > size) return stream.error();
      stream.enqueue(bytes);
      crc?.add(bytes);
      // The zip's checksum covers the whole file, so it tells whether only zeros are left.
      isRestZeros = crc?.withZeros(size - written) === entry.crc;
      if (isRestZeros) stream.terminate();
    },
  });
  const whole = new Response(packed.pipeThrough(new DecompressionStream("deflate-raw")).pipeThrough(limited));
  const unpacking = size <= SMALL_BYTES ? whole.arrayBuffer().then(fromBytes) : whole.blob().then(fromBlob);
  const unpacked = await unpacking.catch(() => undefined);
  if (!unpacked || (unpacked.size !== size && !isRestZeros)) throw wrongSize();
  return unpacked;
}
