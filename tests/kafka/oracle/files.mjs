// The same Produce requests must leave the same bytes. Each trial gives every segment's files, in hex.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { askAbout, batch, until } from "../../node/wire.mjs";

const MINUTE = 60_000;
const START = Date.now() - 600 * MINUTE;

/** Kafka preallocates the indexes of the active segment, so theirs are read up to the last entry. */
export function files({ folder }, topic, broker = 1) {
  const path = join(folder, `broker-${broker}`, `${topic}-0`);
  const names = readdirSync(path)
    .filter((name) => /\.(log|index|timeindex|txnindex)$/.test(name))
    .sort();
  const read = (name) => {
    const [bytes, entry] = [readFileSync(join(path, name)), name.endsWith(".index") ? 8 : 12];
    const isPadded = /\.(index|timeindex)$/.test(name) && name.slice(0, 20) === names.at(-1).slice(0, 20);
    let end = isPadded ? 0 : bytes.length;
    while (end < bytes.length && bytes.subarray(end, end + entry).some(Boolean)) end += entry;
    return bytes.toString("hex", 0, end);
  };
  return Object.fromEntries(names.map((name) => [name, read(name)]));
}

/** 60 batches of 1 to 4 records, ten minutes apart, with some out of order. */
async function fill(cluster, topic, settings) {
  await cluster.create(topic, [1], { [cluster.segmentBytes]: 1024, "index.interval.bytes": 200, ...settings });
  for (let at = 0; at < 60; at++) {
    const records = Array.from({ length: 1 + (at % 4) }, (_, place) => [
      `key-${(at * 7 + place) % (at < 30 ? 23 : 9)}`,
      "v".repeat((at * 13) % 40),
    ]);
    const time = START + (at % 7 === 3 ? at - 2 : at) * 10 * MINUTE;
    assert.equal((await askAbout(cluster.at(1), "Produce", topic, { records: batch(records, { time }) })).error, 0);
  }
}

/** Until they differ from `before`, and have stayed the same for two checks of retention. */
export function changed(cluster, topic, before) {
  return until(async () => {
    const now = JSON.stringify(files(cluster, topic));
    await new Promise((resolve) => setTimeout(resolve, 1500));
    return now !== JSON.stringify(before) && now === JSON.stringify(files(cluster, topic)) && JSON.parse(now);
  });
}

function afterAltering(topic, name, value) {
  return async (cluster) => {
    await fill(cluster, topic);
    const before = files(cluster, topic);
    await cluster.alter(topic, name, value);
    return changed(cluster, topic, before);
  };
}

const segments = (least, most) => (found) =>
  Object.keys(found).length >= 3 * least && Object.keys(found).length <= 3 * most;

export const FILES = {
  "across rolls by size": [
    segments(8, 12),
    (cluster) => fill(cluster, "by-size").then(() => files(cluster, "by-size")),
  ],
  "across rolls by age": [
    segments(13, 30),
    (cluster) => fill(cluster, "by-age", { "segment.ms": 25 * MINUTE }).then(() => files(cluster, "by-age")),
  ],
  "after retention by time": [segments(3, 7), afterAltering("aged", "retention.ms", 305 * MINUTE)],
  "after retention by size": [segments(3, 5), afterAltering("capped", "retention.bytes", 2500)],
  "after compaction": [segments(2, 12), afterAltering("compacted", "cleanup.policy", "compact")],
};
