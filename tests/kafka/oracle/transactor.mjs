// A transactional producer whose every request is made by hand, in either version of the protocol.
import { ask, askAbout, batch, until } from "../../node/wire.mjs";

/** The same on both clusters, so that their batches are. */
export const START = Date.now();
export const TRANSACTIONAL = 0x10;
const TRANSACTION_KEY = 1;

/** A request's version tells the broker which protocol its producer speaks (KIP-890). */
const VERSIONS = {
  1: { Produce: 7, TxnOffsetCommit: 3, EndTxn: 3 },
  2: { Produce: 12, TxnOffsetCommit: 5, EndTxn: 5 },
};

const ERRORS = {
  0: "NONE",
  3: "UNKNOWN_TOPIC_OR_PARTITION",
  6: "NOT_LEADER_OR_FOLLOWER",
  12: "OFFSET_METADATA_TOO_LARGE",
  14: "COORDINATOR_LOAD_IN_PROGRESS",
  15: "COORDINATOR_NOT_AVAILABLE",
  16: "NOT_COORDINATOR",
  22: "ILLEGAL_GENERATION",
  24: "INVALID_GROUP_ID",
  25: "UNKNOWN_MEMBER_ID",
  29: "TOPIC_AUTHORIZATION_FAILED",
  42: "INVALID_REQUEST",
  45: "OUT_OF_ORDER_SEQUENCE_NUMBER",
  47: "INVALID_PRODUCER_EPOCH",
  48: "INVALID_TXN_STATE",
  49: "INVALID_PRODUCER_ID_MAPPING",
  50: "INVALID_TRANSACTION_TIMEOUT",
  51: "CONCURRENT_TRANSACTIONS",
  52: "TRANSACTION_COORDINATOR_FENCED",
  53: "TRANSACTIONAL_ID_AUTHORIZATION_FAILED",
  55: "OPERATION_NOT_ATTEMPTED",
  82: "FENCED_INSTANCE_ID",
  87: "INVALID_RECORD",
  88: "UNSTABLE_OFFSET_COMMIT",
  90: "PRODUCER_FENCED",
  105: "TRANSACTIONAL_ID_NOT_FOUND",
  120: "TRANSACTION_ABORTABLE",
};
export const errorName = (code) => ERRORS[code] ?? `error ${code}`;

/** Each method gives an error's name, or the offset of what it wrote. Its last argument replaces fields of its request. */
export class Transactor {
  id = -1;
  epoch = -1;
  sequence = 0;

  /** It writes to partition 0 of `topic`, which broker 1 leads. */
  constructor(cluster, protocol, transaction, topic) {
    Object.assign(this, { cluster, protocol, transaction, topic });
  }

  get #identity() {
    return { transaction: this.transaction, id: this.id, epoch: this.epoch };
  }

  /** Another that goes on from where this one is now, as a retry or a zombie does. */
  copy(changes) {
    return Object.assign(new Transactor(), this, changes);
  }

  /** Its address, once it has loaded. */
  findCoordinator() {
    const { cluster, transaction } = this;
    return until(async () => {
      const { error, id } = await ask(cluster.any, "FindCoordinator", { key: transaction, type: TRANSACTION_KEY });
      if (error || !cluster.up.has(id)) return false;
      this.coordinator = cluster.at(id);
      return !/COORDINATOR/.test((await this.describe()).error) && this.coordinator;
    });
  }

  async describe() {
    const { transactions } = await ask(this.coordinator, "DescribeTransactions", { transactions: [this.transaction] });
    return { ...transactions[0], error: errorName(transactions[0].error) };
  }

  /** Such as "Ongoing 0", with the epoch. */
  async state() {
    const { error, state, epoch } = await this.describe();
    return error === "NONE" ? `${state} ${epoch}` : error;
  }

  markersWritten() {
    return until(async () => !(await this.state()).startsWith("Prepare"));
  }

  async init(fields) {
    const request = { version: 4, transaction: this.transaction, timeout: 600_000, id: -1, epoch: -1, ...fields };
    let answer;
    // A broker asks the controller for producer ids only when it first needs one.
    await until(async () => {
      answer = await ask(this.coordinator, "InitProducerId", request);
      return errorName(answer.error) !== "COORDINATOR_LOAD_IN_PROGRESS";
    });
    if (!answer.error) this.#goOnAs(answer);
    return errorName(answer.error);
  }

  #goOnAs({ id, epoch }) {
    Object.assign(this, { id, epoch, sequence: 0 });
  }

  async addPartitions(partitions = [0], fields = {}) {
    const request = { ...this.#identity, topics: [{ topic: this.topic, partitions }], ...fields };
    const answers = (await ask(this.coordinator, "AddPartitionsToTxn", request)).topics[0].partitions;
    answers.sort((one, other) => one.partition - other.partition);
    return answers.map(({ error }) => errorName(error)).join();
  }

  /** Only the Produce request. */
  async produce(key, { attributes = TRANSACTIONAL, broker = 1, ...fields } = {}) {
    const { id, epoch, sequence } = this;
    const records = batch([[key, `in epoch ${epoch}`]], { time: START, id, epoch, sequence, attributes });
    const request = { version: VERSIONS[this.protocol].Produce, transaction: this.transaction, ...fields };
    const { error, offset } = await askAbout(this.cluster.at(broker), "Produce", this.topic, { records }, request);
    if (error) return errorName(error);
    this.sequence++;
    return offset;
  }

  /** As a client does. Under version 2, the leader adds the partition. */
  async write(key = "key") {
    const added = this.protocol === 1 ? await this.addPartitions() : "NONE";
    return added === "NONE" ? this.produce(key) : added;
  }

  async addOffsets(group, fields) {
    return errorName((await ask(this.coordinator, "AddOffsetsToTxn", { ...this.#identity, group, ...fields })).error);
  }

  /** Only the TxnOffsetCommit request. */
  async commitOffset(group, offset, { topic = this.topic, metadata = "", ...fields } = {}) {
    const version = VERSIONS[this.protocol].TxnOffsetCommit;
    const request = { version, ...this.#identity, group, generation: -1, member: "", ...fields };
    const address = await this.cluster.coordinator(group);
    return errorName((await askAbout(address, "TxnOffsetCommit", topic, { offset, metadata }, request)).error);
  }

  /** As a client does. */
  async sendOffset(group, offset, fields) {
    const added = this.protocol === 1 ? await this.addOffsets(group) : "NONE";
    return added === "NONE" ? this.commitOffset(group, offset, fields) : added;
  }

  /** Only the EndTxn request. */
  async end(commit, fields) {
    const request = { version: VERSIONS[this.protocol].EndTxn, ...this.#identity, commit, ...fields };
    const answer = await ask(this.coordinator, "EndTxn", request);
    if (!answer.error && this.protocol === 2) this.#goOnAs(answer);
    return errorName(answer.error);
  }

  commit(fields) {
    return this.end(true, fields).finally(() => this.markersWritten());
  }

  abort(fields) {
    return this.end(false, fields).finally(() => this.markersWritten());
  }

  /** As a coordinator does, or `kafka-transactions abort`. */
  async writeAbortMarker(coordinatorEpoch, broker = 1) {
    const marker = { ...this.#identity, coordinatorEpoch, topics: [{ topic: this.topic, partitions: [0] }] };
    const { markers } = await ask(this.cluster.at(broker), "WriteTxnMarkers", { markers: [marker] });
    return errorName(markers[0].topics[0].partitions[0].error);
  }
}
