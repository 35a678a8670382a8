//! Getting the id without which an idempotent producer sends nothing. Kafka's counterpart is `TransactionManager`.
//!
//! Java's sender does nothing else until it has the id. It does not even expire batches, so a producer that gets no id
//! hangs, whatever `delivery.timeout.ms` says.

use kafka_protocol::messages::InitProducerIdRequest;

use super::Producer;
use crate::context::Gate;
use crate::message::check;
use crate::{Context, Event, KafkaError, Lane, NodeId, Response};

#[derive(Clone, Default)]
pub(super) struct ProducerId {
    pub id: Option<i64>,
    pub obtained_at: i64,
    gate: Gate,
    /// Java goes on asking the broker to which it has a connection.
    broker: Option<NodeId>,
    last_error: Option<KafkaError>,
    /// A batch has waited for it for longer than `delivery.timeout.ms`.
    is_overdue: bool,
}

impl Producer {
    /// A transactional producer takes no record until it has its id, so none of its batches waits for one.
    pub fn awaits_producer_id(&self) -> bool {
        self.settings.idempotent && self.transactions.is_none() && self.producer_id.id.is_none()
    }

    /// If it hangs for want of an id, the last error that it got in asking.
    pub fn hangs_on(&self) -> Option<KafkaError> {
        let error = self.producer_id.last_error.unwrap_or(KafkaError::RequestTimedOut);
        (self.awaits_producer_id() && self.producer_id.is_overdue).then_some(error)
    }

    pub(super) fn obtain_producer_id(&mut self, ctx: &mut Context) {
        if self.producer_id.gate.enter(ctx) {
            let broker = *self.producer_id.broker.get_or_insert_with(|| self.cluster.any_broker());
            let request = InitProducerIdRequest::default().with_transactional_id(None);
            ctx.send(broker, Lane::Coordinator, request, self.settings.request_timeout_ms);
        }
        let oldest = self.batches().map(|(_, batch)| batch.created.calendar).min();
        let deadline = oldest.map(|created| created + self.settings.delivery_timeout_ms);
        if !self.producer_id.is_overdue && deadline.is_some_and(|deadline| ctx.due_on(deadline)) {
            self.producer_id.is_overdue = true;
            ctx.emit(Event::ProducerIdOverdue);
        }
    }

    pub(super) fn on_producer_id(&mut self, ctx: &mut Context, response: Option<Response>) {
        let state = &mut self.producer_id;
        state.gate.leave(ctx, self.settings.retry_backoff_ms);
        let Some(Response::InitProducerId(answer)) = response else {
            state.broker = None;
            return;
        };
        state.last_error = check(answer.error_code).err();
        state.obtained_at = ctx.now.calendar;
        state.id = state.last_error.is_none().then_some(answer.producer_id.0);
    }
}
