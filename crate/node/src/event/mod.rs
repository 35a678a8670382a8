//! Every change of state, with its cause and the setting that governed it. `sentence.rs` puts each into words.

mod errors;
mod sentence;

use std::ops::Range;
use std::rc::Rc;

use logarium_log::{DeleteReason, LogEvent, RollReason, TransactionResult};

pub use errors::{ErrorCause, error_cause};
pub use sentence::{describe_delete, describe_roll};

use crate::client::producer::SendFailure;
use crate::metadata::ConfigResource;
use crate::settings::OffsetReset;
use crate::{KafkaError, NodeId, TopicPartition};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartitionCause {
    Fenced(NodeId),
    Unfenced(NodeId),
    ShuttingDown(NodeId),
    /// It has come back without proof of a clean shutdown.
    Crashed(NodeId),
    LeaderAsked,
    AdminAsked,
    PeriodicCheck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeaderChoice {
    InSync,
    Preferred,
    Eligible,
    LastKnown,
    Unclean,
}

/// Who decided how a transaction ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecisionCause {
    ProducerAsked,
    /// Another producer has started with the same `transactional.id`.
    Fenced,
    TimedOut {
        limit_ms: i64,
    },
}

/// Most name a client.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RebalanceCause {
    Joined(Rc<str>),
    Rejoined(Rc<str>),
    Left(Rc<str>),
    SessionExpired(Rc<str>, i64),
    TooSlow(Rc<str>),
    TopicsChanged,
}

impl RebalanceCause {
    pub fn client(&self) -> Option<&str> {
        match self {
            Self::Joined(client)
            | Self::Rejoined(client)
            | Self::Left(client)
            | Self::SessionExpired(client, _)
            | Self::TooSlow(client) => Some(client),
            Self::TopicsChanged => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    // The quorum.
    PreVoteStarted {
        epoch: i32,
        silent_leader: Option<NodeId>,
    },
    ElectionStarted {
        epoch: i32,
    },
    Voted {
        epoch: i32,
        candidate: NodeId,
    },
    QuorumLeaderElected {
        epoch: i32,
        votes: Vec<NodeId>,
    },
    QuorumLeaderResigned {
        epoch: i32,
        shutting_down: bool,
    },
    QuorumLeaderDeposed {
        epoch: i32,
    },
    SnapshotTaken {
        end_offset: i64,
    },
    SnapshotInstalled {
        end_offset: i64,
    },

    // The active controller, once its records are committed.
    BrokerRegistered {
        broker: NodeId,
        crashed: bool,
    },
    BrokerUnfenced {
        broker: NodeId,
    },
    BrokerFenced {
        broker: NodeId,
        silent_for_ms: Option<i64>,
    },
    BrokerShuttingDown {
        broker: NodeId,
    },
    TopicCreated {
        topic: Rc<str>,
        partitions: usize,
        replicas: usize,
    },
    PartitionsAdded {
        topic: Rc<str>,
        count: i32,
    },
    TopicDeleted {
        topic: Rc<str>,
    },
    ConfigChanged {
        resource: ConfigResource,
        name: String,
        value: Option<String>,
    },
    LeaderChanged {
        partition: TopicPartition,
        leader: Option<(NodeId, LeaderChoice)>,
        epoch: i32,
        cause: PartitionCause,
    },
    IsrChanged {
        partition: TopicPartition,
        from: Vec<NodeId>,
        to: Vec<NodeId>,
        cause: PartitionCause,
    },
    Reassigned {
        partition: TopicPartition,
        replicas: Vec<NodeId>,
        done: bool,
    },

    // A broker.
    RegistrationRefused,
    Log {
        partition: TopicPartition,
        is_leader: bool,
        event: LogEvent,
    },
    Appended {
        partition: TopicPartition,
        offsets: Range<i64>,
    },
    MarkerWritten {
        partition: TopicPartition,
        offset: i64,
        result: TransactionResult,
    },
    RetryRecognised {
        partition: TopicPartition,
        offsets: Range<i64>,
    },
    Replicated {
        partition: TopicPartition,
        offsets: Range<i64>,
    },
    HighWatermarkMoved {
        partition: TopicPartition,
        offset: i64,
    },
    FollowerLagging {
        partition: TopicPartition,
        follower: NodeId,
        limit_ms: i64,
    },
    ReplicationStuck {
        partition: TopicPartition,
        offset: i64,
    },
    RecordsDeleted {
        partition: TopicPartition,
        before: i64,
    },
    ReplicaRemoved {
        partition: TopicPartition,
    },

    // A group coordinator.
    GroupsLoaded {
        partition: TopicPartition,
        groups: logarium_log::Result<usize>,
    },
    Rebalancing {
        group: Rc<str>,
        cause: RebalanceCause,
    },
    GroupSettled {
        group: Rc<str>,
        generation: i32,
        members: usize,
    },
    OffsetCommitted {
        group: Rc<str>,
        partition: TopicPartition,
        offset: i64,
    },

    StaticMemberReturned {
        group: Rc<str>,
        instance_id: String,
    },
    OwnershipChanged {
        group: Rc<str>,
        partition: TopicPartition,
        client: Rc<str>,
        claimed: bool,
    },
    GroupConverted {
        group: Rc<str>,
        to_consumer_protocol: bool,
    },
    GroupDeleted {
        group: Rc<str>,
    },
    OffsetsExpired {
        group: Rc<str>,
        count: usize,
        minutes: i64,
    },

    // A transaction coordinator.
    TransactionsLoaded {
        partition: TopicPartition,
        ids: logarium_log::Result<usize>,
    },
    ProducerInitialized {
        transactional_id: Rc<str>,
        producer_id: i64,
        epoch: i16,
    },
    AddedToTransaction {
        transactional_id: Rc<str>,
        partition: TopicPartition,
    },
    TransactionDecided {
        transactional_id: Rc<str>,
        result: TransactionResult,
        cause: DecisionCause,
    },
    TransactionCompleted {
        transactional_id: Rc<str>,
        result: TransactionResult,
    },
    TransactionalIdExpired {
        transactional_id: Rc<str>,
        limit_ms: i64,
    },

    // A client.
    TransactionEnded {
        result: TransactionResult,
    },
    /// With `is_fatal`, not even an abort lets the producer go on.
    TransactionFailed {
        error: KafkaError,
        is_fatal: bool,
    },
    /// A processor goes back to its group's committed offsets.
    ProcessorRewound {
        error: KafkaError,
    },
    ProcessorGaveUp {
        error: KafkaError,
    },
    LeaderLearned {
        partition: TopicPartition,
        leader: NodeId,
    },
    BatchSplit {
        partition: TopicPartition,
        error: KafkaError,
    },
    Acknowledged {
        partition: TopicPartition,
        offsets: Range<i64>,
    },
    Retrying {
        partition: TopicPartition,
        error: KafkaError,
    },
    SendFailed {
        count: u64,
        failure: SendFailure,
    },
    /// A batch is past `delivery.timeout.ms`, and the producer still has no id.
    ProducerIdOverdue,
    Assigned {
        partitions: Vec<TopicPartition>,
        revoked: Vec<TopicPartition>,
    },
    Processed {
        partition: TopicPartition,
        offsets: Range<i64>,
    },
    PositionReset {
        partition: TopicPartition,
        to: OffsetReset,
        offset: i64,
    },
    TruncationNoticed {
        partition: TopicPartition,
        from: i64,
        to: i64,
    },
    PollIntervalExceeded {
        group: Rc<str>,
        limit_ms: i64,
    },
    ConsumerError {
        partition: Option<TopicPartition>,
        error: KafkaError,
    },
    /// Something that was seen at a socket. Only `wire` knows those, so it finds the words.
    RealClient {
        text: String,
        is_refusal: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Happens for every record, or on every replica.
    Routine,
    Notable,
    /// A change of membership or metadata. Timeouts may follow from it, so time must run exactly for a while.
    Upset,
}

impl Event {
    pub fn weight(&self) -> Weight {
        use Event::*;
        match self {
            Log {
                event: LogEvent::Rolled { .. } | LogEvent::Deleted { .. } | LogEvent::Cleaned { .. },
                is_leader: false,
                ..
            } => Weight::Routine,
            Appended { .. } | Replicated { .. } | HighWatermarkMoved { .. } | OffsetCommitted { .. } => Weight::Routine,
            Acknowledged { .. } | Processed { .. } | SnapshotTaken { .. } => Weight::Routine,
            AddedToTransaction { .. } | MarkerWritten { .. } | TransactionCompleted { .. } => Weight::Routine,
            TransactionEnded { .. } | TransactionDecided { cause: DecisionCause::ProducerAsked, .. } => Weight::Routine,
            ProducerInitialized { .. } | TransactionalIdExpired { .. } => Weight::Notable,
            TransactionFailed { .. } | RealClient { .. } => Weight::Notable,
            // Each new try may write the round's output once more, so none may be jumped over.
            ProcessorRewound { .. } => Weight::Upset,
            Log { .. } | RetryRecognised { .. } | RecordsDeleted { .. } | ReplicationStuck { .. } => Weight::Notable,
            Retrying { .. } | SendFailed { .. } | PositionReset { .. } | TruncationNoticed { .. } => Weight::Notable,
            ConsumerError { .. }
            | ProducerIdOverdue
            | LeaderLearned { .. }
            | BatchSplit { .. }
            | GroupDeleted { .. }
            | OffsetsExpired { .. } => Weight::Notable,
            _ => Weight::Upset,
        }
    }

    /// Whether something was lost, refused or cut off.
    pub fn is_trouble(&self) -> bool {
        use Event::*;
        match self {
            Log { event, .. } => {
                matches!(
                    event,
                    LogEvent::Truncated { .. }
                        | LogEvent::TailCut { .. }
                        | LogEvent::SegmentCut { .. }
                        | LogEvent::Uncleanable { .. }
                )
            }
            LeaderChanged { leader, .. } => {
                matches!(leader, None | Some((_, LeaderChoice::Unclean | LeaderChoice::LastKnown)))
            }
            Rebalancing { cause, .. } => {
                matches!(cause, RebalanceCause::SessionExpired(..) | RebalanceCause::TooSlow(_))
            }
            RealClient { is_refusal, .. } => *is_refusal,
            BrokerFenced { silent_for_ms, .. } => silent_for_ms.is_some(),
            GroupsLoaded { groups: count, .. } | TransactionsLoaded { ids: count, .. } => count.is_err(),
            TransactionDecided { cause, .. } => *cause != DecisionCause::ProducerAsked,
            TransactionFailed { .. } | ProcessorRewound { .. } | ProcessorGaveUp { .. } => true,
            FollowerLagging { .. } | ReplicationStuck { .. } | SendFailed { .. } | TruncationNoticed { .. } => true,
            PollIntervalExceeded { .. } | ConsumerError { .. } | ProducerIdOverdue => true,
            _ => false,
        }
    }

    pub fn topic(&self) -> Option<&str> {
        match self {
            Self::SendFailed { failure, .. } => Some(&failure.topic),
            _ => self.partition().map(|partition| &*partition.topic),
        }
    }

    pub fn partition(&self) -> Option<&TopicPartition> {
        use Event::*;
        match self {
            LeaderChanged { partition, .. }
            | IsrChanged { partition, .. }
            | Reassigned { partition, .. }
            | Log { partition, .. }
            | Appended { partition, .. }
            | RetryRecognised { partition, .. }
            | Replicated { partition, .. }
            | HighWatermarkMoved { partition, .. }
            | FollowerLagging { partition, .. }
            | ReplicationStuck { partition, .. }
            | RecordsDeleted { partition, .. }
            | ReplicaRemoved { partition }
            | GroupsLoaded { partition, .. }
            | TransactionsLoaded { partition, .. }
            | AddedToTransaction { partition, .. }
            | MarkerWritten { partition, .. }
            | OffsetCommitted { partition, .. }
            | Acknowledged { partition, .. }
            | Retrying { partition, .. }
            | LeaderLearned { partition, .. }
            | BatchSplit { partition, .. }
            | OwnershipChanged { partition, .. }
            | Processed { partition, .. }
            | PositionReset { partition, .. }
            | TruncationNoticed { partition, .. } => Some(partition),
            ConsumerError { partition, .. } => partition.as_ref(),
            _ => None,
        }
    }

    /// Every setting that had a part in it, the most direct first.
    pub fn settings(&self) -> Vec<&'static str> {
        match self {
            Self::SendFailed { failure, .. } => failure.settings(),
            Self::Retrying { error, .. }
            | Self::ConsumerError { error, .. }
            | Self::TransactionFailed { error, .. } => {
                error_cause(*error).map(|cause| cause.settings.into()).unwrap_or_default()
            }
            _ => self.setting().into_iter().collect(),
        }
    }

    /// The setting that decided it.
    pub fn setting(&self) -> Option<&'static str> {
        use Event::*;
        Some(match self {
            Log { event: LogEvent::Rolled { reason: RollReason::Size { .. }, .. }, .. } => "segment.bytes",
            Log { event: LogEvent::Rolled { reason: RollReason::Age { setting, .. }, .. }, .. } => setting,
            Log { event: LogEvent::Cleaned { is_overdue: true, .. }, .. } => "max.compaction.lag.ms",
            Log { event: LogEvent::Cleaned { .. }, .. } => "min.cleanable.dirty.ratio",
            StaticMemberReturned { .. } => "group.instance.id",
            OffsetsExpired { .. } => "offsets.retention.minutes",
            Log { event: LogEvent::Rolled { reason: RollReason::IndexFull { .. }, .. }, .. } => "segment.index.bytes",
            Log { event: LogEvent::Deleted { reason: DeleteReason::Size { .. }, .. }, .. } => "retention.bytes",
            Log { event: LogEvent::Deleted { reason: DeleteReason::Time { .. }, .. }, .. } => "retention.ms",
            PreVoteStarted { .. } | QuorumLeaderResigned { shutting_down: false, .. } => {
                "controller.quorum.fetch.timeout.ms"
            }
            BrokerFenced { silent_for_ms: Some(_), .. } | RegistrationRefused => "broker.session.timeout.ms",
            LeaderChanged { leader: Some((_, LeaderChoice::Unclean)), .. } => "unclean.leader.election.enable",
            FollowerLagging { .. } => "replica.lag.time.max.ms",
            RetryRecognised { .. } => "enable.idempotence",
            Rebalancing { cause: RebalanceCause::SessionExpired(..), .. } => "session.timeout.ms",
            Rebalancing { cause: RebalanceCause::TooSlow(_), .. } | PollIntervalExceeded { .. } => {
                "max.poll.interval.ms"
            }
            PositionReset { .. } => "auto.offset.reset",
            ProducerIdOverdue => "enable.idempotence",
            TransactionDecided { cause: DecisionCause::TimedOut { .. }, .. } => "transaction.timeout.ms",
            TransactionDecided { cause: DecisionCause::Fenced, .. } => "transactional.id",
            TransactionalIdExpired { .. } => "transactional.id.expiration.ms",
            SendFailed { .. } | Retrying { .. } | ConsumerError { .. } | TransactionFailed { .. } => {
                return self.settings().first().copied();
            }
            _ => return None,
        })
    }
}
