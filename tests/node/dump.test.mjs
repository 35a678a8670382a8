import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { zipSync } from "fflate";
import { cli, dumpedRecords, logarium, scratch } from "./helpers.mjs";
import { FIRST, legacyMessage, legacyWrapper, partitionFiles, writeLargeSegment } from "./segments.mjs";

const files = await partitionFiles(`topic create t segment.bytes=400 index.interval.bytes=100
  produce t key=hex:ff value="\\u001b[2J\\u009b\\u202e" header.a=1 header.a=null
  produce t key="" value=null
  produce t count=8`);
const segment = files.get(`${FIRST}.log`);

function written(context, contents) {
  const folder = scratch(context);
  for (const [name, bytes] of Object.entries(contents)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
  return folder;
}

test("a folder gives a line for each record, and no raw control character", (context) => {
  const folder = written(context, Object.fromEntries(files));
  const [first, second, ...rest] = dumpedRecords(folder);
  assert.deepEqual([first.key, first.value, first.crcValid], [{ base64: "/w==" }, "\u001b[2J\u009b\u202e", true]);
  assert.deepEqual(first.headers, [
    { key: "a", value: "1" },
    { key: "a", value: null },
  ]);
  assert.deepEqual([second.key, second.value, rest.at(-1).offset], ["", null, 9]);
  for (const flags of [[], ["--json"]]) assert.doesNotMatch(logarium(["dump", folder, ...flags]).stdout, /[^\n -~]/);
  assert.match(
    logarium(["dump", folder]).stdout,
    /entry offset \d+ is at byte[\s\S]*\nHealthy: \d+ files, with 10 records/,
  );
});

test("files as people really have them", (context) => {
  const zeros = Buffer.alloc(10 << 20);
  const copies = {
    "segment (1).log": segment,
    [`${FIRST}.log.deleted`]: segment,
    "SEGMENT.LOG": segment,
    "no-extension": segment,
    "padded.log": Buffer.concat([segment, zeros]),
  };
  const others = {
    "empty.log": "",
    [`${FIRST}.index`]: zeros,
    [`${FIRST}.timeindex`]: zeros.subarray(4),
    "leader-epoch-checkpoint": "0\r\n1\r\n3 14\r\n",
  };
  const folder = written(context, { ...copies, ...others });
  const expected = dumpedRecords("-", segment).map(({ offset }) => offset);
  for (const name of Object.keys(copies))
    assert.deepEqual(
      dumpedRecords(join(folder, name)).map(({ offset }) => offset),
      expected,
      name,
    );
  for (const name of Object.keys(others))
    assert.match(logarium(["dump", join(folder, name)]).stdout, /\nHealthy: 1 file/, name);
  assert.match(logarium(["dump", join(folder, "leader-epoch-checkpoint")]).stdout, /epoch 3 starts at offset 14/);
});

test("a zip, with an extra folder and a Mac's clutter", (context) => {
  const entries = Object.fromEntries([...files].map(([name, bytes]) => [`copy/t-0/${name}`, bytes]));
  for (const level of [0, 6]) {
    const zip = zipSync({ ...entries, [`__MACOSX/copy/t-0/._${FIRST}.log`]: Buffer.from("\0\x05\x16\x07") }, { level });
    assert.equal(dumpedRecords(join(written(context, { "a.zip": zip }), "a.zip")).length, 10);
  }
});

test("a zip that lies about its size, or is too large, or is cut short, is refused", (context) => {
  const zip = Buffer.from(zipSync({ "bomb.log": new Uint8Array(20 << 20) }));
  const claiming = (size) => {
    const copy = Buffer.from(zip);
    copy.writeUInt32LE(size, copy.lastIndexOf("PK\x01\x02") + 24);
    return copy;
  };
  for (const [bytes, words] of [
    [claiming(1000), /does not unpack to the size/],
    [claiming(2 ** 31), /1 GiB each/],
    [zip.subarray(0, -30), /cut short/],
  ]) {
    const { status, stderr } = logarium(["dump", join(written(context, { "a.zip": bytes }), "a.zip")]);
    assert.deepEqual([status, words.test(stderr)], [2, true], stderr);
  }
});

test("damage exits with 1, and what lies beyond it is still read", () => {
  const changed = Buffer.from(segment);
  changed[70] ^= 1;
  const { status, stdout, stderr } = logarium(["dump", "-", "--json"], changed);
  assert.deepEqual([status, stdout.match(/"crcValid":\w+/g).slice(0, 2)], [1, ['"crcValid":false', '"crcValid":true']]);
  assert.match(stderr, /at byte 0: the checksum is wrong\.\nAt risk: offset 0\./);
  const cut = logarium(["dump", "-", "--verify", "--json"], segment.subarray(0, -5));
  assert.match(JSON.parse(cut.stdout).findings[0].lines[0], /ends in the middle of a batch/);
});

test("what is not Kafka's data is named, with exit code 2", (context) => {
  const folder = written(context, {
    "server.log": "[2026-01-01 00:00:00,000] INFO Kafka Server started\n",
    "photo.png": "\x89PNG\0\0",
  });
  for (const [name, words] of [
    ["server.log", /broker writes to server\.log/],
    ["photo.png", /not a file of a Kafka/],
    ["missing", /There is no/],
    [".", /no file of a Kafka/],
  ]) {
    const { status, stdout, stderr } = logarium(["dump", join(folder, name)]);
    assert.deepEqual([status, stdout, words.test(stderr)], [2, "", true], stderr);
  }
});

test("magic 0 and 1, plain and compressed", () => {
  const log = Buffer.concat([
    legacyMessage(0, 5, "a"),
    legacyWrapper(0, 6, ["b", "c"]),
    legacyMessage(1, 8, "d"),
    legacyWrapper(1, 9, ["e", "f"]),
  ]);
  assert.deepEqual(
    dumpedRecords("-", log).map(({ offset, timestamp, value }) => `${offset} ${timestamp} ${value}`),
    ["5 -1 a", "6 -1 b", "7 -1 c", "8 1000 d", "9 1000 e", "10 1000 f"],
  );
  log[26] ^= 1;
  assert.equal(logarium(["dump", "-"], log).status, 1);
});

test("a segment of many blocks is streamed, and a closed pipe ends it quietly", async (context) => {
  const path = join(scratch(context), `${FIRST}.log`);
  const count = await writeLargeSegment(path, 60 << 20);
  assert.match(logarium(["dump", path, "--verify"]).stdout, new RegExp(`^Healthy: 1 file, with ${count} records`));
  const piped = spawnSync(
    "bash",
    ["-o", "pipefail", "-c", '"$@" | head -n 1', "-", process.execPath, cli, "dump", path, "--json"],
    { encoding: "utf8" },
  );
  assert.deepEqual([piped.status, JSON.parse(piped.stdout).offset, piped.stderr], [0, 0, ""]);
});

// Other people's files are not part of this project. Name a folder of them, with a MANIFEST.tsv of their counts.
const outside = process.env.LOGARIUM_REAL_FILES ?? "";
test("files from real brokers have the counts that another reader found", {
  skip: !existsSync(outside) && "LOGARIUM_REAL_FILES is not set",
}, () => {
  const [heads, ...rows] = readFileSync(join(outside, "MANIFEST.tsv"), "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));
  for (const row of rows.map((cells) => Object.fromEntries(heads.map((head, at) => [head, cells[at]])))) {
    const records = dumpedRecords(join(outside, row.name)).filter(({ file }) => !file.endsWith(".checkpoint"));
    assert.deepEqual(
      [records.length, records[0].offset, records.at(-1).offset],
      [row.records, row.first_offset, row.last_offset].map(Number),
      row.name,
    );
    // That sample is from a build between two releases, whose version 1 of PartitionRecord no release has.
    if (row.name === "metadata-apache-test") continue;
    assert.doesNotMatch(records.map(({ decoded }) => decoded).join(), /unknown/, row.name);
  }
});

test("a workspace's zip opens again, even with more files than 16 bits can count", async (context) => {
  const { writeZip } = await import("../../dist/parts/zip-writer.js");
  const files = new Map(Array.from({ length: 66_000 }, (_, at) => [`empty-${at}/`, new Uint8Array()]));
  files.set("logarium.json", Buffer.from("{}")).set(`broker-1/t-0/${FIRST}.log`, segment);
  const zip = Buffer.from(await (await writeZip(files)).arrayBuffer());

  const { status, stdout } = logarium(["dump", join(written(context, { "a.zip": zip }), "a.zip"), "--verify"]);
  assert.deepEqual([status, /^Healthy/.test(stdout)], [0, true], stdout);
});
