// Kafka's own DumpLogSegments reads the files that `logarium run --export` writes.
import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { logarium } from "../node/helpers.mjs";
import { tool } from "./java.mjs";

const folder = mkdtempSync(join(tmpdir(), "logarium-"));
after(() => rmSync(folder, { recursive: true }));

const exported = logarium(
  ["run", "-", "--export", folder],
  `cluster metadata.log.max.snapshot.interval.ms=10m
  topic create orders assignment=1:2:3 segment.bytes=1KiB index.interval.bytes=150 min.insync.replicas=2
  topic create gone
  topic delete gone
  consumer add c1 topic=orders group=billing auto.offset.reset=earliest
  produce orders count=30 keys=3 every=1s header.source=web
  kill broker-1
  step 15s
  stop broker-3
  start broker-1
  start broker-3
  step 15s
  reassign orders-0 2:1
  produce orders count=30 burst=5
  produce orders key=last value=null
  consumer add c2 topic=orders group=modern group.protocol=consumer
  topic create packed assignment=2 cleanup.policy=compact segment.bytes=600
  ${["gzip", "snappy", "lz4", "zstd"].map((codec) => `producer add ${codec} compression.type=${codec}\nproduce packed by=${codec} keys=5 count=15 burst=3\nproduce packed by=${codec} key=${codec}`).join("\n")}
  topic create bills assignment=2
  producer add bank transactional.id=pay
  ${["commit", "abort"].map((ending) => `begin bank\nproduce bills by=bank count=2\n${ending} bank`).join("\n")}
  topic create copies assignment=2
  processor add copier from=bills to=copies group=copying guarantee=exactly-once
  step 20m`,
);
assert.equal(exported.status, 0, exported.stderr);

function filesIn(path, extension) {
  const names = readdirSync(join(folder, path)).filter((name) => name.endsWith(extension));
  return names.map((name) => join(folder, path, name)).filter((file) => statSync(file).size > 0);
}

const dump = (files, ...flags) => tool("DumpLogSegments", ["--files", files.join(","), ...flags]);
// The tool says "-1 is followed by" of every segment that does not start at offset 0, whoever wrote it.
const COMPLAINT =
  /isvalid: false|Mismatch|mismatch|invalid bytes|Exception|Error|out of order| \d+ is followed by|unknown|corrupt/;

test("every batch is valid, and every record is there, on a leader and on a follower", () => {
  for (const broker of ["broker-1", "broker-2"]) {
    const files = filesIn(`${broker}/orders-0`, ".log");
    const text = dump(files, "--print-data-log");
    assert.ok(files.length > 3);
    assert.equal(COMPLAINT.exec(text)?.[0], undefined);
    assert.deepEqual(
      [...text.matchAll(/^\| offset: (\d+)/gm)].map((match) => Number(match[1])),
      [...Array(61).keys()],
    );
    assert.match(text, /offset: 4 .* headerKeys: \[source\] key: key-1 payload: message-4\n/);
    assert.match(text, /partitionLeaderEpoch: 2 [\s\S]*keySize: 4 valueSize: -1/);
  }
});

test("compressed batches are read after compaction", () => {
  const text = dump(filesIn("broker-2/packed-0", ".log"), "--print-data-log");
  assert.equal(/isvalid: false|Exception|invalid bytes/.exec(text)?.[0], undefined);
  for (const codec of ["gzip", "snappy", "lz4", "zstd"])
    assert.match(text, new RegExp(`compresscodec: ${codec} .*\\n.* key: ${codec} `));
  assert.ok(text.match(/^\| offset/gm).length < 32);
});

test("the indexes agree with their logs, and the producer snapshots are sound", () => {
  const indexes = [".index", ".timeindex"].flatMap((extension) => filesIn("broker-2/orders-0", extension));
  const text = dump([...indexes, ...filesIn("broker-2/orders-0", ".snapshot")]);
  assert.equal(COMPLAINT.exec(text)?.[0], undefined);
  for (const line of [
    /^offset: \d+ position: \d+$/m,
    /^timestamp: \d+ offset: \d+$/m,
    /^producerId: \d+ producerEpoch: 0/m,
  ]) {
    assert.match(text, line);
  }
  const verdicts = dump(indexes, "--index-sanity-check").match(/passed sanity check/g);
  assert.equal(verdicts.length, indexes.length);
});

test("the offsets topic decodes", () => {
  const files = [0, 1, 2].flatMap((partition) => filesIn(`broker-2/__consumer_offsets-${partition}`, ".log"));
  const text = dump(files, "--offsets-decoder");
  assert.equal(COMPLAINT.exec(text)?.[0], undefined);
  assert.match(text, /"groupId":"modern".*"subscribedTopicNames":\["orders"\]/);
  assert.match(text, /"group":"billing","topic":"orders","partition":0.*"offset":61/);
  assert.match(
    text,
    /"protocol":"range".*"clientId":"c1".*"assignedPartitions":\[\{"topic":"orders","partitions":\[0\]/,
  );
});

test("a transaction's batches, markers and .txnindex decode, and so do offsets that were committed in one", () => {
  const text = dump(
    [".log", ".txnindex"].flatMap((extension) => filesIn("broker-2/bills-0", extension)),
    "--print-data-log",
  );
  assert.equal(COMPLAINT.exec(text)?.[0], undefined);
  assert.match(text, /baseOffset: 3 .* producerEpoch: 1 .* isTransactional: true isControl: false/);
  assert.match(text, /offset: 2 .* endTxnMarker: COMMIT coordinatorEpoch: \d+\n/);
  assert.match(text, /offset: 5 .* endTxnMarker: ABORT coordinatorEpoch: \d+\n/);
  assert.match(text, /^version: 0 producerId: \d+ firstOffset: 3 lastOffset: 5 lastStableOffset: 6$/m);
  const offsets = [0, 1, 2].flatMap((partition) => filesIn(`broker-2/__consumer_offsets-${partition}`, ".log"));
  assert.match(
    dump(offsets, "--offsets-decoder"),
    /isTransactional: true .*\n.*"group":"copying","topic":"bills".*\n.*isControl: true .*\n.*endTxnMarker: COMMIT/,
  );
});

test("the transaction coordinator's log decodes", () => {
  const files = [0, 1, 2].flatMap((partition) => filesIn(`broker-2/__transaction_state-${partition}`, ".log"));
  const text = dump(files, "--transaction-log-decoder");
  assert.equal(COMPLAINT.exec(text)?.[0], undefined);
  const values = [...text.matchAll(/"transactionalId":"pay".* payload: (.*)/g)].map(
    ([, json]) => JSON.parse(json).data,
  );
  const bills = [{ topic: "bills", partitionIds: [0] }];
  assert.deepEqual(
    values.map((value) => [value.transactionStatus, value.producerEpoch, value.transactionPartitions]),
    [
      [0, 0, null],
      [1, 0, bills],
      [2, 1, bills],
      [4, 1, []],
      [1, 1, bills],
      [3, 2, bills],
      [5, 2, []],
    ],
  );
  assert.deepEqual([values[2].transactionTimeoutMs, values[2].clientTransactionVersion], [60_000, 2]);
});

test("the metadata log and its snapshots decode", () => {
  const text = dump(filesIn("controller-1/__cluster_metadata-0", ".log"), "--cluster-metadata-decoder");
  assert.equal(COMPLAINT.exec(text)?.[0], undefined);
  const types =
    "REGISTER_BROKER BROKER_REGISTRATION_CHANGE TOPIC REMOVE_TOPIC PARTITION PARTITION_CHANGE CONFIG FEATURE_LEVEL PRODUCER_IDS";
  for (const type of types.split(" ")) assert.match(text, new RegExp(`"type":"${type}_RECORD"`));
  assert.match(text, /LeaderChange/);
  assert.match(text, /"eligibleLeaderReplicas":\[3\]/);

  const snapshot = dump(filesIn("controller-1/__cluster_metadata-0", ".checkpoint"), "--cluster-metadata-decoder");
  assert.equal(COMPLAINT.exec(snapshot)?.[0], undefined);
  assert.match(snapshot, /SnapshotHeader[\s\S]*"name":"orders"[\s\S]*SnapshotFooter/);
});

test("the tool does complain of a changed byte", () => {
  const [file] = filesIn("broker-1/orders-0", ".log");
  const bytes = readFileSync(file);
  bytes[75] ^= 1;
  writeFileSync(file, bytes);
  assert.match(dump([file]), COMPLAINT);
});
