// The fields of each subject of `expect`, as Kafka has them. A field that is null has no value, and reads `none`.
// One that is undefined could not be read, and no expectation of it holds.
import { WARM_UP_TOPIC } from "./cluster.mjs";
import { topicPartition } from "./parse.mjs";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const bytesOf = (log) => sum(log.segments.map(({ bytes }) => bytes));
const withoutMarkers = (records) => records?.filter(({ control }) => !control);
const listOrNone = (items) => (items.length > 0 ? items.join() : null);
const ascending = (ids) => [...ids].sort((one, other) => one - other);

async function logOf({ cluster }, name, on) {
  return on ? cluster.logOn(await cluster.find(on), name) : cluster.log(name);
}

async function partition(run, [name], on) {
  const state = await run.cluster.partition(name);
  const log = await logOf(run, name, on);
  const ofLog = (measure) => (log === null ? null : measure(log));
  return {
    leader: state.leader < 0 ? null : state.leader,
    "leader-epoch": state.epoch,
    replicas: state.replicas.join(),
    isr: listOrNone(ascending(state.isr)),
    elr: listOrNone(ascending(state.elr)),
    adding: listOrNone(ascending(state.adding)),
    racks: new Set(state.replicas.map((id) => run.cast.racks[id - 1]).filter(Boolean)).size || null,
    "log-start": ofLog(({ start }) => start),
    "log-end": ofLog(({ end }) => end),
    "high-watermark": ofLog(({ highWatermark }) => highWatermark),
    "last-stable": ofLog(({ lastStable }) => lastStable),
    segments: ofLog(({ segments }) => segments.length),
    bytes: ofLog(bytesOf),
    records: ofLog(({ records }) => withoutMarkers(records)?.length),
    "first-dirty": ofLog(({ isCompacted, firstDirty }) => (isCompacted === false ? null : firstDirty)),
  };
}

async function topic({ cluster }, [name]) {
  const partitions = await cluster.partitionsOf(name);
  const logs = await Promise.all(partitions.map((each) => cluster.log(each)));
  return {
    partitions: partitions.length,
    replicas: (await cluster.partition(`${name}-0`)).replicas.length,
    records: sum(logs.map((log) => withoutMarkers(log.records).length)),
    bytes: sum(logs.map(bytesOf)),
  };
}

async function segment(run, [name, base], on) {
  const log = await logOf(run, name, on);
  const found = log.segments.find((each) => each.base === Number(base));
  if (!found) throw new Error(`${name} has no segment ${base}.`);
  return {
    active: found === log.segments.at(-1),
    records: withoutMarkers(log.records).filter((each) => each.segment === found.base).length,
    bytes: found.bytes,
    "max-timestamp": found.maxTimestamp < 0 ? found.maxTimestamp : run.timescale.scenarioTimestamp(found.maxTimestamp),
  };
}

async function record(run, [name, offset], on) {
  const log = await logOf(run, name, on);
  const found = log.records.find((each) => each.offset === Number(offset));
  if (!found) throw new Error(`${name} has no record ${offset}.`);
  return {
    ...found,
    timestamp: run.timescale.scenarioTimestamp(found.timestamp),
    "leader-epoch": found.leaderEpoch,
    committed: log.highWatermark === undefined ? undefined : found.offset < log.highWatermark,
  };
}

async function node(run, [target]) {
  const found = await run.find(target);
  const { fenced, racks, topics } = await run.cluster.metadata();
  const states = Object.entries(topics).flatMap(([name, each]) => (name === WARM_UP_TOPIC ? [] : each));
  return {
    state: found.state,
    fenced: found.isBroker ? (fenced[found.id] ?? true) : null,
    rack: racks[found.id] ?? null,
    partitions: states.filter(({ replicas }) => replicas.includes(found.id)).length,
    leaders: states.filter(({ leader }) => leader === found.id).length,
  };
}

/** By the tests that Kafka's gauges use. JMX would mix up the brokers that share a JVM. */
async function metrics({ cluster }) {
  const running = cluster.brokers.filter(({ state }) => state === "up");
  const all = await Promise.all(running.map((broker) => broker.ask("health", { except: WARM_UP_TOPIC })));
  const { topics } = await cluster.metadata();
  const states = Object.entries(topics).flatMap(([name, each]) => (name === WARM_UP_TOPIC ? [] : each));
  return {
    UnderReplicatedPartitions: sum(all.map(({ underReplicated }) => underReplicated)),
    UnderMinIsrPartitionCount: sum(all.map(({ underMinIsr }) => underMinIsr)),
    OfflinePartitionsCount: states.filter(({ leader }) => leader < 0).length,
  };
}

async function quorum({ cluster }) {
  const { leader, epoch } = await cluster.quorum();
  return { leader: leader?.name ?? null, epoch };
}

/** The partitions of every topic that the group's consumers subscribe to. */
export async function partitionsOfGroup(run, id) {
  const topics = new Set(run.consumersIn(id).flatMap((consumer) => consumer.topics));
  return (await Promise.all([...topics].map((name) => run.cluster.partitionsOf(name)))).flat();
}

async function group(run, [id, name]) {
  const coordinator = await run.cluster.coordinator(id);
  if (coordinator?.state !== "up") return { coordinator: coordinator?.name ?? null, state: null };
  const { members, committed, state, ...described } = await coordinator.ask("group", { group: id });
  const lagOf = async (each) => {
    const log = await run.cluster.log(each);
    return Math.max(0, log.highWatermark - (committed[each] ?? log.start));
  };
  const consumers = run.consumersIn(id);
  // Kafka's coordinator does not track owners. A member owns a partition from when its rebalance listener is given it,
  // until the listener gives it up or the coordinator drops the member.
  const isMember = (consumer) => members.some(({ memberId }) => memberId === consumer.memberId);
  const owners = consumers.filter((consumer) => consumer.held.includes(name) && isMember(consumer));
  const names = (some) => listOrNone(some.map((each) => each.name));
  return {
    state,
    members: members.length,
    generation: described.generation ?? null,
    lag: sum(await Promise.all((name ? [name] : await partitionsOfGroup(run, id)).map(lagOf))),
    coordinator: coordinator.name,
    protocol: described.protocol ?? null,
    assignor: described.assignor ?? null,
    leader: described.leader ?? null,
    assigned: names(members.filter(({ assigned }) => assigned.includes(name))),
    owner: names(owners),
    believers: names(consumers.filter((consumer) => consumer.partitions.includes(name))),
    committed: committed[name] ?? null,
  };
}

async function transaction({ cluster }, [id]) {
  const { state = null, epoch = null, partitions = null, coordinator } = await cluster.transaction(id);
  return { state, epoch, partitions, coordinator: coordinator?.name ?? null };
}

/** By the states of Java's TransactionManager. */
const STAGES = {
  INITIALIZING: "initializing",
  READY: "ready",
  IN_TRANSACTION: "open",
  COMMITTING_TRANSACTION: "committing",
  ABORTING_TRANSACTION: "aborting",
  ABORTABLE_ERROR: "must-abort",
  FATAL_ERROR: "failed",
};

async function stageOf(producer) {
  if (!producer.transactionalId) return null;
  return producer.state === "up" ? STAGES[await producer.ask("stage")] : undefined;
}

async function producer(run, [name]) {
  const found = await run.find(name);
  const { records, lastError } = found;
  const count = (test) => records.filter(test).length;
  return {
    acked: count(({ offset }) => offset >= 0),
    failed: count(({ error }) => error),
    pending: count(({ offset, error }) => offset === undefined && !error),
    "last-error": lastError,
    transaction: await stageOf(found),
  };
}

async function consumer(run, [name, partitionName]) {
  const found = await run.find(name);
  const { received, partitions, lastError, positions } = found;
  const position = partitions.includes(partitionName) ? (positions[partitionName] ?? null) : null;
  return {
    received,
    partitions: partitions.length,
    "last-error": lastError,
    position,
    "reads-from": await sourceOf(run, found, partitionName),
  };
}

/** Only a consumer with a rack is asked, since asking takes a turn of its thread. */
async function sourceOf({ cluster }, consumer, name) {
  if (!name || !consumer.options["client.rack"]) return undefined;
  const { replica } = await consumer.ask("read-replica", topicPartition(name));
  return replica < 0 ? (await cluster.leader(name))?.name : `broker-${replica}`;
}

function last(run) {
  const { error = "NONE", records = 0, partition = null, offset = null, lastOffset = null, highWatermark } = run.last;
  return { error, records, partition, offset, "last-offset": lastOffset, "high-watermark": highWatermark };
}

const ledger = (run) => run.ledger.totals();

export const SUBJECTS = {
  partition,
  topic,
  segment,
  record,
  node,
  quorum,
  group,
  transaction,
  producer,
  consumer,
  processor: consumer,
  ledger,
  metrics,
  last,
};
