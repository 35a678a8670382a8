//! Being in a group: finding the coordinator, joining, heartbeating and leaving. Kafka's counterpart is
//! `ConsumerCoordinator`, with the eager protocol: a member gives up all its partitions before it rejoins.

use std::collections::BTreeMap;
use std::rc::Rc;

use kafka_protocol::messages::*;

use super::assignor::{RANGE, range};
use super::{Cluster, Consumer, patience};
use crate::context::Gate;
use crate::coordinator::{decode_assignment, decode_subscription, encode_assignment, encode_subscription};
use crate::message::{check, text};
use crate::{Context, Event, KafkaError, Lane, Liveness, NodeId, Request, Response};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It must join, as soon as the application next polls.
    Unjoined,
    Joining,
    /// The leader has every member's subscription, and the others have none.
    Syncing {
        subscriptions: BTreeMap<String, Vec<String>>,
    },
    Stable,
    /// The coordinator refused it for a reason that a retry cannot cure.
    Refused,
}

#[derive(Clone)]
pub struct Membership {
    pub group: Rc<str>,
    pub stage: Stage,
    pub member_id: String,
    pub generation: i32,
    pub coordinator: Option<NodeId>,
    pub next_heartbeat: Liveness,
    /// A commit that was asked for by hand, and its outcome once there is one.
    pub commit_wanted: bool,
    pub commit_outcome: Option<Result<(), KafkaError>>,
    pub(super) first_auto_commit: i64,
    pub(super) auto_commit_at: Option<i64>,
    /// After a failed commit. Retries go by the liveness clock, like other keep-alives.
    pub(super) commit_retry_at: Option<Liveness>,
    /// Whether it has tried to commit before giving up its partitions.
    pub(super) made_last_commit: bool,
    /// For the leader, the partition counts on which it based the assignment.
    planned_for: BTreeMap<String, usize>,
    /// One request to the coordinator at a time.
    gate: Gate,
}

impl Membership {
    pub(super) fn new(group: Rc<str>, member_id: String, now: i64) -> Self {
        Self {
            group,
            stage: Stage::Unjoined,
            member_id,
            generation: -1,
            coordinator: None,
            next_heartbeat: Liveness(0),
            commit_wanted: false,
            commit_outcome: None,
            first_auto_commit: now,
            auto_commit_at: None,
            commit_retry_at: None,
            made_last_commit: false,
            planned_for: BTreeMap::new(),
            gate: Gate::default(),
        }
    }

    pub(super) fn may_read(&self) -> bool {
        self.stage == Stage::Stable
    }

    fn has_left(&self) -> bool {
        self.member_id.is_empty()
    }

    pub(super) fn has_said_goodbye(&self) -> bool {
        self.has_left() && !self.gate.in_flight
    }

    /// The leader notices new partitions, and rejoins to have them assigned.
    pub(super) fn on_metadata(&mut self, cluster: &Cluster) {
        let outdated = self.planned_for.iter().any(|(topic, count)| partition_count(cluster, topic) != *count);
        if outdated && self.stage == Stage::Stable {
            self.stage = Stage::Unjoined;
        }
    }

    fn forget_membership(&mut self) {
        (self.stage, self.member_id, self.generation) = (Stage::Unjoined, String::new(), -1);
    }

    fn leave_request(&mut self) -> Request {
        let member = leave_group_request::MemberIdentity::default().with_member_id(text(&self.member_id));
        self.forget_membership();
        LeaveGroupRequest::default().with_group_id(text(&self.group)).with_members(vec![member]).into()
    }
}

fn partition_count(cluster: &Cluster, topic: &str) -> usize {
    cluster.topics.get(topic).map_or(0, Vec::len)
}

impl Consumer {
    pub(super) fn poll_coordinator(&mut self, ctx: &mut Context) {
        let Some(mut group) = self.membership.take_if(|group| group.stage != Stage::Refused) else { return };
        let (settings, is_polling) = (self.settings, self.working.is_empty());
        let join_timeout_ms = settings.request_timeout_ms.max(settings.max_poll_interval_ms + 5000);
        if group.coordinator.is_none() || group.commit_wanted || (is_polling && group.stage != Stage::Stable) {
            ctx.waiting(patience(if group.stage == Stage::Joining {
                join_timeout_ms
            } else {
                settings.request_timeout_ms
            }));
        }
        if group.gate.is_open(ctx) {
            let (to, request) = match group.coordinator {
                Some(coordinator) => (coordinator, self.next_request(ctx, &mut group)),
                None => (
                    self.cluster.any_broker(),
                    Some(FindCoordinatorRequest::default().with_key(text(&group.group)).into()),
                ),
            };
            if let Some(request) = request {
                let timeout_ms = if matches!(request, Request::JoinGroup(_)) {
                    join_timeout_ms
                } else {
                    settings.request_timeout_ms
                };
                group.gate.enter(ctx);
                ctx.send(to, Lane::Coordinator, request, timeout_ms);
            }
        }
        self.membership = Some(group);
    }

    /// The most urgent thing to say to the coordinator.
    fn next_request(&mut self, ctx: &mut Context, group: &mut Membership) -> Option<Request> {
        let (is_polling, limit_ms) = (self.working.is_empty(), self.settings.max_poll_interval_ms);
        if !is_polling && !group.has_left() && ctx.due_on(self.polled_at + limit_ms) {
            ctx.emit(Event::PollIntervalExceeded { group: group.group.clone(), limit_ms });
            return Some(group.leave_request());
        }
        if let Some(commit) = self.commit_request(ctx, group) {
            return Some(commit);
        }
        if self.closing.is_some() {
            return (!group.has_left()).then(|| group.leave_request());
        }
        match &group.stage {
            Stage::Unjoined | Stage::Joining if is_polling => return Some(self.join_request(group)),
            // The leader needs the partition counts of topics that only other members read.
            Stage::Syncing { .. } if self.cluster.has_unasked_interests() => return None,
            Stage::Syncing { subscriptions } => return Some(self.sync_request(subscriptions.clone(), group)),
            _ => {}
        }
        if group.generation >= 0 && ctx.due(group.next_heartbeat) {
            group.next_heartbeat = ctx.now.live + self.settings.heartbeat_interval_ms;
            let heartbeat =
                HeartbeatRequest::default().with_group_id(text(&group.group)).with_generation_id(group.generation);
            return Some(heartbeat.with_member_id(text(&group.member_id)).into());
        }
        self.offset_fetch_request(group)
    }

    fn join_request(&mut self, group: &mut Membership) -> Request {
        self.cursors.clear();
        (group.stage, group.made_last_commit) = (Stage::Joining, false);
        let offer = join_group_request::JoinGroupRequestProtocol::default().with_name(text(RANGE));
        JoinGroupRequest::default()
            .with_group_id(text(&group.group))
            .with_member_id(text(&group.member_id))
            .with_session_timeout_ms(self.settings.session_timeout_ms as i32)
            .with_rebalance_timeout_ms(self.settings.max_poll_interval_ms as i32)
            .with_protocol_type(text("consumer"))
            .with_protocols(vec![offer.with_metadata(encode_subscription(&self.app.topics))])
            .into()
    }

    fn sync_request(&self, subscriptions: BTreeMap<String, Vec<String>>, group: &mut Membership) -> Request {
        let count = |topic: &str| partition_count(&self.cluster, topic);
        group.planned_for = subscriptions.values().flatten().map(|topic| (topic.clone(), count(topic))).collect();
        let assignments = range(&subscriptions, count).into_iter().map(|(member, partitions)| {
            let assignment = sync_group_request::SyncGroupRequestAssignment::default().with_member_id(text(&member));
            assignment.with_assignment(encode_assignment(&partitions))
        });
        SyncGroupRequest::default()
            .with_group_id(text(&group.group))
            .with_generation_id(group.generation)
            .with_member_id(text(&group.member_id))
            .with_assignments(assignments.collect())
            .into()
    }

    pub(super) fn on_coordinator_response(
        &mut self,
        ctx: &mut Context,
        from: NodeId,
        request: &Request,
        response: Option<Response>,
    ) {
        let Some(mut group) = self.membership.take() else { return };
        let outcome = match (request, response) {
            (_, Some(Response::FindCoordinator(answer))) => {
                check(answer.error_code).map(|()| group.coordinator = Some(answer.node_id.into()))
            }
            (_, Some(Response::JoinGroup(answer))) => self.on_joined(&mut group, &answer),
            (_, Some(Response::SyncGroup(answer))) => {
                check(answer.error_code).map(|()| self.on_assigned(ctx, &mut group, &answer))
            }
            (_, Some(Response::Heartbeat(answer))) => check(answer.error_code),
            (_, Some(Response::OffsetFetch(answer))) => self.on_committed_offsets(ctx, &answer),
            (Request::OffsetCommit(asked), Some(Response::OffsetCommit(answer))) => {
                self.on_commit_response(asked, &answer)
            }
            (_, Some(_)) => Ok(()),
            (_, None) => {
                self.cluster.on_failure(from);
                Err(KafkaError::NetworkException)
            }
        };
        let is_retriable = outcome.is_err_and(|error| error.is_retriable());
        if matches!(request, Request::OffsetCommit(_)) {
            group.commit_retry_at = is_retriable.then_some(ctx.now.live + self.settings.auto_commit_interval_ms);
            if group.commit_wanted {
                (group.commit_wanted, group.commit_outcome) = (is_retriable, Some(outcome));
            }
        }
        group.gate.leave(ctx, if is_retriable { self.settings.retry_backoff_ms } else { 0 });
        if let Err(error) = outcome {
            self.on_group_error(ctx, &mut group, request, error);
        }
        self.membership = Some(group);
    }

    fn on_joined(&mut self, group: &mut Membership, answer: &JoinGroupResponse) -> Result<(), KafkaError> {
        if check(answer.error_code) == Err(KafkaError::MemberIdRequired) {
            group.member_id = answer.member_id.to_string();
            return Ok(());
        }
        check(answer.error_code)?;
        let subscription = |member: &join_group_response::JoinGroupResponseMember| {
            (member.member_id.to_string(), decode_subscription(&member.metadata))
        };
        let subscriptions: BTreeMap<_, _> = answer.members.iter().map(subscription).collect();
        subscriptions.values().flatten().for_each(|topic| self.cluster.watch(&topic.as_str().into()));
        (group.generation, group.stage) = (answer.generation_id, Stage::Syncing { subscriptions });
        Ok(())
    }

    fn on_assigned(&mut self, ctx: &mut Context, group: &mut Membership, answer: &SyncGroupResponse) {
        let partitions = decode_assignment(&answer.assignment);
        (group.stage, group.next_heartbeat) = (Stage::Stable, ctx.now.live + self.settings.heartbeat_interval_ms);
        group.on_metadata(&self.cluster);
        self.inherited.retain(|(name, _)| partitions.contains(name));
        partitions.iter().for_each(|name| self.assign(ctx, name.clone(), super::Position::Committed));
        ctx.emit(Event::Assigned { partitions });
    }

    fn on_group_error(&mut self, ctx: &mut Context, group: &mut Membership, request: &Request, error: KafkaError) {
        match error {
            KafkaError::RebalanceInProgress => group.stage = Stage::Unjoined,
            KafkaError::IllegalGeneration => (group.stage, group.generation) = (Stage::Unjoined, -1),
            KafkaError::UnknownMemberId => group.forget_membership(),
            KafkaError::UnknownTopicOrPartition => self.cluster.refresh(),
            _ if error.is_retriable() => group.coordinator = None,
            _ if matches!(request, Request::JoinGroup(_) | Request::SyncGroup(_)) => group.stage = Stage::Refused,
            _ => {}
        }
        if matches!(request, Request::SyncGroup(_)) && group.stage != Stage::Refused {
            group.stage = Stage::Unjoined;
        }
        if !error.is_retriable() && error != KafkaError::RebalanceInProgress {
            self.report(ctx, None, error);
        }
    }
}
