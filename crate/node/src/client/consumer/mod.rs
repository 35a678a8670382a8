//! The consumer: which partitions it has, and where it is in each. Kafka's counterpart is `ClassicKafkaConsumer`.

mod aborted;
mod classic;
mod consumer_protocol;
mod fetched;
mod fetcher;
mod membership;
mod offsets;
mod ownership;
mod poll;
mod read_replica;

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::collections::Map;

use super::Cluster;
use crate::fetch_session_handler::FetchSessionHandler;
use crate::settings::{ConsumerSettings, OffsetReset};
use crate::{Context, Event, KafkaError, Lane, Liveness, NodeId, Observation, Request, Response, TopicPartition, Uuid};

pub use aborted::AbortedFilter;
pub use fetched::Fetched;
pub use membership::{Membership, Stage};
pub use ownership::Errand;
pub use poll::{Fetching, Polled};

/// What lets a new process go on as the old one, with no wait for its session to expire and no record repeated.
#[derive(Clone, Debug, Default)]
pub struct Handover {
    pub member_id: String,
    pub positions: Vec<(TopicPartition, i64)>,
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
    read_replica: Option<read_replica::ReadReplica>,
    buffer: VecDeque<Fetched>,
    fetched_at: Liveness,
    /// The broker that has yet to answer a request about it.
    in_flight: Option<NodeId>,
    /// The position that it had when that request was sent.
    asked_at: Position,
    /// The last fetch brought nothing.
    at_end: bool,
    retry_at: Liveness,
    /// It has been sent a batch that it cannot read. Java keeps that response, and does not fetch again until a `seek`.
    pub holds_corrupt_batch: bool,
    /// That of its latest attempt, if it failed.
    pub error: Option<KafkaError>,
}

#[derive(Clone)]
pub struct Consumer {
    pub settings: ConsumerSettings,
    pub cluster: Cluster,
    /// The partitions that it believes it owns.
    pub cursors: Map<TopicPartition, Cursor>,
    pub membership: Option<Membership>,
    pub fetching: Fetching,
    topics: Vec<Rc<str>>,
    group: Option<Rc<str>>,
    /// The application is inside `poll`. Only then does the consumer commit, or give up and take on partitions.
    is_polling: bool,
    pub polled_at: i64,
    /// When `max.poll.interval.ms` ran out, if the application has not polled since.
    overdue_since: Option<Liveness>,
    /// When a position last changed.
    moved_at: Liveness,
    /// The latest, until the application has taken it.
    error: Option<KafkaError>,
    fetchers: Map<NodeId, FetchSessionHandler>,
    inherited: Vec<(TopicPartition, i64)>,
    closing: Option<Liveness>,
}

impl Consumer {
    /// It subscribes to `topics`. Without a group it reads all their partitions.
    pub fn new(
        settings: ConsumerSettings,
        topics: Vec<Rc<str>>,
        group: Option<Rc<str>>,
        bootstrap: &[NodeId],
        handover: Handover,
        now: i64,
    ) -> Self {
        let mut cluster = Cluster::new(bootstrap);
        topics.iter().for_each(|topic| cluster.watch(topic));
        Self {
            membership: group.clone().map(|group| Membership::new(group, &settings, &handover, now)),
            settings,
            cluster,
            cursors: Map::new(),
            fetching: Fetching::Always,
            topics,
            group,
            is_polling: true,
            polled_at: now,
            overdue_since: None,
            moved_at: Liveness::default(),
            error: None,
            fetchers: Map::new(),
            inherited: handover.positions,
            closing: None,
        }
    }

    /// `next_offset` says where the next process should go on in a partition.
    pub fn handover(&self, next_offset: impl Fn(&TopicPartition) -> Option<i64>) -> Handover {
        let positions = self.cursors.keys().filter_map(|name| Some((name.clone(), next_offset(name)?)));
        Handover {
            member_id: self.membership.as_ref().map(|membership| membership.member_id.clone()).unwrap_or_default(),
            positions: positions.chain(self.inherited.iter().cloned()).collect(),
        }
    }

    pub fn take_error(&mut self) -> Option<KafkaError> {
        self.error.take()
    }

    pub fn position(&self, name: &TopicPartition) -> Option<i64> {
        if let Position::At(offset) = self.cursors.get(name)?.position { Some(offset) } else { None }
    }

    pub fn is_closing(&self) -> bool {
        self.closing.is_some()
    }

    /// Commits if that is automatic, leaves the group, and exits.
    pub fn close(&mut self, ctx: &Context) {
        self.closing.get_or_insert(ctx.now.live + self.settings.request_timeout_ms);
    }

    pub fn seek(&mut self, ctx: &mut Context, name: &TopicPartition, position: Position) {
        let Some(cursor) = self.cursors.get_mut(name) else { return };
        self.moved_at = ctx.now.live;
        // Java drops a fetch that it holds only when the position differs from it, so this seek frees nothing.
        if cursor.holds_corrupt_batch && cursor.position == position {
            return;
        }
        cursor.position = position;
        cursor.last_epoch = -1;
        cursor.error = None;
        cursor.holds_corrupt_batch = false;
        cursor.validated_in = None;
        cursor.buffer.clear();
        if let Position::At(offset) = position {
            ctx.observe(Observation::Positioned { partition: name.clone(), group: self.group.clone(), offset });
        }
    }

    fn assign(&mut self, ctx: &mut Context, name: TopicPartition, position: Position) {
        let cursor = Cursor {
            position,
            committed: None,
            last_epoch: -1,
            validated_in: None,
            topic_id: None,
            read_replica: None,
            buffer: VecDeque::new(),
            fetched_at: ctx.now.live,
            in_flight: None,
            asked_at: position,
            at_end: false,
            holds_corrupt_batch: false,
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
            (settings.session_timeout_ms, settings.max_poll_interval_ms, settings.assignors().collect::<Vec<_>>())
        };
        if let Some(group) = self
            .membership
            .as_mut()
            .filter(|group| !group.uses_consumer_protocol && terms(&settings) != terms(&self.settings))
        {
            group.stage = Stage::Unjoined;
        }
        let stranded = self.cursors.values_mut().filter(|cursor| cursor.position == Position::Reset(OffsetReset::None));
        for cursor in stranded.filter(|_| settings.offset_reset != OffsetReset::None) {
            cursor.position = Position::Reset(settings.offset_reset);
            cursor.error = None;
        }
        if settings.rack != self.settings.rack {
            self.cursors.values_mut().for_each(|cursor| cursor.read_replica = None);
        }
        self.settings = settings;
    }

    fn report(&mut self, ctx: &mut Context, partition: Option<&TopicPartition>, error: KafkaError) {
        self.error = Some(error);
        ctx.emit(Event::ConsumerError { partition: partition.cloned(), error });
    }

    pub fn on_disconnect(&mut self, from: NodeId, lane: Lane) {
        self.cluster.on_failure(from);
        // Java takes a closed connection to mean that the coordinator has moved.
        if let Some(group) = self.membership.as_mut().filter(|_| lane == Lane::Coordinator) {
            group.coordinator.take_if(|coordinator| *coordinator == from);
        }
    }

    pub fn on_response(&mut self, ctx: &mut Context, from: NodeId, request: &Request, response: Option<Response>) {
        match request {
            Request::Metadata(_) => {
                self.cluster.on_response(ctx, from, response, self.settings.retry_backoff_ms);
                match &mut self.membership {
                    Some(membership) => membership.on_metadata(&self.cluster),
                    None => self.assign_everything(ctx),
                }
            }
            Request::Fetch(_) => self.on_fetch_response(ctx, from, response),
            Request::ListOffsets(request) => self.on_list_offsets_response(ctx, request, response),
            _ => self.on_coordinator_response(ctx, request, response),
        }
    }
}
