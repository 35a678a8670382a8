//! Every setting that is modelled. A line reads: `field: type = "name" | "broker's name", kind, "default";`
//!
//! `int(n)` and `long(n)` are the numbers from `n` up to the greatest that Java's type of that name holds.

use logarium_log::Compression;

use super::Kind::{Bytes, Choice, Flag, List, Millis, Name, Number, Ratio, ResetStrategy};
use super::setting::{int, long};
use super::values::{Acks, CleanupPolicy, Listed, Millionths, OffsetReset, TopicCompression, Word};
use super::{Overrides, Scope, Setting, next_typed, settings};
use crate::assignor::Assignor;

settings! {
    #[derive(Copy)]
    TopicSettings for Topic {
        // Kafka's least is 1 MiB. This is the least that it had before 4.0.
        segment_bytes: i64 = "segment.bytes" | "log.segment.bytes", Bytes(int(14)), "1073741824";
        segment_ms: i64 = "segment.ms" | "log.roll.ms", Millis(long(1)), "604800000";
        segment_index_bytes: i64 = "segment.index.bytes" | "log.index.size.max.bytes", Bytes(int(24)), "10485760";
        index_interval_bytes: i64 = "index.interval.bytes" | "log.index.interval.bytes", Bytes(int(0)), "4096";
        cleanup_policy: CleanupPolicy = "cleanup.policy" | "log.cleanup.policy", List(&["delete", "compact"]), "delete";
        retention_ms: i64 = "retention.ms" | "log.retention.ms", Millis(long(-1)), "604800000";
        retention_bytes: i64 = "retention.bytes" | "log.retention.bytes", Bytes(long(-1)), "-1";
        min_cleanable_dirty_ratio: Millionths = "min.cleanable.dirty.ratio" | "log.cleaner.min.cleanable.ratio", Ratio, "0.5";
        min_compaction_lag_ms: i64 = "min.compaction.lag.ms" | "log.cleaner.min.compaction.lag.ms", Millis(long(0)), "0";
        max_compaction_lag_ms: i64 = "max.compaction.lag.ms" | "log.cleaner.max.compaction.lag.ms", Millis(long(1)), "9223372036854775807";
        delete_retention_ms: i64 = "delete.retention.ms" | "log.cleaner.delete.retention.ms", Millis(long(0)), "86400000";
        compression: TopicCompression = "compression.type" | "compression.type", Choice(&["uncompressed", "gzip", "snappy", "lz4", "zstd", "producer"]), "producer";
        file_delete_delay_ms: i64 = "file.delete.delay.ms" | "log.segment.delete.delay.ms", Millis(long(0)), "60000";
        max_message_bytes: i64 = "max.message.bytes" | "message.max.bytes", Bytes(int(0)), "1048588";
        log_append_time: bool = "message.timestamp.type" | "log.message.timestamp.type", Choice(&["CreateTime", "LogAppendTime"]), "CreateTime";
        timestamp_before_max_ms: i64 = "message.timestamp.before.max.ms" | "log.message.timestamp.before.max.ms", Millis(long(0)), "9223372036854775807";
        timestamp_after_max_ms: i64 = "message.timestamp.after.max.ms" | "log.message.timestamp.after.max.ms", Millis(long(0)), "3600000";
        flush_messages: i64 = "flush.messages" | "log.flush.interval.messages", Number(long(1)), "9223372036854775807";
        flush_ms: i64 = "flush.ms" | "log.flush.interval.ms", Millis(long(0)), "9223372036854775807";
        min_insync_replicas: i64 = "min.insync.replicas" | "min.insync.replicas", Number(int(1)), "1";
        unclean_election: bool = "unclean.leader.election.enable" | "unclean.leader.election.enable", Flag, "false";
    }
}

settings! {
    /// For brokers and controllers alike.
    #[derive(Copy)]
    BrokerSettings for Broker {
        num_partitions: i64 = "num.partitions", Number(int(1)), "1";
        default_replication_factor: i64 = "default.replication.factor", Number(int(1)), "1";
        // Kafka's default is true, which would turn a mistyped name into a new topic.
        auto_create_topics: bool = "auto.create.topics.enable", Flag, "false";
        retention_check_interval_ms: i64 = "log.retention.check.interval.ms", Millis(long(1)), "300000";
        cleaner_backoff_ms: i64 = "log.cleaner.backoff.ms", Millis(int(1)), "15000";
        initial_task_delay_ms: i64 = "log.initial.task.delay.ms", Millis(int(0)), "30000";
        flush_scheduler_interval_ms: i64 = "log.flush.scheduler.interval.ms", Millis(long(1)), "9223372036854775807";
        offset_checkpoint_interval_ms: i64 = "log.flush.offset.checkpoint.interval.ms", Millis(long(1)), "60000";
        high_watermark_checkpoint_interval_ms: i64 = "replica.high.watermark.checkpoint.interval.ms", Millis(int(1)), "5000";
        producer_id_expiration_ms: i64 = "producer.id.expiration.ms", Millis(int(1)), "86400000";
        producer_id_expiration_check_interval_ms: i64 = "producer.id.expiration.check.interval.ms", Millis(int(1)), "600000";
        replica_lag_time_max_ms: i64 = "replica.lag.time.max.ms", Millis(int(2)), "30000";
        replica_fetch_wait_max_ms: i64 = "replica.fetch.wait.max.ms", Millis(int(1)), "500";
        replica_fetch_max_bytes: i64 = "replica.fetch.max.bytes", Bytes(int(0)), "1048576";
        replica_fetch_backoff_ms: i64 = "replica.fetch.backoff.ms", Millis(int(0)), "1000";
        replica_socket_timeout_ms: i64 = "replica.socket.timeout.ms", Millis(int(1)), "30000";
        // Kafka's default is none, which does what the first of these does.
        selects_replica_by_rack: bool = "replica.selector.class", Choice(&["org.apache.kafka.common.replica.LeaderSelector", "org.apache.kafka.common.replica.RackAwareReplicaSelector"]), "org.apache.kafka.common.replica.LeaderSelector";
        auto_leader_rebalance: bool = "auto.leader.rebalance.enable", Flag, "true";
        leader_imbalance_check_interval_s: i64 = "leader.imbalance.check.interval.seconds", Number(int(1)), "300";
        unclean_election_interval_ms: i64 = "unclean.leader.election.interval.ms", Millis(int(1)), "300000";
        controlled_shutdown: bool = "controlled.shutdown.enable", Flag, "true";
        heartbeat_interval_ms: i64 = "broker.heartbeat.interval.ms", Millis(int(1)), "2000";
        session_timeout_ms: i64 = "broker.session.timeout.ms", Millis(int(8)), "9000";
        initial_registration_timeout_ms: i64 = "initial.broker.registration.timeout.ms", Millis(int(1)), "60000";
        quorum_fetch_timeout_ms: i64 = "controller.quorum.fetch.timeout.ms", Millis(int(20)), "2000";
        quorum_election_timeout_ms: i64 = "controller.quorum.election.timeout.ms", Millis(int(20)), "1000";
        quorum_request_timeout_ms: i64 = "controller.quorum.request.timeout.ms", Millis(int(20)), "2000";
        metadata_segment_bytes: i64 = "metadata.log.segment.bytes", Bytes(int(14)), "1073741824";
        metadata_segment_ms: i64 = "metadata.log.segment.ms", Millis(long(1)), "604800000";
        metadata_snapshot_bytes: i64 = "metadata.log.max.record.bytes.between.snapshots", Bytes(long(1)), "20971520";
        metadata_snapshot_interval_ms: i64 = "metadata.log.max.snapshot.interval.ms", Millis(long(0)), "3600000";
        metadata_retention_bytes: i64 = "metadata.max.retention.bytes", Bytes(long(-1)), "104857600";
        metadata_retention_ms: i64 = "metadata.max.retention.ms", Millis(long(-1)), "604800000";
        // Kafka's default is 50, too many to look at.
        offsets_partitions: i64 = "offsets.topic.num.partitions", Number(int(1)), "3";
        offsets_replication_factor: i64 = "offsets.topic.replication.factor", Number(int(1)), "3";
        // Kafka's default is 100 MiB, and only what has rolled is compacted.
        offsets_segment_bytes: i64 = "offsets.topic.segment.bytes", Bytes(int(14)), "1048576";
        offsets_retention_minutes: i64 = "offsets.retention.minutes", Number(int(1)), "10080";
        offsets_retention_check_interval_ms: i64 = "offsets.retention.check.interval.ms", Millis(long(1)), "600000";
        offsets_commit_timeout_ms: i64 = "offsets.commit.timeout.ms", Millis(int(1)), "5000";
        initial_rebalance_delay_ms: i64 = "group.initial.rebalance.delay.ms", Millis(int(0)), "3000";
        group_min_session_timeout_ms: i64 = "group.min.session.timeout.ms", Millis(int(1)), "6000";
        group_max_session_timeout_ms: i64 = "group.max.session.timeout.ms", Millis(int(1)), "1800000";
        consumer_session_timeout_ms: i64 = "group.consumer.session.timeout.ms", Millis(int(1)), "45000";
        consumer_heartbeat_interval_ms: i64 = "group.consumer.heartbeat.interval.ms", Millis(int(1)), "5000";
        consumer_min_session_timeout_ms: i64 = "group.consumer.min.session.timeout.ms", Millis(int(1)), "45000";
        consumer_max_session_timeout_ms: i64 = "group.consumer.max.session.timeout.ms", Millis(int(1)), "60000";
        consumer_min_heartbeat_interval_ms: i64 = "group.consumer.min.heartbeat.interval.ms", Millis(int(1)), "5000";
        consumer_max_heartbeat_interval_ms: i64 = "group.consumer.max.heartbeat.interval.ms", Millis(int(1)), "15000";
        // As for the offsets topic, Kafka has 50 partitions and segments of 100 MiB.
        transaction_partitions: i64 = "transaction.state.log.num.partitions", Number(int(1)), "3";
        transaction_segment_bytes: i64 = "transaction.state.log.segment.bytes", Bytes(int(14)), "1048576";
        transaction_replication_factor: i64 = "transaction.state.log.replication.factor", Number(int(1)), "3";
        transaction_min_isr: i64 = "transaction.state.log.min.isr", Number(int(1)), "2";
        transaction_max_timeout_ms: i64 = "transaction.max.timeout.ms", Millis(int(1)), "900000";
        transaction_timeout_check_interval_ms: i64 = "transaction.abort.timed.out.transaction.cleanup.interval.ms", Millis(int(1)), "10000";
        transactional_id_expiration_ms: i64 = "transactional.id.expiration.ms", Millis(int(1)), "604800000";
        transactional_id_expiration_check_interval_ms: i64 = "transaction.remove.expired.transaction.cleanup.interval.ms", Millis(int(1)), "3600000";
        verifies_transactions: bool = "transaction.partition.verification.enable", Flag, "true";
        // Kafka has neither of these.
        scale: i64 = "scale", Number(int(1)), "1";
        commit_requires_ownership: bool = "group.commit.requires.ownership", Flag, "false";
    }
}

settings! {
    ProducerSettings for Producer {
        acks: Acks = "acks", Choice(&["0", "1", "all", "-1"]), "all";
        idempotent: bool = "enable.idempotence", Flag, "true";
        transactional_id: Word = "transactional.id", Name, "";
        transaction_timeout_ms: i64 = "transaction.timeout.ms", Millis(int(1)), "60000";
        batch_size: i64 = "batch.size", Bytes(int(0)), "16384";
        linger_ms: i64 = "linger.ms", Millis(int(0)), "5";
        compression: Compression = "compression.type", Choice(&Compression::NAMES), "none";
        buffer_memory: i64 = "buffer.memory", Bytes(int(1)), "33554432";
        max_request_size: i64 = "max.request.size", Bytes(int(1)), "1048576";
        max_in_flight: i64 = "max.in.flight.requests.per.connection", Number(int(1)), "5";
        max_block_ms: i64 = "max.block.ms", Millis(int(0)), "60000";
        retries: i64 = "retries", Number(int(0)), "2147483647";
        retry_backoff_ms: i64 = "retry.backoff.ms", Millis(int(0)), "100";
        retry_backoff_max_ms: i64 = "retry.backoff.max.ms", Millis(int(0)), "1000";
        request_timeout_ms: i64 = "request.timeout.ms", Millis(int(1)), "30000";
        delivery_timeout_ms: i64 = "delivery.timeout.ms", Millis(int(1)), "120000";
        metadata_max_age_ms: i64 = "metadata.max.age.ms", Millis(int(100)), "300000";
    }
}

settings! {
    ConsumerSettings for Consumer {
        offset_reset: OffsetReset = "auto.offset.reset", ResetStrategy, "latest";
        consumer_protocol: bool = "group.protocol", Choice(&["classic", "consumer"]), "classic";
        assignment_strategy: Listed = "partition.assignment.strategy", List(&Assignor::NAMES), "range,cooperative-sticky";
        // Unless it is set, the member leaves the choice to its coordinator.
        remote_assignor: Word = "group.remote.assignor", Choice(&["uniform", "range"]), "uniform";
        instance_id: Word = "group.instance.id", Name, "";
        rack: Word = "client.rack", Name, "";
        read_committed: bool = "isolation.level", Choice(&["read_uncommitted", "read_committed"]), "read_uncommitted";
        check_crcs: bool = "check.crcs", Flag, "true";
        auto_commit: bool = "enable.auto.commit", Flag, "true";
        auto_commit_interval_ms: i64 = "auto.commit.interval.ms", Millis(int(0)), "5000";
        session_timeout_ms: i64 = "session.timeout.ms", Millis(int(1)), "45000";
        heartbeat_interval_ms: i64 = "heartbeat.interval.ms", Millis(int(1)), "3000";
        max_poll_interval_ms: i64 = "max.poll.interval.ms", Millis(int(1)), "300000";
        max_poll_records: i64 = "max.poll.records", Number(int(1)), "500";
        fetch_min_bytes: i64 = "fetch.min.bytes", Bytes(int(0)), "1";
        fetch_max_bytes: i64 = "fetch.max.bytes", Bytes(int(0)), "52428800";
        fetch_max_wait_ms: i64 = "fetch.max.wait.ms", Millis(int(0)), "500";
        max_partition_fetch_bytes: i64 = "max.partition.fetch.bytes", Bytes(int(0)), "1048576";
        retry_backoff_ms: i64 = "retry.backoff.ms", Millis(int(0)), "100";
        request_timeout_ms: i64 = "request.timeout.ms", Millis(int(1)), "30000";
        metadata_max_age_ms: i64 = "metadata.max.age.ms", Millis(int(100)), "300000";
    }
}
