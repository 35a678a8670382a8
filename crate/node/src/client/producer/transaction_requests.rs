//! What a transactional producer says to its two coordinators, and what it makes of their answers.

use kafka_protocol::messages::{EndTxnRequest, FindCoordinatorRequest, InitProducerIdRequest};
use logarium_log::TransactionResult;

use super::transactions::{TransactionManager, TransactionStage};
use super::{FailureCause, Producer};
use crate::message::{GROUP_KEY, TRANSACTION_KEY, check, is_retriable, text};
use crate::{Context, Event, KafkaError, Lane, Observation, Request, Response};

impl Producer {
    pub(super) fn poll_transaction(&mut self, ctx: &mut Context) {
        self.drop_unsent_batches(ctx);
        let has_batches = self.batches().next().is_some();
        // A producer that closes sends what it holds, and then aborts.
        if self.is_closing && !has_batches {
            self.end_transaction(TransactionResult::Abort);
        }
        let Some(manager) = &mut self.transactions else { return };
        if matches!(manager.stage, TransactionStage::Ending(_)) && !manager.has_writes {
            manager.stage = TransactionStage::Ready;
        }
        let producer_id = self.producer_id.id.unwrap_or(-1).into();
        let transactional_id = || text(&manager.transactional_id);
        let request: Request = match (manager.stage, &manager.offsets) {
            (TransactionStage::Initializing, _) => InitProducerIdRequest::default()
                .with_transactional_id(Some(transactional_id()))
                .with_transaction_timeout_ms(self.settings.transaction_timeout_ms as i32)
                .into(),
            (_, Some(offsets)) => offsets
                .clone()
                .with_transactional_id(transactional_id())
                .with_producer_id(producer_id)
                .with_producer_epoch(manager.epoch)
                .into(),
            // Every batch must have its answer first, or a commit could leave one out.
            (TransactionStage::Ending(result), None) if !has_batches => EndTxnRequest::default()
                .with_transactional_id(transactional_id())
                .with_producer_id(producer_id)
                .with_producer_epoch(manager.epoch)
                .with_committed(result == TransactionResult::Commit)
                .into(),
            _ => return,
        };
        ctx.waiting(self.cluster.longest_useful_wait_ms(self.settings.request_timeout_ms));
        if !manager.gate.enter(ctx) {
            return;
        }
        let (coordinator, key_type, key) = match &request {
            Request::TxnOffsetCommit(offsets) => (manager.group_coordinator, GROUP_KEY, offsets.group_id.0.clone()),
            _ => (manager.coordinator, TRANSACTION_KEY, text(&manager.transactional_id)),
        };
        let (to, request) = match coordinator {
            Some(coordinator) => (coordinator, request),
            None => (
                self.cluster.any_broker(),
                FindCoordinatorRequest::default().with_key_type(key_type).with_key(key).into(),
            ),
        };
        ctx.send(to, Lane::Coordinator, request, self.settings.request_timeout_ms);
    }

    /// In a transaction that cannot commit any more, only batches that are in flight are still waited for.
    fn drop_unsent_batches(&mut self, ctx: &mut Context) {
        let Some(error) = self.reason_to_drop_batches() else { return };
        for name in self.queues.keys().cloned().collect::<Vec<_>>() {
            while let Some(index) = self.queues[&name].batches.iter().position(|batch| !batch.in_flight) {
                self.give_up(ctx, &name, index, error, FailureCause::TransactionFailed);
            }
        }
    }

    pub(super) fn on_transaction_response(&mut self, ctx: &mut Context, request: &Request, response: Option<Response>) {
        let Some(manager) = &mut self.transactions else { return };
        let mut new_identity = None;
        let outcome = match (request, response) {
            (Request::FindCoordinator(asked), Some(Response::FindCoordinator(answer))) => {
                let is_group = asked.key_type == GROUP_KEY;
                let slot = if is_group { &mut manager.group_coordinator } else { &mut manager.coordinator };
                check(answer.error_code).map(|()| *slot = Some(answer.node_id.into()))
            }
            (_, Some(Response::InitProducerId(answer))) => {
                check(answer.error_code).map(|()| new_identity = Some((answer.producer_id.0, answer.producer_epoch)))
            }
            (Request::EndTxn(asked), Some(Response::EndTxn(answer))) => check(answer.error_code).map(|()| {
                let result = TransactionResult::from_committed(asked.committed);
                let (producer_id, producer_epoch) = (asked.producer_id.0, asked.producer_epoch);
                ctx.observe(Observation::TransactionEnded { producer_id, producer_epoch, result });
                ctx.emit(Event::TransactionEnded { result });
                new_identity = Some((answer.producer_id.0, answer.producer_epoch));
            }),
            (_, Some(Response::TxnOffsetCommit(answer))) => {
                let mut partitions = answer.topics.iter().flat_map(|topic| &topic.partitions);
                partitions.try_for_each(|partition| check(partition.error_code)).map(|()| manager.offsets = None)
            }
            _ => Err(KafkaError::NetworkException),
        };
        manager.retried_after = outcome.err().filter(|error| is_retriable(*error));
        manager.gate.leave(ctx, manager.retried_after.map_or(0, |_| self.settings.retry_backoff_ms));
        if let Err(error) = outcome {
            manager.on_error(ctx, request, error);
        }
        if let Some((producer_id, epoch)) = new_identity {
            manager.stage = TransactionStage::Ready;
            manager.has_writes = false;
            manager.epoch = epoch;
            self.producer_id.id = Some(producer_id);
            // Each epoch starts again at sequence 0.
            self.queues.values_mut().for_each(|queue| queue.next_sequence = 0);
        }
    }
}

impl TransactionManager {
    fn on_error(&mut self, ctx: &mut Context, request: &Request, error: KafkaError) {
        use KafkaError::*;
        match error {
            NetworkException | NotCoordinator | CoordinatorNotAvailable => match request {
                Request::TxnOffsetCommit(_) => self.group_coordinator = None,
                Request::FindCoordinator(_) => {}
                _ => self.coordinator = None,
            },
            _ if is_retriable(error) => {}
            // The group has moved on without this producer's consumer.
            UnknownMemberId | IllegalGeneration | FencedInstanceId | TransactionAbortable => {
                self.fail(ctx, error, false)
            }
            InvalidProducerEpoch => self.fail(ctx, ProducerFenced, true),
            _ => self.fail(ctx, error, true),
        }
    }
}
