//! The fetcher's side of a fetch session (KIP-227), for followers and consumers alike. Kafka's class has the same name.
//!
//! The broker remembers what the first, *full* request asked for. Each later one is *incremental*: it names only the
//! partitions that were added or have changed, and those to forget.

use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic, ForgottenTopic};
use kafka_protocol::messages::{FetchRequest, FetchResponse};
use logarium_log::collections::Map;

use crate::context::Gate;
use crate::message::by_topic;
use crate::{Response, Uuid};

/// A topic's id, and a partition's index.
pub(crate) type PartitionId = (u128, i32);

/// The `session_epoch` of a full request that asks for a new session.
pub const INITIAL_EPOCH: i32 = 0;

pub(crate) fn next_epoch(epoch: i32) -> i32 {
    epoch.checked_add(1).unwrap_or(1)
}

/// What a broker remembers of a partition.
fn cached_fields(asked: &FetchPartition) -> (i64, i64, i32, i32, i32) {
    let FetchPartition {
        fetch_offset,
        log_start_offset,
        current_leader_epoch,
        last_fetched_epoch,
        partition_max_bytes,
        ..
    } = *asked;
    (fetch_offset, log_start_offset, current_leader_epoch, last_fetched_epoch, partition_max_bytes)
}

#[derive(Clone, Default)]
pub(crate) struct FetchSessionHandler {
    pub gate: Gate,
    /// 0 until the broker has given one.
    id: i32,
    epoch: i32,
    /// All that the latest request asked for, whether it named them or not.
    pub asked: Map<PartitionId, FetchPartition>,
    /// For the next request. `None` is a partition to forget.
    changes: Map<PartitionId, Option<FetchPartition>>,
}

impl FetchSessionHandler {
    /// What the next request is to ask of a partition, if anything.
    pub fn set(&mut self, id: PartitionId, wanted: Option<FetchPartition>) {
        if self.asked.get(&id).map(cached_fields) == wanted.as_ref().map(cached_fields) {
            self.changes.remove(&id);
        } else {
            self.changes.insert(id, wanted);
        }
    }

    /// The next request asks for nothing but what is `set` after this.
    pub fn forget_all(&mut self) {
        self.changes = self.asked.keys().map(|id| (*id, None)).collect();
    }

    /// The request that is out no longer asks for what is wanted.
    pub fn is_outdated(&self) -> bool {
        self.gate.in_flight && !self.changes.is_empty()
    }

    pub fn wants_nothing(&self) -> bool {
        self.changes.len() == self.asked.len() && self.changes.values().all(Option::is_none)
    }

    /// The caller fills in the other fields, and sends it.
    pub fn next_request(&mut self) -> FetchRequest {
        let (mut named, mut forgotten) = (Vec::new(), Vec::new());
        for (id, wanted) in std::mem::take(&mut self.changes) {
            if let Some(wanted) = wanted {
                self.asked.insert(id, wanted);
                named.push(id);
            } else {
                self.asked.remove(&id);
                forgotten.push(id);
            }
        }
        if self.epoch == INITIAL_EPOCH {
            named = self.asked.keys().copied().collect();
            forgotten.clear();
        }
        let mut request = FetchRequest::default().with_session_id(self.id).with_session_epoch(self.epoch);
        for (id, partitions) in by_topic(named.iter().map(|id| (Uuid::from_u128(id.0), self.asked[id].clone()))) {
            request.topics.push(FetchTopic::default().with_topic_id(id).with_partitions(partitions));
        }
        for (id, indexes) in by_topic(forgotten.iter().map(|(id, index)| (Uuid::from_u128(*id), *index))) {
            request.forgotten_topics_data.push(ForgottenTopic::default().with_topic_id(id).with_partitions(indexes));
        }
        self.gate.in_flight = true;
        request
    }

    /// After a failure, nobody knows what the broker has. So the next request is a full one, which also closes the old
    /// session.
    pub fn on_response(&mut self, response: Option<Response>) -> Option<FetchResponse> {
        self.gate.in_flight = false;
        let response = if let Some(Response::Fetch(response)) = response { Some(response) } else { None };
        match response.as_ref().filter(|response| response.error_code == 0 && response.session_id != 0) {
            Some(response) => {
                self.id = response.session_id;
                self.epoch = next_epoch(self.epoch);
            }
            None => self.epoch = INITIAL_EPOCH,
        }
        response
    }
}
