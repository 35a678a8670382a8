// Each read of a file is a call to another process or thread. A zip of many small files would take thousands of them.
import type { FileSource } from "./files.js";

const BLOCK_BYTES = 128 << 10;

/** A short read fetches a whole block, and the reads that follow it are answered from that. */
export function readingAhead(file: FileSource): FileSource {
  let block = { from: 0, bytes: new Uint8Array() };

  async function read(from: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    if (length >= BLOCK_BYTES / 2) return file.read(from, length);
    const isInBlock = from >= block.from && from + length <= block.from + block.bytes.length;
    if (!isInBlock) block = { from, bytes: await file.read(from, BLOCK_BYTES) };
    const start = from - block.from;
    return block.bytes.slice(start, start + length);
  }

  return { size: file.size, read };
}
