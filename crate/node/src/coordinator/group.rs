//! One group under the classic protocol. Kafka's counterpart is `ClassicGroup`.
//!
//! ```text
//! Empty or Stable ── a member comes or goes ──▶ PreparingRebalance ── all have joined ──▶ CompletingRebalance
//! CompletingRebalance ── the leader sends the assignment ──▶ Stable
//! ```
//!
//! The coordinator only gathers members and relays. One of them, the group's leader, computes the assignment.

use std::collections::BTreeMap;
use std::rc::Rc;

use bytes::Bytes;
use kafka_protocol::messages::*;

use super::offsets::Committed;
use super::records::{GroupMetadata, GroupRecord};
use super::{Effects, with_error};
use crate::event::RebalanceCause;
use crate::message::text;
use crate::settings::BrokerSettings;
use crate::{Caller, Context, Event, KafkaError, Liveness, Purpose, TopicPartition};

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
}

impl GroupState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Empty => "Empty",
            Self::PreparingRebalance { .. } => "PreparingRebalance",
            Self::CompletingRebalance { .. } => "CompletingRebalance",
            Self::Stable => "Stable",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Member {
    pub client_id: Rc<str>,
    pub session_timeout_ms: i32,
    pub rebalance_timeout_ms: i32,
    /// The assignors that it offers, best first, each with its subscription.
    pub protocols: Vec<(String, Bytes)>,
    pub assignment: Bytes,
    pub last_heard: Liveness,
    /// Its JoinGroup or SyncGroup, parked. The group's state says which.
    pub(super) waiting: Option<Caller>,
}

impl Member {
    /// A member whose request is parked cannot heartbeat, and is not expected to.
    pub fn expiry(&self) -> Option<Liveness> {
        self.waiting.is_none().then(|| self.last_heard + self.session_timeout_ms.into())
    }

    pub(super) fn subscription(&self, protocol: &str) -> Option<&Bytes> {
        self.protocols.iter().find(|(name, _)| name == protocol).map(|(_, subscription)| subscription)
    }
}

#[derive(Clone, Debug)]
pub struct Group {
    pub id: Rc<str>,
    pub state: GroupState,
    pub generation: i32,
    pub members: BTreeMap<String, Member>,
    pub leader: Option<String>,
    pub protocol: Option<String>,
    pub offsets: BTreeMap<TopicPartition, Committed>,
    /// Ids that were handed out and not used yet, and when each lapses.
    pending: BTreeMap<String, Liveness>,
}

impl Group {
    pub(super) fn new(id: Rc<str>) -> Self {
        let (members, offsets, pending) = Default::default();
        Self { id, state: GroupState::Empty, generation: 0, members, leader: None, protocol: None, offsets, pending }
    }

    pub(super) fn replay(&mut self, now: Liveness, record: GroupRecord) {
        match record {
            GroupRecord::Offset { partition, committed: Some(committed), .. } => {
                self.offsets.insert(partition, committed);
            }
            GroupRecord::Offset { partition, committed: None, .. } => {
                self.offsets.remove(&partition);
            }
            GroupRecord::Metadata(saved) => {
                self.state = if saved.members.is_empty() { GroupState::Empty } else { GroupState::Stable };
                (self.generation, self.protocol, self.leader, self.members) =
                    (saved.generation, saved.protocol, saved.leader, saved.members);
                self.members.values_mut().for_each(|member| member.last_heard = now);
            }
        }
    }

    fn to_record(&self) -> GroupRecord {
        let Self { id, generation, protocol, leader, members, .. } = self.clone();
        GroupRecord::Metadata(GroupMetadata { group: id, generation, protocol, leader, members })
    }

    pub(super) fn join(
        &mut self,
        ctx: &mut Context,
        settings: &BrokerSettings,
        caller: &Caller,
        request: &JoinGroupRequest,
    ) -> Result<(), KafkaError> {
        let session_ms = i64::from(request.session_timeout_ms);
        if !(settings.group_min_session_timeout_ms..=settings.group_max_session_timeout_ms).contains(&session_ms) {
            return Err(KafkaError::InvalidSessionTimeout);
        }
        let protocols: Vec<_> =
            request.protocols.iter().map(|offer| (offer.name.to_string(), offer.metadata.clone())).collect();
        if !protocols.iter().any(|(name, _)| self.all_offer(name)) {
            return Err(KafkaError::InconsistentGroupProtocol);
        }
        let id = request.member_id.to_string();
        if id.is_empty() {
            // The id comes first, so that a client that gives up and retries leaves no phantom member behind.
            let id = format!("{}-{}", caller.client_id, ctx.random.of(Purpose::Ids).uuid());
            let response = JoinGroupResponse::default().with_member_id(text(&id));
            ctx.reply(caller.clone(), with_error(response.into(), KafkaError::MemberIdRequired));
            self.pending.insert(id, ctx.now.live + session_ms);
            return Ok(());
        }
        let is_new = self.pending.remove(&id).is_some();
        let member = if is_new {
            self.members.entry(id.clone()).or_default()
        } else {
            self.members.get_mut(&id).ok_or(KafkaError::UnknownMemberId)?
        };
        let unchanged = member.protocols == protocols;
        (member.client_id, member.protocols, member.last_heard) = (caller.client_id.clone(), protocols, ctx.now.live);
        (member.session_timeout_ms, member.rebalance_timeout_ms) =
            (request.session_timeout_ms, request.rebalance_timeout_ms);
        // A member that only missed its answer gets it again. A stable group's leader rejoins to ask for a new plan.
        let repeats = match self.state {
            GroupState::CompletingRebalance { .. } => unchanged,
            GroupState::Stable => unchanged && self.leader.as_ref() != Some(&id),
            _ => false,
        };
        if repeats {
            ctx.reply(caller.clone(), self.join_response(&id));
            return Ok(());
        }
        let client = caller.client_id.clone();
        let cause = if is_new { RebalanceCause::Joined(client) } else { RebalanceCause::Rejoined(client) };
        self.begin_rebalance(ctx, cause, settings.initial_rebalance_delay_ms);
        if let Some(earlier) = self.members.get_mut(&id).and_then(|member| member.waiting.replace(caller.clone())) {
            ctx.hang_up(earlier);
        }
        Ok(())
    }

    fn all_offer(&self, protocol: &str) -> bool {
        self.members.values().all(|member| member.subscription(protocol).is_some())
    }

    fn rebalance_deadline(&self, now: Liveness) -> Liveness {
        now + self.members.values().map(|member| member.rebalance_timeout_ms).max().unwrap_or(0).into()
    }

    fn begin_rebalance(&mut self, ctx: &mut Context, cause: RebalanceCause, initial_delay_ms: i64) {
        if let GroupState::PreparingRebalance { newcomers, .. } = &mut self.state {
            *newcomers |= matches!(cause, RebalanceCause::Joined(_));
        } else {
            self.refuse_waiting(ctx, KafkaError::RebalanceInProgress);
            let not_before = (self.state == GroupState::Empty).then_some(ctx.now.live + initial_delay_ms);
            self.state = GroupState::PreparingRebalance {
                deadline: self.rebalance_deadline(ctx.now.live),
                not_before,
                newcomers: false,
            };
        }
        ctx.emit(Event::Rebalancing { group: self.id.clone(), cause });
    }

    pub(super) fn refuse_waiting(&mut self, ctx: &mut Context, error: KafkaError) {
        let joining = matches!(self.state, GroupState::PreparingRebalance { .. });
        for member in self.members.values_mut() {
            let Some(caller) = member.waiting.take() else { continue };
            member.last_heard = ctx.now.live;
            let response =
                if joining { JoinGroupResponse::default().into() } else { SyncGroupResponse::default().into() };
            ctx.reply(caller, with_error(response, error));
        }
    }

    fn join_response(&self, member_id: &str) -> JoinGroupResponse {
        let (leader, protocol) =
            (self.leader.as_deref().unwrap_or_default(), self.protocol.as_deref().unwrap_or_default());
        let members = self.members.iter().filter(|_| member_id == leader).map(|(id, member)| {
            let subscription = member.subscription(protocol).cloned().unwrap_or_default();
            join_group_response::JoinGroupResponseMember::default().with_member_id(text(id)).with_metadata(subscription)
        });
        JoinGroupResponse::default()
            .with_generation_id(self.generation)
            .with_protocol_name(Some(text(protocol)))
            .with_leader(text(leader))
            .with_member_id(text(member_id))
            .with_members(members.collect())
    }

    fn complete_join(&mut self, ctx: &mut Context, effects: &mut Effects) {
        self.generation += 1;
        self.leader = self
            .leader
            .take()
            .filter(|id| self.members.contains_key(id))
            .or_else(|| self.members.keys().next().cloned());
        // Each member votes for the first assignor on its list that all offer.
        let votes =
            self.members.values().filter_map(|member| member.protocols.iter().find(|(name, _)| self.all_offer(name)));
        let votes: Vec<_> = votes.map(|(name, _)| name).collect();
        self.protocol = votes
            .iter()
            .max_by_key(|name| votes.iter().filter(|vote| vote == name).count())
            .map(|name| name.to_string());
        if self.members.is_empty() {
            self.state = GroupState::Empty;
            effects.records.push(self.to_record());
            return ctx.emit(Event::GroupSettled { group: self.id.clone(), generation: self.generation, members: 0 });
        }
        self.state = GroupState::CompletingRebalance { deadline: self.rebalance_deadline(ctx.now.live) };
        let mut waiting = Vec::new();
        for (id, member) in &mut self.members {
            (member.last_heard, member.assignment) = (ctx.now.live, Bytes::new());
            waiting.extend(member.waiting.take().map(|caller| (id.clone(), caller)));
        }
        waiting.into_iter().for_each(|(id, caller)| ctx.reply(caller, self.join_response(&id)));
    }

    /// Any request from a member of the current generation counts as a heartbeat.
    pub(super) fn hear_from(
        &mut self,
        now: Liveness,
        member_id: &str,
        generation: i32,
    ) -> Result<&mut Member, KafkaError> {
        let member = self.members.get_mut(member_id).ok_or(KafkaError::UnknownMemberId)?;
        if generation != self.generation {
            return Err(KafkaError::IllegalGeneration);
        }
        member.last_heard = now;
        Ok(member)
    }

    pub(super) fn sync(
        &mut self,
        ctx: &mut Context,
        effects: &mut Effects,
        caller: &Caller,
        request: &SyncGroupRequest,
    ) -> Result<(), KafkaError> {
        let state = self.state;
        let member = self.hear_from(ctx.now.live, &request.member_id, request.generation_id)?;
        if matches!(state, GroupState::PreparingRebalance { .. }) {
            return Err(KafkaError::RebalanceInProgress);
        }
        member.waiting.replace(caller.clone()).into_iter().for_each(|earlier| ctx.hang_up(earlier));
        if state != GroupState::Stable && self.leader.as_deref() == Some(&request.member_id) {
            for given in &request.assignments {
                self.members
                    .entry(given.member_id.to_string())
                    .and_modify(|member| member.assignment = given.assignment.clone());
            }
            self.state = GroupState::Stable;
            effects.records.push(self.to_record());
            ctx.emit(Event::GroupSettled {
                group: self.id.clone(),
                generation: self.generation,
                members: self.members.len(),
            });
        }
        for member in self.members.values_mut().filter(|_| self.state == GroupState::Stable) {
            let Some(caller) = member.waiting.take() else { continue };
            member.last_heard = ctx.now.live;
            effects
                .after_commit
                .push((caller, SyncGroupResponse::default().with_assignment(member.assignment.clone()).into()));
        }
        Ok(())
    }

    /// The error in a heartbeat's answer is how a member learns that it must rejoin.
    pub(super) fn heartbeat(&mut self, ctx: &Context, request: &HeartbeatRequest) -> Result<(), KafkaError> {
        self.hear_from(ctx.now.live, &request.member_id, request.generation_id)?;
        if matches!(self.state, GroupState::PreparingRebalance { .. }) {
            Err(KafkaError::RebalanceInProgress)
        } else {
            Ok(())
        }
    }

    pub(super) fn leave(&mut self, ctx: &mut Context, request: &LeaveGroupRequest) -> Result<(), KafkaError> {
        for leaving in &request.members {
            self.remove(ctx, &leaving.member_id, |member| RebalanceCause::Left(member.client_id.clone()))
                .ok_or(KafkaError::UnknownMemberId)?;
        }
        Ok(())
    }

    fn remove(&mut self, ctx: &mut Context, id: &str, cause: fn(&Member) -> RebalanceCause) -> Option<()> {
        let member = self.members.remove(id)?;
        self.begin_rebalance(ctx, cause(&member), 0);
        member.waiting.into_iter().for_each(|caller| ctx.hang_up(caller));
        Some(())
    }

    fn remove_where(
        &mut self,
        ctx: &mut Context,
        test: impl Fn(&Member, &mut Context) -> bool,
        cause: fn(&Member) -> RebalanceCause,
    ) {
        let ids: Vec<_> =
            self.members.iter().filter(|(_, member)| test(member, ctx)).map(|(id, _)| id.clone()).collect();
        for id in ids {
            self.remove(ctx, &id, cause);
        }
    }

    pub(super) fn poll(&mut self, ctx: &mut Context, effects: &mut Effects, settings: &BrokerSettings) {
        self.pending.retain(|_, lapses| !ctx.due(*lapses));
        self.remove_where(
            ctx,
            |member, ctx| member.expiry().is_some_and(|expiry| ctx.due(expiry)),
            |member| RebalanceCause::SessionExpired(member.client_id.clone(), member.session_timeout_ms.into()),
        );
        let (GroupState::PreparingRebalance { deadline, .. } | GroupState::CompletingRebalance { deadline }) =
            self.state
        else {
            return;
        };
        ctx.busy();
        let overdue = ctx.due(deadline);
        if overdue {
            self.remove_where(
                ctx,
                |member, _| member.waiting.is_none(),
                |member| RebalanceCause::TooSlow(member.client_id.clone()),
            );
        }
        let GroupState::PreparingRebalance { not_before, newcomers, .. } = &mut self.state else { return };
        if let Some(time) = not_before.filter(|_| !overdue) {
            if ctx.due(time) {
                *not_before = std::mem::take(newcomers).then_some(time + settings.initial_rebalance_delay_ms);
            }
        } else if self.members.values().all(|member| member.waiting.is_some()) && (overdue || self.pending.is_empty()) {
            self.complete_join(ctx, effects);
        }
    }
}
