//! Settings that Kafka has and Logarium does not, so that they can be told from typing mistakes.

const NAMES: &str = "\
    advertised.listeners allow.auto.create.topics background.threads bootstrap.servers broker.id \
    client.dns.lookup client.id connections.max.idle.ms controller.listener.names \
    controller.quorum.append.linger.ms controller.quorum.bootstrap.servers controller.quorum.election.backoff.max.ms \
    controller.quorum.retry.backoff.ms controller.quorum.voters controller.socket.timeout.ms default.api.timeout.ms \
    delete.topic.enable enable.metrics.push exclude.internal.topics group.id \
    group.max.size inter.broker.listener.name interceptor.classes \
    internal.segment.bytes key.deserializer key.serializer \
    listener.security.protocol.map listeners log.dir log.dirs log.flush.start.offset.checkpoint.interval.ms \
    log.preallocate log.roll.jitter.hours log.roll.jitter.ms metadata.log.dir metadata.max.idle.interval.ms \
    metadata.max.idle.ms node.id num.io.threads num.network.threads num.recovery.threads.per.data.dir \
    num.replica.fetchers offset.metadata.max.bytes offsets.load.buffer.size offsets.topic.compression.codec \
    preallocate process.roles queued.max.requests receive.buffer.bytes replica.fetch.min.bytes \
    replica.fetch.response.max.bytes replica.socket.receive.buffer.bytes segment.jitter.ms \
    send.buffer.bytes value.deserializer value.serializer";

const FAMILIES: &str = "\
    authorizer. compression.gzip. compression.lz4. compression.zstd. delegation. group.consumer.assign \
    group.consumer.max.assign group.consumer.max.size group.consumer.migration. group.consumer.min.assign \
    group.consumer.regex group.coordinator. group.share. group.streams. local.retention. \
    log.cleaner.dedupe. log.cleaner.enable log.cleaner.io. log.cleaner.threads log.local. max.connection \
    metadata.recovery. metric. metrics. partitioner. quota. reconnect. remote. sasl. security. share. socket. ssl. \
    transaction.state.log.load. transaction.two.phase.";

pub fn is_unmodelled(name: &str) -> bool {
    NAMES.split(' ').any(|known| known == name) || FAMILIES.split(' ').any(|family| name.starts_with(family))
}

/// A topic here always behaves as it does under these, which are Kafka's defaults. Tools often spell them out.
pub static FIXED_TOPIC_SETTINGS: [(&str, &str); 10] = [
    ("compression.gzip.level", "-1"),
    ("compression.lz4.level", "9"),
    ("compression.zstd.level", "3"),
    ("local.retention.bytes", "-2"),
    ("local.retention.ms", "-2"),
    ("preallocate", "false"),
    ("remote.log.copy.disable", "false"),
    ("remote.log.delete.on.disable", "false"),
    ("remote.storage.enable", "false"),
    ("segment.jitter.ms", "0"),
];

/// The only value that one of those can have here.
pub fn fixed_value(name: &str) -> Option<&'static str> {
    FIXED_TOPIC_SETTINGS.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
}
