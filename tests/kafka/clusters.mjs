// Apache Kafka and Logarium behind one face: three brokers on loopback, with their files in a folder.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Server } from "logarium";
import { freePort } from "../node/helpers.mjs";
import { ask, askAbout, batch, until } from "../node/wire.mjs";
import { JAVA_OPTIONS, program } from "./java.mjs";

export const SHORT_TIMERS = {
  "broker.session.timeout.ms": 6000,
  "broker.heartbeat.interval.ms": 500,
  "replica.lag.time.max.ms": 5000,
  "group.min.session.timeout.ms": 1000,
  "group.initial.rebalance.delay.ms": 0,
  "log.retention.check.interval.ms": 500,
  "log.initial.task.delay.ms": 0,
  "log.cleaner.backoff.ms": 500,
  "offsets.topic.num.partitions": 3,
  "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
  "auto.leader.rebalance.enable": false,
};
const BROKERS = [1, 2, 3];
const CONTROLLER = 100;

class Cluster {
  folder = mkdtempSync(join(tmpdir(), "logarium-"));
  /** The brokers that can answer. */
  up = new Set(BROKERS);

  at(broker) {
    return this.brokers[broker - 1];
  }

  get any() {
    return this.at([...this.up][0]);
  }

  async state(topic) {
    const [{ leader, epoch, isr }] = (await ask(this.any, "Metadata", { topics: [topic] })).topics[0].partitions;
    return { leader, epoch, isr: isr.sort().join() };
  }

  /** Waits until the partition's state passes a test, and any leader serves. */
  settled(topic, test = () => true) {
    return until(async () => {
      const state = await this.state(topic);
      const serves = async () =>
        (await askAbout(this.at(state.leader), "ListOffsets", topic, { time: -2, epoch: state.epoch })).error === 0;
      return test(state) && (state.leader < 0 || (await serves())) && state;
    });
  }

  /** With one partition. */
  async create(topic, brokers, settings = {}) {
    const configs = Object.entries(settings).map(([name, value]) => ({ name, value: String(value) }));
    const { topics } = await ask(this.any, "CreateTopics", {
      topics: [{ topic, count: -1, replicas: -1, assignments: [{ partition: 0, brokers }], configs }],
    });
    if (topics[0].error) throw new Error(topics[0].message);
    await this.settled(topic);
  }

  alter(topic, name, value) {
    return ask(this.any, "AlterConfigs", {
      resources: [{ type: 2, name: topic, configs: [{ name, value: String(value) }] }],
    });
  }

  async produce(broker, topic, value, request, stamp) {
    const { error, offset } = await askAbout(
      this.at(broker),
      "Produce",
      topic,
      { records: batch([["key", value]], stamp) },
      request,
    );
    return error ? { error } : offset;
  }

  /** The address of a group's coordinator, once it has loaded. */
  coordinator(group) {
    return until(async () => {
      const { error, id } = await ask(this.any, "FindCoordinator", { key: group });
      return !error && this.up.has(id) && !(await ask(this.at(id), "OffsetFetch", { group })).error && this.at(id);
    });
  }

  /** `stop`, `kill`, `freeze`, `thaw` or `start`. */
  async fault(verb, broker) {
    this.up.delete(broker);
    await this.inflict(verb, broker);
    if (verb === "start")
      await until(async () => (await ask(this.at(broker), "Metadata", {})).brokers.some(({ id }) => id === broker));
    if (verb === "start" || verb === "thaw") this.up.add(broker);
  }

  async close() {
    await this.end();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export class Logarium extends Cluster {
  segmentBytes = "segment.bytes";

  async open() {
    this.server = await Server.start({ data: this.folder });
    this.brokers = this.server.brokers;
    await this.server.run(
      `cluster alter ${Object.entries(SHORT_TIMERS)
        .map((pair) => pair.join("="))
        .join(" ")}`,
    );
  }

  inflict(verb, broker) {
    return this.server.run(`${verb} broker-${broker}`);
  }

  corrupt(broker, file, at, byte) {
    return this.server.run(`corrupt broker-${broker} ${file} at=${at} byte=${byte}`);
  }

  end() {
    return this.server?.close();
  }
}

export class Kafka extends Cluster {
  segmentBytes = "internal.segment.bytes";
  processes = new Map();

  constructor(settings = SHORT_TIMERS, javaOptions = [...JAVA_OPTIONS, "-Xmx512m"]) {
    super();
    Object.assign(this, { settings, javaOptions });
  }

  async format() {
    const addresses = new Map();
    for (const id of [CONTROLLER, ...BROKERS]) addresses.set(id, `127.0.0.1:${await freePort()}`);
    this.brokers = BROKERS.map((id) => addresses.get(id));
    const formatting = [...addresses].map(([id, address]) => {
      const [role, listener] = id === CONTROLLER ? ["controller", "CONTROLLER"] : ["broker", "PLAINTEXT"];
      const properties = {
        "process.roles": role,
        "node.id": id,
        listeners: `${listener}://${address}`,
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": `${CONTROLLER}@${addresses.get(CONTROLLER)}`,
        "log.dirs": join(this.folder, `${role}-${id}`),
        "log.cleaner.dedupe.buffer.size": 8 << 20,
        "transaction.state.log.num.partitions": 1,
        ...this.settings,
      };
      writeFileSync(
        this.properties(id),
        Object.entries(properties)
          .map((pair) => pair.join("="))
          .join("\n"),
      );
      return program("java", [
        ...JAVA_OPTIONS,
        "kafka.tools.StorageTool",
        "format",
        "-t",
        "bG9nYXJpdW0tb3JhY2xlIQ",
        "-c",
        this.properties(id),
      ]);
    });
    await Promise.all(formatting);
  }

  async open() {
    if (!this.brokers) await this.format();
    await this.inflict("start", CONTROLLER);
    await Promise.all(BROKERS.map((id) => this.inflict("start", id)));
    for (const address of this.brokers)
      await until(async () => (await ask(address, "Metadata", {})).brokers.length === 3, 180_000);
  }

  properties(id) {
    return join(this.folder, `${id}.properties`);
  }

  async inflict(verb, id) {
    if (verb === "start")
      return void this.processes.set(
        id,
        spawn("java", [...this.javaOptions, "kafka.Kafka", this.properties(id)], { stdio: "ignore" }),
      );
    const child = this.processes.get(id);
    const wasRunning = child.kill({ stop: "SIGTERM", kill: "SIGKILL", freeze: "SIGSTOP", thaw: "SIGCONT" }[verb]);
    if (wasRunning && (verb === "stop" || verb === "kill")) await once(child, "exit");
  }

  corrupt(broker, file, at, byte) {
    const handle = openSync(join(this.folder, `broker-${broker}`, file), "r+");
    writeSync(handle, Buffer.of(byte), 0, 1, at);
    closeSync(handle);
  }

  end() {
    return Promise.all([...this.processes.keys()].map((id) => this.inflict("kill", id)));
  }
}
