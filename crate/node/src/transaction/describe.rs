//! Listing and describing transactions, as `kafka-transactions` does (KIP-664).

use kafka_protocol::messages::*;

use super::{TransactionCoordinator, TransactionState};
use crate::KafkaError;
use crate::message::{by_topic, text};
use crate::metadata::Image;

/// Kafka has these two as well. Neither lasts beyond the request or the check that sets it.
const PASSING_STATES: [&str; 2] = ["PrepareEpochFence", "Dead"];

impl TransactionCoordinator {
    /// A broker lists only the ids that it coordinates, so a tool asks every broker. An empty filter lets all pass.
    pub(crate) fn list(&self, request: &ListTransactionsRequest, now: i64) -> ListTransactionsResponse {
        let mut response = ListTransactionsResponse::default();
        let is_known = |name: &str| {
            PASSING_STATES.contains(&name) || TransactionState::ALL.iter().any(|state| state.name() == name)
        };
        response.unknown_state_filters = request.state_filters.iter().filter(|name| !is_known(name)).cloned().collect();
        for (id, metadata) in self.transactions() {
            let (states, producers) = (&request.state_filters, &request.producer_id_filters);
            let has_state = states.is_empty() || states.iter().any(|name| name.as_str() == metadata.state.name());
            let has_producer = producers.is_empty() || producers.contains(&metadata.producer_id.into());
            let is_old_enough = request.duration_filter < 0 || now - metadata.started_at > request.duration_filter;
            if has_state && has_producer && is_old_enough {
                let listed = list_transactions_response::TransactionState::default()
                    .with_transactional_id(text(id))
                    .with_producer_id(metadata.producer_id.into())
                    .with_transaction_state(text(metadata.state.name()));
                response.transaction_states.push(listed);
            }
        }
        response
    }

    pub(crate) fn describe(
        &self,
        image: &Image,
        id: &TransactionalId,
    ) -> describe_transactions_response::TransactionState {
        use describe_transactions_response::{TopicData, TransactionState as Described};
        let described = Described::default().with_transactional_id(id.clone());
        let found = match self.shard_of(image, id) {
            _ if id.is_empty() => Err(KafkaError::InvalidRequest),
            Some(shard) => shard.transactions.get(id.as_str()).ok_or(KafkaError::TransactionalIdNotFound),
            None => Err(KafkaError::NotCoordinator),
        };
        let metadata = match found {
            Ok(metadata) => metadata,
            Err(error) => return described.with_error_code(error.code()),
        };
        let topics = by_topic(metadata.partitions.iter().map(|name| (&name.topic, name.partition)))
            .map(|(topic, partitions)| TopicData::default().with_topic(text(topic)).with_partitions(partitions));
        described
            .with_producer_id(metadata.producer_id.into())
            .with_producer_epoch(metadata.epoch)
            .with_transaction_state(text(metadata.state.name()))
            .with_transaction_timeout_ms(metadata.timeout_ms)
            .with_transaction_start_time_ms(metadata.started_at)
            .with_topics(topics.collect())
    }
}
