//! A member's side of the classic protocol: join, sync, heartbeat and leave.
//!
//! An *eager* member gives up all its partitions before it rejoins. A *cooperative* one keeps them, gives up only
//! those that its new assignment lacks, and then rejoins once more so that they can be handed on.

use kafka_protocol::messages::*;
use logarium_log::collections::Map;

use super::{Cluster, Consumer, Membership, Stage};
use crate::assignor::{Assignor, Subscription, rank};
use crate::group::{decode_assignment, decode_subscription, encode_assignment, encode_subscription};
use crate::message::{check, text};
use crate::{Bug, Context, KafkaError, Request};

/// What the leader needs in order to assign.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Roster {
    /// `None` if there is nothing to assign.
    assignor: Option<Assignor>,
    member_ids: Vec<String>,
    subscriptions: Vec<Subscription>,
}

impl Membership {
    /// The leader notices new partitions, and rejoins to have them assigned.
    pub(super) fn on_metadata(&mut self, cluster: &Cluster) {
        let outdated = self.planned_for.iter().any(|(topic, count)| cluster.partition_count(topic) != *count);
        if outdated && self.stage == Stage::Stable {
            self.stage = Stage::Unjoined;
        }
    }

    pub(super) fn leave_request(&self) -> Option<Request> {
        let member = leave_group_request::MemberIdentity::default().with_member_id(text(&self.member_id));
        let request = LeaveGroupRequest::default().with_group_id(text(&self.group)).with_members(vec![member]);
        self.instance_id.is_none().then(|| request.into())
    }

    pub(super) fn heartbeat_request(&self) -> HeartbeatRequest {
        HeartbeatRequest::default()
            .with_group_id(text(&self.group))
            .with_generation_id(self.generation)
            .with_member_id(text(&self.member_id))
            .with_group_instance_id(self.instance_id.as_deref().map(text))
    }
}

impl Consumer {
    pub(super) fn classic_request(&mut self, ctx: &mut Context, group: &mut Membership) -> Option<Request> {
        match group.stage.clone() {
            Stage::Unjoined | Stage::Joining if self.is_polling => Some(self.join_request(group)),
            // The leader needs the partition counts of topics that only other members read.
            Stage::Syncing(_) if self.cluster.has_unasked_interests() => None,
            Stage::Syncing(roster) => Some(self.sync_request(ctx, &roster, group)),
            _ => (group.generation >= 0 && ctx.due(group.next_heartbeat)).then(|| {
                group.next_heartbeat = ctx.now.live + self.settings.heartbeat_interval_ms;
                self.with_releases(group, group.heartbeat_request()).into()
            }),
        }
    }

    fn join_request(&mut self, group: &mut Membership) -> Request {
        let is_cooperative = self.settings.is_cooperative();
        if !is_cooperative || group.generation < 0 {
            self.cursors.clear();
        }
        group.stage = Stage::Joining;
        group.made_last_commit = false;
        group.assigned = Vec::new();
        let inherited = self.inherited.iter().map(|(name, _)| name).filter(|_| is_cooperative);
        let owned = self.cursors.keys().chain(inherited).cloned().collect();
        let subscription =
            encode_subscription(&Subscription { topics: self.topics.clone(), owned, generation: group.generation });
        let offer = |assignor: Assignor| {
            join_group_request::JoinGroupRequestProtocol::default()
                .with_name(text(assignor.name()))
                .with_metadata(subscription.clone())
        };
        JoinGroupRequest::default()
            .with_group_id(text(&group.group))
            .with_member_id(text(&group.member_id))
            .with_group_instance_id(group.instance_id.as_deref().map(text))
            .with_session_timeout_ms(self.settings.session_timeout_ms as i32)
            .with_rebalance_timeout_ms(self.settings.max_poll_interval_ms as i32)
            .with_protocol_type(text("consumer"))
            .with_protocols(self.settings.assignors().map(offer).collect())
            .into()
    }

    pub(super) fn on_joined(&mut self, group: &mut Membership, answer: &JoinGroupResponse) -> Result<(), KafkaError> {
        if check(answer.error_code) == Err(KafkaError::MemberIdRequired) {
            group.member_id = answer.member_id.to_string();
            return Ok(());
        }
        check(answer.error_code)?;
        let ranked: Map<_, _> = answer
            .members
            .iter()
            .map(|member| (rank(&member.member_id, member.group_instance_id.as_deref()), member))
            .collect();
        let (member_ids, subscriptions): (_, Vec<_>) =
            ranked.values().map(|member| (member.member_id.to_string(), decode_subscription(&member.metadata))).unzip();
        subscriptions.iter().flat_map(|subscription| &subscription.topics).for_each(|topic| self.cluster.watch(topic));
        let assignor = Assignor::ALL
            .into_iter()
            .find(|assignor| answer.protocol_name.as_deref() == Some(assignor.name()) && !answer.skip_assignment);
        group.member_id = answer.member_id.to_string();
        group.generation = answer.generation_id;
        group.stage = Stage::Syncing(Roster { assignor, member_ids, subscriptions });
        Ok(())
    }

    fn sync_request(&self, ctx: &Context, roster: &Roster, group: &mut Membership) -> Request {
        let counts = |topic: &str| self.cluster.partition_count(topic);
        let topics = roster.subscriptions.iter().flat_map(|subscription| &subscription.topics);
        group.planned_for = topics.map(|topic| (topic.clone(), counts(topic))).collect();
        let shares =
            roster.assignor.map(|assignor| assignor.assign(&roster.subscriptions, &counts)).unwrap_or_default();
        let assignments = roster.member_ids.iter().zip(&shares).map(|(member, share)| {
            let share = if ctx.is_bug_planted(Bug::AssignTwice) { &shares[0] } else { share };
            sync_group_request::SyncGroupRequestAssignment::default()
                .with_member_id(text(member))
                .with_assignment(encode_assignment(share))
        });
        SyncGroupRequest::default()
            .with_group_id(text(&group.group))
            .with_generation_id(group.generation)
            .with_member_id(text(&group.member_id))
            .with_group_instance_id(group.instance_id.as_deref().map(text))
            .with_assignments(assignments.collect())
            .into()
    }

    pub(super) fn on_synced(&mut self, ctx: &Context, group: &mut Membership, answer: &SyncGroupResponse) {
        group.stage = Stage::Stable;
        group.next_heartbeat = ctx.now.live + self.settings.heartbeat_interval_ms;
        group.incoming = Some(decode_assignment(&answer.assignment));
        group.on_metadata(&self.cluster);
    }
}
