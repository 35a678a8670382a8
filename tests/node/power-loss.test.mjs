// The host loses power under a server. Its disk is modelled: each sync notes what a file or folder holds, and a loss
// keeps that, and any mixture of what was written since.
import assert from "node:assert/strict";
import fs from "node:fs";
import fsPromises from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { LiveCluster } from "../../dist/node/live-cluster.js";
import { randomOf, scratch } from "./helpers.mjs";

const PAGE = 512;
const CHECKPOINT_AFTER_MS = 30_000;

function modelDisk(context, top) {
  /** By inode: a file's bytes, or a folder's names and their inodes, as last synced. */
  const synced = new Map();
  /** While a file is open, no new one gets its inode. */
  const heldOpen = new Map();
  const inodeOf = (path) => {
    const { ino } = fs.statSync(path);
    if (!heldOpen.has(ino)) heldOpen.set(ino, { path, descriptor: fs.openSync(path, "r") });
    return ino;
  };
  const read = (path) =>
    fs.statSync(path).isDirectory()
      ? new Map(fs.readdirSync(path).map((name) => [name, inodeOf(join(path, name))]))
      : fs.readFileSync(path);
  const paths = () => [top, ...fs.readdirSync(top, { recursive: true }).map((name) => join(top, name))];
  let isWatching = true;
  const noteSync = (descriptor) => {
    if (!isWatching) return;
    const { ino } = fs.fstatSync(descriptor);
    const isIt = (path) => path && fs.existsSync(path) && inodeOf(path) === ino;
    const path = [heldOpen.get(ino)?.path].find(isIt) ?? paths().find(isIt);
    if (path) synced.set(ino, read(path));
  };
  const { open } = fsPromises;
  context.mock.method(fs, "fsyncSync", noteSync);
  context.mock.method(fs, "fdatasyncSync", noteSync);
  context.mock.method(fsPromises, "open", async (...given) => {
    const file = await open(...given);
    return Object.assign(file, { sync: async () => noteSync(file.fd) });
  });
  syncBuiltinESMExports();
  context.after(() => {
    for (const { descriptor } of heldOpen.values()) fs.closeSync(descriptor);
    context.mock.restoreAll();
    syncBuiltinESMExports();
  });

  /** Writes to `target` what the disk might hold after a loss of power now. `luck` is the share of writes that it has. */
  function losePower(target, random, luck) {
    const current = new Map(paths().map((path) => [inodeOf(path), read(path)]));
    const either = (old, now) => (random() < luck ? now : old);
    const write = (inode, path) => {
      const [old, now = old] = [synced.get(inode), current.get(inode)];
      if (now instanceof Map) {
        for (const name of new Set([...(old?.keys() ?? []), ...now.keys()])) {
          const entry = either(old?.get(name), now.get(name));
          if (entry) write(entry, join(path, name));
        }
        return;
      }
      const bytes = Buffer.alloc(either(old, now)?.length ?? 0);
      for (let at = 0; at < bytes.length; at += PAGE) {
        // What was synced and has not changed is safe. Any other page may be old, new or never written.
        old?.subarray(at, at + PAGE).copy(bytes, at);
        if (random() < luck) now.subarray(at, at + PAGE).copy(bytes, at);
      }
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.writeFileSync(path, bytes);
      fs.utimesSync(path, 0, 0);
    };
    write(inodeOf(top), target);
  }
  const stopWatching = () => {
    isWatching = false;
  };
  return { losePower, stopWatching };
}

async function valuesIn(server, topic) {
  const [{ fields }] = await server.run(`show partition ${topic}-0`);
  const offsets = Array.from({ length: fields["log-end"] - fields["log-start"] }, (_, at) => fields["log-start"] + at);
  const shown = await server.run(offsets.map((offset) => `show record ${topic}-0 ${offset}`).join("\n"));
  return shown.map(({ fields }) => JSON.parse(fields.value));
}

test("after the host's loss of power the folder opens, with at most a recent tail gone", async (context) => {
  const [data, after] = [scratch(context), scratch(context)];
  const { losePower, stopWatching } = modelDisk(context, data);
  const random = randomOf(1);
  const sent = [];
  const send = (server, count) => {
    const values = Array.from({ length: count }, () => `value-${sent.push(`value-${sent.length}`) - 1}`);
    return server.run(values.map((value) => `produce t value=${value}\nproduce short size=200`).join("\n"));
  };
  const first = await LiveCluster.start({ data });
  await first.run(`topic create t replicas=3 segment.bytes=600 retention.ms=-1
    topic create short replicas=3 segment.bytes=600 retention.ms=1m`);
  await send(first, 10);
  await first.close();

  const timeouts = context.mock.method(globalThis, "setTimeout");
  const server = await LiveCluster.start({ data });
  const losses = [];
  // Appends, rolls, deletions and a follower's recovery, and in the third round a checkpoint.
  for (const [round, command] of [
    "step 1s",
    "step 10m",
    "checkpoint",
    "power-off broker-2\nstart broker-2",
  ].entries()) {
    let safe = losses.at(-1)?.safe ?? 10;
    if (command === "checkpoint") {
      const journal = () => fs.statSync(join(data, "logarium.journal-2")).ino;
      const before = journal();
      timeouts.mock.calls.findLast((call) => call.arguments[1] === CHECKPOINT_AFTER_MS).arguments[0]();
      while (journal() === before) await server.run("step 20ms exact");
      safe = sent.length;
    } else await server.run(command);
    await send(server, 4);
    for (const luck of [0, 0.5, 0.9, 0.99, 1]) {
      const folder = join(after, `${round}-${luck}`);
      losePower(folder, random, luck);
      losses.push({ folder, safe, least: luck === 1 ? sent.length : safe });
    }
  }
  await server.close();
  stopWatching();

  const counts = new Set();
  for (const { folder, least } of losses) {
    const reopened = await LiveCluster.start({ data: folder });
    const values = await valuesIn(reopened, "t");
    assert.deepEqual(values, sent.slice(0, Math.max(least, values.length)), folder);
    counts.add(values.length);
    await reopened.run("produce t\nexpect last error=NONE");
    await reopened.close();
    fs.rmSync(folder, { recursive: true });
  }
  assert.ok(counts.size > 4, `the losses were not all alike: ${[...counts]}`);
});
