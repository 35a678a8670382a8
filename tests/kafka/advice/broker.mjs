// One Kafka process on loopback, whose files a test may change between its runs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "../../node/helpers.mjs";
import { ask, askAbout, until } from "../../node/wire.mjs";
import { JAVA_OPTIONS, program } from "../java.mjs";

const SETTINGS = {
  "controller.listener.names": "CONTROLLER",
  "broker.session.timeout.ms": 6000,
  "broker.heartbeat.interval.ms": 500,
  "group.initial.rebalance.delay.ms": 0,
  "log.cleaner.dedupe.buffer.size": 8 << 20,
  "log.cleaner.backoff.ms": 500,
  "log.initial.task.delay.ms": 0,
  "log.retention.check.interval.ms": 500,
  // So that the recovery points are written only at a start and at a clean stop.
  "log.flush.offset.checkpoint.interval.ms": 3_600_000,
  "offsets.topic.num.partitions": 1,
  "offsets.topic.replication.factor": 1,
  "transaction.state.log.num.partitions": 1,
  "transaction.state.log.replication.factor": 1,
  "transaction.state.log.min.isr": 1,
  "share.coordinator.state.topic.num.partitions": 1,
  "share.coordinator.state.topic.replication.factor": 1,
  "share.coordinator.state.topic.min.isr": 1,
};

export class Broker {
  #folder = mkdtempSync(join(tmpdir(), "logarium-"));
  #properties = join(this.#folder, "server.properties");
  #process;
  logDir = join(this.#folder, "data");

  /** It is its own controller, unless it joins the cluster of `first`. It ends with the test. */
  static async started(context, first) {
    const broker = new Broker();
    context.after(() => broker.#close());
    await broker.#format(first);
    if (!(await broker.start())) throw new Error("Kafka did not start.");
    return broker;
  }

  async #format(first) {
    this.id = first ? 2 : 1;
    this.address = `127.0.0.1:${await freePort()}`;
    this.controller = first?.controller ?? `127.0.0.1:${await freePort()}`;
    const properties = {
      ...SETTINGS,
      "node.id": this.id,
      "process.roles": first ? "broker" : "broker,controller",
      listeners: `PLAINTEXT://${this.address}${first ? "" : `,CONTROLLER://${this.controller}`}`,
      "controller.quorum.voters": `1@${this.controller}`,
      "log.dirs": this.logDir,
    };
    const lines = Object.entries(properties).map((pair) => pair.join("="));
    writeFileSync(this.#properties, lines.join("\n"));
    const format = ["format", "-t", "bG9nYXJpdW0tYWR2aWNlIQ", "-c", this.#properties];
    await program("java", [...JAVA_OPTIONS, "kafka.tools.StorageTool", ...format]);
  }

  get isRunning() {
    return this.#process?.exitCode === null && this.#process.signalCode === null;
  }

  /** False if the broker gives up and exits. */
  async start() {
    this.#process = spawn("java", [...JAVA_OPTIONS, "-Xmx512m", "kafka.Kafka", this.#properties], { stdio: "ignore" });
    const isListed = async () => (await ask(this.address, "Metadata", {})).brokers.some(({ id }) => id === this.id);
    await until(() => !this.isRunning || isListed(), 180_000);
    return this.isRunning;
  }

  stop() {
    return this.#end("SIGTERM");
  }

  kill() {
    return this.#end("SIGKILL");
  }

  async #end(signal) {
    if (!this.isRunning) return;
    this.#process.kill(signal);
    await once(this.#process, "exit");
  }

  async #close() {
    await this.kill();
    rmSync(this.#folder, { recursive: true });
  }

  /** With one partition. */
  async create(topic, settings = {}, brokers = [this.id]) {
    const configs = Object.entries(settings).map(([name, value]) => ({ name, value: String(value) }));
    const { topics } = await ask(this.address, "CreateTopics", {
      topics: [{ topic, count: -1, replicas: -1, assignments: [{ partition: 0, brokers }], configs }],
    });
    if (topics[0].error) throw new Error(topics[0].message);
    await this.leads(topic);
  }

  leads(topic) {
    return until(async () => (await askAbout(this.address, "ListOffsets", topic, { time: -2 })).error === 0);
  }
}
