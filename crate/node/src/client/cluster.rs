//! A client's cached picture of the cluster. It is never pushed: the client asks again when a request fails, a
//! connection closes or the picture grows old.
//! Kafka's counterpart is `Metadata`.

use std::rc::Rc;

use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::{MetadataRequest, MetadataResponse};
use logarium_log::collections::Map;

use crate::context::Gate;
use crate::message::text;
use crate::time::next_run;
use crate::{Context, Event, Lane, NodeId, Response, TopicPartition, Uuid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    pub topic_id: Uuid,
    pub leader: Option<NodeId>,
    pub leader_epoch: i32,
}

#[derive(Clone)]
pub struct Cluster {
    pub topics: Map<Rc<str>, Vec<Route>>,
    bootstrap: Vec<NodeId>,
    /// Whom to ask for things that any broker knows. The first is asked next.
    brokers: Vec<NodeId>,
    /// The topics to ask about, and whether an answer has mentioned each yet.
    interests: Map<Rc<str>, bool>,
    refresh_wanted: bool,
    pub refreshed_at: i64,
    /// The periodic refresh that will find out about a fault, once there has been one.
    refresh_at: Option<i64>,
    gate: Gate,
}

impl Cluster {
    pub(super) fn new(bootstrap: &[NodeId]) -> Self {
        Self {
            topics: Map::new(),
            bootstrap: bootstrap.into(),
            brokers: bootstrap.into(),
            interests: Map::new(),
            refresh_wanted: false,
            refreshed_at: 0,
            refresh_at: None,
            gate: Gate::default(),
        }
    }

    pub fn route(&self, name: &TopicPartition) -> Option<Route> {
        self.topics.get(&name.topic)?.get(usize::try_from(name.partition).ok()?).copied()
    }

    pub fn partition_count(&self, topic: &str) -> usize {
        self.topics.get(topic).map_or(0, Vec::len)
    }

    /// A committed offset may come from a later leader epoch than the one that is known here. That leader has then been
    /// replaced, and could take the offset for out of range (KIP-320). Kafka's counterpart is `updateLastSeenEpochIfNewer`.
    pub(super) fn note_leader_epoch(&mut self, name: &TopicPartition, epoch: i32) {
        let route = self.topics.get_mut(&name.topic).and_then(|routes| routes.get_mut(name.partition as usize));
        if let Some(route) = route.filter(|route| route.leader_epoch < epoch) {
            route.leader = None;
            route.leader_epoch = epoch;
        }
    }

    /// The leader, if one is known. If not, a refresh is asked for.
    pub(super) fn leader(&mut self, name: &TopicPartition) -> Option<(NodeId, Route)> {
        let found = self.route(name).and_then(|route| Some((route.leader?, route)));
        self.refresh_wanted |= found.is_none();
        found
    }

    pub(super) fn watch(&mut self, topic: &Rc<str>) {
        if !self.interests.contains_key(topic) {
            self.interests.insert(topic.clone(), false);
            self.refresh_wanted = true;
        }
    }

    pub(super) fn has_unasked_interests(&self) -> bool {
        self.interests.values().any(|answered| !answered)
    }

    pub(super) fn refresh(&mut self) {
        self.refresh_wanted = true;
    }

    pub fn is_refreshing(&self) -> bool {
        self.refresh_wanted || self.gate.in_flight
    }

    /// Refreshes metadata that has grown old, and says whether it had.
    pub(super) fn refresh_if_older(&mut self, ctx: &Context, max_age_ms: i64) -> bool {
        let old = ctx.now.calendar - self.refreshed_at >= max_age_ms;
        self.refresh_wanted |= old && !self.gate.in_flight;
        old
    }

    /// Java refreshes every `metadata.max.age.ms`. Only the first of those refreshes after a fault can find anything new,
    /// so the others are left out.
    pub(super) fn refresh_periodically(&mut self, ctx: &mut Context, max_age_ms: i64) {
        if self.refreshed_at > ctx.last_fault_at || self.is_refreshing() {
            return;
        }
        let next = next_run(self.refreshed_at + max_age_ms, max_age_ms, ctx.last_fault_at);
        self.refresh_wanted = ctx.due_on(*self.refresh_at.get_or_insert(next));
    }

    /// How long a client waits or retries in exact time before it is taken to be only repeating itself: long enough for
    /// every broker in turn to let a request time out, and then for the request that matters to do so twice.
    pub(crate) fn longest_useful_wait_ms(&self, request_timeout_ms: i64) -> i64 {
        (self.bootstrap.len().max(self.brokers.len()) as i64 + 2) * request_timeout_ms + 5000
    }

    pub(super) fn any_broker(&mut self) -> NodeId {
        if self.brokers.is_empty() {
            self.brokers = self.bootstrap.clone();
        }
        self.brokers.rotate_left(1);
        self.brokers[self.brokers.len() - 1]
    }

    /// Java asks for metadata whenever a connection closes, even an idle one.
    pub(super) fn on_failure(&mut self, broker: NodeId) {
        self.brokers.retain(|other| *other != broker);
        self.refresh_wanted = true;
    }

    pub(super) fn poll(&mut self, ctx: &mut Context, timeout_ms: i64) {
        if self.refresh_wanted && self.gate.enter(ctx) {
            self.refresh_wanted = false;
            let topics =
                self.interests.keys().map(|topic| MetadataRequestTopic::default().with_name(Some(text(topic))));
            let request = MetadataRequest::default().with_topics(Some(topics.collect()));
            ctx.send(self.any_broker(), Lane::Metadata, request, timeout_ms);
        }
    }

    pub(super) fn on_response(&mut self, ctx: &mut Context, from: NodeId, response: Option<Response>, backoff_ms: i64) {
        self.gate.leave(ctx, backoff_ms);
        match response {
            Some(Response::Metadata(response)) => self.update(ctx, response),
            _ => self.on_failure(from),
        }
    }

    fn update(&mut self, ctx: &mut Context, response: MetadataResponse) {
        self.refreshed_at = ctx.now.calendar;
        self.refresh_at = None;
        let live: Vec<NodeId> = response.brokers.iter().map(|broker| broker.node_id.into()).collect();
        self.brokers.retain(|id| live.contains(id));
        self.brokers.extend(live.iter().filter(|id| !self.brokers.contains(id)).collect::<Vec<_>>());
        for topic in response.topics {
            let name: Rc<str> = topic.name.as_deref().map_or("", |name| name.as_str()).into();
            self.interests.insert(name.clone(), true);
            let known = self.topics.remove(&name).unwrap_or_default();
            let routes = topic.partitions.iter().enumerate().map(|(index, told)| {
                let told = Route {
                    topic_id: topic.topic_id,
                    leader: NodeId::from_wire(told.leader_id.0),
                    leader_epoch: told.leader_epoch,
                };
                // The broker that answered may know less than one that answered before.
                known
                    .get(index)
                    .copied()
                    .filter(|old| old.topic_id == told.topic_id && old.leader_epoch > told.leader_epoch)
                    .unwrap_or(told)
            });
            if !topic.partitions.is_empty() {
                let routes: Vec<_> = routes.collect();
                for (partition, (old, new)) in (0..).zip(known.iter().zip(&routes)) {
                    if let Some(leader) = new.leader.filter(|_| old.leader != new.leader) {
                        ctx.emit(Event::LeaderLearned {
                            partition: TopicPartition { topic: name.clone(), partition },
                            leader,
                        });
                    }
                }
                self.topics.insert(name, routes);
            }
        }
    }
}
