//! Questions that a broker answers at once, from what it knows.

use kafka_protocol::messages::*;

use crate::broker::Broker;
use crate::message::{code, text};
use crate::metadata::PORT;
use crate::{NodeId, TopicPartition, base64_id};

impl Broker {
    pub(super) fn describe_cluster(&self) -> DescribeClusterResponse {
        let brokers = self.image.brokers.values().filter(|broker| !broker.fenced).map(|broker| {
            describe_cluster_response::DescribeClusterBroker::default()
                .with_broker_id(broker.id.into())
                .with_rack(broker.rack.as_deref().map(text))
                .with_host(text(&broker.id.to_string()))
                .with_port(PORT.into())
        });
        DescribeClusterResponse::default()
            .with_cluster_id(text(&base64_id(self.cluster_id)))
            .with_controller_id(self.id.into())
            .with_brokers(brokers.collect())
    }

    /// After an election, a consumer asks where its last epoch ended, to learn whether the log was cut beneath it (KIP-320).
    pub(super) fn ends_of_epochs(&self, request: &OffsetForLeaderEpochRequest) -> OffsetForLeaderEpochResponse {
        use offset_for_leader_epoch_response::{EpochEndOffset, OffsetForLeaderTopicResult};
        let topics = request.topics.iter().map(|topic| {
            let partitions = topic.partitions.iter().map(|asked| {
                let replica = self
                    .leader_replica(&TopicPartition::new(&topic.topic, asked.partition), asked.current_leader_epoch);
                let found = replica.ok().and_then(|replica| replica.log.end_of_epoch(asked.leader_epoch));
                let (epoch, end_offset) = found.unwrap_or((-1, -1));
                EpochEndOffset::default()
                    .with_partition(asked.partition)
                    .with_error_code(code(&replica))
                    .with_leader_epoch(epoch)
                    .with_end_offset(end_offset)
            });
            OffsetForLeaderTopicResult::default().with_topic(topic.topic.clone()).with_partitions(partitions.collect())
        });
        OffsetForLeaderEpochResponse::default().with_topics(topics.collect())
    }

    pub(super) fn list_reassignments(
        &self,
        request: &ListPartitionReassignmentsRequest,
    ) -> ListPartitionReassignmentsResponse {
        use list_partition_reassignments_response::{OngoingPartitionReassignment, OngoingTopicReassignment};
        let is_asked = |name: &str, index: i32| {
            let Some(topics) = &request.topics else { return true };
            topics.iter().any(|topic| topic.name.as_str() == name && topic.partition_indexes.contains(&index))
        };
        let broker_ids = |ids: &[NodeId]| ids.iter().map(|id| (*id).into()).collect();
        let mut response = ListPartitionReassignmentsResponse::default();
        for (name, topic) in &self.image.topics {
            let mut ongoing = OngoingTopicReassignment::default().with_name(text(name));
            for (index, state) in (0..).zip(&topic.partitions) {
                let is_moving = !state.adding.is_empty() || !state.removing.is_empty();
                if is_moving && is_asked(name, index) {
                    let partition = OngoingPartitionReassignment::default()
                        .with_partition_index(index)
                        .with_replicas(broker_ids(&state.replicas))
                        .with_adding_replicas(broker_ids(&state.adding))
                        .with_removing_replicas(broker_ids(&state.removing));
                    ongoing.partitions.push(partition);
                }
            }
            if !ongoing.partitions.is_empty() {
                response.topics.push(ongoing);
            }
        }
        response
    }
}
