// One story of transactions on one cluster: its topic and its producers, what it was answered, and the files it left.
import assert from "node:assert/strict";
import crc32c from "kafkajs/src/protocol/recordBatch/crc32C/index.js";
import { askAbout, batch } from "../../node/wire.mjs";
import { files } from "./files.mjs";
import { errorName, START, Transactor } from "./transactor.mjs";

export const [READ_UNCOMMITTED, READ_COMMITTED] = [0, 1];
const LATEST = -1;
const CONTROL = 0x20;
/** Where a batch has these. */
const [LENGTH_AT, CRC_AT, ATTRIBUTES_AT, TIMESTAMPS_AT, PRODUCER_ID_AT] = [8, 17, 21, 27, 43];
const [TXN_INDEX_ENTRY_BYTES, TXN_INDEX_PRODUCER_ID_AT] = [34, 2];

function batchesIn(bytes) {
  if (bytes.length === 0) return [];
  const size = LENGTH_AT + 4 + bytes.readInt32BE(LENGTH_AT);
  return [bytes.subarray(0, size), ...batchesIn(bytes.subarray(size))];
}

export class TransactionTrial {
  /** Each with what the story expected. */
  answers = [];
  #producers = [];

  /** The topic's name is also that of the trial's group, and starts its transactional ids. */
  constructor(cluster, protocol, topic) {
    Object.assign(this, { cluster, protocol, topic });
  }

  /** A wrong answer does not end the story, so one run shows every difference. */
  async expect(asked, expected) {
    this.answers.push({ got: await asked, expected });
  }

  /** For an answer that depends on the protocol's version. */
  byVersion(first, second) {
    return this.protocol === 1 ? first : second;
  }

  /** It has asked for no producer id yet. */
  async newcomer(name) {
    const producer = new Transactor(this.cluster, this.protocol, `${this.topic}-${name}`, this.topic);
    await producer.findCoordinator();
    this.#producers.push(producer);
    return producer;
  }

  async producer(name, fields) {
    const producer = await this.newcomer(name);
    assert.equal(await producer.init(fields), "NONE");
    return producer;
  }

  /** Each cluster hands out producer ids of its own, so one is known by its place among the trial's. */
  #place(id) {
    return this.#producers.findIndex((producer) => producer.id === id);
  }

  #ask(api, partition, request) {
    return askAbout(this.cluster.at(1), api, this.topic, partition, request);
  }

  /** Outside any transaction. */
  async writePlain(key = "key") {
    return (await this.#ask("Produce", { records: batch([[key, "plain"]], { time: START }) })).offset;
  }

  /** `batches` has their base offsets, and `aborted` each transaction's producer and first offset. */
  async fetch(offset, isolation = READ_COMMITTED) {
    const { highWatermark, stable, aborted, records } = await this.#ask("Fetch", { offset }, { isolation });
    return {
      highWatermark,
      stable,
      batches: batchesIn(records).map((bytes) => Number(bytes.readBigInt64BE())),
      aborted: aborted.map(({ id, offset }) => [this.#place(id), offset]),
    };
  }

  async offsetAt(time, isolation = READ_COMMITTED) {
    return (await this.#ask("ListOffsets", { time }, { isolation })).offset;
  }

  lastStableOffset() {
    return this.offsetAt(LATEST);
  }

  deleteRecords(offset) {
    return this.#ask("DeleteRecords", { offset }).then(({ start }) => start);
  }

  async committedOffset({ stable }) {
    const request = { version: 7, group: this.topic, stable };
    const address = await this.cluster.coordinator(this.topic);
    const { error, offset } = await askAbout(address, "OffsetFetch", this.topic, 0, request);
    return error ? errorName(error) : offset;
  }

  /** What the partition remembers of each producer. */
  async producerStates() {
    const { producers } = await this.#ask("DescribeProducers", 0);
    const states = producers.map(({ id, time, ...state }) => ({ place: this.#place(id), ...state }));
    return states.sort((one, other) => one.place - other.place);
  }

  /** In hex. The time indexes are left out, since they have the markers' timestamps. */
  files() {
    const found = Object.entries(files(this.cluster, this.topic)).filter(([name]) => !name.endsWith(".timeindex"));
    return Object.fromEntries(found.map(([name, hex]) => [name, this.#comparable(name, Buffer.from(hex, "hex"))]));
  }

  #comparable(name, bytes) {
    if (name.endsWith(".log")) return batchesIn(bytes).map((each) => this.#comparableBatch(each).toString("hex"));
    if (name.endsWith(".txnindex")) {
      for (let at = 0; at < bytes.length; at += TXN_INDEX_ENTRY_BYTES)
        this.#replaceProducerId(bytes, at + TXN_INDEX_PRODUCER_ID_AT);
    }
    return bytes.toString("hex");
  }

  /** The checksum covers what is replaced, so it is checked and then left out. */
  #comparableBatch(bytes) {
    assert.equal(bytes.readUInt32BE(CRC_AT), crc32c(bytes.subarray(ATTRIBUTES_AT)));
    bytes.fill(0, CRC_AT, ATTRIBUTES_AT);
    if (bytes.readInt16BE(ATTRIBUTES_AT) & CONTROL) bytes.fill(0, TIMESTAMPS_AT, PRODUCER_ID_AT);
    this.#replaceProducerId(bytes, PRODUCER_ID_AT);
    return bytes;
  }

  #replaceProducerId(bytes, at) {
    const id = Number(bytes.readBigInt64BE(at));
    if (id >= 0) bytes.writeBigInt64BE(BigInt(this.#place(id)), at);
  }
}
