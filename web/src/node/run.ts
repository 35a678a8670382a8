// logarium run
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { messageOf } from "../engine/errors.js";
import { linkNotice } from "../engine/link.js";
import { instantiateEngine } from "../engine/load.js";
import { ScriptError } from "../engine/script-error.js";
import type { Linked, Outcome } from "../engine/types.js";
import { Workspace } from "../engine/workspace.js";
import { complain, EXIT_BAD_INPUT, EXIT_FAILED, failureOf, print, wholeNumber } from "./terminal.js";

export async function run(args: string[]): Promise<number> {
  const { values, positionals: files } = parseArgs({
    args,
    allowPositionals: true,
    options: { seed: { type: "string" }, json: { type: "boolean" }, export: { type: "string" } },
  });
  if (files.length === 0) throw new Error('Name a scenario file, or "-" for standard input.');
  const seed = wholeNumber("seed", values.seed, Number.MAX_SAFE_INTEGER);
  if (values.export !== undefined) await checkEmpty(values.export);
  const scripts = await Promise.all(files.map(async (file) => ({ file: shown(file), ...(await read(file)) })));

  const { driver } = await Workspace.open(undefined, { seed });
  let exitCode = 0;
  for (const { file, script, linked } of scripts) {
    const onOutcome = (outcome: Outcome) =>
      print(values.json ? JSON.stringify({ file, ...outcome }) : describe(outcome));
    try {
      await driver.run(script, { onOutcome });
      const notice = linked && linkNotice(driver.engine, linked);
      if (notice) complain(notice);
    } catch (error) {
      if (!(error instanceof ScriptError)) throw error;
      const { line, column, message } = error;
      complain(`${file}:${line}:${column}: ${message}`);
      if (values.json && error.kind === "input") print(JSON.stringify({ file, ...failureOf(error) }));
      if (error.kind === "input") return EXIT_BAD_INPUT;
      exitCode = EXIT_FAILED;
      break;
    }
  }
  if (values.export !== undefined) await exportFiles(driver.engine.files(""), values.export);
  return exitCode;
}

const LINK = /(?:#|%23)(?:[^#\s]*&)?run=(.*)/s;

async function read(file: string): Promise<{ script: string; linked?: Linked }> {
  try {
    const text = LINK.test(file) ? file : decodeText(await (file === "-" ? buffer(process.stdin) : readFile(file)));
    // A file may hold a link, too.
    const code = text === file || /^\s*<?(https?|file):/.test(text) ? LINK.exec(text)?.[1] : undefined;
    if (code === undefined) return { script: text };
    const linked = (await instantiateEngine()).decodeLink(code);
    return { script: linked.script, linked };
  } catch (error) {
    throw new Error(`Cannot read ${shown(file)}. ${messageOf(error)}`);
  }
}

/** UTF-8, or the UTF-16 that a byte order mark announces. */
function decodeText(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes);
  // Otherwise a record would silently get other bytes than the file has.
  if (/[\0\ufffd]/.test(text)) throw new Error("This is not text in UTF-8. Save it as UTF-8.");
  return text;
}

function shown(file: string): string {
  return LINK.test(file) ? "the link" : file;
}

function describe({ kind, command, text }: Outcome): string {
  if (kind === "caption") return text;
  return text ? `> ${command}\n${text.replace(/^/gm, "  ")}` : `> ${command}`;
}

/** Files from an earlier run would mix with this one's, and the user's own must never be overwritten. */
async function checkEmpty(folder: string): Promise<void> {
  if (folder === "") throw new Error("--export takes a folder.");
  const names = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT") return [];
    throw error;
  });
  if (names.length > 0) throw new Error(`--export needs a new or empty folder, and ${folder} has files in it.`);
}

async function exportFiles(files: Map<string, Uint8Array>, folder: string): Promise<void> {
  for (const [path, bytes] of files) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), bytes, { flag: "wx" });
  }
}
