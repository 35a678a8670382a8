//! Members that speak the classic protocol, in a group that has the consumer protocol (KIP-848).
//!
//! Such a member believes that it is a follower in a classic group. Its JoinGroup does what a ConsumerGroupHeartbeat
//! would, and is answered at once. Its generation is its member epoch. SyncGroup hands it what it has been granted, and
//! its Heartbeat tells it to rejoin whenever it has a step to take.

use kafka_protocol::messages::{JoinGroupRequest, JoinGroupResponse, SyncGroupRequest};

use super::blobs::encode_assignment_for;
use super::classic::{CONSUMERS, Offers, check_protocol, offers_in, sync_response};
use super::consumer::ConsumerMember;
use super::member::validated;
use super::{ConsumerGroup, decode_subscription};
use crate::coordinator::Operation;
use crate::event::RebalanceCause;
use crate::message::text;
use crate::{Caller, Context, KafkaError, Liveness, Purpose, base64_id};

/// Kafka's counterpart is `ClassicMemberMetadata`.
#[derive(Clone, Debug, Default)]
pub(super) struct ClassicSide {
    /// They are needed again if the group goes back to the classic protocol.
    pub offers: Offers,
    /// While a JoinGroup or a SyncGroup is expected of it.
    pub must_ask_by: Option<Liveness>,
}

impl ConsumerMember {
    fn tell_to_rejoin(&mut self, now: Liveness) -> Result<(), KafkaError> {
        let deadline = now + self.common.rebalance_timeout_ms.into();
        if let Some(classic) = &mut self.classic {
            classic.must_ask_by.get_or_insert(deadline);
        }
        Err(KafkaError::RebalanceInProgress)
    }
}

impl ConsumerGroup {
    pub(super) fn has_only_classic_members(&self) -> bool {
        !self.members.is_empty() && self.members.values().all(|member| member.classic.is_some())
    }

    fn all_classic_members_offer(&self, assignor: &str) -> bool {
        let mut sides = self.members.values().filter_map(|member| member.classic.as_ref());
        sides.all(|classic| classic.offers.iter().any(|(name, _)| name == assignor))
    }

    pub(super) fn classic_join(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        caller: &Caller,
        request: &JoinGroupRequest,
    ) -> Result<(), KafkaError> {
        let offers = offers_in(request);
        let shares_an_assignor = offers.iter().any(|(assignor, _)| self.all_classic_members_offer(assignor));
        if request.protocol_type.as_str() != CONSUMERS || !shares_an_assignor {
            return Err(KafkaError::InconsistentGroupProtocol);
        }
        let instance_id = request.group_instance_id.as_deref();
        let is_unknown = request.member_id.is_empty();
        let id =
            &if is_unknown { base64_id(ctx.random.of(Purpose::Ids).uuid()) } else { request.member_id.to_string() };
        let mut response = JoinGroupResponse::default().with_member_id(text(id));
        if is_unknown && instance_id.is_none() {
            ctx.reply(caller.clone(), response.with_error_code(KafkaError::MemberIdRequired.code()));
            return Ok(());
        }
        // A static member that has an id must be the one that the group knows.
        let may_be_new = is_unknown || instance_id.is_none();
        let is_new = may_be_new && self.admit(ctx, operation, id, instance_id, true)?;

        let (assignor, subscription) = (offers[0].0.clone(), decode_subscription(&offers[0].1));
        let member = validated(&mut self.members, id, instance_id)?;
        let has_resubscribed = member.named_topics != subscription.topics || member.pattern.is_some();
        member.named_topics = subscription.topics;
        member.pattern = None;
        member.commits_automatically = false;
        member.common.client_id = caller.client_id.clone();
        member.common.last_heard = ctx.now.live;
        member.common.session_timeout_ms = request.session_timeout_ms;
        member.common.rebalance_timeout_ms = request.rebalance_timeout_ms;
        let must_ask_by = Some(ctx.now.live + request.rebalance_timeout_ms.into());
        member.classic = Some(ClassicSide { offers, must_ask_by });
        operation.records.push(self.member_record(id));

        if is_new {
            self.new_epoch(ctx, operation, RebalanceCause::Joined(caller.client_id.clone()));
        } else if has_resubscribed {
            self.new_epoch(ctx, operation, RebalanceCause::Rejoined(caller.client_id.clone()));
        }
        self.follow_topics(ctx, operation);
        self.reconcile(ctx, operation, id, Some(subscription.owned));

        // It is told of no leader, so it does not assign.
        response.generation_id = self.members[id].progress.epoch;
        response.protocol_type = Some(text(CONSUMERS));
        response.protocol_name = Some(text(&assignor));
        operation.reply_after_commit(caller.clone(), response);
        Ok(())
    }

    /// The member is known to have named its own epoch.
    pub(super) fn classic_sync(
        &mut self,
        ctx: &Context,
        operation: &mut Operation,
        caller: &Caller,
        request: &SyncGroupRequest,
    ) -> Result<(), KafkaError> {
        let member = validated(&mut self.members, &request.member_id, None)?;
        let first_offer = member.classic.as_ref().and_then(|classic| classic.offers.first());
        let (assignor, subscription) = first_offer.cloned().ok_or(KafkaError::UnknownMemberId)?;
        check_protocol(request, CONSUMERS, &assignor)?;
        // One that must revoke stays in its old epoch until it has. This answer is how it learns what to give up.
        if member.progress.epoch < self.epoch && member.progress.revoking.is_empty() {
            return member.tell_to_rejoin(ctx.now.live);
        }
        member.classic.iter_mut().for_each(|classic| classic.must_ask_by = None);
        member.common.last_heard = ctx.now.live;
        member.common.owned = member.progress.granted.clone();
        let assignment = encode_assignment_for(&subscription, &member.progress.granted);
        operation.reply_after_commit(caller.clone(), sync_response(CONSUMERS, &assignor, assignment));
        Ok(())
    }

    /// The member is known to have named its own epoch.
    pub(super) fn classic_heartbeat(&mut self, now: Liveness, member_id: &str) -> Result<(), KafkaError> {
        let member = self.members.get(member_id).filter(|member| member.classic.is_some());
        let ConsumerMember { common, progress, .. } = member.ok_or(KafkaError::UnknownMemberId)?;
        // It rejoins for the rest of its target only once all of that is free, since each rejoin costs it a pause.
        let missing: Vec<_> = common.assigned.iter().filter(|name| !progress.granted.contains(name)).collect();
        let is_held = |name| self.members.values().any(|other| other.progress.holds(name));
        let can_complete = !missing.is_empty() && !missing.into_iter().any(is_held);
        let must_rejoin = progress.epoch < self.epoch || !progress.revoking.is_empty() || can_complete;

        let member = validated(&mut self.members, member_id, None)?;
        member.common.last_heard = now;
        if must_rejoin { member.tell_to_rejoin(now) } else { Ok(()) }
    }
}
