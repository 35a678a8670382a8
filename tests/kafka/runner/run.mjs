// One run of a list of lines, on a cluster of its own.
import { setTimeout as sleep } from "node:timers/promises";
import { Cast } from "./cast.mjs";
import { Consumer, Producer } from "./clients.mjs";
import { Cluster, WARM_UP_TOPIC } from "./cluster.mjs";
import { COMMANDS } from "./commands.mjs";
import { disagreement } from "./expect.mjs";
import { Ledger } from "./ledger.mjs";
import { duration } from "./parse.mjs";
import { Timescale } from "./timescale.mjs";
import { within } from "./wait.mjs";

/** Longer than any command should take, even a `produce` that is paced over the whole run. */
export const HUNG_AFTER_MS = 7 * 60_000;

export class Run {
  /** The answer to the latest command that asked the cluster. */
  last = {};
  #clients = new Map();
  /** The JVMs of clients that will get a signal, started and warmed up beforehand. */
  #clientHosts = [];

  constructor(jvm, lines) {
    Object.assign(this, { jvm, lines });
    this.cast = new Cast(lines);
    this.timescale = new Timescale(this.cast);
    this.cluster = new Cluster(jvm, this.cast, this.timescale);
    this.ledger = new Ledger(this.cluster, (topic) => this.#sentTo(topic));
  }

  async setUp() {
    const { cluster, cast } = this;
    await cluster.open();
    this.#clientHosts = cast.clientProcesses.map((name) => ({ name, host: this.jvm.newHost() }));
    const assignment = [cluster.brokers.map(({ id }) => id)];
    await cluster.admin("create-topic", { topic: WARM_UP_TOPIC, assignment, settings: { "retention.ms": -1 } });
    await cluster.spread();
    // A scenario that sets up the offsets topic may be about its creation, which a group here would bring forward.
    const inGroup = cast.hasGroups && !("offsets.topic.replication.factor" in cast.settings);
    const hosts = [this.jvm.shared, ...this.#clientHosts.map(({ host }) => host)];
    const request = {
      topic: WARM_UP_TOPIC,
      bootstrap: cluster.bootstrap,
      inGroup,
      inTransaction: cast.hasTransactions,
    };
    // Each protocol has a consumer of its own inside KafkaConsumer.
    for (const protocol of cast.usesConsumerProtocol ? ["classic", "consumer"] : ["classic"])
      await Promise.all(hosts.map((host) => host.ask("warm-up", { ...request, protocol })));
  }

  /** Returns a finding for each `expect` line: the line, and what Kafka has `instead` if it does not hold. */
  async play(trace) {
    const findings = [];
    this.timescale.begin();
    // The real moment that the scenario has got to. Looking at the cluster does not move it.
    let now = Date.now();
    for (const line of this.lines) {
      trace(`${((Date.now() - this.timescale.beganAt) / 1000).toFixed(2)} s: ${line.text}`);
      if (line.verb === "expect") {
        findings.push({ line, instead: await disagreement(this, line) });
      } else if (line.verb === "step") {
        now += this.timescale.step(duration(line.words[0]));
        await sleep(now - Date.now());
      } else {
        await this.#carryOut(line);
        now = Date.now();
      }
    }
    return findings;
  }

  async #carryOut({ verb, words, options, number, text }) {
    try {
      this.last = (await within(HUNG_AFTER_MS, COMMANDS[verb](this, words, options))) ?? this.last;
    } catch (cause) {
      throw new Error(`Could not carry out line ${number}, ${text}: ${cause.message}`, { cause });
    }
  }

  async addClient(client) {
    this.#clients.set(client.name, client);
    return client.start();
  }

  /** A node or a client. The default producer is made when it is first named. */
  async find(target) {
    if (target === "default" && !this.#clients.has(target)) await this.addClient(new Producer(this, target, {}));
    const found = this.#clients.get(target) ?? (await this.cluster.find(target));
    if (!found) throw new Error(`Nothing is named ${target}.`);
    return found;
  }

  /** The same, or every broker of a rack. */
  async findAll(target) {
    const rack = /^rack:(.*)/.exec(target)?.[1];
    return rack ? this.cluster.brokers.filter((broker) => broker.rack === rack) : [await this.find(target)];
  }

  hostFor(client) {
    return this.#clientHosts.find(({ name, host }) => name === client && host.isRunning)?.host ?? this.jvm.shared;
  }

  get consumers() {
    return [...this.#clients.values()].filter((client) => client instanceof Consumer);
  }

  consumersIn(group) {
    return this.consumers.filter((consumer) => consumer.group === group);
  }

  get hasTransactionalClients() {
    return [...this.#clients.values()].some(({ transactionalId }) => transactionalId);
  }

  #sentTo(topic) {
    return [...this.#clients.values()]
      .flatMap(({ records = [] }) => records)
      .filter((record) => record.topic === topic);
  }

  async close() {
    await Promise.all(this.#clientHosts.map(({ host }) => host.end()));
    this.cluster.network.heal();
    const remaining = [...this.#clients.values()].filter(({ host }) => host?.isRunning);
    await Promise.allSettled(remaining.map((client) => client.stop(0)));
    await this.cluster.close();
  }
}
