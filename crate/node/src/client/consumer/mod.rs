//! The consumer: which partitions it has, and where it is in each. Kafka's counterpart is `ClassicKafkaConsumer`.

mod application;
mod classic;
mod consumer_protocol;
mod fetched;
mod fetcher;
mod membership;
mod offsets;
mod ownership;

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::collections::Map;
use serde::{Deserialize, Serialize};

pub use fetched::Fetched;
pub use membership::{Membership, Stage};
pub use ownership::Errand;

use super::{Cluster, patience};
use crate::context::Gate;
use crate::settings::{ConsumerSettings, OffsetReset, Overrides};
use crate::{
    Context, Event, Exit, KafkaError, Liveness, Machine, NodeId, Observation, Request, Response, TopicPartition, Uuid,
};

/// What outlives a consumer's process: its configuration and its score.
/// Part of a stored format: see docs/storage.md.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ConsumerApp {
    pub topics: Vec<Rc<str>>,
    pub group: Option<Rc<str>>,
    pub settings: Overrides,
    pub process_ms: i64,
    /// It takes records only when told to.
    pub manual: bool,
    pub received: u64,
    pub last_error: Option<i16>,
}

/// What lets a new process go on as the old one, with no wait for its session to expire and no record repeated.
/// Part of a stored format: see docs/storage.md.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Handover {
    member_id: String,
    positions: Vec<(TopicPartition, i64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// The group's committed offset is being looked up.
    Committed,
    Reset(OffsetReset),
    /// The next offset to hand to the application.
    At(i64),
}

#[derive(Clone, Debug)]
pub struct Cursor {
    pub position: Position,
    pub committed: Option<i64>,
    /// The epoch of the last record taken. With it a leader can tell that the log was cut beneath this consumer.
    last_epoch: i32,
    /// The leader epoch in which the position was found to be sound. It is checked again only when that changes.
    validated_in: Option<i32>,
    topic_id: Option<Uuid>,
    buffer: VecDeque<Fetched>,
    fetched_at: Liveness,
    in_flight: bool,
    /// The last fetch brought nothing.
    at_end: bool,
    retry_at: Liveness,
    error: Option<KafkaError>,
}

#[derive(Clone)]
pub struct Consumer {
    pub app: ConsumerApp,
    pub settings: ConsumerSettings,
    pub cluster: Cluster,
    /// The partitions that it believes it owns.
    pub cursors: Map<TopicPartition, Cursor>,
    pub membership: Option<Membership>,
    /// Polled and not processed yet. The first is done at `next_done_at`.
    working: VecDeque<(TopicPartition, Fetched)>,
    next_done_at: i64,
    polled_at: i64,
    /// The most records to take, and those taken so far.
    manual_poll: Option<(usize, Vec<(TopicPartition, Fetched)>)>,
    fetch_gates: Map<NodeId, Gate>,
    inherited: Vec<(TopicPartition, i64)>,
    closing: Option<Liveness>,
}

impl Consumer {
    pub fn new(app: ConsumerApp, bootstrap: &[NodeId], handover: Handover, now: i64) -> Self {
        let mut cluster = Cluster::new(bootstrap);
        app.topics.iter().for_each(|topic| cluster.watch(topic));
        Self {
            settings: ConsumerSettings::from(&app.settings),
            membership: Membership::new(&app, &handover, now),
            app,
            cluster,
            cursors: Map::new(),
            working: VecDeque::new(),
            next_done_at: now,
            polled_at: now,
            manual_poll: None,
            fetch_gates: Map::new(),
            inherited: handover.positions,
            closing: None,
        }
    }

    pub fn handover(&self) -> Handover {
        let positions = self.cursors.keys().filter_map(|name| Some((name.clone(), self.processed_up_to(name)?)));
        Handover {
            member_id: self.membership.as_ref().map(|membership| membership.member_id.clone()).unwrap_or_default(),
            positions: positions.chain(self.inherited.iter().cloned()).collect(),
        }
    }

    pub fn position(&self, name: &TopicPartition) -> Option<i64> {
        if let Position::At(offset) = self.cursors.get(name)?.position { Some(offset) } else { None }
    }

    /// Commits if that is automatic, leaves the group, and exits.
    pub fn stop(&mut self, ctx: &mut Context) {
        for (name, run) in std::mem::take(&mut self.working).into_iter().rev() {
            self.cursors.entry(name).and_modify(|cursor| cursor.position = Position::At(run.offsets.start));
        }
        self.closing.get_or_insert(ctx.now.live + self.settings.request_timeout_ms);
    }

    pub fn seek(&mut self, ctx: &mut Context, name: &TopicPartition, position: Position) {
        let Some(cursor) = self.cursors.get_mut(name) else { return };
        (cursor.position, cursor.last_epoch, cursor.error) = (position, -1, None);
        cursor.validated_in = None;
        cursor.buffer.clear();
        if let Position::At(offset) = position {
            ctx.observe(Observation::Positioned { partition: name.clone(), group: self.app.group.clone(), offset });
        }
    }

    fn assign(&mut self, ctx: &mut Context, name: TopicPartition, position: Position) {
        let cursor = Cursor {
            position,
            committed: None,
            last_epoch: -1,
            validated_in: None,
            topic_id: None,
            buffer: VecDeque::new(),
            fetched_at: ctx.now.live,
            in_flight: false,
            at_end: false,
            retry_at: ctx.now.live,
            error: None,
        };
        self.cursors.entry(name).or_insert(cursor);
    }

    /// Goes on from where the process before this one was, if it had this partition.
    fn resume(&mut self, ctx: &mut Context, name: &TopicPartition) {
        if let Some(at) = self.inherited.iter().position(|(inherited, _)| inherited == name) {
            let (_, offset) = self.inherited.remove(at);
            self.seek(ctx, name, Position::At(offset));
        }
    }

    /// Without a group, a consumer reads every partition of its topics.
    fn assign_everything(&mut self, ctx: &mut Context) {
        self.cursors.retain(|name, _| self.cluster.route(name).is_some());
        for (topic, routes) in self.cluster.topics.clone() {
            for partition in 0..routes.len() as i32 {
                let name = TopicPartition { topic: topic.clone(), partition };
                if !self.cursors.contains_key(&name) {
                    self.assign(ctx, name.clone(), Position::Reset(self.settings.offset_reset));
                    self.resume(ctx, &name);
                }
            }
        }
    }

    /// Whether it knows which partitions are its own.
    pub fn is_assigned(&self) -> bool {
        self.membership.as_ref().map_or(!self.cluster.has_unasked_interests(), Membership::is_settled)
    }

    /// A classic coordinator learns of new timeouts and assignors only from a JoinGroup.
    pub fn reconfigure(&mut self, settings: ConsumerSettings) {
        let terms = |settings: &ConsumerSettings| {
            (settings.session_timeout_ms, settings.max_poll_interval_ms, settings.assignment_strategy)
        };
        if let Some(group) = self
            .membership
            .as_mut()
            .filter(|group| !group.uses_consumer_protocol && terms(&settings) != terms(&self.settings))
        {
            group.stage = Stage::Unjoined;
        }
        let stranded = self.cursors.values_mut().filter(|cursor| cursor.position == Position::Reset(OffsetReset::None));
        stranded.for_each(|cursor| cursor.position = Position::Reset(settings.offset_reset));
        self.settings = settings;
    }

    fn report(&mut self, ctx: &mut Context, partition: Option<&TopicPartition>, error: KafkaError) {
        self.app.last_error = Some(error.code());
        ctx.emit(Event::ConsumerError { partition: partition.cloned(), error });
    }
}

impl Machine for Consumer {
    fn on_response(&mut self, ctx: &mut Context, from: NodeId, request: &Request, response: Option<Response>) {
        match request {
            Request::Metadata(_) => {
                self.cluster.on_response(ctx, from, response, self.settings.retry_backoff_ms);
                match &mut self.membership {
                    Some(membership) => membership.on_metadata(&self.cluster),
                    None => self.assign_everything(ctx),
                }
            }
            Request::Fetch(request) => self.on_fetch_response(ctx, from, request, response),
            Request::ListOffsets(request) => self.on_list_offsets_response(ctx, from, request, response),
            _ => self.on_coordinator_response(ctx, from, request, response),
        }
    }

    fn poll(&mut self, ctx: &mut Context) {
        self.process(ctx);
        self.poll_coordinator(ctx);
        if self.working.is_empty() {
            self.poll_for_records(ctx);
        }
        self.send_fetches(ctx);
        let max_age = self.settings.metadata_max_age_ms;
        if self.cluster.stale_at(ctx, max_age).is_some_and(|time| ctx.due_on(time)) {
            self.cluster.refresh();
        }
        if self.app.topics.iter().any(|topic| !self.cluster.topics.contains_key(topic)) {
            self.cluster.refresh();
        }
        self.cluster.poll(ctx, self.settings.request_timeout_ms);
        if self.cluster.is_refreshing() {
            ctx.waiting(patience(self.settings.request_timeout_ms));
        }
        if let Some(deadline) = self.closing {
            ctx.busy();
            if self.membership.as_ref().is_none_or(Membership::has_said_goodbye) || ctx.due(deadline) {
                ctx.exit(Exit::Clean);
            }
        }
    }
}
