// logarium dump

import { createReadStream } from "node:fs";
import { open, readdir, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { instantiateEngine } from "../engine/load.js";
import { type FileSource, type FileSources, Files, fromBlob, isClutter, MAX_FILES } from "../inspector/files.js";
import { isZip, openZip } from "../inspector/zip.js";
import { complain, EXIT_BAD_INPUT, EXIT_FAILED, print } from "./terminal.js";

const MAX_PIPED_BYTES = 2 ** 30;

export async function dump(args: string[]): Promise<number> {
  const { values, positionals: paths } = parseArgs({
    args,
    allowPositionals: true,
    options: { json: { type: "boolean" }, verify: { type: "boolean" } },
  });
  if (paths.length === 0) throw new Error('Name a file, a folder or a zip, or "-" for standard input.');
  const [json, bindings] = [values.json ?? false, await instantiateEngine()];
  let exitCode = 0;
  for (const path of paths) {
    const files = new Files(new bindings.Inspector(), await sourcesAt(path));
    if (!values.verify && !(await printFiles(files, json))) return exitCode;
    const { health, summary, findings, notes } = await files.ask((inspector) => inspector.verdict());
    files.inspector.free();
    if (health === "foreign") {
      complain(`logarium: ${path}: ${summary}`);
      exitCode ||= EXIT_BAD_INPUT;
      continue;
    }
    if (health === "damaged") exitCode = EXIT_FAILED;
    const text = [summary, ...findings.flatMap(({ lines }) => lines), ...notes].join("\n");
    // In JSON, standard output has only the records.
    if (!json) print(text);
    else if (values.verify)
      print(
        JSON.stringify({
          path,
          health,
          summary,
          findings: findings.map(({ spot, lines }) => ({ file: spot.path, position: spot.position, lines })),
          notes,
        }),
      );
    else if (health === "damaged") complain(text);
  }
  return exitCode;
}

/** False if the reader has gone, as `head` does. */
async function printFiles(files: Files, json: boolean): Promise<boolean> {
  for (const path of files.inspector.paths()) {
    if (json && files.sources.size > 1 && !(await files.ask((inspector) => inspector.isLog(path)))) continue;
    for await (const text of files.slices((inspector, position) => inspector.dump(path, position, json))) {
      if (await new Promise((written) => process.stdout.write(text, written))) return false;
    }
  }
  return true;
}

/** Each path keeps the name of its folder, which tells what its records are. */
async function sourcesAt(path: string): Promise<FileSources> {
  const found =
    path === "-"
      ? undefined
      : await stat(path).catch((error: NodeJS.ErrnoException) => {
          throw error.code === "ENOENT" ? new Error(`There is no ${path}.`) : error;
        });
  if (found?.isDirectory()) return folderSources(path, basename(resolve(path)), new Map());
  const file = found?.isFile() ? onDisk(path, found.size) : await piped(found ? createReadStream(path) : process.stdin);
  if (await isZip(file)) return openZip(file);
  return new Map([[found?.isFile() ? `${basename(dirname(resolve(path)))}/${basename(path)}` : "input.log", file]]);
}

async function folderSources(folder: string, shownAs: string, sources: FileSources): Promise<FileSources> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const [path, name] = [join(folder, entry.name), `${shownAs}/${entry.name}`];
    // A link to a folder could lead in a circle, and a running broker may delete a file at any time.
    const found = await stat(path).catch(() => undefined);
    if (entry.isDirectory()) await folderSources(path, name, sources);
    else if (found?.isFile() && !isClutter(name)) sources.set(name, onDisk(path, found.size));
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
