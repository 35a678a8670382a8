// A scenario's producers and consumers: their processes, and what they have reported.
import { randomUUID } from "node:crypto";
import { duration, inTurn, payload, size, unquoted } from "./parse.mjs";
import { consumerSettings, producerSettings } from "./settings.mjs";
import { waitFor } from "./wait.mjs";

/** How long `poll`, `seek` and `commit` wait: Kafka's default.api.timeout.ms. */
const COMMAND_TIMEOUT_MS = 60_000;
const LONG_ENOUGH_TO_FLUSH_MS = 120_000;
/** `commit` and `abort` wait for the markers too, which Java's methods do not. */
const MARKER_WAIT_MS = 2000;
const DEFAULT_MAX_POLL_RECORDS = 500;

class Client {
  /** `up`, `frozen` or `down`. */
  state = "down";
  lastError = "NONE";

  constructor(run, name, options) {
    Object.assign(this, { run, name, options });
  }

  ask(verb, request) {
    return this.host.ask(verb, { ...request, guest: this.guest });
  }

  get identity() {
    return { "bootstrap.servers": this.run.cluster.bootstrap, "client.id": this.name };
  }

  async launch(verb, settings, request) {
    if (this.state !== "down") return;
    if (!this.host?.isRunning) this.host = this.run.hostFor(this.name);
    this.guest = randomUUID();
    this.host.listen(this.guest, (event) => this.hear(event));
    await this.ask(verb, { ...request, settings: { ...settings, ...this.identity } });
    this.state = "up";
  }

  async stop(waitMs = LONG_ENOUGH_TO_FLUSH_MS) {
    if (this.state === "down") return;
    await this.ask("close", { waitMs });
    this.state = "down";
  }

  async kill() {
    this.state = "down";
    await this.host.end();
  }

  freeze() {
    this.host.signal("SIGSTOP");
    this.state = "frozen";
  }

  thaw() {
    this.host.signal("SIGCONT");
    this.state = "up";
  }

  /** A Java client's settings are fixed, so it is closed and made anew. */
  async alter(options) {
    Object.assign(this.options, options);
    if (this.state === "down") return;
    await this.stop();
    await this.start();
  }
}

export class Producer extends Client {
  /** All that it has sent, by number. An answer adds `error`, or `partition` and `offset`, to its record. */
  records = [];
  #jobs = [];

  get transactionalId() {
    return this.options["transactional.id"] && unquoted(this.options["transactional.id"]);
  }

  /** With a transactional id, it gives the answer to `initTransactions`. */
  async start() {
    if (this.state !== "down") return undefined;
    const settings = producerSettings(this.options, this.run.timescale);
    await this.launch("add-producer", settings, { nextNumber: this.records.length });
    return this.transactionalId && this.transact("init");
  }

  /** `call` is `init`, `begin`, `commit` or `abort`. */
  async transact(call) {
    const answer = await this.ask("transact", { call });
    this.lastError = answer.error ?? this.lastError;
    return answer;
  }

  async endTransaction(call) {
    const answer = await this.transact(call);
    const hasMarkers = async () =>
      !(await this.run.cluster.transaction(this.transactionalId)).state?.startsWith("Prepare");
    if (!answer.error) await waitFor(hasMarkers, MARKER_WAIT_MS);
    return answer;
  }

  hear({ event, guest, number, ...fields }) {
    if (event === "sent") {
      this.records[number] = { ...fields, number, topic: this.#jobs[fields.job].topic, producer: this.name };
      return;
    }
    const record = Object.assign(this.records[number], fields);
    if (record.error) this.lastError = record.error;
    this.run.ledger.onAnswered(record);
  }

  /** Resolves to the job's records, once all are answered. */
  async produce(topic, options) {
    const job = { topic, isRunning: true };
    const id = this.#jobs.push(job) - 1;
    await this.ask("produce", { job: id, topic, ...workload(options, this.run.timescale) });
    job.isRunning = false;
    return this.records.filter((record) => record.job === id);
  }

  async cancel(all) {
    const running = [...this.#jobs.keys()].filter((id) => this.#jobs[id].isRunning);
    for (const job of all ? running : running.slice(-1)) await this.ask("cancel", { job });
  }

  async kill() {
    await super.kill();
    for (const record of this.records) if (record.offset === undefined) record.error ??= "its producer died";
  }
}

function workload(options, timescale) {
  const given = (name, convert) => (name in options ? convert(options[name]) : undefined);
  const headers = Object.entries(options).filter(([name]) => name.startsWith("header."));
  const isRelative = /^[+-]/.test(options.timestamp);
  return {
    count: options.count === "forever" ? Number.MAX_SAFE_INTEGER : (given("count", size) ?? 1),
    burst: given("burst", size) ?? 1,
    everyMs: given("every", (written) => timescale.interval(duration(written))),
    partition: given("partition", Number),
    key: given("key", payload),
    keys: given("keys", (written) => (/^[\d_]+$/.test(written) ? size(written) : inTurn(written))),
    value: given("value", payload),
    values: given("values", inTurn),
    size: given("size", size),
    headers: Object.fromEntries(headers.map(([name, value]) => [name.slice("header.".length), payload(value)])),
    shiftMs: isRelative ? timescale.shift(options.timestamp) : undefined,
    timestamp: isRelative ? undefined : given("timestamp", (written) => timescale.realTimestamp(written)),
  };
}

export class Consumer extends Client {
  received = 0;
  /** What its rebalance listener last said that it holds, and under which member id. A kill changes neither. */
  held = [];
  memberId;
  positions = {};

  get group() {
    return this.options.group ?? this.options["group.id"];
  }

  /** Its name in the ledger, where a consumer without a group is a group of its own. */
  get reader() {
    return this.group ? `group ${this.group}` : `consumer ${this.name}`;
  }

  get topics() {
    return this.options.topic.split(",");
  }

  /** The partitions that it believes to be its own. */
  get partitions() {
    return this.state === "down" ? [] : this.held;
  }

  /** `output` is what a processor has besides. */
  start(output) {
    const { topic, group, process = "0", manual, ...settings } = this.options;
    if (this.group) settings["group.id"] = this.group;
    const { timescale } = this.run;
    if (this.state === "down") Object.assign(this, { held: [], positions: {} });
    return this.launch("add-consumer", consumerSettings(settings, timescale), {
      output,
      topics: this.topics,
      manual: manual === "true",
      processMs: timescale.interval(duration(process)),
      commandTimeoutMs: timescale.timeout(COMMAND_TIMEOUT_MS),
    });
  }

  hear(report) {
    const { reader } = this;
    if (report.event === "error") this.lastError = report.error;
    if (report.event === "holds") Object.assign(this, { held: report.partitions, memberId: report.memberId });
    if (report.event === "processed") {
      this.received++;
      this.run.ledger.onProcessed(reader, report);
    }
    if (report.event === "positions") {
      this.positions = report.positions;
      for (const [partition, offset] of Object.entries({ ...report.positions, ...report.firstUnprocessed }))
        this.run.ledger.onPositioned(reader, partition, offset);
    }
  }

  poll(max) {
    return this.ask("poll", { max: Number(max ?? this.options["max.poll.records"] ?? DEFAULT_MAX_POLL_RECORDS) });
  }
}
