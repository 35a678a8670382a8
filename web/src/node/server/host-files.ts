// Reading, writing and syncing files on the host's disk.
import * as fs from "node:fs";
import { open } from "node:fs/promises";

/** Windows syncs only what is open for writing, and no folder. */
const IS_WINDOWS = process.platform === "win32";
const SYNC_MODE = IS_WINDOWS ? "r+" : "r";

/** Returns the position after the last part. */
export function writeAll(descriptor: number, position: number, parts: Uint8Array[]): number {
  let end = position;
  for (const part of parts) {
    for (let done = 0; done < part.length; ) {
      done += fs.writeSync(descriptor, part, done, part.length - done, end + done);
    }
    end += part.length;
  }
  return end;
}

/** Returns the file's size. */
export function readInPieces(path: string, piece: Buffer, onPiece: (bytes: Uint8Array) => void): number {
  const descriptor = fs.openSync(path, "r");
  try {
    for (let size = 0; ; ) {
      const length = fs.readSync(descriptor, piece);
      onPiece(piece.subarray(0, length));
      if (length === 0) return size;
      size += length;
    }
  } finally {
    fs.closeSync(descriptor);
  }
}

/** The file ends after these bytes. */
export function writeAt(path: string, position: number, bytes: Uint8Array): void {
  const descriptor = fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_CREAT);
  try {
    fs.ftruncateSync(descriptor, writeAll(descriptor, position, [bytes]));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Waits until a file's bytes, or a folder's list of names, would survive a loss of power. */
export function syncNow(path: string): void {
  if (!canSync(path)) return;
  const descriptor = fs.openSync(path, SYNC_MODE);
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** The same, without holding up the clients. */
export async function syncInBackground(path: string): Promise<void> {
  try {
    if (!canSync(path)) return;
    const file = await open(path, SYNC_MODE);
    await file.sync().finally(() => file.close());
  } catch (error) {
    // It has been deleted meanwhile.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}

function canSync(path: string): boolean {
  const found = fs.statSync(path, { throwIfNoEntry: false });
  return found !== undefined && !(IS_WINDOWS && found.isDirectory());
}
