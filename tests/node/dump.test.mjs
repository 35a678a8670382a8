import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { zipSync } from "fflate";
import crc32c from "kafkajs/src/protocol/recordBatch/crc32C/index.js";
import { cli, dumpedRecords, logarium, logariumInThread, scratch } from "./helpers.mjs";
import { FIRST, legacyMessage, legacyWrapper, partitionFiles, writeLargeSegment } from "./segments.mjs";
import { batch } from "./wire.mjs";
import { deflated, zip64 } from "./zip64.mjs";

const files = await partitionFiles(`topic create t segment.bytes=400 index.interval.bytes=100
  produce t key=hex:ff value="\\u001b[2J\\u009b\\u202e" header.a=1 header.a=null
  produce t key="" value=null
  produce t count=8`);
const segment = files.get(`${FIRST}.log`);
const threeSegments = await partitionFiles("topic create t segment.bytes=320\nproduce t count=10");

function written(context, contents) {
  const folder = scratch(context);
  for (const [name, bytes] of Object.entries(contents)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
  return folder;
}

function verdictOn(path) {
  const { status, stdout } = logariumInThread(["dump", path, "--verify", "--json"]);
  return { status, ...JSON.parse(stdout) };
}

/** A partition's files in a folder of that name, but for those that `leftOut` matches. */
function inFolder(folder, leftOut = /^$/) {
  const kept = [...threeSegments].filter(([name]) => !leftOut.test(name));
  return Object.fromEntries(kept.map(([name, bytes]) => [`${folder}/${name}`, bytes]));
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
  for (const flags of [[], ["--json"]])
    assert.doesNotMatch(logariumInThread(["dump", folder, ...flags]).stdout, /[^\n -~]/);
  assert.match(
    logariumInThread(["dump", folder]).stdout,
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
  const others = { "empty.log": "", "leader-epoch-checkpoint": "0\r\n1\r\n3 14\r\n" };
  const indexes = { [`${FIRST}.index`]: zeros, [`${FIRST}.timeindex`]: zeros.subarray(4) };
  const folder = written(context, { ...copies, ...others, ...indexes });
  for (const name of Object.keys(indexes))
    assert.match(
      logariumInThread(["dump", join(folder, name)]).stdout,
      /\nIncomplete, but no damage was found in 1 file/,
      name,
    );
  const expected = dumpedRecords("-", segment).map(({ offset }) => offset);
  for (const name of Object.keys(copies))
    assert.deepEqual(
      dumpedRecords(join(folder, name)).map(({ offset }) => offset),
      expected,
      name,
    );
  for (const name of Object.keys(others))
    assert.match(logariumInThread(["dump", join(folder, name)]).stdout, /\nHealthy: 1 file/, name);
  assert.match(
    logariumInThread(["dump", join(folder, "leader-epoch-checkpoint")]).stdout,
    /epoch 3 starts at offset 14/,
  );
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
    [claiming(10 << 20), /does not unpack to the size/],
    [claiming(30 << 20), /does not unpack to the size/],
    [claiming(2 ** 31), /1 GiB each/],
    [zip.subarray(0, -30), /cut short/],
  ]) {
    const { status, stderr } = logariumInThread(["dump", join(written(context, { "a.zip": bytes }), "a.zip")]);
    assert.deepEqual([status, words.test(stderr)], [2, true], stderr);
  }
});

test("a Zip64 opens, however small", (context) => {
  const zip = zip64(Object.entries(inFolder("t-0")).map(([name, bytes]) => [name, deflated(bytes)]));
  assert.equal(dumpedRecords(join(written(context, { "a.zip": zip }), "a.zip")).length, 10);
});

test("a zip's padding does not count towards its limit, and hides nothing", (context) => {
  const padded = (name) => Buffer.concat([files.get(name)], 10 << 20);
  const [index, log] = [padded(`${FIRST}.index`), deflated(segment)];
  const packed = { index: deflated(index), timeindex: deflated(padded(`${FIRST}.timeindex`).subarray(0, -4)), log };
  const entries = Array.from({ length: 250 }, (_, at) =>
    Object.entries(packed).map(([extension, file]) => [`t-${at}/${FIRST}.${extension}`, file]),
  ).flat();
  const verdictOnZip = (entries) => verdictOn(join(written(context, { "a.zip": zip64(entries) }), "a.zip"));
  const { summary, notes } = verdictOnZip(entries);
  assert.match(`${summary} ${notes}`, /^Healthy: 750 files.* Zeros pad 500 files/);

  index[9 << 20] = 1;
  const { findings } = verdictOnZip([[`t-0/${FIRST}.index`, deflated(index)], ...entries.slice(1, 3)]);
  assert.match(findings[0].lines[0], /entries follow the zeros/);
});

test("a zip that really unpacks to more than its limit is refused", (context) => {
  const ones = deflated(Buffer.alloc(64 << 20, 1));
  for (const extension of ["log", "index"]) {
    const zip = zip64(Array.from({ length: 70 }, (_, at) => [`${at}.${extension}`, ones]));
    const { status, stderr } = logariumInThread(["dump", join(written(context, { "a.zip": zip }), "a.zip")]);
    assert.deepEqual([status, /4 GiB in all/.test(stderr)], [2, true], stderr);
  }
});

test("what was not seen is said, and is not called healthy", (context) => {
  const [, middle, last] = [...threeSegments.keys()]
    .filter((name) => name.endsWith(".log"))
    .map((name) => name.slice(0, 20));
  const logDir = (checkpoints) => ({ "meta.properties": "version=1\n", ...checkpoints });
  const points = (...lines) => logDir({ "recovery-point-offset-checkpoint": [0, lines.length, ...lines].join("\n") });
  const gap = `has offsets ${Number(middle)} to ${Number(last) - 1}\\.`;
  for (const [contents, health, words] of [
    [{ ...inFolder("t-0"), ...points("t 0 10") }, "healthy", "^$"],
    [inFolder("t-0", new RegExp(middle)), "incomplete", `${gap} A segment is missing`],
    [inFolder("t-0", /\.log$/), "incomplete", "0\\.index has no segment here"],
    [{ ...inFolder("t-0", new RegExp(last)), ...points("t 0 10") }, "incomplete", "to 9\\. The recovery point says"],
    [{ ...inFolder("t-0"), ...points("t 0 10", "t 1 5") }, "incomplete", "t-1 was not seen"],
    [{ ...inFolder("t-0"), "more.zip": zipSync({ a: segment }) }, "incomplete", "more.zip was not read"],
    [inFolder("t-0", /index$/), "healthy", "has no \\.index here"],
    [
      { ...inFolder("t-0", new RegExp(middle)), "cleaner-offset-checkpoint": `0\n1\nt 0 ${Number(last)}\n` },
      "healthy",
      `${gap} Compaction leaves such gaps`,
    ],
  ]) {
    const verdict = verdictOn(written(context, contents));
    assert.deepEqual([verdict.health, verdict.status], [health, 0], words);
    assert.match(verdict.notes.join("\n"), new RegExp(words));
  }
});

test("a partition behind a symbolic link is read, and a link that cannot be followed is named", (context) => {
  const damaged = { ...inFolder("disk-2/t-1"), [`disk-2/t-1/${FIRST}.log`]: segment.subarray(0, -5) };
  const top = written(context, { ...inFolder("data/t-0"), ...damaged });
  const data = join(top, "data");
  symlinkSync(data, join(data, "t-0", "circle"));
  assert.match(verdictOn(data).summary, /^Healthy: \d+ files, with 10 records/);

  symlinkSync(join(top, "unmounted"), join(data, "t-2"));
  symlinkSync(top, join(data, "up"));
  const { status, health, notes } = verdictOn(data);
  assert.deepEqual([status, health], [2, "incomplete"]);
  assert.match(notes.join(), /t-2 was not read\. It is a symbolic link.*up was not read\. It leads to a folder above/);

  symlinkSync(join(top, "disk-2/t-1"), join(data, "t-1"));
  assert.equal(verdictOn(data).findings[0].file, `data/t-1/${FIRST}.log`);

  const asLink = [Buffer.from("/disk-2/t-1"), { os: 3, attrs: 0o120777 << 16 }];
  const zip = zipSync({ ...inFolder("t-0"), "t-1": asLink });
  assert.match(verdictOn(join(written(context, { "a.zip": zip }), "a.zip")).notes[0], /t-1 was not read.*link/);
});

test("an index that runs ahead of its segment is damage, unless a running broker has it padded", (context) => {
  const ahead = Buffer.concat([files.get(`${FIRST}.index`), Buffer.from("0000006300010000", "hex")]);
  const healthOf = (index) =>
    verdictOn(written(context, { [`${FIRST}.log`]: segment, [`${FIRST}.index`]: index })).health;
  assert.deepEqual([ahead, Buffer.concat([ahead], 1024)].map(healthOf), ["damaged", "healthy"]);
});

test("a path that cannot be read does not keep the others from being read", (context) => {
  const folder = written(context, { ...inFolder("t-0"), "cut.zip": "PK\x03\x04", "torn.log": segment.subarray(0, -5) });
  const dump = (...names) => logariumInThread(["dump", "--verify", ...names.map((name) => join(folder, name))]);
  const { status, stdout, stderr } = dump("missing", "cut.zip", "t-0");
  assert.equal(status, 2);
  assert.match(stdout, /^Healthy/);
  assert.match(stderr, /missing: There is no such.*\n.*cut\.zip: This zip is damaged/);
  assert.deepEqual([dump("torn.log", "missing").status, dump("missing", "torn.log").status], [1, 1]);
});

test("a key or value in Schema Registry's format shows its schema id", () => {
  const hex = (digits) => Buffer.from(digits, "hex");
  const [smallNumber, time] = [hex("0000000000000007"), hex("0000019b76daa800")];
  const log = batch([
    [hex("000000000102"), hex("00000186a10668656a")],
    [smallNumber, time],
  ]);
  const ids = dumpedRecords("-", log).map(({ keySchemaId, valueSchemaId }) => `${keySchemaId} ${valueSchemaId}`);
  assert.deepEqual(ids, ["1 100001", "undefined undefined"]);
  assert.match(logariumInThread(["dump", "-"], log).stdout, /\(key schema id 1\) {2}\(value schema id 100001\)\n/);
});

test("a segment whose start is overwritten is damaged, under any name", (context) => {
  const overwritten = Buffer.concat([Buffer.alloc(300, "text "), segment]);
  for (const contents of [
    { "copy.log": overwritten },
    { [`${FIRST}.log`]: overwritten },
    { [`${FIRST}.log`]: "only text", [`${FIRST}.index`]: "" },
  ])
    assert.equal(verdictOn(written(context, contents)).health, "damaged");
});

test("damage exits with 1, and what lies beyond it is still read", () => {
  const changed = Buffer.from(segment);
  changed[70] ^= 1;
  const { status, stdout, stderr } = logarium(["dump", "-", "--json"], changed);
  assert.deepEqual([status, stdout.match(/"crcValid":\w+/g).slice(0, 2)], [1, ['"crcValid":false', '"crcValid":true']]);
  assert.match(stderr, /at byte 0: the checksum is wrong\.\nAt risk: offset 0\./);
  const cut = logariumInThread(["dump", "-", "--verify", "--json"], segment.subarray(0, -5));
  assert.match(JSON.parse(cut.stdout).findings[0].lines[0], /ends in the middle of a batch/);
});

test("what is not Kafka's data is named, with exit code 2", (context) => {
  // A Redpanda batch's header has 61 bytes: its own checksum, the batch's size, and so on, all little-endian.
  const redpanda = Buffer.alloc(70, 1);
  redpanda.writeInt32LE(70, 4);
  redpanda.writeUInt32LE(crc32c(redpanda.subarray(4, 61)) >>> 0);
  const partition = {
    "0-1-v1.log": redpanda,
    "0-1-v1.base_index": "\x04",
    "9-2-v1.log": "",
    "tx.snapshot": "\x07\x01",
  };
  const inRedpanda = Object.entries(partition).map(([name, bytes]) => [`kafka/orders/0_3/${name}`, bytes]);
  for (const contents of [Object.fromEntries(inRedpanda), { "renamed.log": redpanda }]) {
    const { status, stdout, stderr } = logariumInThread(["dump", written(context, contents)]);
    assert.deepEqual([status, stdout, /Redpanda's data, not Kafka's/.test(stderr)], [2, "", true], stderr);
  }
  const messages = written(context, { "server.log": "[2026-01-01] INFO\n", "kafka-request.log": "" });
  assert.equal(logariumInThread(["dump", messages]).status, 2);
  const folder = written(context, {
    [`${FIRST}.log`]: "Grüße from a text file\n",
    "rocksdb/000003.log": Buffer.from("b1946ac92492d2347c6235b4d2611184", "hex"),
    "streams/.checkpoint": "0\n0\n",
    "search.index": "words",
    "server.log": "[2026-01-01 00:00:00,000] INFO Kafka Server started\n",
    "photo.png": "\x89PNG\0\0",
  });
  for (const [name, words] of [
    ["server.log", /broker writes to server\.log/],
    [`${FIRST}.log`, /This is text/],
    ["rocksdb", /not a file of a Kafka/],
    ["streams", /not a file of a Kafka/],
    ["search.index", /not a file of a Kafka/],
    ["photo.png", /not a file of a Kafka/],
    ["missing", /There is no/],
    [".", /no file of a Kafka/],
  ]) {
    const { status, stdout, stderr } = logariumInThread(["dump", join(folder, name)]);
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
  assert.equal(logariumInThread(["dump", "-"], log).status, 1);
});

test("a segment of many blocks is streamed, and a closed pipe ends it quietly", async (context) => {
  const path = join(scratch(context), `${FIRST}.log`);
  const count = await writeLargeSegment(path, 60 << 20);
  assert.match(
    logariumInThread(["dump", path, "--verify"]).stdout,
    new RegExp(`^Healthy: 1 file, with ${count} records`),
  );
  const piped = spawnSync(
    "bash",
    ["-o", "pipefail", "-c", '"$@" | head -n 1', "-", process.execPath, cli, "dump", path, "--json"],
    { encoding: "utf8" },
  );
  assert.deepEqual([piped.status, JSON.parse(piped.stdout).offset, piped.stderr], [0, 0, ""]);
});

test("a large segment in a zip gets the verdict that it gets on a disk, also where that means reading back", async (context) => {
  const path = join(scratch(context), `${FIRST}.log`);
  await writeLargeSegment(path, 60 << 20);
  const damaged = readFileSync(path);
  damaged[1000] ^= 1;
  const contents = { [`t-0/${FIRST}.log`]: damaged, [`t-0/${FIRST}.index`]: files.get(`${FIRST}.index`) };
  const zip = zip64(Object.entries(contents).map(([name, bytes]) => [name, deflated(bytes)]));
  const folder = written(context, { ...contents, "a.zip": zip });
  const [onDisk, inZip] = ["t-0", "a.zip"].map((name) => logariumInThread(["dump", join(folder, name), "--verify"]));
  assert.equal(onDisk.status, 1);
  assert.deepEqual([inZip.status, inZip.stdout], [1, onDisk.stdout]);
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

  const { status, stdout } = logariumInThread(["dump", join(written(context, { "a.zip": zip }), "a.zip"), "--verify"]);
  assert.deepEqual([status, /^Healthy/.test(stdout)], [0, true], stdout);
});
