// What each command of docs/scenarios.md does on Kafka. A command that asks the cluster returns the subject `last`.
import { Consumer, Producer } from "./clients.mjs";
import { OFFSETS_TOPIC, TRANSACTION_TOPIC, WARM_UP_TOPIC } from "./cluster.mjs";
import { brokerList, duration, size, topicPartition } from "./parse.mjs";
import { Processor } from "./processor.mjs";
import { brokerChanges, topicChanges, topicSettings } from "./settings.mjs";
import { partitionsOfGroup } from "./subjects.mjs";
import { waitFor } from "./wait.mjs";

const LEADER_TIMEOUT_MS = 30_000;
/** The answers of a broker that has not heard of the newest leader yet. */
const WORTH_A_RETRY = ["NOT_LEADER_OR_FOLLOWER", "UNKNOWN_TOPIC_OR_PARTITION", "LEADER_NOT_AVAILABLE"];

async function changeMetadata({ cluster }, command, request) {
  const answer = await cluster.admin(command, request);
  if (!answer.error) await cluster.spread();
  return answer;
}

/**
 * Kafka starts placing replicas at a random broker. Logarium goes round in order, and scenarios rely on that.
 * Where there are too few brokers this gives nothing, so that Kafka refuses by itself.
 */
async function placeInOrder(run, partitions, replicas) {
  const { fenced, topics } = await run.cluster.metadata();
  const brokers = Object.keys(fenced).map(Number);
  const active = brokers.filter((id) => !fenced[id]);
  if (active.length === 0 || replicas > brokers.length) return undefined;
  // What the warm-up made does not count. In the scenario, the first member of a group brings the offsets topic,
  // and the first transactional producer the other coordinator's.
  const isInScenario = {
    [WARM_UP_TOPIC]: false,
    [OFFSETS_TOPIC]: run.consumers.some(({ group }) => group),
    [TRANSACTION_TOPIC]: run.hasTransactionalClients,
  };
  const counts = (name) => isInScenario[name] !== false;
  const placed = Object.entries(topics).flatMap(([name, each]) => (counts(name) ? each : [])).length;
  return Array.from({ length: partitions }, (_, index) => {
    const first = (placed + index) % active.length;
    return [...active.slice(first), ...active.slice(0, first), ...brokers.filter((id) => fenced[id])].slice(
      0,
      replicas,
    );
  });
}

async function createTopic(run, [topic], options) {
  const { cluster, cast, timescale } = run;
  const { partitions: count, replicas: factor, assignment: written, ...settings } = options;
  const partitions = Number(count ?? cast.settings["num.partitions"] ?? 1);
  const replicas = Number(factor ?? cast.settings["default.replication.factor"] ?? 1);
  // Over racks, Kafka's own placement is what is being checked.
  const placed = cast.racks.some(Boolean) ? undefined : await placeInOrder(run, partitions, replicas);
  const assignment = written?.split(",").map(brokerList) ?? placed;
  const request = { topic, partitions, replicas, assignment, settings: topicSettings(settings, timescale) };
  const answer = await changeMetadata(run, "create-topic", request);
  for (const name of answer.error ? [] : await cluster.partitionsOf(topic)) {
    const leader = await cluster.leader(name);
    if (cluster.reachableBrokers.includes(leader)) await waitFor(() => cluster.logOn(leader, name), LEADER_TIMEOUT_MS);
  }
  return answer;
}

async function addPartitions(run, topic, partitions) {
  const before = await run.cluster.partitionsOf(topic);
  const answer = await changeMetadata(run, "add-partitions", { topic, partitions });
  const added = (await run.cluster.partitionsOf(topic)).slice(before.length);
  // Whoever reads the topic already is meant to read all of a new partition. To start later is to skip.
  for (const { reader } of run.consumers.filter(({ topics }) => topics.includes(topic)))
    for (const name of added) run.ledger.onPositioned(reader, name, 0);
  return answer;
}

async function alterTopic(run, [topic], { partitions, ...settings }) {
  const answer = partitions ? await addPartitions(run, topic, partitions) : {};
  if (answer.error || Object.keys(settings).length === 0) return answer;
  return changeMetadata(run, "alter-topic", { topic, ...topicChanges(settings, run.timescale) });
}

async function deleteTopic(run, [topic]) {
  await run.ledger.closeAccounts(topic);
  return changeMetadata(run, "delete-topic", { topic });
}

const offsetsAt = (run, end, time) => (time ? run.timescale.realTimestamp(time) : end);

/** As kafka-consumer-groups --reset-offsets does, where a time after the last record means the end. */
async function resetGroup(run, [group, end], { time, topic, offset }) {
  const { cluster } = run;
  if (offset) return cluster.admin("set-group-offset", { ...topicPartition(end), group, offset });
  for (const name of topic ? await cluster.partitionsOf(topic) : await partitionsOfGroup(run, group)) {
    const lookUp = (at) => cluster.admin("offsets", { ...topicPartition(name), at });
    const found = await lookUp(offsetsAt(run, end, time));
    const { offset, error } = found.offset < 0 ? await lookUp("latest") : found;
    const answer = error
      ? { error }
      : await cluster.admin("set-group-offset", { ...topicPartition(name), group, offset });
    if (answer.error) return answer;
  }
  return {};
}

const isolationOf = (options) => (options["isolation.level"] ?? "read_uncommitted").toUpperCase();

function offsets(run, [name, end], { time, ...options }) {
  const at = offsetsAt(run, end, time);
  return run.cluster.admin("offsets", { ...topicPartition(name), at, isolation: isolationOf(options) });
}

const ofRecords = (records) => ({
  records: records.length,
  partition: records[0]?.partition,
  offset: records[0]?.offset,
  lastOffset: records.at(-1)?.offset,
});

async function produce(run, [topic], { by = "default", wait, ...options }) {
  const producing = (await run.find(by)).produce(topic, options);
  if (wait === "false" || options.count === "forever") return void producing.catch(() => {});
  const records = await producing;
  return { ...ofRecords(records.filter(({ error }) => !error)), error: records.findLast(({ error }) => error)?.error };
}

async function fetch({ cluster, timescale }, [name], { offset, limit = Infinity, wait = "0", ...options }) {
  const waitMs = timescale.step(duration(wait));
  const request = { ...topicPartition(name), offset: Number(offset), waitMs, isolation: isolationOf(options) };
  let answer;
  await waitFor(async () => {
    const leader = await cluster.leader(name);
    if (cluster.reachableBrokers.includes(leader))
      answer = await cluster.jvm.shared.ask("fetch", { ...request, port: leader.port });
    else answer = { error: "LEADER_NOT_AVAILABLE", offsets: [] };
    return !WORTH_A_RETRY.includes(answer.error);
  }, timescale.timeout(LEADER_TIMEOUT_MS));
  const records = answer.offsets
    .slice(0, Number(limit))
    .map((each) => ({ partition: request.partition, offset: each }));
  return { ...ofRecords(records), error: answer.error, highWatermark: answer.highWatermark };
}

async function poll(run, [name], { max }) {
  const { records, error } = await (await run.find(name)).poll(max);
  return { ...ofRecords(records), error };
}

function endTransaction(producer, call, wait) {
  const ending = producer.endTransaction(call);
  return wait === "false" ? void ending.catch(() => {}) : ending;
}

async function commit(run, [name, partition], { offset, wait }) {
  const client = await run.find(name);
  if (client instanceof Producer) return endTransaction(client, "commit", wait);
  return partition ? client.ask("commit-offset", { ...topicPartition(partition), offset }) : client.ask("commit");
}

async function start(run, [target]) {
  for (const found of await run.findAll(target))
    await (run.cluster.nodes.includes(found) ? run.cluster.restart(found) : found.start());
}

const THROTTLED_REPLICAS = ["leader", "follower"].map((side) => `${side}.replication.throttled.replicas`);

/** A throttle is set by kafka-reassign-partitions itself. */
async function reassign(run, [name, brokers], { throttle }) {
  const request = { ...topicPartition(name), brokers: brokerList(brokers) };
  if (throttle === "none")
    await changeMetadata(run, "alter-topic", { ...request, settings: {}, unset: THROTTLED_REPLICAS });
  if (!throttle || throttle === "none") return changeMetadata(run, "reassign", request);
  return changeMetadata(run, "reassign-throttled", { ...request, throttle: size(throttle.replace("/s", "")) });
}

async function cut(run, [one, other, oneWay]) {
  const [from, to] = [(await run.find(one)).name, (await run.find(other)).name];
  run.cluster.network.cut(from, to);
  if (!oneWay) run.cluster.network.cut(to, from);
}

/** A command whose first word names a node or a client, and which asks nothing. */
function on(act) {
  return async (run, [target, ...words], options) => {
    const context = { network: run.cluster.network, timescale: run.timescale, words, options };
    await Promise.all((await run.findAll(target)).map((found) => act(found, context)));
  };
}

export const COMMANDS = {
  // The cluster is made before the first line.
  cluster: () => {},
  "cluster alter": (run, _, settings) => changeMetadata(run, "alter-brokers", brokerChanges(settings, run.timescale)),
  "broker add": (run, _, { rack }) => run.cluster.addBroker(rack),
  "topic create": createTopic,
  "topic alter": alterTopic,
  "topic delete": deleteTopic,
  reassign,
  elect: (run, [name, type]) => changeMetadata(run, "elect", { ...topicPartition(name), type: type.toUpperCase() }),
  "delete-records": (run, [name], { before }) =>
    run.cluster.admin("delete-records", { ...topicPartition(name), before }),
  offsets,
  "group reset": resetGroup,
  "group delete": (run, [group]) => run.cluster.admin("delete-group", { group }),
  fetch,

  "producer add": (run, [name], options) => run.addClient(new Producer(run, name, { ...options })),
  "producer alter": on((producer, { options }) => producer.alter(options)),
  produce,
  cancel: on((producer, { words }) => producer.cancel(words[0] === "all")),
  begin: async (run, [name]) => (await run.find(name)).transact("begin"),
  abort: async (run, [name], { wait }) => endTransaction(await run.find(name), "abort", wait),

  "consumer add": (run, [name], options) => run.addClient(new Consumer(run, name, { ...options })),
  "consumer alter": on((consumer, { options }) => consumer.alter(options)),
  "processor add": (run, [name], options) => run.addClient(new Processor(run, name, options)),
  "processor alter": on((processor, { options }) => processor.alter(options)),
  poll,
  seek: async (run, [name, partition, to]) => (await run.find(name)).ask("seek", { ...topicPartition(partition), to }),
  commit,

  start,
  stop: on((target) => target.stop()),
  kill: on((target, { network }) => target.kill().then(() => network.forget(target.name))),
  wipe: on((node, { network }) => node.wipe().then(() => network.forget(node.name))),
  freeze: on((target) => target.freeze()),
  thaw: on((target) => target.thaw()),
  corrupt: on((node, { words, options: { at, byte } }) => node.corrupt(words[0], size(at), byte && Number(byte))),
  truncate: on((node, { words, options }) => node.truncate(words[0], size(options.size))),
  cut,
  isolate: on(({ name }, { network }) => network.isolate(name)),
  slow: on(({ name }, { network, timescale, options }) =>
    network.slow(name, timescale.interval(duration(options.network))),
  ),
  "drop-response": on(({ name }, { network }) => network.dropResponse(name)),
  heal: (run) => run.cluster.network.heal(),
};
