//! The calls of a transactional producer, and the states that they lead through. Kafka's counterpart is
//! `TransactionManager`. Like Java's producer against Kafka 4, it speaks transaction version 2 (KIP-890).

use std::rc::Rc;

use kafka_protocol::messages::TxnOffsetCommitRequest;
use logarium_log::TransactionResult;

use super::Producer;
use crate::context::Gate;
use crate::message::TRANSACTION_ABORTED;
use crate::{Context, Event, KafkaError, NodeId, TopicPartition};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransactionStage {
    /// As in `initTransactions`. It is asking for its producer id and a new epoch.
    Initializing,
    Ready,
    Open,
    /// As in `commitTransaction` or `abortTransaction`.
    Ending(TransactionResult),
    /// A part of the transaction has failed. A commit would make the rest visible without it, so only an abort is allowed.
    MustAbort(KafkaError),
    /// Only a new producer can go on.
    Failed(KafkaError),
}

impl TransactionStage {
    pub fn error(self) -> Option<KafkaError> {
        if let Self::MustAbort(error) | Self::Failed(error) = self { Some(error) } else { None }
    }
}

#[derive(Clone)]
pub struct TransactionManager {
    pub transactional_id: Rc<str>,
    pub stage: TransactionStage,
    pub epoch: i16,
    /// The open transaction has been given a record or an offset. If not, the coordinator knows nothing of it.
    pub has_writes: bool,
    /// From `sendOffsetsToTransaction`, until the group's coordinator has them.
    pub(super) offsets: Option<TxnOffsetCommitRequest>,
    pub coordinator: Option<NodeId>,
    pub(super) group_coordinator: Option<NodeId>,
    /// One request at a time, to either coordinator.
    pub(super) gate: Gate,
    /// The latest error after which it has tried again, until a request succeeds.
    pub retried_after: Option<KafkaError>,
}

/// What lets a new process go on as the old one, in the same epoch and the same transaction. A real producer that is
/// started again cannot do that. It stands for a pause, as when a page is reloaded.
#[derive(Clone, Debug)]
pub struct TransactionHandover {
    pub producer_id: i64,
    pub epoch: i16,
    pub stage: TransactionStage,
    pub has_writes: bool,
    pub next_sequences: Vec<(TopicPartition, i32)>,
}

impl TransactionManager {
    pub(super) fn new(transactional_id: Rc<str>) -> Self {
        Self {
            transactional_id,
            stage: TransactionStage::Initializing,
            epoch: -1,
            has_writes: false,
            offsets: None,
            coordinator: None,
            group_coordinator: None,
            gate: Gate::default(),
            retried_after: None,
        }
    }

    pub(super) fn fail(&mut self, ctx: &mut Context, error: KafkaError, is_fatal: bool) {
        self.stage = match self.stage {
            TransactionStage::Failed(_) => return,
            _ if is_fatal => TransactionStage::Failed(error),
            TransactionStage::Open | TransactionStage::Ending(TransactionResult::Commit) => {
                TransactionStage::MustAbort(error)
            }
            _ => return,
        };
        self.offsets = None;
        ctx.emit(Event::TransactionFailed { error, is_fatal });
    }
}

impl Producer {
    /// `None` without a transactional id.
    pub fn transaction_stage(&self) -> Option<TransactionStage> {
        self.transactions.as_ref().map(|manager| manager.stage)
    }

    /// It sends nothing: the coordinator hears of a transaction only with its first write.
    pub fn begin_transaction(&mut self) {
        if let Some(manager) = self.transactions.as_mut().filter(|manager| manager.stage == TransactionStage::Ready) {
            manager.stage = TransactionStage::Open;
        }
    }

    /// `offsets` lacks only the producer's own fields.
    pub fn send_offsets_to_transaction(&mut self, offsets: TxnOffsetCommitRequest) {
        if let Some(manager) = self.transactions.as_mut().filter(|manager| manager.stage == TransactionStage::Open) {
            manager.offsets = Some(offsets);
            manager.has_writes = true;
        }
    }

    /// It does nothing in a stage that does not allow this. It has succeeded once the stage is `Ready`.
    pub fn end_transaction(&mut self, result: TransactionResult) {
        let Some(manager) = &mut self.transactions else { return };
        match (manager.stage, result) {
            (TransactionStage::Open, TransactionResult::Commit) => {}
            (TransactionStage::Open | TransactionStage::MustAbort(_), TransactionResult::Abort) => {
                manager.offsets = None
            }
            _ => return,
        }
        manager.stage = TransactionStage::Ending(result);
    }

    /// After a fatal error. Java's application would close this producer and make another.
    pub fn initialize_again(&mut self) {
        if let Some(manager) = &mut self.transactions {
            *manager =
                TransactionManager { gate: manager.gate, ..TransactionManager::new(manager.transactional_id.clone()) };
        }
    }

    /// Any record that fails takes its transaction with it.
    pub fn on_send_error(&mut self, ctx: &mut Context, error: KafkaError) {
        if let Some(manager) = &mut self.transactions {
            manager.fail(
                ctx,
                error,
                matches!(error, KafkaError::ProducerFenced | KafkaError::InvalidProducerIdMapping),
            );
        }
    }

    /// Why batches that are not in flight are given up, if they are.
    pub(super) fn reason_to_drop_batches(&self) -> Option<KafkaError> {
        match self.transaction_stage()? {
            TransactionStage::Ending(TransactionResult::Abort) => Some(TRANSACTION_ABORTED),
            stage => stage.error(),
        }
    }

    /// `None` while it has no epoch to hand over.
    pub fn transaction_handover(&self) -> Option<TransactionHandover> {
        let manager = self.transactions.as_ref().filter(|manager| manager.stage != TransactionStage::Initializing)?;
        let loses_records = self.batches().next().is_some();
        let stage = match manager.stage {
            TransactionStage::Open | TransactionStage::Ending(TransactionResult::Commit) if loses_records => {
                TransactionStage::MustAbort(KafkaError::NetworkException)
            }
            stage => stage,
        };
        Some(TransactionHandover {
            producer_id: self.producer_id.id?,
            epoch: manager.epoch,
            stage,
            has_writes: manager.has_writes,
            next_sequences: self.queues.iter().map(|(name, queue)| (name.clone(), queue.next_sequence)).collect(),
        })
    }

    pub fn take_over_transaction(&mut self, handover: TransactionHandover) {
        let Some(manager) = &mut self.transactions else { return };
        self.producer_id.id = Some(handover.producer_id);
        manager.epoch = handover.epoch;
        manager.stage = handover.stage;
        manager.has_writes = handover.has_writes;
        for (name, next_sequence) in handover.next_sequences {
            self.queues.entry(name).or_default().next_sequence = next_sequence;
        }
    }
}
