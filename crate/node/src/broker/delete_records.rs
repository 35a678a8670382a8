//! DeleteRecords (KIP-107): raise a log's start offset, and answer when every live replica has followed.

use kafka_protocol::messages::delete_records_response::{DeleteRecordsPartitionResult, DeleteRecordsTopicResult};
use kafka_protocol::messages::{DeleteRecordsRequest, DeleteRecordsResponse};

use super::{Broker, leader_replica_mut};
use crate::message::{by_topic, code, text};
use crate::{Caller, Context, Event, KafkaError, Liveness, TopicPartition};

#[derive(Clone)]
pub(super) struct ParkedDelete {
    caller: Caller,
    deadline: Liveness,
    /// The start offset that each partition is to reach.
    targets: Vec<(TopicPartition, Result<i64, KafkaError>)>,
}

impl Broker {
    pub(super) fn on_delete_records(&mut self, ctx: &mut Context, caller: Caller, request: &DeleteRecordsRequest) {
        let mut targets = Vec::new();
        for topic in &request.topics {
            for asked in &topic.partitions {
                let name = TopicPartition::new(&topic.name, asked.partition_index);
                targets.push((name.clone(), self.delete_records(ctx, name, asked.offset)));
            }
        }
        self.parked_deletes.push(ParkedDelete { caller, deadline: ctx.now.live + request.timeout_ms.into(), targets });
    }

    fn delete_records(&mut self, ctx: &mut Context, partition: TopicPartition, before: i64) -> Result<i64, KafkaError> {
        let log = &mut leader_replica_mut(&mut self.replicas, &self.image, &partition, -1)?.log;
        if !log.config.delete {
            return Err(KafkaError::PolicyViolation);
        }
        let offset = if before == -1 { log.high_watermark() } else { before };
        // Records above the high watermark may yet be truncated, which would leave the log's start beyond its end.
        if !(0..=log.high_watermark()).contains(&offset) {
            return Err(KafkaError::OffsetOutOfRange);
        }
        let advanced = log.advance_start_offset(ctx.disk, offset);
        ctx.or_halt(advanced);
        ctx.emit(Event::RecordsDeleted { partition, before: offset });
        Ok(offset)
    }

    /// The lowest start offset among the live replicas. Below it, no election among them can bring a record back.
    fn low_watermark(&self, name: &TopicPartition) -> Result<i64, KafkaError> {
        let replica = self.leader_replica(name, -1)?;
        let followers = replica.leadership().into_iter().flat_map(|leadership| &leadership.followers);
        let live = followers.filter(|(id, _)| self.image.brokers.get(id).is_some_and(|broker| !broker.fenced));
        Ok(live.map(|(_, follower)| follower.start_offset).fold(replica.log.start_offset(), i64::min))
    }

    pub(super) fn answer_parked_deletes(&mut self, ctx: &mut Context) {
        for parked in std::mem::take(&mut self.parked_deletes) {
            let reached = |name, target| {
                let low_watermark = self.low_watermark(name)?;
                if low_watermark >= target { Ok(low_watermark) } else { Err(KafkaError::RequestTimedOut) }
            };
            let outcomes: Vec<_> =
                parked.targets.iter().map(|(name, target)| target.and_then(|target| reached(name, target))).collect();
            if outcomes.contains(&Err(KafkaError::RequestTimedOut)) && !ctx.due(parked.deadline) {
                ctx.busy();
                self.parked_deletes.push(parked);
                continue;
            }
            let answers = parked.targets.into_iter().zip(outcomes).map(|((name, _), outcome)| {
                let answer = DeleteRecordsPartitionResult::default().with_partition_index(name.partition);
                (name.topic, answer.with_error_code(code(&outcome)).with_low_watermark(outcome.unwrap_or(-1)))
            });
            let topics = by_topic(answers)
                .map(|(topic, list)| DeleteRecordsTopicResult::default().with_name(text(&topic)).with_partitions(list));
            ctx.reply(parked.caller, DeleteRecordsResponse::default().with_topics(topics.collect()));
        }
    }
}
