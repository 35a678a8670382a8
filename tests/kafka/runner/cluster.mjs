// A real cluster of the shape that a scenario asks for, and what can be seen of it.
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Network } from "./network.mjs";
import { CONTROLLER_BASE, Node, nodeName } from "./node.mjs";
import { topicPartition } from "./parse.mjs";
import { nodeSettings } from "./settings.mjs";
import { waitFor } from "./wait.mjs";

export const OFFSETS_TOPIC = "__consumer_offsets";
export const TRANSACTION_TOPIC = "__transaction_state";
export const WARM_UP_TOPIC = "__warm-up";
const ADMIN_TIMEOUT_MS = 30_000;
const SPREAD_TIMEOUT_MS = 10_000;

// Below the ports that the system hands out, so that nothing takes a node's port while the node is down.
let nextPort = randomInt(10_000, 28_000);

async function unusedPort() {
  const port = nextPort++;
  const probe = createServer().listen(port, "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch {
    return unusedPort();
  }
  await once(probe.close(), "close");
  return port;
}

export class Cluster {
  folder = mkdtempSync(join(tmpdir(), "logarium-"));
  network = new Network(nodeName);
  nodes = [];
  #metadata = { offset: -1 };

  constructor(jvm, cast, timescale) {
    Object.assign(this, { jvm, cast, timescale });
  }

  get brokers() {
    return this.nodes.filter((node) => node.isBroker);
  }

  get controllers() {
    return this.nodes.filter((node) => !node.isBroker);
  }

  get reachableBrokers() {
    return this.brokers.filter((node) => node.state === "up" && !this.network.isIsolated(node.name));
  }

  get bootstrap() {
    return this.brokers.map((node) => node.address).join();
  }

  async open() {
    for (let number = 1; number <= this.cast.controllers; number++) await this.#addNode(CONTROLLER_BASE + number);
    for (let id = 1; id <= this.cast.brokers; id++) await this.#addNode(id);
    // One by one, so that the first is already asking for votes when the second comes, and no vote is split.
    for (const node of this.controllers) await this.#launch(node);
    await Promise.all(this.brokers.map((node) => this.#launch(node)));
    await this.spread();
  }

  async addBroker(rack) {
    this.cast.racks[this.brokers.length] = rack;
    await this.#launch(await this.#addNode(this.brokers.length + 1));
    await this.spread();
  }

  async #addNode(id) {
    const port = await unusedPort();
    const publicPort = this.cast.needsProxies ? await unusedPort() : port;
    if (publicPort !== port) await this.network.addProxy(nodeName(id), publicPort, port);
    const ownsProcess = this.cast.needsOwnProcess(nodeName(id));
    this.nodes.push(new Node({ id, port, publicPort, clusterFolder: this.folder, jvm: this.jvm, ownsProcess }));
    return this.nodes.at(-1);
  }

  async #launch(node) {
    const voters = this.controllers.map(({ id, address }) => `${id}@${address}`).join();
    node.rack = node.isBroker ? this.cast.racks[node.id - 1] : undefined;
    node.configure({
      ...(node.rack && { "broker.rack": node.rack }),
      "controller.quorum.voters": voters,
      ...nodeSettings(this.cast, this.timescale),
    });
    await node.start();
    await node.ask("await-serving");
  }

  /** In a scenario a start takes no time, so this waits out what Java needs, and no wait that Kafka imposes. */
  async restart(node) {
    await node.start();
    if (!node.isBroker) return node.ask("await-serving");
    const hasOldSession = !(await this.metadata()).fenced[node.id];
    const mayBeKeptWaiting = hasOldSession || this.cast.isAboutQuorum || this.network.isIsolated(node.name);
    await node.ask(mayBeKeptWaiting ? "await-registering" : "await-serving");
  }

  /** The node that a scenario means by a name, or by a role such as `leader:…`. Undefined for a client's name. */
  async find(target) {
    const [kind, of] = target.split(":");
    if (of === undefined) return this.nodes.find(({ name }) => name === target);
    let node;
    if (kind === "coordinator") node = await this.coordinator(of);
    else if (kind === "transaction-coordinator") node = await this.transactionCoordinator(of);
    else node = of === "quorum" ? (await this.quorum()).leader : await this.leader(of);
    if (!node) throw new Error(`There is no ${target}.`);
    return node;
  }

  #askControllers(verb) {
    const running = this.controllers.filter(({ state }) => state === "up");
    return Promise.all(running.map(async (node) => ({ ...(await node.ask(verb)), node })));
  }

  /** The newest that any controller has been seen to commit. */
  async metadata() {
    for (const seen of await this.#askControllers("metadata"))
      if (seen.offset > this.#metadata.offset) this.#metadata = seen;
    return this.#metadata;
  }

  /** The leader is a running controller that believes that it leads. Of two, it is the one in the later epoch. */
  async quorum() {
    const views = (await this.#askControllers("quorum")).sort((one, other) => other.epoch - one.epoch);
    const leading = views.find(({ leader, node }) => leader === node.id);
    return { leader: leading?.node, epoch: (leading ?? views[0])?.epoch, highWatermark: leading?.highWatermark };
  }

  async partition(name) {
    const { topic, partition } = topicPartition(name);
    const state = (await this.metadata()).topics[topic]?.[partition];
    if (!state) throw new Error(`There is no partition ${name}.`);
    return state;
  }

  async partitionsOf(topic) {
    return ((await this.metadata()).topics[topic] ?? []).map((_, index) => `${topic}-${index}`);
  }

  async leader(name) {
    const { leader } = await this.partition(name);
    return this.brokers.find(({ id }) => id === leader);
  }

  coordinator(group) {
    return this.#leaderForKey(OFFSETS_TOPIC, group);
  }

  transactionCoordinator(id) {
    return this.#leaderForKey(TRANSACTION_TOPIC, id);
  }

  /** What its coordinator knows of a transactional id. Without one that has loaded, it has no `state`. */
  async transaction(id) {
    const coordinator = await this.transactionCoordinator(id);
    const known = coordinator?.state === "up" ? await coordinator.ask("transaction", { transactionalId: id }) : {};
    return { ...known, coordinator };
  }

  /** Whoever leads the key's partition of a coordinator's topic, which Java's String.hashCode picks. */
  async #leaderForKey(topic, key) {
    const partitions = await this.partitionsOf(topic);
    const hash = key.split("").reduce((sum, letter) => (Math.imul(31, sum) + letter.charCodeAt(0)) | 0, 0);
    return partitions.length > 0 ? this.leader(partitions[Math.abs(hash) % partitions.length]) : undefined;
  }

  /** One broker's log of a partition, or null if it has none. */
  async logOn(broker, name) {
    if (broker.state === "up") return broker.ask("log", topicPartition(name));
    if (!existsSync(join(broker.folder, name))) return null;
    const folder = join(mkdtempSync(join(this.folder, "copy-")), name);
    cpSync(join(broker.folder, name), folder, { recursive: true, filter: (path) => !path.endsWith("index") });
    return this.jvm.shared.ask("recover-copy", { folder });
  }

  /** The leader's log. While there is no leader, that of the last one, or else of any replica. */
  async log(name) {
    const { leader, lastKnownElr, replicas } = await this.partition(name);
    for (const id of [leader, ...lastKnownElr, ...replicas].filter((id) => id >= 0)) {
      const log = await this.logOn(await this.find(nodeName(id)), name);
      if (log) return log;
    }
    return null;
  }

  /** Has the admin client carry out a command of java/AdminCommands.java. */
  admin(command, request) {
    const brokers = this.reachableBrokers.length > 0 ? this.reachableBrokers : this.brokers;
    const timeoutMs = this.cast.hasNodeFaults ? this.timescale.timeout(ADMIN_TIMEOUT_MS) : ADMIN_TIMEOUT_MS;
    const client = {
      "bootstrap.servers": brokers.map(({ address }) => address).join(),
      "client.id": "console",
      "default.api.timeout.ms": timeoutMs,
      "request.timeout.ms": timeoutMs,
    };
    return this.jvm.shared.ask("admin", { ...request, command, client });
  }

  /** Waits until the brokers within reach have heard of every change so far. */
  async spread() {
    const { offset } = await this.metadata();
    const hasHeard = async (broker) => (await broker.ask("applied").catch(() => -1)) >= offset;
    const allHaveHeard = async () => (await Promise.all(this.reachableBrokers.map(hasHeard))).every(Boolean);
    await waitFor(allHaveHeard, SPREAD_TIMEOUT_MS);
  }

  async close() {
    this.network.heal();
    const [own, sharing] = [true, false].map((owns) => this.brokers.filter((node) => node.ownsProcess === owns));
    // A broker that shares its JVM has to shut down cleanly, and for that it needs its controller.
    for (const nodes of [own, sharing, this.controllers]) await Promise.all(nodes.map((node) => node.close()));
    this.network.close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
