// The settings that Kafka is given: the scenario's own, and Kafka's default for every timer, all scaled alike.
import { duration, size, unquoted } from "./parse.mjs";

const MIB = 1 << 20;
/** Kafka takes a segment of under 1 MiB only by this name, which its own tests use. */
const SMALL_SEGMENT_BYTES = "internal.segment.bytes";

const BROKER_TIMERS = {
  "log.retention.ms": "7d",
  "log.roll.ms": "7d",
  "log.retention.check.interval.ms": "5m",
  "log.initial.task.delay.ms": "30s",
  "log.cleaner.backoff.ms": "15s",
  "log.cleaner.delete.retention.ms": "1d",
  "log.message.timestamp.after.max.ms": "1h",
  "producer.id.expiration.ms": "1d",
  "producer.id.expiration.check.interval.ms": "10m",
  "leader.imbalance.check.interval.seconds": "300",
  "unclean.leader.election.interval.ms": "5m",
  "group.initial.rebalance.delay.ms": "3s",
  "group.min.session.timeout.ms": "6s",
  "group.max.session.timeout.ms": "30m",
  "group.consumer.session.timeout.ms": "45s",
  "group.consumer.min.session.timeout.ms": "45s",
  "group.consumer.max.session.timeout.ms": "1m",
  "group.consumer.heartbeat.interval.ms": "5s",
  "group.consumer.min.heartbeat.interval.ms": "5s",
  "group.consumer.max.heartbeat.interval.ms": "15s",
  "group.consumer.assignment.interval.ms": "1s",
  "transaction.max.timeout.ms": "15m",
  "transaction.abort.timed.out.transaction.cleanup.interval.ms": "10s",
  "transactional.id.expiration.ms": "7d",
  "transaction.remove.expired.transaction.cleanup.interval.ms": "1h",
};
/** These notice a node's failure. Where no node fails they are left alone, or a busy machine might set them off. */
const FAILURE_TIMERS = {
  "broker.session.timeout.ms": "9s",
  "broker.heartbeat.interval.ms": "2s",
  "initial.broker.registration.timeout.ms": "1m",
  "replica.lag.time.max.ms": "30s",
  "replica.fetch.wait.max.ms": "500",
  "replica.fetch.backoff.ms": "1s",
  "replica.socket.timeout.ms": "30s",
  "replica.high.watermark.checkpoint.interval.ms": "5s",
  "log.flush.offset.checkpoint.interval.ms": "1m",
};
const QUORUM_TIMERS = {
  "controller.quorum.fetch.timeout.ms": "2s",
  "controller.quorum.election.timeout.ms": "1s",
  "controller.quorum.election.backoff.max.ms": "1s",
  "controller.quorum.request.timeout.ms": "2s",
};
const CLIENT_TIMERS = {
  "request.timeout.ms": "30s",
  "metadata.max.age.ms": "5m",
  "retry.backoff.max.ms": "1s",
  "reconnect.backoff.max.ms": "1s",
  "socket.connection.setup.timeout.ms": "10s",
  "socket.connection.setup.timeout.max.ms": "30s",
};
const PRODUCER_TIMERS = {
  ...CLIENT_TIMERS,
  "delivery.timeout.ms": "2m",
  "max.block.ms": "1m",
  "transaction.timeout.ms": "1m",
};
const CONSUMER_TIMERS = {
  ...CLIENT_TIMERS,
  "auto.commit.interval.ms": "5s",
  "max.poll.interval.ms": "5m",
  "fetch.max.wait.ms": "500",
  "default.api.timeout.ms": "1m",
};
/** Under the consumer protocol the coordinator sets these, and a client may not. */
const CLASSIC_MEMBER_TIMERS = { "session.timeout.ms": "45s", "heartbeat.interval.ms": "3s" };

/** On the `cluster` line, a default for topics may have a topic's spelling. A broker would ignore that. */
const BROKER_SPELLING = {
  "segment.bytes": "log.segment.bytes",
  "segment.ms": "log.roll.ms",
  "segment.index.bytes": "log.index.size.max.bytes",
  "index.interval.bytes": "log.index.interval.bytes",
  "cleanup.policy": "log.cleanup.policy",
  "retention.ms": "log.retention.ms",
  "retention.bytes": "log.retention.bytes",
  "min.cleanable.dirty.ratio": "log.cleaner.min.cleanable.ratio",
  "min.compaction.lag.ms": "log.cleaner.min.compaction.lag.ms",
  "max.compaction.lag.ms": "log.cleaner.max.compaction.lag.ms",
  "delete.retention.ms": "log.cleaner.delete.retention.ms",
  "file.delete.delay.ms": "log.segment.delete.delay.ms",
  "max.message.bytes": "message.max.bytes",
  "message.timestamp.type": "log.message.timestamp.type",
  "message.timestamp.before.max.ms": "log.message.timestamp.before.max.ms",
  "message.timestamp.after.max.ms": "log.message.timestamp.after.max.ms",
  "flush.messages": "log.flush.interval.messages",
  "flush.ms": "log.flush.interval.ms",
};
const ASSIGNORS = {
  range: "RangeAssignor",
  roundrobin: "RoundRobinAssignor",
  "round-robin": "RoundRobinAssignor",
  "cooperative-sticky": "CooperativeStickyAssignor",
};
const PARTITIONERS = {
  "round-robin": "org.apache.kafka.clients.producer.RoundRobinPartitioner",
  crc32: "KeyPartitioners$Crc32",
  hashcode: "KeyPartitioners$HashCode",
};

/** Whether a running Kafka takes a new value for it. It does for the defaults of topics. */
export function isDynamic(name) {
  const sameOnBoth = ["min.insync.replicas", "unclean.leader.election.enable", "compression.type"];
  return [...Object.entries(BROKER_SPELLING).flat(), ...sameOnBoth].includes(name);
}

function plainValue(name, written, timescale) {
  if (name.endsWith(".ms")) return timescale.setting(name, duration(written));
  if (name.endsWith(".seconds")) return Math.ceil(timescale.timeout(written * 1000) / 1000);
  if (/\.(bytes|size|memory)$/.test(name)) return size(written);
  if (written.startsWith("by_duration:")) return `by_duration:PT${timescale.shift(isoDuration(written)) / 1000}S`;
  return unquoted(written);
}

/** From `P1DT12H` to milliseconds. */
function isoDuration(written) {
  const parts = written.toLowerCase().match(/[\d.]+[dhms]/g);
  return parts.map(duration).reduce((total, ms) => total + ms);
}

/** Kafka takes plain numbers. A setting that is `null` is not set. */
function plain(settings, timescale, defaults = {}) {
  const given = Object.entries(settings).filter(([, written]) => written !== "null");
  const all = [...Object.entries(defaults), ...given];
  return Object.fromEntries(all.map(([name, written]) => [name, plainValue(name, written, timescale)]));
}

const unsetNames = (settings) => Object.keys(settings).filter((name) => settings[name] === "null");

/** What `cluster alter` sets and unsets. */
export function brokerChanges(settings, timescale) {
  const unset = unsetNames(settings).map((name) => BROKER_SPELLING[name] ?? name);
  return { settings: brokerOverrides(settings, timescale), unset };
}

/** What `topic alter` sets and unsets. */
export function topicChanges(written, timescale) {
  const settings = topicSettings(written, timescale);
  const unset = unsetNames(written);
  // It would win over segment.bytes.
  if ("segment.bytes" in written && !(SMALL_SEGMENT_BYTES in settings)) unset.push(SMALL_SEGMENT_BYTES);
  return { settings, unset };
}

function brokerOverrides(settings, timescale) {
  const respelled = Object.entries(settings).map(([name, written]) => [BROKER_SPELLING[name] ?? name, written]);
  return plain(Object.fromEntries(respelled), timescale);
}

export function nodeSettings(cast, timescale) {
  const timers = {
    ...BROKER_TIMERS,
    ...(cast.hasNodeFaults && FAILURE_TIMERS),
    ...(cast.isAboutQuorum && QUORUM_TIMERS),
  };
  return {
    ...plain(timers, timescale),
    // Logarium's defaults, where docs/fidelity.md says that they depart from Kafka's.
    "auto.create.topics.enable": false,
    "offsets.topic.num.partitions": 3,
    "offsets.topic.replication.factor": Math.min(3, cast.brokers),
    "transaction.state.log.num.partitions": 3,
    "transaction.state.log.replication.factor": Math.min(3, cast.brokers),
    "transaction.state.log.min.isr": Math.min(2, cast.brokers),
    // Many nodes run at once, so each takes less memory and fewer threads.
    "log.cleaner.dedupe.buffer.size": 2 * MIB,
    "num.network.threads": 1,
    "num.io.threads": 4,
    "background.threads": 2,
    "group.coordinator.threads": 1,
    ...brokerOverrides(cast.settings, timescale),
  };
}

export function topicSettings(settings, timescale) {
  const { "segment.bytes": segmentBytes, ...others } = plain(settings, timescale);
  if (segmentBytes === undefined) return others;
  return { ...others, [segmentBytes < MIB ? SMALL_SEGMENT_BYTES : "segment.bytes"]: segmentBytes };
}

export function producerSettings({ partitioner, ...settings }, timescale) {
  const all = plain(settings, timescale, PRODUCER_TIMERS);
  if (partitioner in PARTITIONERS) all["partitioner.class"] = PARTITIONERS[partitioner];
  return all;
}

export function consumerSettings(settings, timescale) {
  const isClassic = settings["group.protocol"] !== "consumer";
  const all = plain(settings, timescale, { ...CONSUMER_TIMERS, ...(isClassic && CLASSIC_MEMBER_TIMERS) });
  const strategy = "partition.assignment.strategy";
  const className = (name) => (name in ASSIGNORS ? `org.apache.kafka.clients.consumer.${ASSIGNORS[name]}` : name);
  if (strategy in all) all[strategy] = all[strategy].split(",").map(className).join();
  return all;
}
