//! What lies behind each error that a client can get, and the settings that govern it.

use crate::KafkaError;
use crate::message::{NO_OFFSET_FOR_PARTITION, TRANSACTION_ABORTED};

pub struct ErrorCause {
    /// In sentences. The last has no full stop.
    pub text: &'static str,
    pub settings: &'static [&'static str],
}

/// Never inlined, since each caller would put a copy of its text in the wasm.
#[inline(never)]
pub fn error_cause(error: KafkaError) -> Option<ErrorCause> {
    use KafkaError::*;
    let (text, settings): (_, &[_]) = match error {
        MessageTooLarge => ("That is more than the topic's max.message.bytes", &["max.message.bytes"]),
        RecordListTooLarge => {
            ("That is more than a whole segment holds, by the topic's segment.bytes", &["segment.bytes"])
        }
        InvalidRecord => (
            "Either the batch is malformed, or a record has no key and the topic's cleanup.policy is compact",
            &["cleanup.policy"],
        ),
        InvalidTimestamp => (
            "A timestamp is further from the broker's clock than message.timestamp.after.max.ms or message.timestamp.before.max.ms allows",
            &["message.timestamp.after.max.ms", "message.timestamp.before.max.ms"],
        ),
        NotEnoughReplicas => (
            "The ISR is smaller than min.insync.replicas, so the leader refuses acks=all. In a transaction, it may also mean that the leader could not reach the coordinator",
            &["min.insync.replicas", "acks"],
        ),
        NotEnoughReplicasAfterAppend => (
            "The ISR fell below min.insync.replicas after the leader had stored the batch",
            &["min.insync.replicas", "acks"],
        ),
        OutOfOrderSequenceNumber => (
            "The leader lacks an earlier batch of this producer, and enable.idempotence forbids a gap",
            &["enable.idempotence"],
        ),
        InvalidProducerEpoch => (
            "The producer's epoch is out of date. Its transaction has outlasted transaction.timeout.ms, or another producer has started with its transactional.id",
            &["transaction.timeout.ms", "transactional.id"],
        ),
        ProducerFenced => (
            "The coordinator has given a newer epoch to this transactional.id: another producer has started with it, or the transaction timed out",
            &["transactional.id", "transaction.timeout.ms"],
        ),
        InvalidTxnState => (
            "The transaction is no longer open. The coordinator aborts one that outlasts transaction.timeout.ms",
            &["transaction.timeout.ms"],
        ),
        InvalidProducerIdMapping => (
            "The coordinator does not know this producer. It forgets one that has had no transaction for transactional.id.expiration.ms",
            &["transactional.id.expiration.ms"],
        ),
        InvalidTransactionTimeout => (
            "transaction.timeout.ms is above the brokers' transaction.max.timeout.ms",
            &["transaction.timeout.ms", "transaction.max.timeout.ms"],
        ),
        ConcurrentTransactions => {
            ("The markers of the producer's last transaction are still being written", &["retry.backoff.ms"])
        }
        TransactionAbortable => ("The coordinator does not count this partition as part of the transaction", &[]),
        TRANSACTION_ABORTED => ("The transaction was aborted before these records were sent", &[]),
        UnstableOffsetCommit => (
            "An open transaction has committed an offset for this partition, so the position is not known until it ends",
            &["transaction.timeout.ms"],
        ),
        OperationNotAttempted => ("Another partition of the same request does not exist", &[]),
        NotLeaderOrFollower | FencedLeaderEpoch | UnknownLeaderEpoch | OffsetNotAvailable => (
            "The partition's leader has changed, and the client or the broker has not caught up with that",
            &["retry.backoff.ms"],
        ),
        LeaderNotAvailable => ("The partition has no leader", &["unclean.leader.election.enable"]),
        UnknownTopicOrPartition | UnknownTopicId => {
            ("The broker knows no such topic or partition", &["auto.create.topics.enable"])
        }
        InvalidTopicException => ("The topic's name is not legal, or only brokers may write to the topic", &[]),
        NetworkException => {
            ("The connection closed before the answer came, so the request may have been carried out", &[])
        }
        RequestTimedOut => (
            "No answer came within request.timeout.ms. The request may have been carried out all the same",
            &["request.timeout.ms"],
        ),
        KafkaStorageError => ("The broker has no room left for records", &["retention.bytes"]),
        CorruptMessage => ("A batch is damaged: its checksum or its header is wrong", &["check.crcs"]),
        OffsetOutOfRange => (
            "Its position is not in the log: the records there were deleted, or the log was cut back. auto.offset.reset decides where it goes on",
            &["auto.offset.reset", "retention.ms"],
        ),
        NO_OFFSET_FOR_PARTITION => (
            "There is no committed offset, and auto.offset.reset=none forbids choosing one. It reads no partition until it is given a position with seek",
            &["auto.offset.reset"],
        ),
        UnknownMemberId => (
            "The group has dropped this member: it was silent for session.timeout.ms, or did not poll for max.poll.interval.ms",
            &["session.timeout.ms", "max.poll.interval.ms"],
        ),
        IllegalGeneration | FencedMemberEpoch | StaleMemberEpoch => {
            ("The group has rebalanced since this member last heard from it", &["max.poll.interval.ms"])
        }
        RebalanceInProgress => {
            ("The group is rebalancing, and the member must poll to rejoin", &["max.poll.interval.ms"])
        }
        FencedInstanceId => ("Another consumer has joined with the same group.instance.id", &["group.instance.id"]),
        UnreleasedInstanceId => (
            "Another member still has this group.instance.id, until it closes or group.consumer.session.timeout.ms passes",
            &["group.instance.id", "group.consumer.session.timeout.ms"],
        ),
        InvalidSessionTimeout => (
            "session.timeout.ms is outside the brokers' group.min.session.timeout.ms and group.max.session.timeout.ms",
            &["session.timeout.ms", "group.min.session.timeout.ms", "group.max.session.timeout.ms"],
        ),
        InconsistentGroupProtocol => (
            "Its partition.assignment.strategy has nothing in common with the members', or they are no consumers",
            &["partition.assignment.strategy"],
        ),
        GroupIdNotFound => ("The coordinator knows no such group, or cannot convert it to the consumer protocol", &[]),
        PolicyViolation => (
            "With group.commit.requires.ownership, a member may commit only for a partition that it owns",
            &["group.commit.requires.ownership"],
        ),
        CoordinatorNotAvailable | NotCoordinator => (
            "The coordinator's partition of __consumer_offsets or __transaction_state does not exist, has changed its leader, or has too few replicas in sync",
            &["offsets.topic.replication.factor", "transaction.state.log.min.isr"],
        ),
        CoordinatorLoadInProgress => (
            "The broker has no producer ids yet, and only the controllers' quorum can give it some. A producer with enable.idempotence=false needs none",
            &["enable.idempotence"],
        ),
        UnknownServerError => (
            "The coordinator could not append its record to its internal topic",
            &["offsets.topic.segment.bytes", "transaction.state.log.segment.bytes"],
        ),
        _ => return None,
    };
    Some(ErrorCause { text, settings })
}
