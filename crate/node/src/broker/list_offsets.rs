//! ListOffsets: the earliest offset, the latest, or the first at or after a time.

use kafka_protocol::messages::list_offsets_request::ListOffsetsPartition;
use kafka_protocol::messages::list_offsets_response::{ListOffsetsPartitionResponse, ListOffsetsTopicResponse};
use kafka_protocol::messages::{ListOffsetsRequest, ListOffsetsResponse};

use super::Broker;
use crate::message::{EARLIEST, LATEST, READ_COMMITTED, log_error};
use crate::{Caller, Context, KafkaError, TopicPartition};

impl Broker {
    pub(super) fn on_list_offsets(&self, ctx: &mut Context, caller: Caller, request: &ListOffsetsRequest) {
        let topics = request.topics.iter().map(|topic| {
            let partitions = topic.partitions.iter().map(|asked| {
                let answer = ListOffsetsPartitionResponse::default().with_partition_index(asked.partition_index);
                let name = TopicPartition::new(&topic.name, asked.partition_index);
                match self.find_offset(ctx, &name, asked, request.isolation_level) {
                    Ok((offset, timestamp)) => answer.with_offset(offset).with_timestamp(timestamp),
                    Err(error) => answer.with_error_code(error.code()),
                }
            });
            ListOffsetsTopicResponse::default().with_name(topic.name.clone()).with_partitions(partitions.collect())
        });
        let response = ListOffsetsResponse::default().with_topics(topics.collect());
        ctx.reply(caller, response);
    }

    /// An offset and its timestamp, each -1 if there is none.
    fn find_offset(
        &self,
        ctx: &Context,
        name: &TopicPartition,
        asked: &ListOffsetsPartition,
        isolation_level: i8,
    ) -> Result<(i64, i64), KafkaError> {
        let replica = self.leader_replica(name, asked.current_leader_epoch)?;
        let (log, high_watermark) = (&replica.log, replica.log.high_watermark());
        // A new leader's high watermark may be below what the old one told clients. It must not seem to go back.
        let behind = replica.leadership().is_some_and(|leadership| high_watermark < leadership.epoch_start);
        let end = if isolation_level == READ_COMMITTED { log.last_stable_offset() } else { high_watermark };
        let found = match asked.timestamp {
            EARLIEST => Some((log.start_offset(), -1)),
            LATEST => (!behind).then_some((end, -1)),
            timestamp => {
                log.offset_for_time(ctx.disk, timestamp).map_err(log_error)?.filter(|(offset, _)| *offset < end)
            }
        };
        found.or((!behind).then_some((-1, -1))).ok_or(KafkaError::OffsetNotAvailable)
    }
}
