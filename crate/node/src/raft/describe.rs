//! DescribeQuorum: how far each voter and observer has come, as the leader sees it (KIP-836).

use kafka_protocol::messages::describe_quorum_response::{Listener, Node, PartitionData, ReplicaState, TopicData};
use kafka_protocol::messages::{DescribeQuorumRequest, DescribeQuorumResponse};

use super::Raft;
use crate::message::text;
use crate::metadata::METADATA_TOPIC;
use crate::{KafkaError, Liveness, NodeId, Now};

/// An observer that has been silent for this long is no longer listed.
const OBSERVER_TIMEOUT_MS: i64 = 300_000;
/// What Kafka's sample configurations give a controller. No socket has it here.
const CONTROLLER_PORT: u16 = 9093;

/// A node's latest fetch from this leader.
#[derive(Clone, Copy)]
pub(super) struct LastFetch {
    epoch: i32,
    end_offset: i64,
    at: Liveness,
    caught_up_at: Option<Liveness>,
}

impl Raft {
    pub(super) fn remember_fetch(&mut self, now: Liveness, id: NodeId, end_offset: i64) {
        let earlier = self.last_fetch_of(id).and_then(|last| last.caught_up_at);
        let caught_up_at = if end_offset >= self.store.log.end_offset() { Some(now) } else { earlier };
        self.last_fetches.insert(id, LastFetch { epoch: self.epoch, end_offset, at: now, caught_up_at });
    }

    fn last_fetch_of(&self, id: NodeId) -> Option<&LastFetch> {
        self.last_fetches.get(&id).filter(|last| last.epoch == self.epoch)
    }

    pub(crate) fn describe(&self, now: Now, request: &DescribeQuorumRequest) -> DescribeQuorumResponse {
        let topics = request.topics.iter().map(|topic| {
            let partitions =
                topic.partitions.iter().map(|asked| match (topic.topic_name.as_str(), asked.partition_index) {
                    (METADATA_TOPIC, 0) => self.describe_metadata_log(now),
                    (_, index) => PartitionData::default()
                        .with_partition_index(index)
                        .with_error_code(KafkaError::UnknownTopicOrPartition.code()),
                });
            TopicData::default().with_topic_name(topic.topic_name.clone()).with_partitions(partitions.collect())
        });
        let nodes = self.voters.iter().map(|id| {
            let listener = Listener::default().with_name(text("CONTROLLER")).with_host(text(&id.to_string()));
            Node::default().with_node_id((*id).into()).with_listeners(vec![listener.with_port(CONTROLLER_PORT)])
        });
        DescribeQuorumResponse::default().with_topics(topics.collect()).with_nodes(nodes.collect())
    }

    fn describe_metadata_log(&self, now: Now) -> PartitionData {
        let end_offset = self.store.log.end_offset();
        let own = LastFetch { epoch: self.epoch, end_offset, at: now.live, caught_up_at: Some(now.live) };
        let timestamp = |time: Option<Liveness>| time.map_or(-1, |time| now.calendar - (now.live - time));
        let state = |id: &NodeId| {
            let last = if *id == self.id { Some(&own) } else { self.last_fetch_of(*id) };
            ReplicaState::default()
                .with_replica_id((*id).into())
                .with_log_end_offset(last.map_or(-1, |last| last.end_offset))
                .with_last_fetch_timestamp(timestamp(last.map(|last| last.at)))
                .with_last_caught_up_timestamp(timestamp(last.and_then(|last| last.caught_up_at)))
        };
        let is_observer = |id: &&NodeId| {
            let is_recent = self.last_fetch_of(**id).is_some_and(|last| now.live - last.at < OBSERVER_TIMEOUT_MS);
            is_recent && !self.voters.contains(id)
        };
        PartitionData::default()
            .with_leader_id(self.id.into())
            .with_leader_epoch(self.epoch)
            .with_high_watermark(self.store.log.high_watermark())
            .with_current_voters(self.voters.iter().map(state).collect())
            .with_observers(self.last_fetches.keys().filter(is_observer).map(state).collect())
    }
}
