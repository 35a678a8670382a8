//! Being in a group under either protocol: finding the coordinator, and choosing what to say to it next.
//! Kafka's counterpart is `ConsumerCoordinator`.

use std::rc::Rc;

use kafka_protocol::messages::FindCoordinatorRequest;
use logarium_log::collections::Map;

use super::classic::Roster;
use super::ownership::Errand;
use super::{Consumer, Handover};
use crate::context::Gate;
use crate::message::{check, text};
use crate::settings::ConsumerSettings;
use crate::{Context, Event, KafkaError, Lane, Liveness, NodeId, Request, Response, TopicPartition};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It must join, as soon as the application next polls.
    Unjoined,
    Joining,
    /// The leader has every member's subscription, and the others have none.
    Syncing(Roster),
    Stable,
    /// The coordinator refused it for a reason that a retry cannot cure.
    Refused,
}

#[derive(Clone)]
pub struct Membership {
    pub group: Rc<str>,
    pub stage: Stage,
    pub member_id: String,
    /// Under the consumer protocol, its member epoch. Below 0, it has lost its partitions.
    pub generation: i32,
    /// These two are read once, when the process starts.
    pub instance_id: Option<String>,
    pub uses_consumer_protocol: bool,
    pub coordinator: Option<NodeId>,
    pub next_heartbeat: Liveness,
    /// What it was last told to read, and a new assignment that waits for the application's next poll.
    pub assigned: Vec<TopicPartition>,
    pub(super) incoming: Option<Vec<TopicPartition>>,
    /// Where it had got to, uncommitted, in partitions that it released by hand. A commit by hand still sends these.
    pub(super) released: Vec<(TopicPartition, i64)>,
    /// What was asked for by hand, and its outcome once there is one.
    pub errand: Option<Errand>,
    pub outcome: Option<Result<(), KafkaError>>,
    /// On the calendar.
    pub(super) next_auto_commit: i64,
    /// After a failed commit. Retries go by the liveness clock, like other keep-alives.
    pub(super) commit_retry_at: Option<Liveness>,
    /// Whether it has tried to commit before giving up partitions.
    pub(super) made_last_commit: bool,
    /// For a classic leader, the partition counts on which it based the assignment.
    pub(super) planned_for: Map<Rc<str>, usize>,
    /// One request to the coordinator at a time.
    gate: Gate,
}

impl Membership {
    pub(super) fn new(group: Rc<str>, settings: &ConsumerSettings, handover: &Handover, now: i64) -> Self {
        Self {
            group,
            stage: Stage::Unjoined,
            member_id: handover.member_id.clone(),
            generation: -1,
            instance_id: settings.instance_id.as_deref().map(String::from),
            uses_consumer_protocol: settings.consumer_protocol,
            coordinator: None,
            next_heartbeat: Liveness(0),
            assigned: Vec::new(),
            incoming: None,
            released: Vec::new(),
            errand: None,
            outcome: None,
            next_auto_commit: now + settings.auto_commit_interval_ms,
            commit_retry_at: None,
            made_last_commit: false,
            planned_for: Map::new(),
            gate: Gate::default(),
        }
    }

    /// It knows its partitions, and no change to them is under way.
    pub fn is_settled(&self) -> bool {
        self.stage == Stage::Stable && self.incoming.is_none()
    }

    pub(super) fn is_mid_rebalance(&self) -> bool {
        matches!(self.stage, Stage::Joining | Stage::Syncing(_))
    }

    /// An eager member has no partitions in the middle of a rebalance. A cooperative one reads on.
    pub(super) fn may_read(&self) -> bool {
        let is_letting_go = self.incoming.is_some() || matches!(self.errand, Some(Errand::Release(_)));
        (self.stage == Stage::Stable || self.is_mid_rebalance()) && !is_letting_go
    }

    fn has_left(&self) -> bool {
        self.member_id.is_empty()
    }

    pub(super) fn has_said_goodbye(&self) -> bool {
        (self.has_left() && !self.gate.in_flight) || self.stage == Stage::Refused
    }

    fn lose_partitions(&mut self) {
        self.stage = Stage::Unjoined;
        self.generation = -1;
        self.incoming = None;
    }

    /// `None` for a classic static member, which just falls silent so that its place is kept.
    fn leave(&mut self) -> Option<Request> {
        let request = if self.uses_consumer_protocol { Some(self.farewell_heartbeat()) } else { self.leave_request() };
        self.lose_partitions();
        self.member_id.clear();
        request
    }
}

impl Consumer {
    pub(super) fn poll_coordinator(&mut self, ctx: &mut Context) {
        let Some(mut group) = self.membership.take_if(|group| group.stage != Stage::Refused) else { return };
        let (settings, is_polling) = (self.settings.clone(), self.is_polling);
        let join_timeout_ms = settings.request_timeout_ms.max(settings.max_poll_interval_ms + 5000);
        if group.coordinator.is_none() || group.errand.is_some() || (is_polling && !group.is_settled()) {
            let joining_ms = if group.stage == Stage::Joining { 2 * join_timeout_ms } else { 0 };
            ctx.waiting(self.cluster.longest_useful_wait_ms(settings.request_timeout_ms) + joining_ms);
        }
        // A commit is due on the calendar, and needs its turn at the gate.
        let is_held_up = group.gate.in_flight || ctx.now.live < group.gate.opens || group.commit_retry_at.is_some();
        if is_held_up && self.has_uncommitted_move() {
            ctx.waiting_until(self.moved_at + self.cluster.longest_useful_wait_ms(settings.request_timeout_ms));
        }
        if !is_polling && !group.has_left() {
            self.watch_poll_interval(ctx);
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

    /// `max.poll.interval.ms` runs on the calendar. The member can leave only when it has a coordinator and no other
    /// request is under way, so the calendar must not jump until it has had that chance.
    fn watch_poll_interval(&mut self, ctx: &mut Context) {
        if self.overdue_since.is_none() && ctx.due_on(self.polled_at + self.settings.max_poll_interval_ms) {
            self.overdue_since = Some(ctx.now.live);
        }
        if let Some(since) = self.overdue_since {
            ctx.waiting_until(since + self.cluster.longest_useful_wait_ms(self.settings.request_timeout_ms));
        }
    }

    /// The most urgent thing to say to the coordinator.
    fn next_request(&mut self, ctx: &mut Context, group: &mut Membership) -> Option<Request> {
        let (is_polling, limit_ms) = (self.is_polling, self.settings.max_poll_interval_ms);
        if !group.has_left() && self.overdue_since.is_some() {
            ctx.emit(Event::PollIntervalExceeded { group: group.group.clone(), limit_ms });
            return group.leave();
        }
        if let Some(commit) = self.commit_request(ctx, group) {
            return Some(commit);
        }
        if self.closing.is_some() {
            return if group.has_left() { None } else { group.leave() };
        }
        if is_polling {
            self.take_up_assignment(ctx, group);
        }
        self.ownership_request(group)
            .or_else(|| match group.uses_consumer_protocol {
                true => self.consumer_heartbeat(ctx, group),
                false => self.classic_request(ctx, group),
            })
            .or_else(|| self.offset_fetch_request(group))
    }

    pub(super) fn on_coordinator_response(&mut self, ctx: &mut Context, request: &Request, response: Option<Response>) {
        let Some(mut group) = self.membership.take() else { return };
        let outcome = match (request, response) {
            (_, Some(Response::FindCoordinator(answer))) => {
                check(answer.error_code).map(|()| group.coordinator = Some(answer.node_id.into()))
            }
            (_, Some(Response::JoinGroup(answer))) => self.on_joined(&mut group, &answer),
            (_, Some(Response::SyncGroup(answer))) => {
                check(answer.error_code).map(|()| self.on_synced(ctx, &mut group, &answer))
            }
            (_, Some(Response::ConsumerGroupHeartbeat(answer))) => {
                check(answer.error_code).map(|()| self.on_consumer_heartbeat(ctx, &mut group, &answer))
            }
            (_, Some(Response::Heartbeat(answer))) => check(answer.error_code),
            (_, Some(Response::OffsetFetch(answer))) => self.on_committed_offsets(ctx, &answer),
            (Request::OffsetCommit(asked), Some(Response::OffsetCommit(answer))) => {
                self.on_commit_response(asked, &answer)
            }
            (_, Some(_)) => Ok(()),
            (_, None) => Err(KafkaError::NetworkException),
        };
        let is_retriable = outcome.is_err_and(|error| error.is_retriable() || error == KafkaError::StaleMemberEpoch);
        if matches!(request, Request::OffsetCommit(_)) {
            group.commit_retry_at = is_retriable.then_some(ctx.now.live + self.settings.retry_backoff_ms);
        }
        if group.errand.as_ref().is_some_and(|errand| errand.is_carried_by(request)) {
            group.outcome = Some(outcome);
            if !is_retriable {
                self.finish_errand(ctx, &mut group);
            }
        }
        group.gate.leave(ctx, if is_retriable { self.settings.retry_backoff_ms } else { 0 });
        if let Err(error) = outcome {
            self.on_group_error(ctx, &mut group, request, error);
        }
        self.membership = Some(group);
    }

    fn on_group_error(&mut self, ctx: &mut Context, group: &mut Membership, request: &Request, error: KafkaError) {
        let is_about_joining =
            matches!(request, Request::JoinGroup(_) | Request::SyncGroup(_) | Request::ConsumerGroupHeartbeat(_));
        match error {
            KafkaError::RebalanceInProgress => group.stage = Stage::Unjoined,
            KafkaError::IllegalGeneration | KafkaError::FencedMemberEpoch => group.lose_partitions(),
            KafkaError::UnknownMemberId => {
                group.lose_partitions();
                group.member_id.clear();
            }
            KafkaError::UnknownTopicOrPartition => self.cluster.refresh(),
            KafkaError::UnstableOffsetCommit => {}
            _ if error.is_retriable() => group.coordinator = None,
            KafkaError::StaleMemberEpoch => {}
            _ if is_about_joining || error == KafkaError::FencedInstanceId => {
                group.stage = Stage::Refused;
                self.cursors.clear();
            }
            _ => {}
        }
        if matches!(request, Request::SyncGroup(_)) && group.stage != Stage::Refused {
            group.stage = Stage::Unjoined;
        }
        // A member of the consumer protocol may have missed news, and a heartbeat brings it.
        if group.uses_consumer_protocol {
            group.next_heartbeat = ctx.now.live;
        }
        if !error.is_retriable() && !matches!(error, KafkaError::RebalanceInProgress | KafkaError::StaleMemberEpoch) {
            self.report(ctx, None, error);
        }
    }
}
