//! WriteTxnMarkers: a coordinator has a leader end a transaction in its partitions. A marker is replicated like any
//! batch under `acks=all`, and the answer waits for that.

use kafka_protocol::messages::write_txn_markers_response::{
    WritableTxnMarkerPartitionResult, WritableTxnMarkerResult, WritableTxnMarkerTopicResult,
};
use kafka_protocol::messages::{WriteTxnMarkersRequest, WriteTxnMarkersResponse};
use logarium_log::{Marker, TransactionResult};

use super::Broker;
use crate::message::code;
use crate::transaction::BUMPS_EPOCH_TAG;
use crate::{Caller, Context, Event, KafkaError, Liveness, Observation, TopicPartition};

/// The default of a broker's `request.timeout.ms`.
const TIMEOUT_MS: i64 = 30_000;

#[derive(Clone)]
pub(super) struct ParkedMarkers {
    caller: Caller,
    deadline: Liveness,
    response: WriteTxnMarkersResponse,
    /// One for each partition of the response, in order, until it has its outcome.
    awaiting: Vec<Option<Unreplicated>>,
}

#[derive(Clone)]
struct Unreplicated {
    name: TopicPartition,
    leader_epoch: i32,
    next_offset: i64,
}

impl Broker {
    pub(super) fn on_write_txn_markers(&mut self, ctx: &mut Context, caller: Caller, request: &WriteTxnMarkersRequest) {
        let mut response = WriteTxnMarkersResponse::default();
        let mut awaiting = Vec::new();
        for asked in &request.markers {
            let marker = Marker {
                producer_id: asked.producer_id.0,
                producer_epoch: asked.producer_epoch,
                result: TransactionResult::from_committed(asked.transaction_result),
                coordinator_epoch: asked.coordinator_epoch,
            };
            let bumps_epoch = asked.unknown_tagged_fields.contains_key(&BUMPS_EPOCH_TAG);
            let mut result = WritableTxnMarkerResult::default().with_producer_id(asked.producer_id);
            for topic in &asked.topics {
                let mut answers = WritableTxnMarkerTopicResult::default().with_name(topic.name.clone());
                for index in &topic.partition_indexes {
                    let outcome =
                        self.append_marker(ctx, TopicPartition::new(&topic.name, *index), marker, bumps_epoch);
                    let answer = WritableTxnMarkerPartitionResult::default().with_partition_index(*index);
                    answers.partitions.push(answer.with_error_code(code(&outcome)));
                    awaiting.push(outcome.ok());
                }
                result.topics.push(answers);
            }
            response.markers.push(result);
        }
        self.parked_markers.push(ParkedMarkers { caller, deadline: ctx.now.live + TIMEOUT_MS, response, awaiting });
    }

    fn append_marker(
        &mut self,
        ctx: &mut Context,
        name: TopicPartition,
        marker: Marker,
        bumps_epoch: bool,
    ) -> Result<Unreplicated, KafkaError> {
        if marker.producer_id < 0 {
            return Err(KafkaError::InvalidRecord);
        }
        let replica = self.replicas.get_mut(&name).ok_or(KafkaError::UnknownTopicOrPartition)?;
        replica.check_leads(-1)?;
        if replica.is_under_min_isr() {
            return Err(KafkaError::NotEnoughReplicas);
        }
        let leader_epoch = replica.leader_epoch;
        let appended = replica.log.append_marker(ctx.disk, marker, bumps_epoch, leader_epoch, ctx.now.calendar);
        let offset = replica.after_append(ctx, appended)?.base_offset;
        ctx.emit(Event::MarkerWritten { partition: name.clone(), offset, result: marker.result });
        let topic_id = replica.topic_id;
        ctx.observe(Observation::Marked { partition: name.clone(), topic_id, epoch: leader_epoch, offset, marker });
        // In `__consumer_offsets`, it decides the offsets that were committed in the transaction.
        if let Ok(loaded) = self.groups.ready(replica, false) {
            loaded.shard.on_marker(ctx, marker);
        }
        self.void_verifications(&name, marker);
        Ok(Unreplicated { name, leader_epoch, next_offset: offset + 1 })
    }

    pub(super) fn answer_parked_markers(&mut self, ctx: &mut Context) {
        for mut parked in std::mem::take(&mut self.parked_markers) {
            let topics = parked.response.markers.iter_mut().flat_map(|marker| &mut marker.topics);
            for (answer, awaiting) in topics.flat_map(|topic| &mut topic.partitions).zip(&mut parked.awaiting) {
                let Some(Unreplicated { name, leader_epoch, next_offset }) = awaiting else { continue };
                let timed_out = || ctx.due(parked.deadline).then_some(Err(KafkaError::RequestTimedOut));
                if let Some(outcome) = self.replication_outcome(name, *leader_epoch, *next_offset).or_else(timed_out) {
                    answer.error_code = code(&outcome);
                    *awaiting = None;
                }
            }
            if parked.awaiting.iter().any(Option::is_some) {
                ctx.busy();
                self.parked_markers.push(parked);
            } else {
                ctx.reply(parked.caller, parked.response);
            }
        }
    }
}
