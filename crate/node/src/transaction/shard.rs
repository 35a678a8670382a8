//! The transactional ids of one partition of `__transaction_state`, and their timers. Kafka's counterpart is
//! `TransactionStateManager`.

use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_log::{Record, Result, TransactionResult};

use super::requests::with_error;
use super::{TransactionMetadata, TransactionState, TransactionVersion, records};
use crate::coordinator::{Operation, Runtime, Shard, partition_for_key};
use crate::event::DecisionCause;
use crate::metadata::{Image, TRANSACTION_TOPIC};
use crate::settings::BrokerSettings;
use crate::time::next_run;
use crate::{Context, Event, KafkaError, Request, Response, TopicPartition};

pub type TransactionCoordinator = Runtime<TransactionShard>;

pub fn partition_for_transaction(image: &Image, transactional_id: &str) -> Option<TopicPartition> {
    partition_for_key(image, TRANSACTION_TOPIC, transactional_id)
}

#[derive(Clone)]
pub struct TransactionShard {
    pub transactions: Map<Rc<str>, TransactionMetadata>,
    coordinator_epoch: i32,
    /// The two periodic checks count from here.
    loaded_at: i64,
}

/// Changes the metadata by the first phase, and logs that.
pub(super) fn decide(
    ctx: &mut Context,
    operation: &mut Operation,
    (id, metadata): (&str, &mut TransactionMetadata),
    result: TransactionResult,
    version: TransactionVersion,
    cause: DecisionCause,
) {
    metadata.decide(result, version, ctx.now.calendar);
    operation.records.push(records::record(id, Some(metadata)));
    ctx.emit(Event::TransactionDecided { transactional_id: id.into(), result, cause });
}

impl TransactionCoordinator {
    /// The shard that an id belongs to, if this broker has it.
    pub fn shard_of(&self, image: &Image, id: &str) -> Option<&TransactionShard> {
        self.shard(&partition_for_transaction(image, id)?)
    }

    pub fn transactions(&self) -> impl Iterator<Item = (&Rc<str>, &TransactionMetadata)> {
        self.shards().flat_map(|shard| &shard.transactions)
    }
}

impl TransactionShard {
    /// When the coordinator will next act on an id by itself: abort its open transaction, or forget it. Each is done by
    /// a periodic check, so it may come up to a period late.
    pub fn deadline(&self, metadata: &TransactionMetadata, settings: &BrokerSettings, now: i64) -> Option<i64> {
        let (time, period) = match metadata.state {
            TransactionState::Ongoing => (
                metadata.started_at.saturating_add(i64::from(metadata.timeout_ms) + 1),
                settings.transaction_timeout_check_interval_ms,
            ),
            TransactionState::Prepare(_) => return None,
            TransactionState::Empty | TransactionState::Complete(_) => (
                metadata.updated_at.saturating_add(settings.transactional_id_expiration_ms),
                settings.transactional_id_expiration_check_interval_ms,
            ),
        };
        Some(next_run(self.loaded_at.saturating_add(period), period, time.max(now)))
    }

    fn run_timers(&mut self, ctx: &mut Context, operation: &mut Operation) {
        let mut due = Vec::new();
        for (id, metadata) in &self.transactions {
            if self.deadline(metadata, operation.settings, ctx.now.calendar).is_some_and(|time| ctx.due_on(time)) {
                due.push(id.clone());
            }
        }
        for id in due {
            let Some(metadata) = self.transactions.get_mut(&id) else { continue };
            if metadata.state == TransactionState::Ongoing {
                // The abort raises the epoch whatever the producer speaks, so that it cannot go on as if nothing had
                // happened and commit the second half of its transaction.
                let cause = DecisionCause::TimedOut { limit_ms: metadata.timeout_ms.into() };
                decide(ctx, operation, (&id, metadata), TransactionResult::Abort, TransactionVersion::Two, cause);
            } else {
                self.transactions.remove(&id);
                operation.records.push(records::record(&id, None));
                let limit_ms = operation.settings.transactional_id_expiration_ms;
                ctx.emit(Event::TransactionalIdExpired { transactional_id: id, limit_ms });
            }
        }
    }
}

impl Shard for TransactionShard {
    fn new(ctx: &Context, leader_epoch: i32) -> Self {
        Self { transactions: Map::new(), coordinator_epoch: leader_epoch, loaded_at: ctx.now.calendar }
    }

    fn replay(&mut self, _: &Image, record: &Record, _: Option<i64>) -> Result<()> {
        let id = records::read_key(record.key.unwrap_or_default())?;
        match record.value {
            Some(value) => self.transactions.insert(id.into(), records::read_value(value)?),
            None => self.transactions.remove(&*id),
        };
        Ok(())
    }

    fn on_loaded(&mut self, ctx: &mut Context, _: &BrokerSettings, name: &TopicPartition, outcome: Result<()>) {
        if outcome.is_err() || !self.transactions.is_empty() {
            let ids = outcome.map(|()| self.transactions.len());
            ctx.emit(Event::TransactionsLoaded { partition: name.clone(), ids });
        }
    }

    fn poll(&mut self, ctx: &mut Context, operation: &mut Operation) {
        self.run_timers(ctx, operation);
        for (id, metadata) in &mut self.transactions {
            let TransactionState::Prepare(result) = metadata.state else { continue };
            metadata.send_markers(ctx, operation, result, self.coordinator_epoch);
            if metadata.has_all_markers() {
                metadata.complete(result, ctx.now.calendar);
                operation.records.push(records::record(id, Some(metadata)));
                ctx.emit(Event::TransactionCompleted { transactional_id: id.clone(), result });
            }
        }
    }

    fn on_response(&mut self, ctx: &mut Context, _: &mut Operation, request: &Request, response: Option<Response>) {
        let Request::WriteTxnMarkers(request) = request else { return };
        let response = if let Some(Response::WriteTxnMarkers(response)) = &response { Some(response) } else { None };
        for sent in &request.markers {
            let mut all = self.transactions.values_mut();
            if let Some(metadata) = all.find(|metadata| metadata.producer_id == sent.producer_id.0) {
                metadata.on_markers_answered(ctx, sent, response);
            }
        }
    }

    fn on_unloaded(&mut self, _: &mut Context) {}

    fn error_response(response: Response, error: KafkaError) -> Response {
        with_error(response, error)
    }
}
