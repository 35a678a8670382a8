// logarium dump

import { parseArgs } from "node:util";
import { messageOf } from "../engine/errors.js";
import { instantiateEngine } from "../engine/load.js";
import type { Verdict } from "../engine/types.js";
import { Files } from "../inspector/files.js";
import { sourcesAt } from "./dump-sources.js";
import { complain, EXIT_BAD_INPUT, EXIT_FAILED, print } from "./terminal.js";

export async function dump(args: string[]): Promise<number> {
  const { values, positionals: paths } = parseArgs({
    args,
    allowPositionals: true,
    options: { json: { type: "boolean" }, verify: { type: "boolean" } },
  });
  if (paths.length === 0) throw new Error('Name a file, a folder or a zip, or "-" for standard input.');
  const { json = false, verify = false } = values;
  const bindings = await instantiateEngine();
  let exitCode = 0;
  const refuse = (path: string, why: string) => {
    complain(`logarium: ${path}: ${why}`);
    exitCode ||= EXIT_BAD_INPUT;
  };
  for (const path of paths) {
    const inspector = new bindings.Inspector();
    try {
      const files = new Files(inspector, await sourcesAt(path));
      for (const [name, { whyUnread }] of files.sources) if (whyUnread) refuse(name, whyUnread);
      if (!verify && !(await printFiles(files, json))) return exitCode;
      const verdict = await files.ask(() => inspector.verdict());
      if (verdict.health === "damaged") exitCode = EXIT_FAILED;
      if (verdict.health === "foreign") refuse(path, verdict.summary);
      else if (!json) print(asText(verdict));
      else if (verify) print(asJson(path, verdict));
      // In JSON, standard output has only the records.
      else if (verdict.health === "damaged") complain(asText(verdict));
    } catch (error) {
      // The engine cannot be used after a trap. Any other failure concerns only this path.
      if (error instanceof WebAssembly.RuntimeError) throw error;
      refuse(path, messageOf(error));
    }
    inspector.free();
  }
  return exitCode;
}

function asText({ summary, findings, notes }: Verdict): string {
  return [summary, ...findings.flatMap(({ lines }) => lines), ...notes].join("\n");
}

function asJson(path: string, { health, summary, findings, notes }: Verdict): string {
  const placed = findings.map(({ spot, lines }) => ({ file: spot.path, position: spot.position, lines }));
  return JSON.stringify({ path, health, summary, findings: placed, notes });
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
