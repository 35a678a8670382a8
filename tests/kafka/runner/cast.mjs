// Who takes part in a run, and what is done to them.

const SIGNALS = ["stop", "kill", "freeze", "wipe"];
const FILE_DAMAGE = ["corrupt", "truncate"];
const NETWORK_FAULTS = ["cut", "isolate", "slow", "drop-response"];

export const isNode = (name) =>
  /^(broker-\d|controller-\d|leader:|coordinator:|transaction-coordinator:|rack:)/.test(name);
const isController = (name) => /^(controller-\d|leader:quorum$)/.test(name);
const isChosenAtRunTime = (name) => name.includes(":");

export class Cast {
  constructor(lines) {
    this.lines = lines;
    const { brokers, racks, controllers = 3, seed, start, ...settings } = this.clusterLine?.options ?? {};
    /** By broker, from the first. */
    this.racks = racks?.split(",") ?? [];
    this.brokers = Number(brokers ?? (this.racks.length || 3));
    // More than one costs time, and shows only in a scenario that is about them.
    this.controllers = this.isAboutQuorum ? Number(controllers) : 1;
    this.start = start;
    this.settings = settings;
  }

  get clusterLine() {
    return this.lines.find(({ verb }) => verb === "cluster");
  }

  targets(verbs) {
    return this.lines.filter(({ verb }) => verbs.includes(verb)).flatMap(({ words }) => words);
  }

  get isAboutQuorum() {
    return this.lines.some(({ words }) => words[0] === "quorum" || words.some(isController));
  }

  get hasNodeFaults() {
    return this.targets([...SIGNALS, ...NETWORK_FAULTS]).some(isNode);
  }

  get hasClientFaults() {
    return this.targets([...SIGNALS, ...NETWORK_FAULTS]).some((name) => !isNode(name));
  }

  get hasThrottles() {
    return this.lines.some(({ options }) => options.throttle);
  }

  get needsProxies() {
    return this.targets(NETWORK_FAULTS).length > 0;
  }

  get hasGroups() {
    const added = this.lines.filter(({ verb }) => verb === "consumer add" || verb === "processor add");
    return added.some(({ options }) => options.group ?? options["group.id"]);
  }

  get hasTransactions() {
    return this.lines.some(({ options }) => options["transactional.id"] || options.guarantee === "exactly-once");
  }

  get usesConsumerProtocol() {
    return this.lines.some(({ options }) => options["group.protocol"] === "consumer");
  }

  /** A node that may get a signal, or halt over a damaged file, cannot share its JVM. */
  needsOwnProcess(node) {
    // Without a quorum a broker cannot shut down, so at the end it has to be killed.
    if (this.targets([...SIGNALS, ...NETWORK_FAULTS]).some(isController)) return true;
    const targets = this.targets([...SIGNALS, ...FILE_DAMAGE]);
    return targets.includes(node) || (!isController(node) && targets.some(isChosenAtRunTime));
  }

  /** A client that gets a signal is listed once for each JVM that it will need. */
  get clientProcesses() {
    const signalled = new Set(this.targets(["kill", "freeze"]).filter((name) => !isNode(name)));
    const restarted = this.targets(["start"]).filter((name) => signalled.has(name));
    return [...signalled, ...restarted];
  }
}
