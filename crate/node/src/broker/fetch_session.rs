//! What a broker remembers of one fetcher between its requests (KIP-227). Kafka's class has the same name.
//!
//! Kafka reads every partition of a session for each request. Here a request reads only the *pending* ones: those that
//! the fetcher has just named, or whose log has moved. The others are known to have nothing to tell.

use std::rc::Rc;

use kafka_protocol::messages::fetch_request::FetchPartition;
use kafka_protocol::messages::{FetchRequest, TopicName};
use logarium_log::collections::Map;

use super::fetch_read::Readiness;
use super::offsets::ReportedOffsets;
use crate::fetch_session_handler::PartitionId;
use crate::{Caller, Liveness, NodeId, Request, whole_periods_ms};

#[derive(Clone)]
pub(super) struct CachedPartition {
    /// Empty from the version on that names topics by their ids.
    pub topic: TopicName,
    pub asked: FetchPartition,
    /// What the last response said of it.
    pub reported: Option<ReportedOffsets>,
    pub is_pending: bool,
}

#[derive(Clone)]
pub(super) struct ParkedFetch {
    pub caller: Caller,
    pub request: Rc<Request>,
    pub max_wait_ms: i64,
    /// It stands for the empty fetches that would follow each other, and so has no deadline.
    pub is_resting: bool,
    /// Its deadline on the calendar, once it is known to have something to tell then.
    pub answer_on: Option<i64>,
}

/// A follower's fetch that did not name a partition. It says all the same that the follower had that whole log.
#[derive(Clone)]
pub(super) struct CaughtUp {
    pub follower: NodeId,
    pub partition: PartitionId,
    pub at: Liveness,
}

#[derive(Clone)]
pub(super) struct FetchSession {
    pub client_id: Rc<str>,
    pub follower: Option<NodeId>,
    /// The follower's broker epoch.
    pub replica_epoch: i64,
    /// That which the next request must have.
    pub epoch: i32,
    pub partitions: Map<PartitionId, CachedPartition>,
    /// In the order in which they are read.
    pub pending: Vec<PartitionId>,
    /// The result of the last look at those. It holds until one of their logs or the metadata changes.
    pub readiness: Option<Readiness>,
    /// When the latest request arrived.
    pub fetched_at: Liveness,
    pub parked: Option<ParkedFetch>,
}

impl FetchSession {
    pub fn new(client_id: Rc<str>, follower: Option<NodeId>) -> Self {
        Self {
            client_id,
            follower,
            replica_epoch: -1,
            epoch: 0,
            partitions: Map::new(),
            pending: Vec::new(),
            readiness: None,
            fetched_at: Liveness::default(),
            parked: None,
        }
    }

    /// Goes on as if each of the empty fetches had been answered, and sent again.
    pub fn end_rest(&mut self, now: Liveness) {
        if let Some(parked) = self.parked.as_mut().filter(|parked| parked.is_resting) {
            parked.is_resting = false;
            self.fetched_at = self.fetched_at + whole_periods_ms(self.fetched_at, now, parked.max_wait_ms);
        }
    }

    pub fn make_pending(&mut self, id: PartitionId, caught_up: &mut Vec<CaughtUp>) {
        let Some(cached) = self.partitions.get_mut(&id) else { return };
        self.readiness = None;
        if !std::mem::replace(&mut cached.is_pending, true) {
            self.pending.push(id);
            caught_up.extend(self.follower.map(|follower| CaughtUp { follower, partition: id, at: self.fetched_at }));
        }
    }

    pub fn make_all_pending(&mut self, caught_up: &mut Vec<CaughtUp>) {
        for id in self.partitions.keys().copied().collect::<Vec<_>>() {
            self.make_pending(id, caught_up);
        }
    }

    /// Takes in the partitions that a request adds, changes or forgets.
    pub fn update(&mut self, fetch: &FetchRequest, now: Liveness, caught_up: &mut Vec<CaughtUp>) {
        if std::mem::replace(&mut self.replica_epoch, fetch.replica_state.replica_epoch) != self.replica_epoch {
            self.make_all_pending(caught_up);
        }
        for topic in &fetch.topics {
            for asked in &topic.partitions {
                let id = (topic.topic_id.as_u128(), asked.partition);
                self.make_pending(id, caught_up);
                let is_same_epoch =
                    |old: &&CachedPartition| old.asked.current_leader_epoch == asked.current_leader_epoch;
                let reported = self.partitions.get(&id).filter(is_same_epoch).and_then(|old| old.reported);
                let cached =
                    CachedPartition { topic: topic.topic.clone(), asked: asked.clone(), reported, is_pending: true };
                if self.partitions.insert(id, cached).is_none() {
                    self.pending.push(id);
                }
            }
        }
        for topic in &fetch.forgotten_topics_data {
            for index in &topic.partitions {
                let id = (topic.topic_id.as_u128(), *index);
                self.make_pending(id, caught_up);
                self.partitions.remove(&id);
            }
        }
        self.pending.retain(|id| self.partitions.contains_key(id));
        self.readiness = None;
        self.fetched_at = now;
    }
}
