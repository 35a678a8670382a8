//! The second phase: having each partition's leader write the marker. Kafka's counterpart is
//! `TransactionMarkerChannelManager`.
//!
//! The outcome is decided and the producer has been told, so the coordinator never gives up on a partition that exists.

use kafka_protocol::messages::write_txn_markers_request::{WritableTxnMarker, WritableTxnMarkerTopic};
use kafka_protocol::messages::{WriteTxnMarkersRequest, WriteTxnMarkersResponse};
use logarium_log::TransactionResult;
use logarium_log::collections::{Map, Set};

use super::{TransactionMetadata, TransactionVersion};
use crate::coordinator::Operation;
use crate::message::{by_topic, check, text};
use crate::{Bug, Context, KafkaError, Liveness, NodeId, TopicPartition};

/// A tagged field of our own, on a marker of transaction version 2. It stands for the `TransactionVersion` of
/// WriteTxnMarkers version 2 (KIP-1228), which the codec does not have.
pub(crate) const BUMPS_EPOCH_TAG: i32 = 10_001;
const RETRY_BACKOFF_MS: i64 = 100;
/// Longer than a request may take. After that, more retries are taken to be in vain until the next fault or repair.
const LONGEST_USEFUL_WAIT_MS: i64 = 35_000;

#[derive(Clone, Debug, Default)]
pub(super) struct MarkerProgress {
    first_sent_at: Option<Liveness>,
    in_flight: Set<TopicPartition>,
    retry_at: Liveness,
    /// A leader has seen a newer coordinator or producer, so this coordinator's word no longer counts.
    is_fenced: bool,
}

impl TransactionMetadata {
    /// Sends the markers that are neither written nor on their way. They leave once the decision is committed.
    pub(super) fn send_markers(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        mut result: TransactionResult,
        coordinator_epoch: i32,
    ) {
        ctx.waiting_until(*self.markers.first_sent_at.get_or_insert(ctx.now.live) + LONGEST_USEFUL_WAIT_MS);
        // A partition that has been deleted needs none.
        self.partitions.retain(|name| operation.image.partition(name).is_some());
        if self.markers.is_fenced || !ctx.reached(self.markers.retry_at) {
            return;
        }
        let mut by_leader: Map<NodeId, Vec<&TopicPartition>> = Map::new();
        for name in self.partitions.iter() {
            let leader = operation.image.partition(name).and_then(|state| state.leader);
            if let Some(leader) = leader.filter(|_| !self.markers.in_flight.contains(name)) {
                self.markers.in_flight.insert(name.clone());
                by_leader.entry(leader).or_default().push(name);
            }
        }
        for (leader, names) in by_leader {
            let topics = by_topic(names.iter().map(|name| (&name.topic, name.partition))).map(|(topic, partitions)| {
                WritableTxnMarkerTopic::default().with_name(text(topic)).with_partition_indexes(partitions)
            });
            let mut marker = WritableTxnMarker::default()
                .with_producer_id(self.producer_id.into())
                .with_producer_epoch(self.epoch)
                .with_transaction_result(result == TransactionResult::Commit)
                .with_topics(topics.collect())
                .with_coordinator_epoch(coordinator_epoch);
            if self.version == TransactionVersion::Two {
                marker.unknown_tagged_fields.insert(BUMPS_EPOCH_TAG, Default::default());
            }
            operation.send_after_commit(leader, WriteTxnMarkersRequest::default().with_markers(vec![marker]));
            if ctx.is_bug_planted(Bug::AbortInOnePartition) {
                result = TransactionResult::Abort;
            }
        }
    }

    /// Without a response, the marker may have been written all the same. A second one does no harm.
    pub(super) fn on_markers_answered(
        &mut self,
        ctx: &Context,
        sent: &WritableTxnMarker,
        response: Option<&WriteTxnMarkersResponse>,
    ) {
        let topics = response.iter().flat_map(|response| &response.markers).flat_map(|marker| &marker.topics);
        let mut answers = topics.flat_map(|topic| &topic.partitions);
        for topic in &sent.topics {
            for partition in &topic.partition_indexes {
                let name = TopicPartition::new(&topic.name, *partition);
                self.markers.in_flight.retain(|other| *other != name);
                match answers.next().map_or(Err(KafkaError::NetworkException), |answer| check(answer.error_code)) {
                    Ok(()) => self.partitions.retain(|other| *other != name),
                    Err(KafkaError::InvalidProducerEpoch | KafkaError::TransactionCoordinatorFenced) => {
                        self.markers.is_fenced = true;
                    }
                    Err(_) => self.markers.retry_at = ctx.now.live + RETRY_BACKOFF_MS,
                }
            }
        }
    }

    pub(super) fn has_all_markers(&self) -> bool {
        self.partitions.is_empty() && self.markers.in_flight.is_empty()
    }
}
