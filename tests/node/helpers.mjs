import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const cli = join(root, "dist/node/cli.js");

// A server keeps its key and its console's socket there, and a test must not meet those of the user's own servers.
const stateHome = mkdtempSync(join(tmpdir(), "logarium-"));
process.env.XDG_STATE_HOME = stateHome;
process.on("exit", () => rmSync(stateHome, { recursive: true, force: true }));

export function logarium(args, input) {
  return spawnSync(process.execPath, [cli, ...args], { input, encoding: "utf8", maxBuffer: 1 << 28 });
}

/** A folder that goes when the test ends. */
export function scratch(context) {
  const folder = mkdtempSync(join(tmpdir(), "logarium-"));
  context.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Of files that must be healthy. */
export function dumpedRecords(path, input) {
  const { status, stdout, stderr } = logarium(["dump", path, "--json"], input);
  assert.deepEqual([status, stderr], [0, ""]);
  return stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

export async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

/** Numbers from 0 up to 1, the same for the same seed. */
export function randomOf(seed) {
  let count = 0;
  return () => createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}
