//! The classic group protocol. Kafka's counterpart is `ClassicGroup`.
//!
//! ```text
//! Empty or Stable ── a member comes or goes ──▶ PreparingRebalance ── all have joined ──▶ CompletingRebalance
//! CompletingRebalance ── the leader sends the assignment ──▶ Stable
//! ```
//!
//! The coordinator only gathers members and relays. One of them, the group's leader, computes the assignment. So the
//! coordinator parks each JoinGroup until all have joined, and each SyncGroup until the leader has sent its own.

use std::rc::Rc;

use bytes::Bytes;
use kafka_protocol::messages::*;
use logarium_log::collections::Map;

use super::member::{Members, ProtocolMember, Removal, expired, static_member_id, too_slow, validated};
use super::{Member, decode_assignment, decode_subscription};
use crate::coordinator::Operation;
use crate::event::RebalanceCause;
use crate::message::text;
use crate::{Caller, Context, Event, KafkaError, Liveness, Purpose};

/// The protocol type of consumers. Kafka Connect's workers, for one, have another, and blobs of their own.
pub(super) const CONSUMERS: &str = "consumer";

/// The assignors that a member offers, best first, each with its subscription.
pub(super) type Offers = Vec<(String, Bytes)>;

pub(super) fn offers_in(request: &JoinGroupRequest) -> Offers {
    request.protocols.iter().map(|offer| (offer.name.to_string(), offer.metadata.clone())).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassicState {
    Empty,
    PreparingRebalance {
        deadline: Liveness,
        /// A group that was empty waits until then, since members tend to start together (KIP-134).
        not_before: Option<Liveness>,
        /// Another member came during that wait, so it is extended.
        has_newcomers: bool,
    },
    CompletingRebalance {
        deadline: Liveness,
    },
    Stable,
}

#[derive(Clone, Debug)]
pub struct ClassicGroup {
    pub(super) id: Rc<str>,
    pub state: ClassicState,
    /// The first member decides it. It is empty in a group that has only had offsets committed.
    pub(super) protocol_type: String,
    /// It goes up with each rebalance, which fences the members that missed it.
    pub generation: i32,
    pub(super) members: Members<ClassicMember>,
    pub leader_id: Option<String>,
    /// Kafka's messages call it the group's *protocol*.
    pub(super) assignor: Option<String>,
    pub(super) cause: Option<RebalanceCause>,
    /// When the latest generation began. An empty group's offsets expire by it.
    pub(super) changed_at: i64,
    /// Member ids that were handed out and not used yet, and when each lapses.
    pub(super) pending: Map<String, Liveness>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ClassicMember {
    pub common: Member,
    pub offers: Offers,
    /// As the leader sent it.
    pub assignment: Bytes,
}

impl ProtocolMember for ClassicMember {
    fn common(&self) -> &Member {
        &self.common
    }
}

impl ClassicMember {
    pub fn subscription(&self, assignor: &str) -> Option<&Bytes> {
        self.offers.iter().find(|(name, _)| name == assignor).map(|(_, subscription)| subscription)
    }

    /// A member has one request parked at most. It has given up on an earlier one.
    fn park(&mut self, ctx: &mut Context, caller: &Caller) {
        if let Some(earlier) = self.common.parked.replace(caller.clone()) {
            ctx.hang_up(earlier);
        }
    }

    /// Its session starts again, since it could not heartbeat while it waited.
    fn unpark(&mut self, now: Liveness) -> Option<Caller> {
        let caller = self.common.parked.take()?;
        self.common.last_heard = now;
        Some(caller)
    }

    /// The group's state says whether its parked request is a JoinGroup or a SyncGroup.
    fn refuse_parked(&mut self, ctx: &mut Context, state: ClassicState, error: KafkaError) {
        let Some(caller) = self.unpark(ctx.now.live) else { return };
        if matches!(state, ClassicState::PreparingRebalance { .. }) {
            ctx.reply(caller, JoinGroupResponse::default().with_error_code(error.code()));
        } else {
            ctx.reply(caller, SyncGroupResponse::default().with_error_code(error.code()));
        }
    }
}

/// A member may repeat what its JoinGroup was answered, so that a proxy need not remember it (KIP-559).
pub(super) fn check_protocol(
    request: &SyncGroupRequest,
    protocol_type: &str,
    assignor: &str,
) -> Result<(), KafkaError> {
    let agrees = request.protocol_type.as_deref().is_none_or(|given| given == protocol_type)
        && request.protocol_name.as_deref().is_none_or(|given| given == assignor);
    if agrees { Ok(()) } else { Err(KafkaError::InconsistentGroupProtocol) }
}

pub(super) fn sync_response(protocol_type: &str, assignor: &str, assignment: Bytes) -> SyncGroupResponse {
    SyncGroupResponse::default()
        .with_protocol_type(Some(text(protocol_type)))
        .with_protocol_name(Some(text(assignor)))
        .with_assignment(assignment)
}

impl ClassicGroup {
    pub(super) fn new(id: Rc<str>) -> Self {
        Self {
            id,
            state: ClassicState::Empty,
            protocol_type: String::new(),
            generation: 0,
            members: Map::new(),
            leader_id: None,
            assignor: None,
            cause: None,
            changed_at: 0,
            pending: Map::new(),
        }
    }

    pub(super) fn is_unused(&self) -> bool {
        self.state == ClassicState::Empty && self.generation == 0 && self.pending.is_empty()
    }

    /// Only then can the coordinator read the subscriptions and assignments that it relays.
    pub(super) fn has_consumers(&self) -> bool {
        self.protocol_type == CONSUMERS
    }

    pub(super) fn is_preparing(&self) -> bool {
        matches!(self.state, ClassicState::PreparingRebalance { .. })
    }

    pub fn leader(&self) -> Option<&Member> {
        self.members.get(self.leader_id.as_ref()?).map(ClassicMember::common)
    }

    fn is_leader(&self, member_id: &str) -> bool {
        self.leader_id.as_deref() == Some(member_id)
    }

    /// The members that a rebalance is waiting for.
    pub fn stragglers(&self) -> impl Iterator<Item = &Member> {
        self.members.values().map(ClassicMember::common).filter(|member| member.parked.is_none())
    }

    pub(super) fn start_timers(&mut self, now: Liveness) {
        for member in self.members.values_mut() {
            member.common.last_heard = now;
        }
    }

    pub(super) fn join(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        caller: &Caller,
        request: &JoinGroupRequest,
    ) -> Result<(), KafkaError> {
        let protocol_type = request.protocol_type.as_str();
        if protocol_type.is_empty() || (self.state != ClassicState::Empty && protocol_type != self.protocol_type) {
            return Err(KafkaError::InconsistentGroupProtocol);
        }
        let offers = offers_in(request);
        // Whoever becomes the leader must be able to run an assignor that every member understands.
        let shared = offers.iter().find(|(assignor, _)| self.all_offer(assignor));
        let (_, blob) = shared.ok_or(KafkaError::InconsistentGroupProtocol)?;
        let subscription = decode_subscription(if protocol_type == CONSUMERS { blob } else { &[] });
        let instance_id = request.group_instance_id.as_deref();

        let mut id = request.member_id.to_string();
        let mut is_static_return = false;
        if id.is_empty() {
            id = format!("{}-{}", instance_id.unwrap_or(&caller.client_id), ctx.random.of(Purpose::Ids).uuid());
            is_static_return = self.replace_static_member(ctx, instance_id, &id);
            if !is_static_return {
                self.pending.insert(id.clone(), ctx.now.live + request.session_timeout_ms.into());
            }
            // The id comes first, so that a client that gives up and retries leaves no phantom member behind (KIP-394).
            if instance_id.is_none() {
                let response = JoinGroupResponse::default().with_error_code(KafkaError::MemberIdRequired.code());
                ctx.reply(caller.clone(), response.with_member_id(text(&id)));
                return Ok(());
            }
        }
        let is_new = self.pending.remove(&id).is_some();
        if is_new {
            self.protocol_type = protocol_type.into();
            let common = Member { instance_id: instance_id.map(Into::into), ..Member::default() };
            self.members.insert(id.clone(), ClassicMember { common, ..ClassicMember::default() });
            // The first to join leads.
            self.leader_id.get_or_insert_with(|| id.clone());
        }

        let member = validated(&mut self.members, &id, instance_id)?;
        let is_repeated = member.offers == offers && !is_static_return;
        member.offers = offers;
        member.common.client_id = caller.client_id.clone();
        member.common.last_heard = ctx.now.live;
        member.common.session_timeout_ms = request.session_timeout_ms;
        member.common.rebalance_timeout_ms = request.rebalance_timeout_ms;
        member.common.owned.retain(|name| subscription.owned.contains(name));
        member.common.topics = subscription.topics;

        if is_static_return && self.state == ClassicState::Stable && self.elect_assignor() == self.assignor {
            // The new process goes on in the old one's place. Even if it leads, it has nothing to assign (KIP-814).
            operation.records.push(self.record());
            operation
                .reply_after_commit(caller.clone(), self.join_response(&id).with_skip_assignment(self.is_leader(&id)));
            return Ok(());
        }
        // A member that only missed its answer gets it again. But a stable group's leader rejoins to ask for a new
        // assignment, as when a topic has gained partitions.
        let only_missed_answer = match self.state {
            ClassicState::CompletingRebalance { .. } => is_repeated,
            ClassicState::Stable => is_repeated && !self.is_leader(&id),
            _ => false,
        };
        if only_missed_answer {
            ctx.reply(caller.clone(), self.join_response(&id));
            return Ok(());
        }
        let client = caller.client_id.clone();
        let cause = if is_new { RebalanceCause::Joined(client) } else { RebalanceCause::Rejoined(client) };
        self.prepare_rebalance(ctx, cause, operation.settings.initial_rebalance_delay_ms);
        validated(&mut self.members, &id, None)?.park(ctx, caller);
        Ok(())
    }

    /// Gives a known static member a new id, which fences the process that had the old one.
    fn replace_static_member(&mut self, ctx: &mut Context, instance_id: Option<&str>, new_id: &str) -> bool {
        let Some(old_id) = static_member_id(&self.members, instance_id) else { return false };
        let Some(mut member) = self.members.remove(&old_id) else { return false };
        member.refuse_parked(ctx, self.state, KafkaError::FencedInstanceId);
        ctx.emit(Event::StaticMemberReturned {
            group: self.id.clone(),
            instance_id: instance_id.unwrap_or_default().into(),
        });
        self.members.insert(new_id.into(), member);
        if self.is_leader(&old_id) {
            self.leader_id = Some(new_id.into());
        }
        true
    }

    fn all_offer(&self, assignor: &str) -> bool {
        self.members.values().all(|member| member.subscription(assignor).is_some())
    }

    /// Each member votes for the first assignor on its list that all offer.
    pub(super) fn elect_assignor(&self) -> Option<String> {
        let chosen =
            self.members.values().filter_map(|member| member.offers.iter().find(|(name, _)| self.all_offer(name)));
        let votes: Vec<_> = chosen.map(|(name, _)| name).collect();
        votes.iter().max_by_key(|name| votes.iter().filter(|vote| vote == name).count()).map(|name| name.to_string())
    }

    /// A member rejoins only in a poll, so the group waits as long as the slowest may take between polls.
    fn rebalance_deadline(&self, now: Liveness) -> Liveness {
        now + self.members.values().map(|member| member.common.rebalance_timeout_ms).max().unwrap_or(0).into()
    }

    pub(super) fn prepare_rebalance(&mut self, ctx: &mut Context, cause: RebalanceCause, initial_delay_ms: i64) {
        if let ClassicState::PreparingRebalance { has_newcomers, .. } = &mut self.state {
            *has_newcomers |= matches!(cause, RebalanceCause::Joined(_));
            // The others rejoin because they were told to, which is no news.
            if matches!(cause, RebalanceCause::Rejoined(_)) {
                return;
            }
        } else {
            // Those that wait for an assignment would get one that is already out of date.
            self.refuse_parked(ctx, KafkaError::RebalanceInProgress);
            self.state = ClassicState::PreparingRebalance {
                deadline: self.rebalance_deadline(ctx.now.live),
                not_before: (self.state == ClassicState::Empty).then_some(ctx.now.live + initial_delay_ms),
                has_newcomers: false,
            };
            self.cause = Some(cause.clone());
        }
        ctx.emit(Event::Rebalancing { group: self.id.clone(), cause });
    }

    pub(super) fn refuse_parked(&mut self, ctx: &mut Context, error: KafkaError) {
        for member in self.members.values_mut() {
            member.refuse_parked(ctx, self.state, error);
        }
    }

    /// Only the leader is told of the other members, since only it assigns.
    fn join_response(&self, member_id: &str) -> JoinGroupResponse {
        let assignor = self.assignor.as_deref().unwrap_or_default();
        let mut response = JoinGroupResponse::default()
            .with_generation_id(self.generation)
            .with_protocol_type(Some(text(&self.protocol_type)))
            .with_protocol_name(Some(text(assignor)))
            .with_leader(text(self.leader_id.as_deref().unwrap_or_default()))
            .with_member_id(text(member_id));
        if self.is_leader(member_id) {
            let members = self.members.iter().map(|(id, member)| {
                join_group_response::JoinGroupResponseMember::default()
                    .with_member_id(text(id))
                    .with_group_instance_id(member.common.instance_id.as_deref().map(text))
                    .with_metadata(member.subscription(assignor).cloned().unwrap_or_default())
            });
            response.members = members.collect();
        }
        response
    }

    fn complete_join(&mut self, ctx: &mut Context, operation: &mut Operation) {
        let deadline = self.rebalance_deadline(ctx.now.live);
        let joined = || self.members.iter().filter(|(_, member)| member.common.parked.is_some()).map(|(id, _)| id);
        let leader_id = joined().find(|id| self.is_leader(id)).or(joined().next()).cloned();
        // Only static members are left, and none has come. They get longer.
        if leader_id.is_none() && !self.members.is_empty() {
            self.state =
                ClassicState::PreparingRebalance { deadline: deadline + 1, not_before: None, has_newcomers: false };
            return;
        }
        self.generation += 1;
        self.changed_at = ctx.now.calendar;
        self.leader_id = leader_id;
        self.assignor = self.elect_assignor();
        if self.members.is_empty() {
            return self.finish_rebalance(ctx, operation, ClassicState::Empty);
        }
        self.state = ClassicState::CompletingRebalance { deadline };
        let mut callers = Vec::new();
        for (id, member) in &mut self.members {
            member.assignment = Bytes::new();
            member.common.assigned = Vec::new();
            callers.extend(member.unpark(ctx.now.live).map(|caller| (id.clone(), caller)));
        }
        for (id, caller) in callers {
            ctx.reply(caller, self.join_response(&id));
        }
    }

    /// Only a finished generation is written. A new coordinator goes on from the last of those.
    fn finish_rebalance(&mut self, ctx: &mut Context, operation: &mut Operation, state: ClassicState) {
        self.state = state;
        operation.records.push(self.record());
        ctx.emit(Event::GroupSettled {
            group: self.id.clone(),
            generation: self.generation,
            members: self.members.len(),
        });
    }

    /// The member is known to be of the current generation.
    pub(super) fn sync(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        caller: &Caller,
        request: &SyncGroupRequest,
    ) -> Result<(), KafkaError> {
        check_protocol(request, &self.protocol_type, self.assignor.as_deref().unwrap_or_default())?;
        let is_completing = matches!(self.state, ClassicState::CompletingRebalance { .. });
        if !is_completing && self.state != ClassicState::Stable {
            return Err(KafkaError::RebalanceInProgress);
        }
        validated(&mut self.members, &request.member_id, None)?.park(ctx, caller);
        if is_completing && self.is_leader(&request.member_id) {
            let has_consumers = self.has_consumers();
            for (id, member) in &mut self.members {
                let given = request.assignments.iter().find(|given| given.member_id.as_str() == id);
                member.assignment = given.map(|given| given.assignment.clone()).unwrap_or_default();
                member.common.assigned = decode_assignment(if has_consumers { &member.assignment } else { &[] });
                member.common.owned.retain(|name| member.common.assigned.contains(name));
            }
            self.finish_rebalance(ctx, operation, ClassicState::Stable);
        }
        if self.state == ClassicState::Stable {
            self.hand_out_assignments(ctx, operation);
        }
        Ok(())
    }

    /// Collecting an assignment claims it. If the leader gave a partition to two members, the first to collect it owns it.
    fn hand_out_assignments(&mut self, ctx: &Context, operation: &mut Operation) {
        let mut claims = Vec::new();
        for (id, member) in &mut self.members {
            let Some(caller) = member.unpark(ctx.now.live) else { continue };
            let assignor = self.assignor.as_deref().unwrap_or_default();
            operation
                .reply_after_commit(caller, sync_response(&self.protocol_type, assignor, member.assignment.clone()));
            claims.extend(member.common.assigned.iter().map(|name| (id.clone(), name.clone())));
        }
        for (id, name) in claims {
            let is_free = self.members.values().all(|member| !member.common.owned.contains(&name));
            if is_free && let Some(member) = self.members.get_mut(&id) {
                member.common.owned.push(name);
            }
        }
    }

    pub(super) fn remove(&mut self, ctx: &mut Context, removals: Vec<Removal>) {
        for (id, cause) in removals {
            if let Some(caller) = self.members.remove(&id).and_then(|member| member.common.parked) {
                ctx.hang_up(caller);
            }
            self.prepare_rebalance(ctx, cause, 0);
        }
    }

    pub(super) fn poll(&mut self, ctx: &mut Context, operation: &mut Operation) {
        self.pending.retain(|_, lapses| !ctx.due(*lapses));
        let expired = expired(ctx, &self.members);
        self.remove(ctx, expired);
        let (ClassicState::PreparingRebalance { deadline, .. } | ClassicState::CompletingRebalance { deadline }) =
            self.state
        else {
            return;
        };
        ctx.busy();
        if ctx.due(deadline) {
            // A static member that does not join keeps its place until its session ends.
            let is_spared = |member: &Member| self.is_preparing() && member.instance_id.is_some();
            let late = too_slow(&self.members, |member| member.common.parked.is_none() && !is_spared(&member.common));
            self.remove(ctx, late);
        }
        self.maybe_complete_join(ctx, operation);
    }

    fn maybe_complete_join(&mut self, ctx: &mut Context, operation: &mut Operation) {
        let ClassicState::PreparingRebalance { deadline, not_before, has_newcomers } = &mut self.state else { return };
        if ctx.due(*deadline) {
            self.complete_join(ctx, operation);
        } else if let Some(time) = *not_before {
            if ctx.due(time) {
                *not_before = has_newcomers.then_some(time + operation.settings.initial_rebalance_delay_ms);
                *has_newcomers = false;
            }
        } else if self.stragglers().next().is_none() && self.pending.is_empty() {
            self.complete_join(ctx, operation);
        }
    }
}
