// A large file in a zip, unpacked as it is read. Node keeps a blob in memory, so `dump` cannot unpack it whole.
//
// Deflate can only be read from its start. A read that goes back starts again, which `dump` does a few times for a file.

import { pipeline } from "node:stream";
import { createInflateRaw } from "node:zlib";
import type { FileSource } from "../inspector/files.js";
import type { Inflater } from "../inspector/zip.js";

const PIECE_BYTES = 256 << 10;

function unpackedPieces(packed: FileSource): AsyncIterator<Uint8Array, undefined> {
  async function* packedPieces(): AsyncGenerator<Uint8Array> {
    for (let from = 0; from < packed.size; from += PIECE_BYTES) yield await packed.read(from, PIECE_BYTES);
  }
  // An error reaches the reader through the iterator.
  return pipeline(packedPieces, createInflateRaw({ chunkSize: PIECE_BYTES }), () => {})[Symbol.asyncIterator]();
}

export const inflatedFile: Inflater = (packed, size, wrongSize) => {
  let pieces = unpackedPieces(packed);
  let piece: Uint8Array = new Uint8Array();
  let pieceStart = 0;

  /** False at the end of the file. */
  async function takeNextPiece(): Promise<boolean> {
    const { value } = await pieces.next().catch(() => Promise.reject(wrongSize()));
    if (!value) return false;
    pieceStart += piece.length;
    piece = value;
    if (pieceStart + piece.length > size) throw wrongSize();
    return true;
  }

  async function read(from: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    if (from < pieceStart) {
      await pieces.return?.();
      [pieces, piece, pieceStart] = [unpackedPieces(packed), new Uint8Array(), 0];
    }
    const end = Math.min(from + length, size);
    const bytes = new Uint8Array(end - from);
    for (let position = from; position < end; ) {
      const part = piece.subarray(position - pieceStart, end - pieceStart);
      bytes.set(part, position - from);
      position += part.length;
      if (position < end && !(await takeNextPiece())) throw wrongSize();
    }
    // This finds a file that goes on past the size that it claims.
    if (end === size) await takeNextPiece();
    return bytes;
  }

  return { size, read };
};
