// The files behind a path that `logarium dump` is given: a file, a folder, a zip or a pipe.

import { constants, createReadStream } from "node:fs";
import { access, open, readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { messageOf } from "../engine/errors.js";
import {
  type FileSource,
  type FileSources,
  fromBlob,
  isClutter,
  isZip,
  MAX_FILES,
  unread,
} from "../inspector/files.js";
import { openZip } from "../inspector/zip.js";
import { inflatedFile } from "./inflated-file.js";

const MAX_PIPED_BYTES = 2 ** 30;

/** Each path keeps the name of its folder, which tells what its records are. */
export async function sourcesAt(path: string): Promise<FileSources> {
  const found =
    path === "-"
      ? undefined
      : await stat(path).catch((error: NodeJS.ErrnoException) => {
          throw error.code === "ENOENT" ? new Error("There is no such file or folder.") : error;
        });
  if (found?.isDirectory()) return folderSources(path);
  const file = found?.isFile() ? onDisk(path, found.size) : await piped(found ? createReadStream(path) : process.stdin);
  if (await isZip(file)) return openZip(file, inflatedFile);
  return new Map([[found?.isFile() ? `${basename(dirname(resolve(path)))}/${basename(path)}` : "input.log", file]]);
}

/** Symbolic links are followed, as a broker follows them. */
async function folderSources(top: string): Promise<FileSources> {
  const sources: FileSources = new Map();
  const realTop = await realpath(top);
  const listed = new Set<string>();
  const folders = [{ path: top, name: basename(resolve(top)) }];
  // Links wait until the end, so that a folder which has two names is read under its own.
  const linkedFolders: typeof folders = [];

  const list = async (folder: string, folderName: string) => {
    const real = await realpath(folder);
    if (listed.has(real)) return;
    if (realTop.startsWith(join(real, sep)) && real !== realTop)
      throw new Error("It leads to a folder above this one.");
    listed.add(real);
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      const name = `${folderName}/${entry.name}`;
      if (isClutter(name) || sources.size > MAX_FILES) continue;
      try {
        const found = await stat(path);
        await access(path, constants.R_OK);
        if (found.isDirectory()) (entry.isSymbolicLink() ? linkedFolders : folders).push({ path, name });
        else if (found.isFile()) sources.set(name, onDisk(path, found.size));
      } catch (error) {
        const isGone = (error as NodeJS.ErrnoException).code === "ENOENT";
        if (!isGone) sources.set(name, unread(messageOf(error)));
        else if (entry.isSymbolicLink()) sources.set(name, unread("It is a symbolic link that leads nowhere."));
        // Any other file that is gone was deleted just now, by a running broker.
      }
    }
  };

  for (let next = folders.pop(); next; next = folders.pop() ?? linkedFolders.pop()) {
    const { path, name } = next;
    await list(path, name).catch((error: unknown) => sources.set(name, unread(messageOf(error))));
    if (sources.size > MAX_FILES) throw new Error("That folder has more than 50,000 files, which is the limit.");
  }
  return sources;
}

function onDisk(path: string, size: number): FileSource {
  const read = async (from: number, length: number) => {
    const [file, bytes] = [await open(path), new Uint8Array(length)];
    try {
      return bytes.subarray(0, (await file.read(bytes, 0, length, from)).bytesRead);
    } finally {
      await file.close();
    }
  };
  return { size, read };
}

async function piped(stream: AsyncIterable<Uint8Array<ArrayBuffer>>): Promise<FileSource> {
  const parts = [];
  let size = 0;
  for await (const part of stream) {
    size += part.length;
    if (size > MAX_PIPED_BYTES) throw new Error("A pipe may bring 1 GiB. Save more than that to a file first.");
    parts.push(part);
  }
  return fromBlob(new Blob(parts));
}
