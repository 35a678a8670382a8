//! The classic group protocol. Kafka's counterpart is `ClassicGroup`.
//!
//! ```text
//! Empty or Stable ── a member comes or goes ──▶ PreparingRebalance ── all have joined ──▶ CompletingRebalance
//! CompletingRebalance ── the leader sends the assignment ──▶ Stable
//! ```
//!
//! The coordinator only gathers members and relays. One of them, the group's leader, computes the assignment.

use bytes::Bytes;
use kafka_protocol::messages::*;

use super::{Effects, Group, GroupState, Member, decode_assignment, decode_subscription, with_error};
use crate::event::RebalanceCause;
use crate::message::{code, text};
use crate::settings::BrokerSettings;
use crate::{Caller, Context, Event, KafkaError, Liveness, Purpose};

impl Member {
    pub fn subscription(&self, protocol: &str) -> Option<&Bytes> {
        self.protocols.iter().find(|(name, _)| name == protocol).map(|(_, subscription)| subscription)
    }
}

impl Group {
    pub(super) fn join(
        &mut self,
        ctx: &mut Context,
        effects: &mut Effects,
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
        // Members of the consumer protocol offer nothing, so the two kinds never mix.
        let (_, offer) =
            protocols.iter().find(|(name, _)| self.all_offer(name)).ok_or(KafkaError::InconsistentGroupProtocol)?;
        if self.uses_consumer_protocol() {
            self.forget_protocol(effects);
        }
        let (subscription, instance_id) = (decode_subscription(offer), request.group_instance_id.as_deref());
        let (mut id, mut replaces) = (request.member_id.to_string(), false);
        if id.is_empty() {
            id = format!("{}-{}", instance_id.unwrap_or(&caller.client_id), ctx.random.of(Purpose::Ids).uuid());
            replaces = self.replace_static_member(ctx, instance_id, &id);
            if !replaces {
                self.pending.insert(id.clone(), ctx.now.live + session_ms);
            }
            // The id comes first, so that a client that gives up and retries leaves no phantom member behind.
            if instance_id.is_none() {
                let response = JoinGroupResponse::default().with_member_id(text(&id));
                ctx.reply(caller.clone(), with_error(response.into(), KafkaError::MemberIdRequired));
                return Ok(());
            }
        }
        let is_new = self.pending.remove(&id).is_some();
        if is_new {
            self.members.insert(id.clone(), Member { instance_id: instance_id.map(Into::into), ..Member::default() });
            // The first to join leads.
            self.leader.get_or_insert_with(|| id.clone());
        }
        let member = self.member(&id, instance_id)?;
        let unchanged = member.protocols == protocols;
        (member.client_id, member.protocols, member.last_heard) = (caller.client_id.clone(), protocols, ctx.now.live);
        (member.session_timeout_ms, member.rebalance_timeout_ms) =
            (request.session_timeout_ms, request.rebalance_timeout_ms);
        member.owned.retain(|name| subscription.owned.contains(name));
        member.topics = subscription.topics;
        if replaces && self.state == GroupState::Stable && self.elect_protocol() == self.protocol {
            // The new process goes on in the old one's place. Even if it leads, it has nothing to assign.
            effects.records.push(self.classic_record(true));
            effects
                .after_commit
                .push((caller.clone(), self.join_response(&id).with_skip_assignment(self.leader == Some(id)).into()));
            return Ok(());
        }
        // A member that only missed its answer gets it again. A stable group's leader rejoins to ask for a new plan.
        let repeats = match self.state {
            GroupState::CompletingRebalance { .. } => unchanged && !replaces,
            GroupState::Stable => unchanged && !replaces && self.leader.as_ref() != Some(&id),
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

    /// Gives a known static member a new id, which fences the process that had the old one.
    fn replace_static_member(&mut self, ctx: &mut Context, instance_id: Option<&str>, new_id: &str) -> bool {
        let Some(old_id) = self.static_member(instance_id).cloned() else { return false };
        let Some(mut member) = self.members.remove(&old_id) else { return false };
        refuse(ctx, self.state, &mut member, KafkaError::FencedInstanceId);
        ctx.emit(Event::StaticMemberReturned {
            group: self.id.clone(),
            instance_id: instance_id.unwrap_or_default().into(),
        });
        self.members.insert(new_id.into(), member);
        if self.leader == Some(old_id) {
            self.leader = Some(new_id.into());
        }
        true
    }

    fn all_offer(&self, protocol: &str) -> bool {
        self.members.values().all(|member| member.subscription(protocol).is_some())
    }

    /// Each member votes for the first assignor on its list that all offer.
    fn elect_protocol(&self) -> Option<String> {
        let votes =
            self.members.values().filter_map(|member| member.protocols.iter().find(|(name, _)| self.all_offer(name)));
        let votes: Vec<_> = votes.map(|(name, _)| name).collect();
        votes.iter().max_by_key(|name| votes.iter().filter(|vote| vote == name).count()).map(|name| name.to_string())
    }

    fn rebalance_deadline(&self, now: Liveness) -> Liveness {
        now + self.members.values().map(|member| member.rebalance_timeout_ms).max().unwrap_or(0).into()
    }

    fn begin_rebalance(&mut self, ctx: &mut Context, cause: RebalanceCause, initial_delay_ms: i64) {
        if let GroupState::PreparingRebalance { newcomers, .. } = &mut self.state {
            *newcomers |= matches!(cause, RebalanceCause::Joined(_));
            // The others rejoin because they were told to.
            if matches!(cause, RebalanceCause::Rejoined(_)) {
                return;
            }
        } else {
            self.refuse_waiting(ctx, KafkaError::RebalanceInProgress);
            let not_before = (self.state == GroupState::Empty).then_some(ctx.now.live + initial_delay_ms);
            let deadline = self.rebalance_deadline(ctx.now.live);
            (self.state, self.cause) =
                (GroupState::PreparingRebalance { deadline, not_before, newcomers: false }, Some(cause.clone()));
        }
        ctx.emit(Event::Rebalancing { group: self.id.clone(), cause });
    }

    pub(super) fn refuse_waiting(&mut self, ctx: &mut Context, error: KafkaError) {
        self.members.values_mut().for_each(|member| refuse(ctx, self.state, member, error));
    }

    fn join_response(&self, member_id: &str) -> JoinGroupResponse {
        let (leader, protocol) =
            (self.leader.as_deref().unwrap_or_default(), self.protocol.as_deref().unwrap_or_default());
        let members = self.members.iter().filter(|_| member_id == leader).map(|(id, member)| {
            join_group_response::JoinGroupResponseMember::default()
                .with_member_id(text(id))
                .with_group_instance_id(member.instance_id.as_deref().map(text))
                .with_metadata(member.subscription(protocol).cloned().unwrap_or_default())
        });
        JoinGroupResponse::default()
            .with_generation_id(self.generation)
            .with_protocol_name(Some(text(protocol)))
            .with_leader(text(leader))
            .with_member_id(text(member_id))
            .with_members(members.collect())
    }

    fn complete_join(&mut self, ctx: &mut Context, effects: &mut Effects) {
        let deadline = self.rebalance_deadline(ctx.now.live);
        let mut joined = self.members.iter().filter(|(_, member)| member.waiting.is_some()).map(|(id, _)| id);
        let leader = joined.clone().find(|id| self.leader.as_ref() == Some(id)).or(joined.next()).cloned();
        // Only static members are left, and none has come. They get longer.
        if leader.is_none() && !self.members.is_empty() {
            self.state = GroupState::PreparingRebalance { deadline: deadline + 1, not_before: None, newcomers: false };
            return;
        }
        (self.generation, self.changed_at) = (self.generation + 1, ctx.now.calendar);
        (self.leader, self.protocol) = (leader, self.elect_protocol());
        if self.members.is_empty() {
            return self.settle(ctx, effects, GroupState::Empty);
        }
        self.state = GroupState::CompletingRebalance { deadline };
        let mut waiting = Vec::new();
        for (id, member) in &mut self.members {
            (member.assignment, member.assigned) = Default::default();
            if let Some(caller) = member.waiting.take() {
                member.last_heard = ctx.now.live;
                waiting.push((id.clone(), caller));
            }
        }
        waiting.into_iter().for_each(|(id, caller)| ctx.reply(caller, self.join_response(&id)));
    }

    fn settle(&mut self, ctx: &mut Context, effects: &mut Effects, state: GroupState) {
        self.state = state;
        effects.records.push(self.classic_record(true));
        ctx.emit(Event::GroupSettled {
            group: self.id.clone(),
            generation: self.generation,
            members: self.members.len(),
        });
    }

    pub(super) fn sync(
        &mut self,
        ctx: &mut Context,
        effects: &mut Effects,
        caller: &Caller,
        request: &SyncGroupRequest,
    ) -> Result<(), KafkaError> {
        let state = self.state;
        let member = self.hear_from(
            ctx.now.live,
            &request.member_id,
            request.group_instance_id.as_deref(),
            request.generation_id,
        )?;
        if !matches!(state, GroupState::CompletingRebalance { .. } | GroupState::Stable) {
            return Err(KafkaError::RebalanceInProgress);
        }
        member.waiting.replace(caller.clone()).into_iter().for_each(|earlier| ctx.hang_up(earlier));
        if state != GroupState::Stable && self.leader.as_deref() == Some(&request.member_id) {
            for (id, member) in &mut self.members {
                let given = request.assignments.iter().find(|given| given.member_id.as_str() == id);
                member.assignment = given.map(|given| given.assignment.clone()).unwrap_or_default();
                member.assigned = decode_assignment(&member.assignment);
                member.owned.retain(|name| member.assigned.contains(name));
            }
            self.settle(ctx, effects, GroupState::Stable);
        }
        let mut claims = Vec::new();
        for (id, member) in self.members.iter_mut().filter(|_| self.state == GroupState::Stable) {
            let Some(caller) = member.waiting.take() else { continue };
            member.last_heard = ctx.now.live;
            effects
                .after_commit
                .push((caller, SyncGroupResponse::default().with_assignment(member.assignment.clone()).into()));
            claims.extend(member.assigned.iter().map(|name| (id.clone(), name.clone())));
        }
        // If the leader gave a partition to two members, the first to collect it owns it.
        for (id, name) in claims {
            self.claim(&id, &name).ok();
        }
        Ok(())
    }

    /// The error in a heartbeat's answer is how a member learns that it must rejoin.
    pub(super) fn heartbeat(&mut self, ctx: &mut Context, request: &HeartbeatRequest) -> Result<(), KafkaError> {
        self.hear_from(ctx.now.live, &request.member_id, request.group_instance_id.as_deref(), request.generation_id)?;
        if matches!(self.state, GroupState::PreparingRebalance { .. }) {
            return Err(KafkaError::RebalanceInProgress);
        }
        self.change_ownership(ctx, request)
    }

    /// Each member has an outcome of its own.
    pub(super) fn leave(&mut self, ctx: &mut Context, request: &LeaveGroupRequest) -> LeaveGroupResponse {
        let members = request.members.iter().map(|leaving| {
            leave_group_response::MemberResponse::default()
                .with_member_id(leaving.member_id.clone())
                .with_group_instance_id(leaving.group_instance_id.clone())
                .with_error_code(code(&self.let_go(ctx, &leaving.member_id, leaving.group_instance_id.as_deref())))
        });
        LeaveGroupResponse::default().with_members(members.collect())
    }

    fn let_go(&mut self, ctx: &mut Context, member_id: &str, instance_id: Option<&str>) -> Result<(), KafkaError> {
        if self.uses_consumer_protocol() {
            return Err(KafkaError::UnknownMemberId);
        }
        // A tool names a static member by its instance id alone.
        let id = self.static_member(instance_id).filter(|_| member_id.is_empty()).cloned().unwrap_or(member_id.into());
        let client = self.member(&id, instance_id)?.client_id.clone();
        self.remove(ctx, vec![(id, RebalanceCause::Left(client))]);
        Ok(())
    }

    fn remove(&mut self, ctx: &mut Context, leavers: Vec<(String, RebalanceCause)>) {
        for (id, cause) in leavers {
            self.members
                .remove(&id)
                .and_then(|member| member.waiting)
                .into_iter()
                .for_each(|caller| ctx.hang_up(caller));
            self.begin_rebalance(ctx, cause, 0);
        }
    }

    /// The members that a rebalance is waiting for.
    pub fn stragglers(&self) -> impl Iterator<Item = &Member> {
        self.members.values().filter(|member| member.waiting.is_none())
    }

    pub(super) fn poll_classic(&mut self, ctx: &mut Context, effects: &mut Effects, settings: &BrokerSettings) {
        self.pending.retain(|_, lapses| !ctx.due(*lapses));
        let expired = self.expired_members(ctx);
        self.remove(ctx, expired);
        let (GroupState::PreparingRebalance { deadline, .. } | GroupState::CompletingRebalance { deadline }) =
            self.state
        else {
            return;
        };
        ctx.busy();
        let overdue = ctx.due(deadline);
        if overdue {
            // A static member that does not join keeps its place until its session ends.
            let spares_static = matches!(self.state, GroupState::PreparingRebalance { .. });
            let late = |member: &Member| member.waiting.is_none() && !(spares_static && member.instance_id.is_some());
            let late = self.leavers(|member| late(member).then(|| RebalanceCause::TooSlow(member.client_id.clone())));
            self.remove(ctx, late);
        }
        let GroupState::PreparingRebalance { deadline, not_before, newcomers } = &mut self.state else { return };
        let overdue = ctx.due(*deadline);
        if let Some(time) = not_before.filter(|_| !overdue) {
            if ctx.due(time) {
                *not_before = std::mem::take(newcomers).then_some(time + settings.initial_rebalance_delay_ms);
            }
        } else if overdue || (self.stragglers().next().is_none() && self.pending.is_empty()) {
            self.complete_join(ctx, effects);
        }
    }
}

/// Answers a member's parked request, if it has one, with an error.
fn refuse(ctx: &mut Context, state: GroupState, member: &mut Member, error: KafkaError) {
    let Some(caller) = member.waiting.take() else { return };
    member.last_heard = ctx.now.live;
    let joining = matches!(state, GroupState::PreparingRebalance { .. });
    let response = if joining { JoinGroupResponse::default().into() } else { SyncGroupResponse::default().into() };
    ctx.reply(caller, with_error(response, error));
}
