// logarium run
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { linkNotice } from "../engine/link.js";
import { ScriptError } from "../engine/script-error.js";
import type { Outcome } from "../engine/types.js";
import { Workspace } from "../engine/workspace.js";
import { ProgressLine } from "./progress.js";
import { mistakeIn, read, shown } from "./scripts.js";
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
  const progress = new ProgressLine(() => driver.engine.now());
  driver.onProgress = (isDone) => (isDone ? progress.clear() : progress.update());
  let exitCode = 0;
  for (const { file, script, linked } of scripts) {
    const onOutcome = (outcome: Outcome) => {
      progress.clear();
      print(values.json ? JSON.stringify({ file, ...outcome }) : describe(outcome));
    };
    try {
      await driver.run(script, { onOutcome });
      const notice = linked && linkNotice(driver.engine, linked);
      if (notice) complain(notice);
    } catch (error) {
      if (!(error instanceof ScriptError)) throw error;
      complain(mistakeIn(file, error));
      if (values.json && error.kind === "input") print(JSON.stringify({ file, ...failureOf(error) }));
      if (error.kind === "input") return EXIT_BAD_INPUT;
      exitCode = EXIT_FAILED;
      break;
    }
  }
  if (values.export !== undefined) await exportFiles(driver.engine.files(""), values.export);
  return exitCode;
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
