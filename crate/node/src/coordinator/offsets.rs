//! OffsetCommit, OffsetFetch and the expiry of offsets. A committed offset is the *next* one to read.
//! Kafka's counterpart is `OffsetMetadataManager`.

use kafka_protocol::messages::offset_commit_response::{OffsetCommitResponsePartition, OffsetCommitResponseTopic};
use kafka_protocol::messages::offset_fetch_response::{OffsetFetchResponsePartition, OffsetFetchResponseTopic};
use kafka_protocol::messages::{
    OffsetCommitRequest, OffsetCommitResponse, OffsetFetchRequest, OffsetFetchResponse, TopicName,
};

use super::{Effects, Group, GroupState, NOT_THE_OWNER};
use crate::message::{by_topic, text};
use crate::metadata::Image;
use crate::settings::BrokerSettings;
use crate::{Caller, Context, Event, KafkaError, Observation, TopicPartition, Uuid};

/// Kafka's `offset.metadata.max.bytes`.
const MAX_METADATA_BYTES: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Committed {
    pub offset: i64,
    pub leader_epoch: i32,
    pub metadata: String,
    pub at: i64,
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
    /// Kafka checks the member and its generation, but not whether the partition is the member's.
    pub(super) fn commit(
        &mut self,
        ctx: &mut Context,
        effects: &mut Effects,
        image: &Image,
        settings: &BrokerSettings,
        caller: &Caller,
        request: &OffsetCommitRequest,
    ) -> Result<(), KafkaError> {
        let (generation, mut may_commit) = (request.generation_id_or_member_epoch, None);
        if generation >= 0 && self.is_dead() {
            return Err(KafkaError::IllegalGeneration);
        }
        // An empty group takes commits from anyone. That is how a tool resets its offsets.
        if generation >= 0 || self.state_name() != "Empty" {
            let member =
                self.hear_from(ctx.now.live, &request.member_id, request.group_instance_id.as_deref(), generation)?;
            may_commit = settings.commit_requires_ownership.then(|| member.owned.clone());
        }
        if matches!(self.state, GroupState::CompletingRebalance { .. }) {
            return Err(KafkaError::RebalanceInProgress);
        }
        let mut response = commit_response(request);
        for (topic, answers) in request.topics.iter().zip(&mut response.topics) {
            for (asked, answer) in topic.partitions.iter().zip(&mut answers.partitions) {
                let name = TopicPartition::new(&topic.name, asked.partition_index);
                let metadata = asked.committed_metadata.as_deref().unwrap_or_default().to_string();
                let refusal = match () {
                    () if image.partition(&name).is_none() => Some(KafkaError::UnknownTopicOrPartition),
                    () if metadata.len() > MAX_METADATA_BYTES => Some(KafkaError::OffsetMetadataTooLarge),
                    () => may_commit.as_ref().filter(|owned| !owned.contains(&name)).map(|_| NOT_THE_OWNER),
                };
                if let Some(error) = refusal {
                    answer.error_code = error.code();
                    continue;
                }
                let (offset, leader_epoch, topic_id) =
                    (asked.committed_offset, asked.committed_leader_epoch, image.topics[&name.topic].id);
                self.offsets
                    .insert(name.clone(), Committed { offset, leader_epoch, metadata, at: ctx.now.calendar, topic_id });
                effects.records.push(self.offset_record(&name));
                ctx.emit(Event::OffsetCommitted { group: self.id.clone(), partition: name, offset });
            }
        }
        effects.after_commit.push((caller.clone(), response.into()));
        Ok(())
    }

    pub(super) fn fetch_offsets(&self, effects: &mut Effects, caller: &Caller, request: &OffsetFetchRequest) {
        let asked: Vec<(TopicName, Vec<i32>)> = match &request.topics {
            Some(topics) => topics.iter().map(|topic| (topic.name.clone(), topic.partition_indexes.clone())).collect(),
            None => by_topic(self.offsets.keys().map(|name| (text(&name.topic), name.partition))).collect(),
        };
        let topics = asked.into_iter().map(|(topic, indexes)| {
            let partitions = indexes.iter().map(|index| {
                let committed = self.offsets.get(&TopicPartition::new(&topic, *index));
                OffsetFetchResponsePartition::default()
                    .with_partition_index(*index)
                    .with_committed_offset(committed.map_or(-1, |committed| committed.offset))
                    .with_metadata(Some(text(committed.map_or("", |committed| &committed.metadata))))
                    .with_committed_leader_epoch(committed.map_or(-1, |committed| committed.leader_epoch))
            });
            OffsetFetchResponseTopic::default().with_name(topic.clone()).with_partitions(partitions.collect())
        });
        effects
            .after_commit
            .push((caller.clone(), OffsetFetchResponse::default().with_topics(topics.collect()).into()));
    }

    pub(super) fn delete(&mut self, effects: &mut Effects) -> Result<(), KafkaError> {
        if self.state_name() != "Empty" {
            return Err(KafkaError::NonEmptyGroup);
        }
        for name in std::mem::take(&mut self.offsets).keys() {
            effects.records.push(self.offset_record(name));
        }
        self.forget_protocol(effects);
        Ok(())
    }

    pub(super) fn subscribes_to(&self, topic: &str) -> bool {
        self.members.values().flat_map(|member| &member.topics).any(|subscribed| **subscribed == *topic)
    }

    /// An offset lasts while the group reads its topic. An empty group's all count from when it emptied.
    pub fn offset_expiry(&self, name: &TopicPartition, settings: &BrokerSettings) -> Option<i64> {
        let committed_at = self.offsets.get(name)?.at;
        let since = match self.state {
            GroupState::Empty if self.generation > 0 => self.changed_at,
            GroupState::PreparingRebalance { .. } | GroupState::CompletingRebalance { .. } => return None,
            _ if self.subscribes_to(&name.topic) => return None,
            // A real client commits until it leaves, but one here only when it has moved.
            GroupState::ConsumerProtocol { .. } if self.members.is_empty() => committed_at.max(self.changed_at),
            _ => committed_at,
        };
        Some(since.saturating_add(settings.offsets_retention_minutes.saturating_mul(logarium_log::units::MINUTE)))
    }

    /// `check_from` gives the first periodic check at or after a time.
    pub(super) fn drop_old_offsets(
        &mut self,
        ctx: &mut Context,
        effects: &mut Effects,
        image: &Image,
        settings: &BrokerSettings,
        check_from: &dyn Fn(i64) -> i64,
    ) {
        let (mut gone, mut expired) = (Vec::new(), 0);
        for (name, committed) in &self.offsets {
            let has_expired = self.offset_expiry(name, settings).is_some_and(|expiry| ctx.due_on(check_from(expiry)));
            // A new topic of the same name must not inherit the old one's offsets.
            gone.extend((has_expired || !image.topic_names.contains_key(&committed.topic_id)).then(|| name.clone()));
            expired += usize::from(has_expired);
        }
        for name in gone {
            self.offsets.remove(&name);
            effects.records.push(self.offset_record(&name));
        }
        if expired > 0 {
            ctx.emit(Event::OffsetsExpired {
                group: self.id.clone(),
                count: expired,
                minutes: settings.offsets_retention_minutes,
            });
        }
        if self.offsets.is_empty() && self.generation > 0 && self.state_name() == "Empty" && ctx.due_on(check_from(0)) {
            self.forget_protocol(effects);
            ctx.emit(Event::GroupDeleted { group: self.id.clone() });
            ctx.observe(Observation::GroupDeleted { group: self.id.clone() });
        }
    }
}
