//! Writing and reading records.

use kafka_protocol::messages::*;
use logarium_node::message::{code, text};
use logarium_node::{KafkaError, TopicPartition};
use logarium_sim::MAX_STORED_BYTES;

use super::{Call, Next, look, pass, relay};

/// The broker's `fetch.max.bytes`.
const MAX_FETCH_BYTES: i32 = 55 << 20;
/// A fetch stays parked even if its client has gone, so it must not wait for days.
const MAX_FETCH_WAIT_MS: i32 = 60_000;
/// From this version on, a Fetch names topics by their ids.
const FETCH_BY_ID: i16 = 13;

pub(super) fn produce(call: &mut Call, request: ProduceRequest) -> Next {
    let batches = request.topic_data.iter().flat_map(|topic| &topic.partition_data);
    let bytes: usize = batches.filter_map(|data| Some(data.records.as_ref()?.len())).sum();
    let refusal = match () {
        () if request.transactional_id.is_some() => KafkaError::InvalidTxnState,
        () if call.world.stored_bytes() + bytes as u64 > MAX_STORED_BYTES => KafkaError::KafkaStorageError,
        () => return pass(request),
    };
    *call.is_full |= refusal == KafkaError::KafkaStorageError;
    let topics = request.topic_data.iter().map(|topic| {
        let refused =
            produce_response::PartitionProduceResponse::default().with_error_code(refusal.code()).with_base_offset(-1);
        let partitions = topic.partition_data.iter().map(|data| refused.clone().with_index(data.index));
        produce_response::TopicProduceResponse::default()
            .with_name(topic.name.clone())
            .with_partition_responses(partitions.collect())
    });
    if request.acks == 0 {
        Next::HangUp
    } else {
        call.reply(&ProduceResponse::default().with_responses(topics.collect()))
    }
}

pub(super) fn fetch(call: &mut Call, mut request: FetchRequest) -> Next {
    let is_by_name = call.header.version < FETCH_BY_ID;
    for topic in request.topics.iter_mut().filter(|_| is_by_name) {
        topic.topic_id = call.world.metadata.topics.get(topic.topic.as_str()).map(|known| known.id).unwrap_or_default();
    }
    let names: Vec<_> = request.topics.iter().map(|topic| topic.topic.clone()).collect();
    request.max_bytes = request.max_bytes.min(MAX_FETCH_BYTES);
    request.max_wait_ms = request.max_wait_ms.min(MAX_FETCH_WAIT_MS);
    relay(request, move |_, response| {
        for (topic, name) in response.responses.iter_mut().zip(names) {
            topic.topic = name;
            for partition in &mut topic.partitions {
                if is_by_name && partition.error_code == KafkaError::UnknownTopicId.code() {
                    partition.error_code = KafkaError::UnknownTopicOrPartition.code();
                }
            }
        }
    })
}

pub(super) fn list_offsets(_: &mut Call, request: ListOffsetsRequest) -> Next {
    pass(request)
}

pub(super) fn delete_records(_: &mut Call, request: DeleteRecordsRequest) -> Next {
    pass(request)
}

pub(super) fn init_producer_id(call: &mut Call, request: InitProducerIdRequest) -> Next {
    match request.transactional_id {
        Some(_) => call.reply(&InitProducerIdResponse::default().with_error_code(KafkaError::InvalidRequest.code())),
        None => pass(request),
    }
}

/// After an election, a consumer asks where its last epoch ended, to learn whether the log was cut beneath it.
pub(super) fn offset_for_leader_epoch(_: &mut Call, request: OffsetForLeaderEpochRequest) -> Next {
    use offset_for_leader_epoch_response::{EpochEndOffset, OffsetForLeaderTopicResult};
    look(move |_, broker| {
        let topics = request.topics.iter().map(|topic| {
            let partitions = topic.partitions.iter().map(|asked| {
                let led = broker.led(&TopicPartition::new(&topic.topic, asked.partition), asked.current_leader_epoch);
                let (epoch, end) =
                    led.ok().and_then(|replica| replica.log.end_of_epoch(asked.leader_epoch)).unwrap_or((-1, -1));
                EpochEndOffset::default()
                    .with_partition(asked.partition)
                    .with_error_code(code(&led))
                    .with_leader_epoch(epoch)
                    .with_end_offset(end)
            });
            OffsetForLeaderTopicResult::default().with_topic(text(&topic.topic)).with_partitions(partitions.collect())
        });
        OffsetForLeaderEpochResponse::default().with_topics(topics.collect())
    })
}
