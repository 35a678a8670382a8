//! What machines tell the ledger and the invariant checkers, which watch from outside. Nothing flows back.

use std::ops::Range;
use std::rc::Rc;

use logarium_log::{EpochEntry, Marker, ProducerStamp, TransactionResult};
use uuid::Uuid;

use crate::TopicPartition;

/// A producer numbers the records that it sends to each partition. The numbers travel beside a batch, not in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SendIds {
    /// Names one life of one producer.
    pub sender: u64,
    pub partition: TopicPartition,
    pub ids: Range<i64>,
    /// The batch carries the sequence numbers that it was first sent with, so no retry of it should be stored twice.
    pub is_idempotent: bool,
    /// For a processor's batch, what its records were made from.
    pub sources: Vec<Source>,
}

/// Records that a processor of this group has read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub group: Rc<str>,
    pub partition: TopicPartition,
    pub offsets: Range<i64>,
}

#[derive(Clone, Debug)]
pub enum Observation {
    /// A leader stored a producer's batch.
    Stored {
        partition: TopicPartition,
        topic_id: Uuid,
        epoch: i32,
        offsets: Range<i64>,
        /// Its producer, if the batch is transactional.
        transaction: Option<ProducerStamp>,
        sent: Option<SendIds>,
    },
    /// A leader stored a marker.
    Marked {
        partition: TopicPartition,
        topic_id: Uuid,
        epoch: i32,
        offset: i64,
        marker: Marker,
    },
    /// A producer was told that the transaction which it had in this epoch has ended so.
    TransactionEnded {
        producer_id: i64,
        producer_epoch: i16,
        result: TransactionResult,
    },
    Acknowledged {
        sends: SendIds,
        by_all_replicas: bool,
    },
    /// A broker took over a partition, with this log.
    Leading {
        partition: TopicPartition,
        topic_id: Uuid,
        epoch: i32,
        offsets: Range<i64>,
        epochs: Vec<EpochEntry>,
    },
    /// A leader's high watermark or log start moved.
    Committed {
        partition: TopicPartition,
        topic_id: Uuid,
        epoch: i32,
        offsets: Range<i64>,
    },
    /// A consumer will read from `offset` next: it was assigned the partition, or sought, or was reset.
    Positioned {
        partition: TopicPartition,
        group: Option<Rc<str>>,
        offset: i64,
    },
    /// A consumer's application finished with these records, which were stored under `epoch`.
    Consumed {
        partition: TopicPartition,
        group: Option<Rc<str>>,
        epoch: i32,
        offsets: Range<i64>,
        is_read_committed: bool,
    },
    /// A consumer kept these offsets from its application: they hold a marker, or aborted records.
    Filtered {
        partition: TopicPartition,
        group: Option<Rc<str>>,
        offsets: Range<i64>,
    },
    /// A consumer found no record at these offsets.
    Gap {
        partition: TopicPartition,
        group: Option<Rc<str>>,
        offsets: Range<i64>,
    },
    /// A member has taken up these partitions.
    Owning {
        group: Rc<str>,
        generation: i32,
        partitions: Vec<TopicPartition>,
    },
    /// Its generations count from 0 again.
    GroupDeleted {
        group: Rc<str>,
    },
    /// A replica has been compacted up to `end_offset`.
    Compacted {
        partition: TopicPartition,
        topic_id: Uuid,
        end_offset: i64,
    },
    /// A node applied a batch of the metadata log, believing it committed.
    MetadataApplied {
        offsets: Range<i64>,
        epoch: i32,
        crc: u32,
    },
}
