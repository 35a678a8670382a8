//! Managing topics and partitions, as `kafka-topics` does.

use kafka_protocol::messages::*;
use logarium_node::NodeId;
use logarium_node::message::text;

use super::{Call, Next, look, pass, relay};

pub(super) fn create(_: &mut Call, request: CreateTopicsRequest) -> Next {
    relay(request, |call, response| {
        for result in response.topics.iter_mut().filter(|result| result.error_code == 0) {
            let Some(topic) = call.world.metadata.topics.get(result.name.as_str()) else { continue };
            let replicas = topic.partitions.first().map_or(0, |first| first.replicas.len());
            (result.topic_id, result.num_partitions, result.replication_factor) =
                (topic.id, topic.partitions.len() as i32, replicas as i16);
        }
    })
}

pub(super) fn delete(_: &mut Call, request: DeleteTopicsRequest) -> Next {
    pass(request)
}

pub(super) fn grow(_: &mut Call, request: CreatePartitionsRequest) -> Next {
    pass(request)
}

pub(super) fn reassign(_: &mut Call, request: AlterPartitionReassignmentsRequest) -> Next {
    pass(request)
}

pub(super) fn elect(call: &mut Call, mut request: ElectLeadersRequest) -> Next {
    let everything = call.world.metadata.topics.iter().map(|(name, topic)| {
        elect_leaders_request::TopicPartitions::default()
            .with_topic(text(name))
            .with_partitions((0..topic.partitions.len() as i32).collect())
    });
    request.topic_partitions.get_or_insert_with(|| everything.collect());
    pass(request)
}

pub(super) fn list_reassignments(_: &mut Call, request: ListPartitionReassignmentsRequest) -> Next {
    use list_partition_reassignments_response::{OngoingPartitionReassignment, OngoingTopicReassignment};
    let is_asked = move |name: &str, index: i32| {
        let mut topics = request.topics.iter().flatten();
        request.topics.is_none()
            || topics.any(|topic| topic.name.as_str() == name && topic.partition_indexes.contains(&index))
    };
    look(move |_, broker| {
        let wire = |ids: &[NodeId]| ids.iter().map(|id| (*id).into()).collect();
        let topics = broker.image().topics.iter().map(|(name, topic)| {
            let moving = (0..)
                .zip(&topic.partitions)
                .filter(|(index, state)| state.adding.len() + state.removing.len() > 0 && is_asked(name, *index));
            let partitions = moving.map(|(index, state)| {
                OngoingPartitionReassignment::default()
                    .with_partition_index(index)
                    .with_replicas(wire(&state.replicas))
                    .with_adding_replicas(wire(&state.adding))
                    .with_removing_replicas(wire(&state.removing))
            });
            OngoingTopicReassignment::default().with_name(text(name)).with_partitions(partitions.collect())
        });
        ListPartitionReassignmentsResponse::default()
            .with_topics(topics.filter(|topic| !topic.partitions.is_empty()).collect())
    })
}
