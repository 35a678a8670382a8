// Segments for tests, made by the engine or, for the old formats, by hand.

import { closeSync, openSync, writeSync } from "node:fs";
import { crc32, gzipSync } from "node:zlib";
import { Cluster } from "logarium";

export const FIRST = "00000000000000000000";

/** The files of one partition, by name. */
export async function partitionFiles(script) {
  const cluster = await Cluster.open();
  await cluster.run(`cluster brokers=1 controllers=1\n${script}\nstop broker-1`);
  return new Map(
    [...cluster.files("broker-1/t-0/")].map(([path, bytes]) => [path.split("/").at(-1), Buffer.from(bytes)]),
  );
}

/** One batch of 120 records again and again. No checksum covers the base offset. Returns how many records. */
export async function writeLargeSegment(path, size) {
  const batch = (await partitionFiles("topic create t\nproduce t count=120 burst=120 size=124")).get(`${FIRST}.log`);
  const [block, file] = [Buffer.concat(Array(64).fill(batch)), openSync(path, "w")];
  let offset = 0;
  for (let written = 0; written + block.length <= size; written += block.length) {
    for (let at = 0; at < block.length; at += batch.length, offset += 120) block.writeBigInt64BE(BigInt(offset), at);
    writeSync(file, block);
  }
  closeSync(file);
  return offset;
}

export function legacyMessage(magic, offset, value, attributes = 0) {
  const number = (bytes, n) =>
    Buffer.from(
      BigInt.asUintN(8 * bytes, BigInt(n))
        .toString(16)
        .padStart(2 * bytes, "0"),
      "hex",
    );
  const body = Buffer.concat([
    number(1, magic),
    number(1, attributes),
    ...(magic ? [number(8, 1000)] : []),
    number(4, -1),
    number(4, value.length),
    Buffer.from(value),
  ]);
  return Buffer.concat([number(8, offset), number(4, body.length + 4), number(4, crc32(body)), body]);
}

export function legacyWrapper(magic, firstOffset, values) {
  const inner = values.map((value, at) => legacyMessage(magic, at + (magic ? 0 : firstOffset), value));
  return legacyMessage(magic, firstOffset + values.length - 1, gzipSync(Buffer.concat(inner)), 1);
}
