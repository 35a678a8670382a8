//! ListOffsets: the earliest offset, the latest, or the first at or after a time.

use kafka_protocol::messages::list_offsets_request::ListOffsetsPartition;
use kafka_protocol::messages::list_offsets_response::{ListOffsetsPartitionResponse, ListOffsetsTopicResponse};
use kafka_protocol::messages::{ListOffsetsRequest, ListOffsetsResponse};

use super::Broker;
use crate::message::{
    EARLIEST, EARLIEST_LOCAL, LATEST, LATEST_TIERED, MAX_TIMESTAMP, READ_COMMITTED, log_error, repeated,
};
use crate::{Caller, Context, KafkaError, TopicPartition};

/// From this version on, the answer has a leader epoch (KIP-320).
const WITH_LEADER_EPOCH: i16 = 4;

/// Each is -1 if there is none.
struct Found {
    offset: i64,
    timestamp: i64,
    leader_epoch: i32,
}

const NOT_FOUND: Found = Found { offset: -1, timestamp: -1, leader_epoch: -1 };

/// A negative timestamp is no time. Each that has a meaning came with a version of its own.
fn check_timestamp(timestamp: i64, version: i16) -> Result<(), KafkaError> {
    let first_version = match timestamp {
        EARLIEST.. => 1,
        MAX_TIMESTAMP => 7,
        EARLIEST_LOCAL => 8,
        LATEST_TIERED => 9,
        _ => i16::MAX,
    };
    if version >= first_version { Ok(()) } else { Err(KafkaError::UnsupportedVersion) }
}

impl Broker {
    pub(super) fn on_list_offsets(&self, ctx: &mut Context, caller: Caller, request: &ListOffsetsRequest) {
        let topics = request.topics.iter().map(|topic| {
            let named_twice = repeated(&topic.partitions, |asked| asked.partition_index);
            let partitions = topic.partitions.iter().map(|asked| {
                let answer = ListOffsetsPartitionResponse::default().with_partition_index(asked.partition_index);
                let name = TopicPartition::new(&topic.name, asked.partition_index);
                let found = match named_twice.contains(&asked.partition_index) {
                    true => Err(KafkaError::InvalidRequest),
                    false => check_timestamp(asked.timestamp, caller.version)
                        .and_then(|()| self.find_offset(ctx, &name, asked, request.isolation_level)),
                };
                match found {
                    Ok(Found { offset, timestamp, leader_epoch }) => answer
                        .with_offset(offset)
                        .with_timestamp(timestamp)
                        .with_leader_epoch(if caller.version >= WITH_LEADER_EPOCH { leader_epoch } else { -1 }),
                    Err(error) => answer.with_error_code(error.code()),
                }
            });
            ListOffsetsTopicResponse::default().with_name(topic.name.clone()).with_partitions(partitions.collect())
        });
        let response = ListOffsetsResponse::default().with_topics(topics.collect());
        ctx.reply(caller, response);
    }

    fn find_offset(
        &self,
        ctx: &Context,
        name: &TopicPartition,
        asked: &ListOffsetsPartition,
        isolation_level: i8,
    ) -> Result<Found, KafkaError> {
        let replica = self.leader_replica(name, asked.current_leader_epoch)?;
        let (log, high_watermark) = (&replica.log, replica.log.high_watermark());
        // A new leader's high watermark may be below what the old one told clients. It must not seem to go back.
        let behind = replica.leadership().is_some_and(|leadership| high_watermark < leadership.epoch_start);
        let end = if isolation_level == READ_COMMITTED { log.last_stable_offset() } else { high_watermark };
        let record = |(offset, timestamp)| Found {
            offset,
            timestamp,
            leader_epoch: log.epochs().epoch_at(offset).unwrap_or(-1),
        };
        let first_from = |time: i64| {
            let found = log.offset_for_time(ctx.disk, time).map_err(log_error)?;
            Ok::<_, KafkaError>(found.filter(|(offset, _)| *offset < end).map(record))
        };
        let found = match asked.timestamp {
            // Without tiered storage, all of the log is local.
            EARLIEST | EARLIEST_LOCAL => Some(record((log.start_offset(), -1))),
            LATEST_TIERED => Some(NOT_FOUND),
            LATEST => (!behind).then_some(Found { offset: end, timestamp: -1, leader_epoch: replica.leader_epoch }),
            // The first of the records that have the greatest timestamp (KIP-734).
            MAX_TIMESTAMP => {
                first_from(log.segments().iter().fold(0, |most, segment| most.max(segment.max_timestamp)))?
            }
            time => first_from(time)?,
        };
        found.or((!behind).then_some(NOT_FOUND)).ok_or(KafkaError::OffsetNotAvailable)
    }
}
