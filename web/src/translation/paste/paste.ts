// Tells what kind of thing has been pasted, and has it read.
import { Mistake, mayBeSecret } from "../host.js";
import { readCompose, readEnvironment, VARIABLE } from "./compose.js";
import { DESCRIPTION, readDescribed } from "./described.js";
import type { Draft } from "./draft.js";
import { LOGGED_HEADER, readLogged } from "./logged.js";
import { PROPERTY, propertiesOf, readProperties } from "./properties.js";
import { readSpring, springKeysOf } from "./spring.js";
import { readStrimzi, readTerraform } from "./topic-resources.js";
import { documentsOf } from "./yaml.js";

const MAX_LINE_LETTERS = 10_000;

/** Nothing, if the lines are no paste but a mistyped command. */
export function readPaste(lines: string[], draft: Draft): { commands: string[]; report: string } | undefined {
  const tooLong = lines.findIndex((line) => line.length > MAX_LINE_LETTERS);
  if (tooLong >= 0) throw new Mistake("This is no command, and a pasted line may have 10,000 letters.", tooLong + 1);
  const kind = read(lines, draft);
  if (kind) return draft.finish(kind);
  if (lines.some(mayBeSecret)) throw new Mistake("This is neither a command nor settings that can be pasted.");
  return undefined;
}

function read(pasted: string[], draft: Draft): string | undefined {
  // The fences of Markdown, and what `docker compose logs` puts before each line.
  const lines = pasted.map((line) =>
    line.startsWith("```") ? "" : line.replace(/^[\w.-]+ +\| /, "").replaceAll("\u00a0", " "),
  );
  const has = (pattern: RegExp) => lines.some((line) => pattern.test(line));
  if (has(LOGGED_HEADER)) return readLogged(lines, draft);
  if (has(DESCRIPTION)) return readDescribed(lines, draft);
  if (has(/^\s*resource\s+"/)) return readTerraform(lines, draft);
  if (has(/^\s*(apiVersion|kind):\s/)) return readStrimzi(documentsOf(lines), draft);
  if (has(/^\s*services:\s*(#|$)/)) return readCompose(documentsOf(lines), draft);
  if (has(/^\s*spring(\.kafka)?:\s*(#|$)/)) return readSpring(springKeysOf(documentsOf(lines), draft), draft);
  if (has(/^\s*spring\.kafka\./)) return readSpring(propertiesOf(lines), draft);
  if (has(VARIABLE)) return readEnvironment(lines, draft);
  if (has(PROPERTY)) return readProperties(propertiesOf(lines), draft);
  return undefined;
}
