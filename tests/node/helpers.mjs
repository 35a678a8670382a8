import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const cli = join(root, "dist/node/cli.js");

// A server keeps its key and its console's socket there, and a test must not meet those of the user's own servers.
const stateHome = mkdtempSync(join(tmpdir(), "logarium-"));
process.env.XDG_STATE_HOME = stateHome;
process.on("exit", () => rmSync(stateHome, { recursive: true, force: true }));

/** Runs the command in a process of its own. */
export function logarium(args, input) {
  return spawnSync(process.execPath, [cli, ...args], { input, encoding: "utf8", maxBuffer: 1 << 28 });
}

const LONGEST_COMMAND_MS = 120_000;
let commandThread;

function startCommandThread() {
  const { port1, port2 } = new MessageChannel();
  const finished = new Int32Array(new SharedArrayBuffer(4));
  const workerData = { cli: pathToFileURL(cli).href, port: port2, finished };
  // The thread replaces its streams, so Node must not pipe them to this process's.
  const options = { workerData, transferList: [port2], execArgv: [], stdout: true, stderr: true };
  new Worker(new URL("./command-thread.mjs", import.meta.url), options).unref();
  return { port: port1, finished };
}

/** Gives the same as `logarium` for a fraction of the cost. It is for `run`, `render` and `dump`. */
export function logariumInThread(args, input) {
  commandThread ??= startCommandThread();
  const { port, finished } = commandThread;
  Atomics.store(finished, 0, 0);
  port.postMessage({ args, input });
  assert.notEqual(Atomics.wait(finished, 0, 0, LONGEST_COMMAND_MS), "timed-out", args.join(" "));
  return receiveMessageOnPort(port).message;
}

/** A folder that goes when the test ends. */
export function scratch(context) {
  const folder = mkdtempSync(join(tmpdir(), "logarium-"));
  context.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Of files that must be healthy. */
export function dumpedRecords(path, input) {
  const { status, stdout, stderr } = logariumInThread(["dump", path, "--json"], input);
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
