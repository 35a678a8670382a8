//! InitProducerId. A broker hands out ids from a block that the controller has set aside for it.

use std::ops::Range;

use kafka_protocol::messages::{
    AllocateProducerIdsRequest, AllocateProducerIdsResponse, InitProducerIdRequest, InitProducerIdResponse,
};

use super::Broker;
use crate::{Caller, Context, KafkaError};

#[derive(Clone, Default)]
pub(super) struct ProducerIds(Range<i64>);

impl ProducerIds {
    pub fn on_block(&mut self, block: &AllocateProducerIdsResponse) {
        let start = block.producer_id_start.0;
        self.0 = start..start + i64::from(block.producer_id_len);
    }
}

impl Broker {
    /// Kafka asks for its first block on demand. Asking at start spares a producer's first record a retry.
    pub(super) fn request_producer_ids(&mut self, ctx: &Context) {
        if let Some(epoch) = self.lifecycle.epoch {
            let request = AllocateProducerIdsRequest::default().with_broker_id(self.id.into()).with_broker_epoch(epoch);
            self.forwarding.push(ctx, None, request.into());
        }
    }

    pub(super) fn on_init_producer_id(&mut self, ctx: &mut Context, caller: Caller, request: &InitProducerIdRequest) {
        // There are no transactions.
        if request.transactional_id.is_some() {
            return ctx
                .reply(caller, InitProducerIdResponse::default().with_error_code(KafkaError::InvalidRequest.code()));
        }
        let response = match self.producer_ids.0.next() {
            Some(id) => InitProducerIdResponse::default().with_producer_id(id.into()),
            None => {
                self.request_producer_ids(ctx);
                InitProducerIdResponse::default().with_error_code(KafkaError::CoordinatorLoadInProgress.code())
            }
        };
        ctx.reply(caller, response);
    }
}
