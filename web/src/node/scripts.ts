// Reading a scenario from a file, from standard input or from a share link.
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { messageOf } from "../engine/errors.js";
import { instantiateEngine } from "../engine/load.js";
import type { ScriptError } from "../engine/script-error.js";
import type { Linked } from "../engine/types.js";

const LINK = /(?:#|%23)(?:[^#\s]*&)?run=(.*)/s;

export async function read(file: string): Promise<{ script: string; linked?: Linked }> {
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

export function shown(file: string): string {
  return LINK.test(file) ? "the link" : file;
}

/** `file` is as it is shown. */
export function mistakeIn(file: string, { line, column, message }: ScriptError): string {
  return `${file}:${line}:${column}: ${message}`;
}
