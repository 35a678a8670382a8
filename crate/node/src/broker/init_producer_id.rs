//! InitProducerId. A broker hands out ids from a block that the controller has set aside for it (KIP-730).
//! Kafka's counterpart is `RPCProducerIdManager`.
//!
//! It asks for its first block only when a producer asks for an id. So while the quorum has no leader, a broker that
//! has no block yet can start no idempotent producer.

use std::ops::Range;
use std::rc::Rc;

use kafka_protocol::messages::{AllocateProducerIdsRequest, AllocateProducerIdsResponse, InitProducerIdResponse};

use super::Broker;
use crate::{Caller, Context, KafkaError};

/// With this many ids left, which is a tenth of a block, the broker asks for its next block.
const PREFETCH_AT: i64 = 100;

#[derive(Clone, Default)]
pub(super) struct ProducerIds {
    current: Range<i64>,
    next: Option<Range<i64>>,
}

impl ProducerIds {
    pub fn on_block(&mut self, block: &AllocateProducerIdsResponse) {
        let start = block.producer_id_start.0;
        self.next = (block.error_code == 0).then(|| start..start + i64::from(block.producer_id_len));
    }

    /// The error makes a producer ask again.
    pub fn take(&mut self) -> Result<i64, KafkaError> {
        if self.current.is_empty() {
            self.current = self.next.take().unwrap_or_default();
        }
        self.current.next().ok_or(KafkaError::CoordinatorLoadInProgress)
    }

    fn wants_block(&self) -> bool {
        self.next.is_none() && self.current.end - self.current.start < PREFETCH_AT
    }
}

impl Broker {
    /// For a producer without a transactional id. Any broker answers it, and nothing is stored.
    pub(super) fn on_init_producer_id(&mut self, ctx: &mut Context, caller: Caller) {
        let response = match self.producer_ids.take() {
            Ok(id) => InitProducerIdResponse::default().with_producer_id(id.into()),
            Err(error) => InitProducerIdResponse::default().with_error_code(error.code()),
        };
        ctx.reply(caller, response);
        self.restock_producer_ids(ctx);
    }

    /// After an id has been asked for.
    pub(super) fn restock_producer_ids(&mut self, ctx: &Context) {
        if let Some(epoch) = self.lifecycle.epoch.filter(|_| self.producer_ids.wants_block()) {
            let request = AllocateProducerIdsRequest::default().with_broker_id(self.id.into()).with_broker_epoch(epoch);
            self.forwarding.push(ctx, None, Rc::new(request.into()));
        }
    }
}
