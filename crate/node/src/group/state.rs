//! A group: its committed offsets, and its members under one of two protocols.

use std::rc::Rc;

use logarium_log::collections::Map;

use super::classic::CONSUMERS;
use super::member::validated;
use super::offsets::Committed;
use super::records::{CLASSIC_GROUP, MEMBER, MEMBER_PROGRESS, MEMBER_TARGET, OFFSET_COMMIT, PATTERN, RecordKey};
use super::{ClassicGroup, ClassicState, ConsumerGroup, Member, PendingOffset};
use crate::coordinator::Operation;
use crate::event::RebalanceCause;
use crate::metadata::Image;
use crate::{Context, KafkaError, Liveness, Observation, TopicPartition};

#[derive(Clone, Debug)]
pub struct Group {
    pub id: Rc<str>,
    /// They outlast the members, and a change of protocol.
    pub offsets: Map<TopicPartition, Committed>,
    /// Those of open transactions, in the order of their records.
    pub pending_offsets: Vec<PendingOffset>,
    pub protocol: Protocol,
}

#[derive(Clone, Debug)]
pub enum Protocol {
    /// As in Kafka, a group that only has offsets is an empty classic one.
    Classic(ClassicGroup),
    Consumer(ConsumerGroup),
}

impl Group {
    pub(super) fn new(id: Rc<str>) -> Self {
        Self {
            protocol: Protocol::Classic(ClassicGroup::new(id.clone())),
            id,
            offsets: Map::new(),
            pending_offsets: Vec::new(),
        }
    }

    pub fn classic(&self) -> Option<&ClassicGroup> {
        if let Protocol::Classic(classic) = &self.protocol { Some(classic) } else { None }
    }

    pub fn consumer(&self) -> Option<&ConsumerGroup> {
        if let Protocol::Consumer(consumer) = &self.protocol { Some(consumer) } else { None }
    }

    pub fn uses_consumer_protocol(&self) -> bool {
        self.consumer().is_some()
    }

    /// In the order of their ids.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        let classic = self.classic().into_iter().flat_map(|group| group.members.values().map(|member| &member.common));
        let consumer =
            self.consumer().into_iter().flat_map(|group| group.members.values().map(|member| &member.common));
        classic.chain(consumer)
    }

    pub fn member_ids(&self) -> Vec<&String> {
        match &self.protocol {
            Protocol::Classic(classic) => classic.members.keys().collect(),
            Protocol::Consumer(consumer) => consumer.members.keys().collect(),
        }
    }

    pub fn member(&self, member_id: &str) -> Option<&Member> {
        match &self.protocol {
            Protocol::Classic(classic) => classic.members.get(member_id).map(|member| &member.common),
            Protocol::Consumer(consumer) => consumer.members.get(member_id).map(|member| &member.common),
        }
    }

    /// What its members are, such as `consumer` or `connect`. It is empty if it has only had offsets committed.
    pub fn protocol_type(&self) -> &str {
        self.classic().map_or(CONSUMERS, |classic| &classic.protocol_type)
    }

    pub(super) fn member_mut(&mut self, member_id: &str) -> Result<&mut Member, KafkaError> {
        let found = match &mut self.protocol {
            Protocol::Classic(classic) => classic.members.get_mut(member_id).map(|member| &mut member.common),
            Protocol::Consumer(consumer) => consumer.members.get_mut(member_id).map(|member| &mut member.common),
        };
        found.ok_or(KafkaError::UnknownMemberId)
    }

    /// A consumer group's epoch, or a classic group's generation, which is 0 until a member has joined.
    pub fn generation(&self) -> i32 {
        match &self.protocol {
            Protocol::Classic(classic) => classic.generation,
            Protocol::Consumer(consumer) => consumer.epoch,
        }
    }

    pub fn assignor(&self) -> Option<&str> {
        match &self.protocol {
            Protocol::Classic(classic) => classic.assignor.as_deref(),
            Protocol::Consumer(consumer) => Some(consumer.assignor()),
        }
    }

    /// Why the latest rebalance began.
    pub fn rebalance_cause(&self) -> Option<&RebalanceCause> {
        match &self.protocol {
            Protocol::Classic(classic) => classic.cause.as_ref(),
            Protocol::Consumer(consumer) => consumer.cause.as_ref(),
        }
    }

    /// Kafka's name for its state.
    pub fn state_name(&self) -> &'static str {
        match &self.protocol {
            Protocol::Classic(classic) => match classic.state {
                ClassicState::Empty => "Empty",
                ClassicState::PreparingRebalance { .. } => "PreparingRebalance",
                ClassicState::CompletingRebalance { .. } => "CompletingRebalance",
                ClassicState::Stable => "Stable",
            },
            Protocol::Consumer(consumer) if consumer.members.is_empty() => "Empty",
            Protocol::Consumer(consumer) if consumer.is_reconciling() => "Reconciling",
            Protocol::Consumer(_) => "Stable",
        }
    }

    /// It has no members, and no rebalance is under way.
    pub(super) fn is_empty(&self) -> bool {
        match &self.protocol {
            Protocol::Classic(classic) => classic.state == ClassicState::Empty,
            Protocol::Consumer(consumer) => consumer.members.is_empty(),
        }
    }

    pub(super) fn has_no_offsets(&self) -> bool {
        self.offsets.is_empty() && self.pending_offsets.is_empty()
    }

    /// Nothing is known of it, and nothing is stored.
    pub(super) fn is_dead(&self) -> bool {
        self.has_no_offsets() && self.classic().is_some_and(ClassicGroup::is_unused)
    }

    /// Removes an empty group's own records, so that it can change its protocol, or go. Its offsets are not touched.
    pub(super) fn forget_protocol(&mut self, ctx: &mut Context, operation: &mut Operation) {
        if self.is_empty() {
            ctx.observe(Observation::GroupDeleted { group: self.id.clone() });
        }
        let mut fresh = ClassicGroup::new(self.id.clone());
        match &mut self.protocol {
            Protocol::Classic(classic) => {
                operation.records.extend((classic.generation > 0).then(|| classic.tombstone()));
                // A member that has been given its id is still on its way.
                fresh.pending = std::mem::take(&mut classic.pending);
            }
            Protocol::Consumer(consumer) => consumer.write_tombstones(operation),
        }
        self.protocol = Protocol::Classic(fresh);
    }

    /// Applies one record of the log. Its key has named this group.
    pub(super) fn replay(
        &mut self,
        image: &Image,
        mut key: RecordKey,
        value: Option<&[u8]>,
        producer_id: Option<i64>,
    ) -> logarium_log::Result<()> {
        match (key.kind, value, &mut self.protocol) {
            (OFFSET_COMMIT, ..) => self.replay_offset(&mut key.rest, value, producer_id)?,
            (MEMBER | MEMBER_TARGET | MEMBER_PROGRESS, None, Protocol::Consumer(consumer)) => {
                consumer.members.remove(&key.rest.string()?);
            }
            (PATTERN, None, Protocol::Consumer(consumer)) => drop(consumer.matches.remove(&key.rest.string()?)),
            // Compaction has removed the other records of the member or the pattern.
            (MEMBER | MEMBER_TARGET | MEMBER_PROGRESS | PATTERN, None, Protocol::Classic(_)) => {}
            (_, None, protocol) => *protocol = Protocol::Classic(ClassicGroup::new(self.id.clone())),
            (CLASSIC_GROUP, Some(value), protocol) => {
                *protocol = Protocol::Classic(ClassicGroup::read(self.id.clone(), value)?)
            }
            (_, Some(value), Protocol::Consumer(consumer)) => consumer.replay(image, key, value)?,
            // A consumer group has no record of its creation: any of its records may be the first.
            (_, Some(value), protocol) => {
                let mut consumer = ConsumerGroup::new(self.id.clone());
                consumer.replay(image, key, value)?;
                *protocol = Protocol::Consumer(consumer);
            }
        }
        Ok(())
    }

    /// Refuses a member that has missed a rebalance, since its partitions may be another's by now.
    pub(super) fn hear_from(
        &mut self,
        now: Liveness,
        member_id: &str,
        instance_id: Option<&str>,
        generation: i32,
    ) -> Result<&Member, KafkaError> {
        match &mut self.protocol {
            Protocol::Classic(classic) => {
                let member = &mut validated(&mut classic.members, member_id, instance_id)?.common;
                if generation != classic.generation {
                    return Err(KafkaError::IllegalGeneration);
                }
                // Under the classic protocol, any request counts as a heartbeat.
                member.last_heard = now;
                Ok(member)
            }
            Protocol::Consumer(consumer) => {
                let member = validated(&mut consumer.members, member_id, instance_id)?;
                match (generation == member.progress.epoch, &member.classic) {
                    (true, _) => Ok(&member.common),
                    (false, Some(_)) => Err(KafkaError::IllegalGeneration),
                    (false, None) => Err(KafkaError::StaleMemberEpoch),
                }
            }
        }
    }
}
