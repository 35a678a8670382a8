//! What a group is under either protocol: its members, what each is assigned and owns, and its committed offsets.

use std::rc::Rc;

use bytes::Bytes;
use logarium_log::collections::Map;

use super::Effects;
use super::consumer::Reconciliation;
use super::offsets::Committed;
use crate::event::RebalanceCause;
use crate::{Caller, Context, KafkaError, Liveness, TopicPartition};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupState {
    Empty,
    /// A group that was empty waits until `not_before`, since members tend to start together.
    PreparingRebalance {
        deadline: Liveness,
        not_before: Option<Liveness>,
        newcomers: bool,
    },
    CompletingRebalance {
        deadline: Liveness,
    },
    Stable,
    /// Under the consumer protocol the group has no phases: each member has its own.
    /// `metadata_hash` stands for the topics and partition counts that the assignment was made for.
    ConsumerProtocol {
        metadata_hash: i64,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Member {
    pub client_id: Rc<str>,
    /// A *static* member has one. It keeps its place, and its partitions, through a restart.
    pub instance_id: Option<String>,
    pub session_timeout_ms: i32,
    pub rebalance_timeout_ms: i32,
    pub last_heard: Liveness,
    pub topics: Vec<Rc<str>>,
    /// What it is meant to read.
    pub assigned: Vec<TopicPartition>,
    /// What it has claimed and not released.
    pub owned: Vec<TopicPartition>,
    /// Classic: the assignors that it offers, best first, each with its subscription, and the leader's answer.
    pub(super) protocols: Vec<(String, Bytes)>,
    pub assignment: Bytes,
    /// Classic: its JoinGroup or SyncGroup, parked. The group's state says which.
    pub(super) waiting: Option<Caller>,
    /// Under the consumer protocol.
    pub reconciliation: Reconciliation,
}

impl Member {
    /// A member whose request is parked cannot heartbeat, and is not expected to.
    pub fn expiry(&self) -> Option<Liveness> {
        self.waiting.is_none().then(|| self.last_heard + self.session_timeout_ms.into())
    }
}

#[derive(Clone, Debug)]
pub struct Group {
    pub id: Rc<str>,
    pub state: GroupState,
    /// The consumer protocol calls it the group's epoch.
    pub generation: i32,
    pub members: Map<String, Member>,
    pub leader: Option<String>,
    /// The assignor in use.
    pub protocol: Option<String>,
    pub offsets: Map<TopicPartition, Committed>,
    /// Why the latest rebalance began.
    pub cause: Option<RebalanceCause>,
    /// When the latest generation was written. An empty group's offsets expire by it.
    pub(super) changed_at: i64,
    /// Ids that were handed out and not used yet, and when each lapses.
    pub(super) pending: Map<String, Liveness>,
}

impl Group {
    pub(super) fn new(id: Rc<str>) -> Self {
        let (members, offsets, pending, leader, protocol, cause) = Default::default();
        Self {
            id,
            state: GroupState::Empty,
            generation: 0,
            members,
            leader,
            protocol,
            offsets,
            cause,
            changed_at: 0,
            pending,
        }
    }

    /// Kafka's name for its state.
    pub fn state_name(&self) -> &'static str {
        match self.state {
            GroupState::PreparingRebalance { .. } => "PreparingRebalance",
            GroupState::CompletingRebalance { .. } => "CompletingRebalance",
            _ if self.members.is_empty() => "Empty",
            GroupState::ConsumerProtocol { .. } if self.is_reconciling() => "Reconciling",
            _ => "Stable",
        }
    }

    pub fn uses_consumer_protocol(&self) -> bool {
        matches!(self.state, GroupState::ConsumerProtocol { .. })
    }

    /// Nothing is known of it, and nothing is stored.
    pub(super) fn is_dead(&self) -> bool {
        self.state == GroupState::Empty && self.generation == 0 && self.offsets.is_empty() && self.pending.is_empty()
    }

    /// An empty group can change its protocol, or go. Its offsets are not touched.
    pub(super) fn forget_protocol(&mut self, effects: &mut Effects) {
        if self.uses_consumer_protocol() {
            effects.records.extend(self.epoch_records(false));
        } else if self.generation > 0 {
            effects.records.push(self.classic_record(false));
        }
        (self.state, self.generation, self.protocol) = (GroupState::Empty, 0, None);
    }

    pub(super) fn static_member(&self, instance_id: Option<&str>) -> Option<&String> {
        let found = self
            .members
            .iter()
            .find(|(_, member)| instance_id.is_some() && member.instance_id.as_deref() == instance_id);
        found.map(|(id, _)| id)
    }

    /// A static member that has been replaced is told so, or the two would push each other out for ever.
    pub(super) fn member(&mut self, member_id: &str, instance_id: Option<&str>) -> Result<&mut Member, KafkaError> {
        if self.static_member(instance_id).is_some_and(|current| current != member_id) {
            return Err(KafkaError::FencedInstanceId);
        }
        self.members.get_mut(member_id).ok_or(KafkaError::UnknownMemberId)
    }

    /// Any request from a member of the current generation counts as a heartbeat.
    pub(super) fn hear_from(
        &mut self,
        now: Liveness,
        member_id: &str,
        instance_id: Option<&str>,
        generation: i32,
    ) -> Result<&mut Member, KafkaError> {
        let (current, has_own_epoch) = (self.generation, self.uses_consumer_protocol());
        let member = self.member(member_id, instance_id)?;
        match has_own_epoch {
            true if generation != member.reconciliation.epoch => return Err(KafkaError::StaleMemberEpoch),
            false if generation != current => return Err(KafkaError::IllegalGeneration),
            true => {}
            false => member.last_heard = now,
        }
        Ok(member)
    }

    /// The ids of the members that pass a test, each with the reason to give for removing it.
    pub(super) fn leavers(
        &self,
        mut test: impl FnMut(&Member) -> Option<RebalanceCause>,
    ) -> Vec<(String, RebalanceCause)> {
        self.members.iter().filter_map(|(id, member)| test(member).map(|cause| (id.clone(), cause))).collect()
    }

    pub(super) fn expired_members(&self, ctx: &mut Context) -> Vec<(String, RebalanceCause)> {
        self.leavers(|member| {
            let expired = member.expiry().is_some_and(|expiry| ctx.due(expiry));
            expired.then(|| RebalanceCause::SessionExpired(member.client_id.clone(), member.session_timeout_ms.into()))
        })
    }
}
