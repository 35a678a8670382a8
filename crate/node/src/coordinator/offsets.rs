//! OffsetCommit and OffsetFetch. A committed offset is the *next* one to read.

use kafka_protocol::messages::offset_commit_response::{OffsetCommitResponsePartition, OffsetCommitResponseTopic};
use kafka_protocol::messages::offset_fetch_response::{OffsetFetchResponsePartition, OffsetFetchResponseTopic};
use kafka_protocol::messages::{OffsetCommitRequest, OffsetCommitResponse, OffsetFetchRequest, OffsetFetchResponse};

use super::{Effects, Group, GroupRecord, GroupState};
use crate::metadata::Image;
use crate::{Caller, Context, Event, KafkaError, TopicPartition, Uuid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Committed {
    pub offset: i64,
    pub leader_epoch: i32,
    pub topic_id: Uuid,
}

pub(super) fn commit_response(request: &OffsetCommitRequest) -> OffsetCommitResponse {
    let topics = request.topics.iter().map(|topic| {
        let partitions = topic
            .partitions
            .iter()
            .map(|asked| OffsetCommitResponsePartition::default().with_partition_index(asked.partition_index));
        OffsetCommitResponseTopic::default().with_name(topic.name.clone()).with_partitions(partitions.collect())
    });
    OffsetCommitResponse::default().with_topics(topics.collect())
}

impl Group {
    /// Checks the member and its generation, but not whether the partition is assigned to it. Kafka does not either.
    pub(super) fn commit(
        &mut self,
        ctx: &mut Context,
        effects: &mut Effects,
        image: &Image,
        caller: &Caller,
        request: &OffsetCommitRequest,
    ) -> Result<(), KafkaError> {
        let generation = request.generation_id_or_member_epoch;
        if generation >= 0 || self.state != GroupState::Empty {
            self.hear_from(ctx.now.live, &request.member_id, generation)?;
        }
        if matches!(self.state, GroupState::CompletingRebalance { .. }) {
            return Err(KafkaError::RebalanceInProgress);
        }
        let mut response = commit_response(request);
        for (topic, answers) in request.topics.iter().zip(&mut response.topics) {
            for (asked, answer) in topic.partitions.iter().zip(&mut answers.partitions) {
                let partition = TopicPartition::new(&topic.name, asked.partition_index);
                if image.partition(&partition).is_none() {
                    answer.error_code = KafkaError::UnknownTopicOrPartition.code();
                    continue;
                }
                let (offset, topic_id) = (asked.committed_offset, image.topics[&partition.topic].id);
                ctx.emit(Event::OffsetCommitted { group: self.id.clone(), partition: partition.clone(), offset });
                let committed = Some(Committed { offset, leader_epoch: asked.committed_leader_epoch, topic_id });
                effects.records.push(GroupRecord::Offset { group: self.id.clone(), partition, committed });
            }
        }
        effects.after_commit.push((caller.clone(), response.into()));
        Ok(())
    }

    pub(super) fn fetch_offsets(&self, effects: &mut Effects, caller: &Caller, request: &OffsetFetchRequest) {
        let topics = request.topics.iter().flatten().map(|topic| {
            let partitions = topic.partition_indexes.iter().map(|index| {
                let committed = self.offsets.get(&TopicPartition::new(&topic.name, *index));
                OffsetFetchResponsePartition::default()
                    .with_partition_index(*index)
                    .with_committed_offset(committed.map_or(-1, |committed| committed.offset))
                    .with_committed_leader_epoch(committed.map_or(-1, |committed| committed.leader_epoch))
            });
            OffsetFetchResponseTopic::default().with_name(topic.name.clone()).with_partitions(partitions.collect())
        });
        effects
            .after_commit
            .push((caller.clone(), OffsetFetchResponse::default().with_topics(topics.collect()).into()));
    }

    /// A new topic of the same name must not inherit the old one's offsets.
    pub(super) fn forget_deleted_topics(&self, effects: &mut Effects, image: &Image) {
        for (partition, _) in
            self.offsets.iter().filter(|(_, committed)| !image.topic_names.contains_key(&committed.topic_id))
        {
            effects.records.push(GroupRecord::Offset {
                group: self.id.clone(),
                partition: partition.clone(),
                committed: None,
            });
        }
    }
}
