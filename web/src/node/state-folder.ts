// The folder in which servers keep what only their user may read.
import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** Where the XDG convention puts it. It is made if need be. */
export function stateFolder(): string {
  const folder = join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "logarium");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}
