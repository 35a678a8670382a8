// The names of Kafka 4.3.1's settings that are not modelled. With those that are, they tell whose a setting is, and
// whether a real broker or client would take any notice of it.
import type { Draft, Owner } from "./draft.js";

/** A word that ends in a dot stands for every name that begins so. */
const OF_CLIENTS = `bootstrap.servers client.dns.lookup client.id config.providers connections.max.idle.ms
  enable.metrics.push interceptor.classes metadata.recovery. metric. metrics. receive.buffer.bytes reconnect.
  retry.backoff.max.ms sasl. security. send.buffer.bytes socket.connection. ssl.`;
const OF_CODECS = "compression.gzip.level compression.lz4.level compression.zstd.level";

const UNMODELLED: Record<Owner, string> = {
  broker: `${OF_CODECS} add.partitions.to.txn. advertised.listeners allow.everyone.if.no.acl.found alter. authorizer.
    background.threads broker.id client.quota. config.providers connection. connections. controller.listener.names
    controller.performance. controller.quorum. controller.quota. controller.socket.timeout.ms cordoned.log.dirs
    create.topic.policy.class.name delegation. delete.records.purgatory. delete.topic.enable early.start.listeners
    fetch.max.bytes fetch.purgatory. follower.fetch. group.consumer. group.coordinator. group.max.size group.share.
    group.streams. inter.broker.listener.name internal.metadata. kafka.metrics. listener. listeners
    log.cleaner.dedupe.buffer.size log.cleaner.enable log.cleaner.io. log.cleaner.threads log.dir
    log.dir.failure.timeout.ms log.dirs log.flush.start.offset.checkpoint.interval.ms log.local.retention.
    log.preallocate log.roll.jitter. max.connection. max.connections max.connections.
    max.incremental.fetch.session.cache.slots max.request.partition.size.limit metadata.log.dir
    metadata.max.idle.interval.ms metric. metrics. node.id num.io.threads num.network.threads
    num.recovery.threads.per.data.dir num.replica.alter.log.dirs.threads num.replica.fetchers offset.metadata.max.bytes
    offsets.load.buffer.size offsets.topic.compression.codec principal.builder.class process.roles producer.purgatory.
    queued.max. quota. remote. replica.fetch.min.bytes replica.fetch.response.max.bytes
    replica.socket.receive.buffer.bytes replication.quota. request.timeout.ms sasl. security. server.max.startup.time.ms
    share. socket. ssl. super.users telemetry.max.bytes transaction.state.log.load.buffer.size
    transaction.two.phase.commit.enable unstable.`,
  topic: `${OF_CODECS} internal.segment.bytes local.retention. preallocate remote. segment.jitter.ms`,
  producer: `${OF_CLIENTS} ${OF_CODECS} key.serializer metadata.max.idle.ms partitioner.
    transaction.two.phase.commit.enable value.serializer`,
  consumer: `${OF_CLIENTS} allow.auto.create.topics default.api.timeout.ms exclude.internal.topics internal.
    key.deserializer share. value.deserializer`,
};

/** Modelled, though not in the engine's tables of settings. */
const OTHER_SPELLINGS: Record<Owner, string[]> = {
  broker: ["log.retention.hours", "log.retention.minutes", "log.roll.hours", "broker.rack"],
  topic: [],
  producer: [],
  consumer: ["group.id"],
};

/** The engine's row for it: its scope, its name, the name that it is stored under, and its default. */
export function rowOf({ catalog }: Draft, owner: Owner, name: string): string[] | undefined {
  return catalog.known.find(([scope, each]) => each === name && scope === (owner === "broker" ? "cluster" : owner));
}

/** `cluster` takes a topic's names too, which a real broker does not. */
export function isModelled(draft: Draft, owner: Owner, name: string): boolean {
  return OTHER_SPELLINGS[owner].includes(name) || rowOf(draft, owner, name)?.[2] === name;
}

export function isOf(draft: Draft, owner: Owner, name: string): boolean {
  const isListed = (word: string) => (word.endsWith(".") ? name.startsWith(word) : name === word);
  return isModelled(draft, owner, name) || UNMODELLED[owner].split(/\s+/).some(isListed);
}

export function ownersOf(draft: Draft, name: string): Owner[] {
  return (["broker", "topic", "producer", "consumer"] as const).filter((owner) => isOf(draft, owner, name));
}
