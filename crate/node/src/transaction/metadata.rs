//! All that the coordinator knows of one transactional id, and the rules by which that changes.
//! Kafka's counterpart is `TransactionMetadata`.
//!
//! Kafka applies a change once its record is committed, and refuses other requests meanwhile. Here it applies at once,
//! and the runtime holds back every answer until the commit.

use logarium_log::TransactionResult;
use logarium_log::collections::Set;

use super::TransactionState::{self, Complete, Empty, Ongoing, Prepare};
use super::TransactionVersion;
use super::markers::MarkerProgress;
use crate::{KafkaError, TopicPartition};

pub(super) const NO_PRODUCER_ID: i64 = -1;
pub(super) const NO_EPOCH: i16 = -1;
/// The greatest epoch that a producer is given. The one above is kept for the markers that fence it.
const LAST_EPOCH: i16 = i16::MAX - 1;

/// Gives an unused producer id, unless the broker has none at the moment.
pub(crate) type NewProducerId<'a> = &'a mut dyn FnMut() -> Result<i64, KafkaError>;

#[derive(Clone, Debug)]
pub struct TransactionMetadata {
    pub producer_id: i64,
    pub epoch: i16,
    /// The id before the latest change. It differs only if the epochs have just run out.
    pub(super) previous_producer_id: i64,
    /// The id to go on with once the markers are written, if the epochs have run out.
    pub(super) next_producer_id: i64,
    /// The epoch before the latest bump, by which a retry of that bump is recognised. It is not in the log.
    pub(super) last_epoch: i16,
    pub timeout_ms: i32,
    pub state: TransactionState,
    /// Once the outcome is decided, those that have no marker yet.
    pub partitions: Set<TopicPartition>,
    /// When its first partition was added, or -1.
    pub started_at: i64,
    pub updated_at: i64,
    pub version: TransactionVersion,
    pub(super) markers: MarkerProgress,
}

/// What an EndTxn request comes to.
pub(super) enum Ending {
    Decide,
    /// It is a retry of a request that has succeeded.
    AlreadyDone,
}

impl TransactionMetadata {
    pub(super) fn new(producer_id: i64) -> Self {
        Self {
            producer_id,
            epoch: NO_EPOCH,
            previous_producer_id: NO_PRODUCER_ID,
            next_producer_id: NO_PRODUCER_ID,
            last_epoch: NO_EPOCH,
            timeout_ms: 0,
            state: Empty,
            partitions: Set::default(),
            started_at: -1,
            updated_at: -1,
            version: TransactionVersion::Original,
            markers: MarkerProgress::default(),
        }
    }

    fn enter(&mut self, state: TransactionState, now: i64) {
        self.previous_producer_id = self.producer_id;
        self.state = state;
        self.updated_at = now;
    }

    pub(super) fn has_run_out_of_epochs(&self) -> bool {
        self.epoch >= LAST_EPOCH
    }

    /// The id and epoch with which its producer goes on.
    pub(super) fn next_identity(&self) -> (i64, i16) {
        if self.next_producer_id == NO_PRODUCER_ID {
            (self.producer_id, self.epoch)
        } else {
            (self.next_producer_id, 0)
        }
    }

    /// Whether a producer that says what it had before may be this id's producer.
    pub(super) fn knows_producer(&self, (producer_id, epoch): (i64, i16)) -> bool {
        let is_retry_of_new_id = producer_id == self.previous_producer_id && epoch >= LAST_EPOCH;
        self.epoch == NO_EPOCH || producer_id == self.producer_id || is_retry_of_new_id
    }

    /// A new epoch fences every earlier producer of this id. One that names the epoch that it has asks for its own
    /// next epoch, and is refused if it has been fenced itself (KIP-360).
    pub(super) fn bump_epoch(
        &mut self,
        own_epoch: Option<i16>,
        timeout_ms: i32,
        now: i64,
        new_producer_id: NewProducerId,
    ) -> Result<(), KafkaError> {
        let is_current = self.epoch == NO_EPOCH || own_epoch.is_none_or(|epoch| epoch == self.epoch);
        if !is_current && own_epoch != Some(self.last_epoch) {
            return Err(KafkaError::ProducerFenced);
        }
        let rotated_id = self.has_run_out_of_epochs().then(new_producer_id).transpose()?;
        self.enter(Empty, now);
        if is_current {
            self.last_epoch = if own_epoch.is_some() { self.epoch } else { NO_EPOCH };
            self.epoch = self.epoch.saturating_add(1);
        }
        if let Some(id) = rotated_id {
            self.producer_id = id;
            self.epoch = 0;
        }
        self.timeout_ms = timeout_ms;
        self.started_at = -1;
        Ok(())
    }

    /// While the markers are being written, a request is told to come again before its id and epoch are looked at. Its
    /// producer may be in its next transaction already, under an id that counts only once this one is complete.
    pub(super) fn check_not_completing(&self) -> Result<(), KafkaError> {
        if matches!(self.state, Prepare(_)) { Err(KafkaError::ConcurrentTransactions) } else { Ok(()) }
    }

    /// Whether this producer may add partitions, or write to those that it has added.
    pub(super) fn check_writer(&self, producer_id: i64, epoch: i16) -> Result<(), KafkaError> {
        match self.state {
            _ if producer_id != self.producer_id => Err(KafkaError::InvalidProducerIdMapping),
            _ if epoch != self.epoch => Err(KafkaError::ProducerFenced),
            Prepare(_) => Err(KafkaError::ConcurrentTransactions),
            Empty | Ongoing | Complete(_) => Ok(()),
        }
    }

    /// There is no request that begins a transaction. Its first partition does, and starts its timeout.
    pub(super) fn add_partitions(&mut self, partitions: &[TopicPartition], version: TransactionVersion, now: i64) {
        if self.state != Ongoing {
            self.started_at = now;
        }
        self.enter(Ongoing, now);
        self.partitions.extend(partitions.iter().cloned());
        self.version = version;
    }

    pub(super) fn check_end(
        &self,
        (producer_id, epoch): (i64, i16),
        result: TransactionResult,
        version: TransactionVersion,
    ) -> Result<Ending, KafkaError> {
        let bumps_epoch = version == TransactionVersion::Two;
        if bumps_epoch {
            self.check_not_completing()?;
        }
        // Under version 2 the decision raises the epoch, so a retry comes with the epoch before.
        let is_retry_of_new_id =
            bumps_epoch && producer_id == self.previous_producer_id && epoch == LAST_EPOCH && self.epoch == 0;
        let is_retry = is_retry_of_new_id || (bumps_epoch && epoch.checked_add(1) == Some(self.epoch));
        if producer_id != self.producer_id && !is_retry_of_new_id {
            return Err(KafkaError::InvalidProducerIdMapping);
        }
        let has_valid_epoch = match self.state {
            Complete(_) => is_retry || epoch == self.epoch,
            Empty | Ongoing | Prepare(_) => epoch == self.epoch,
        };
        if !has_valid_epoch {
            return Err(KafkaError::ProducerFenced);
        }
        match self.state {
            Ongoing => Ok(Ending::Decide),
            Prepare(_) => Err(KafkaError::ConcurrentTransactions),
            Complete(decided) if decided == result && (is_retry || !bumps_epoch) => Ok(Ending::AlreadyDone),
            // The producer cannot know whether a batch that failed has begun a transaction. So it may always abort.
            Empty | Complete(_) if bumps_epoch && !is_retry && result == TransactionResult::Abort => Ok(Ending::Decide),
            Empty | Complete(_) => Err(KafkaError::InvalidTxnState),
        }
    }

    /// The first phase. Under version 2 the markers carry a new epoch, so that a batch which is still on its way cannot
    /// land after them and become part of the next transaction.
    pub(super) fn decide(&mut self, result: TransactionResult, version: TransactionVersion, now: i64) {
        if self.state != Ongoing {
            self.started_at = now;
        }
        self.enter(Prepare(result), now);
        self.version = version;
        self.markers = MarkerProgress::default();
        if version == TransactionVersion::Two {
            self.last_epoch = self.epoch;
            self.epoch = self.epoch.saturating_add(1);
        }
    }

    /// The end of the second phase.
    pub(super) fn complete(&mut self, result: TransactionResult, now: i64) {
        self.enter(Complete(result), now);
        (self.producer_id, self.epoch) = self.next_identity();
        self.next_producer_id = NO_PRODUCER_ID;
    }
}
