//! OffsetCommit, OffsetFetch and the expiry of offsets. A committed offset is the *next* one to read.
//! Kafka's counterpart is `OffsetMetadataManager`.

use kafka_protocol::messages::offset_commit_response::{OffsetCommitResponsePartition, OffsetCommitResponseTopic};
use kafka_protocol::messages::offset_fetch_response::{OffsetFetchResponsePartition, OffsetFetchResponseTopic};
use kafka_protocol::messages::{
    OffsetCommitRequest, OffsetCommitResponse, OffsetFetchRequest, OffsetFetchResponse, TopicName,
};
use logarium_log::units::MINUTE;

use super::records::{OFFSET_COMMIT, expect_version, start_key};
use super::{ClassicState, Group, Member, NOT_THE_OWNER, Protocol};
use crate::coordinator::{CoordinatorRecord, Operation};
use crate::message::{by_topic, code, text};
use crate::metadata::Image;
use crate::schema::{Decoder, Encoder};
use crate::settings::BrokerSettings;
use crate::{Caller, Context, Event, KafkaError, TopicPartition, Uuid};

const RECORD_VERSION: i16 = 4;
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

impl Committed {
    /// As a member asks for it now. `leader_epoch` is that of the last record that it has read.
    pub(super) fn checked(
        ctx: &Context,
        image: &Image,
        name: &TopicPartition,
        (offset, leader_epoch): (i64, i32),
        metadata: Option<&str>,
    ) -> Result<Self, KafkaError> {
        let metadata = metadata.unwrap_or_default();
        if image.partition(name).is_none() {
            return Err(KafkaError::UnknownTopicOrPartition);
        }
        if metadata.len() > MAX_METADATA_BYTES {
            return Err(KafkaError::OffsetMetadataTooLarge);
        }
        let topic_id = image.topics[&name.topic].id;
        Ok(Self { offset, leader_epoch, metadata: metadata.into(), at: ctx.now.calendar, topic_id })
    }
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
        operation: &mut Operation,
        caller: &Caller,
        request: &OffsetCommitRequest,
    ) -> Result<(), KafkaError> {
        let generation = request.generation_id_or_member_epoch;
        if generation >= 0 && self.is_dead() {
            return Err(KafkaError::IllegalGeneration);
        }
        let mut only_these = None;
        // An empty group takes commits from anyone. That is how a tool resets its offsets.
        if generation >= 0 || !self.is_empty() {
            let names = request.topics.iter().flat_map(|topic| {
                topic.partitions.iter().map(|asked| TopicPartition::new(&topic.name, asked.partition_index))
            });
            let identity = (request.member_id.as_str(), request.group_instance_id.as_deref());
            let member = self.committer(ctx, identity, generation, &names.collect::<Vec<_>>())?;
            only_these = operation.settings.commit_requires_ownership.then(|| member.owned.clone());
        }
        // The member has the new generation, but does not know its partitions in it yet.
        if self.classic().is_some_and(|classic| matches!(classic.state, ClassicState::CompletingRebalance { .. })) {
            return Err(KafkaError::RebalanceInProgress);
        }
        let mut response = commit_response(request);
        for (topic, answers) in request.topics.iter().zip(&mut response.topics) {
            for (asked, answer) in topic.partitions.iter().zip(&mut answers.partitions) {
                let name = TopicPartition::new(&topic.name, asked.partition_index);
                let position = (asked.committed_offset, asked.committed_leader_epoch);
                let outcome =
                    Committed::checked(ctx, operation.image, &name, position, asked.committed_metadata.as_deref())
                        .and_then(|committed| self.commit_one(ctx, operation, name, committed, only_these.as_deref()));
                answer.error_code = code(&outcome);
            }
        }
        operation.reply_after_commit(caller.clone(), response);
        Ok(())
    }

    pub(super) fn committer(
        &mut self,
        ctx: &Context,
        (member_id, instance_id): (&str, Option<&str>),
        mut generation: i32,
        names: &[TopicPartition],
    ) -> Result<&Member, KafkaError> {
        if let Some(member) = self.consumer().and_then(|consumer| consumer.members.get(member_id))
            && names.iter().all(|name| member.may_commit(generation, name))
        {
            generation = member.progress.epoch;
        }
        self.hear_from(ctx.now.live, member_id, instance_id, generation)
    }

    fn commit_one(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        name: TopicPartition,
        committed: Committed,
        only_these: Option<&[TopicPartition]>,
    ) -> Result<(), KafkaError> {
        if only_these.is_some_and(|owned| !owned.contains(&name)) {
            return Err(NOT_THE_OWNER);
        }
        ctx.emit(Event::OffsetCommitted { group: self.id.clone(), partition: name.clone(), offset: committed.offset });
        self.write_offset(operation, name, Some(committed));
        Ok(())
    }

    /// `None` removes the offset.
    pub(super) fn write_offset(
        &mut self,
        operation: &mut Operation,
        name: TopicPartition,
        committed: Option<Committed>,
    ) {
        operation.records.push(self.offset_record(&name, committed.as_ref()));
        self.set_offset(name, committed);
    }

    fn set_offset(&mut self, name: TopicPartition, committed: Option<Committed>) {
        match committed {
            Some(committed) => {
                self.supersede_pending(&name, self.pending_offsets.len());
                self.offsets.insert(name, committed);
            }
            None => {
                self.pending_offsets.retain(|pending| pending.partition != name);
                self.offsets.remove(&name);
            }
        }
    }

    pub(super) fn fetch_offsets(&self, request: &OffsetFetchRequest) -> OffsetFetchResponse {
        let asked: Vec<(TopicName, Vec<i32>)> = match &request.topics {
            Some(topics) => topics.iter().map(|topic| (topic.name.clone(), topic.partition_indexes.clone())).collect(),
            None => by_topic(self.offsets.keys().map(|name| (text(&name.topic), name.partition))).collect(),
        };
        let topics = asked.into_iter().map(|(topic, indexes)| {
            let partitions = indexes.iter().map(|index| {
                let name = TopicPartition::new(&topic, *index);
                // The partition's last owner may be about to commit. Starting from the older offset would process its
                // records a second time, so the new owner must wait (KIP-447).
                let is_unstable = request.require_stable && self.has_pending_offset(&name);
                let committed = self.offsets.get(&name).filter(|_| !is_unstable);
                OffsetFetchResponsePartition::default()
                    .with_error_code(if is_unstable { KafkaError::UnstableOffsetCommit.code() } else { 0 })
                    .with_partition_index(*index)
                    .with_committed_offset(committed.map_or(-1, |committed| committed.offset))
                    .with_metadata(Some(text(committed.map_or("", |committed| &committed.metadata))))
                    .with_committed_leader_epoch(committed.map_or(-1, |committed| committed.leader_epoch))
            });
            OffsetFetchResponseTopic::default().with_name(topic.clone()).with_partitions(partitions.collect())
        });
        OffsetFetchResponse::default().with_topics(topics.collect())
    }

    /// An offset lasts while the group reads its topic, so that a quiet partition does not lose it. An empty classic
    /// group's all count from when it emptied (KIP-211), and a consumer group's each from its last commit.
    pub fn offset_expiry(&self, name: &TopicPartition, settings: &BrokerSettings) -> Option<i64> {
        let committed_at = self.offsets.get(name)?.at;
        if self.is_subscribed_to(name) || self.has_pending_offset(name) {
            return None;
        }
        let since = match &self.protocol {
            Protocol::Classic(classic) => match classic.state {
                ClassicState::Empty if classic.generation > 0 => classic.changed_at,
                ClassicState::Empty => committed_at,
                ClassicState::Stable if classic.has_consumers() => committed_at,
                // The subscriptions are not known.
                _ => return None,
            },
            Protocol::Consumer(_) => committed_at,
        };
        Some(since.saturating_add(settings.offsets_retention_minutes.saturating_mul(MINUTE)))
    }

    /// Java's consumer commits every few seconds until it dies, moved or not, and expiry counts from its last commit. A
    /// simulated one's unchanged commits are skipped in a jump, so the last of them is made up for here.
    pub(super) fn write_skipped_commits(&mut self, ctx: &Context, operation: &mut Operation) {
        let Protocol::Consumer(consumer) = &mut self.protocol else { return };
        for (partitions, last_heard) in std::mem::take(&mut consumer.departed) {
            let last_heard_at = ctx.now.calendar - (ctx.now.live - last_heard);
            for name in partitions {
                if let Some(old) = self.offsets.get(&name).filter(|old| old.at + MINUTE < last_heard_at).cloned() {
                    self.write_offset(operation, name, Some(Committed { at: last_heard_at, ..old }));
                }
            }
        }
    }

    /// `check_from` gives the first periodic check at or after a time.
    pub(super) fn drop_old_offsets(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        check_from: &dyn Fn(i64) -> i64,
    ) {
        let mut gone = Vec::new();
        let mut expired = 0;
        let mut place = 0;
        while let Some((name, committed)) = self.offsets.entry_at(place) {
            place += 1;
            // A new topic of the same name must not inherit the old one's offsets.
            let is_topic_deleted = !operation.image.topic_names.contains_key(&committed.topic_id);
            if !is_topic_deleted && self.is_subscribed_to(name) {
                // This runs in every turn, and one answer holds for all the partitions of a topic that is being read.
                let after_topic = TopicPartition { topic: name.topic.clone(), partition: i32::MAX };
                place = self.offsets.place_of(&after_topic).unwrap_or_else(|place| place).max(place);
                continue;
            }
            let expiry = self.offset_expiry(name, operation.settings);
            let has_expired = expiry.is_some_and(|expiry| ctx.due_on(check_from(expiry)));
            if has_expired || is_topic_deleted {
                gone.push(name.clone());
            }
            expired += usize::from(has_expired);
        }
        for name in gone {
            self.write_offset(operation, name, None);
        }
        if expired > 0 {
            let minutes = operation.settings.offsets_retention_minutes;
            ctx.emit(Event::OffsetsExpired { group: self.id.clone(), count: expired, minutes });
        }
        // With neither members nor offsets, nothing of a group is worth keeping.
        if self.has_no_offsets() && self.generation() > 0 && self.is_empty() && ctx.due_on(check_from(0)) {
            self.forget_protocol(ctx, operation);
            ctx.emit(Event::GroupDeleted { group: self.id.clone() });
        }
    }

    fn is_subscribed_to(&self, name: &TopicPartition) -> bool {
        self.members().any(|member| member.topics.contains(&name.topic))
    }

    /// Without an offset, it is a tombstone.
    pub(super) fn offset_record(&self, name: &TopicPartition, committed: Option<&Committed>) -> CoordinatorRecord {
        let value = committed.map(|committed| {
            let mut out = Encoder::flexible();
            out.i16(RECORD_VERSION).i64(committed.offset).i32(committed.leader_epoch);
            out.string(&committed.metadata).i64(committed.at);
            out.tags(&[Some(committed.topic_id.as_bytes().into())]).finish()
        });
        (start_key(OFFSET_COMMIT, &self.id).string(&name.topic).i32(name.partition).finish(), value)
    }

    pub(super) fn replay_offset(
        &mut self,
        key: &mut Decoder,
        value: Option<&[u8]>,
        producer_id: Option<i64>,
    ) -> logarium_log::Result<()> {
        let name = TopicPartition::new(&key.string()?, key.reader.i32()?);
        let Some(value) = value else {
            self.set_offset(name, None);
            return Ok(());
        };
        let from = &mut Decoder::flexible(value);
        expect_version(from, RECORD_VERSION)?;
        let mut committed = Committed {
            offset: from.reader.i64()?,
            leader_epoch: from.reader.i32()?,
            metadata: from.string()?,
            at: from.reader.i64()?,
            topic_id: Uuid::nil(),
        };
        from.tags(|_, field| field.uuid().map(|id| committed.topic_id = id))?;
        match producer_id {
            Some(producer_id) => self.add_pending_offset(producer_id, name, committed),
            None => self.set_offset(name, Some(committed)),
        }
        Ok(())
    }
}
