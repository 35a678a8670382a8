//! Listing and describing groups, as `kafka-consumer-groups` does.

use kafka_protocol::messages::*;
use kafka_protocol::protocol::StrBytes;
use logarium_node::broker::Broker;
use logarium_node::coordinator::{Group, partition_for_group};
use logarium_node::message::text;
use logarium_node::{KafkaError, TopicPartition};

use super::{Call, Next, distinct, look};

/// The brokers never see an address.
use logarium_node::coordinator::MEMBER_HOST;

fn find<'b>(broker: &'b Broker, id: &str) -> Result<Option<&'b Group>, KafkaError> {
    let shard = partition_for_group(broker.image(), id).and_then(|name| broker.coordinator.shards.get(&name));
    Ok(shard.ok_or(KafkaError::NotCoordinator)?.groups.get(id))
}

/// A group that has only ever had offsets committed for it has none.
fn protocol_type(group: &Group) -> StrBytes {
    text(if group.generation > 0 || !group.members.is_empty() { "consumer" } else { "" })
}

pub(super) fn list(_: &mut Call, request: ListGroupsRequest) -> Next {
    let passes = |filter: &[StrBytes], value: &str| {
        filter.is_empty() || filter.iter().any(|wanted| wanted.eq_ignore_ascii_case(value))
    };
    look(move |_, broker| {
        let groups = broker.coordinator.shards.values().flat_map(|shard| shard.groups.values()).filter_map(|group| {
            let (state, kind) =
                (group.state_name(), if group.uses_consumer_protocol() { "consumer" } else { "classic" });
            let listed = list_groups_response::ListedGroup::default()
                .with_group_id(text(&group.id))
                .with_protocol_type(protocol_type(group));
            (passes(&request.states_filter, state) && passes(&request.types_filter, kind))
                .then(|| listed.with_group_state(text(state)).with_group_type(text(kind)))
        });
        ListGroupsResponse::default().with_groups(groups.collect())
    })
}

pub(super) fn classic(_: &mut Call, request: DescribeGroupsRequest) -> Next {
    use describe_groups_response::{DescribedGroup, DescribedGroupMember};
    look(|_, broker| {
        let groups = distinct(request.groups).into_iter().map(|id| {
            let (found, described) = (find(broker, &id), DescribedGroup::default().with_group_id(id));
            let group = match found {
                Ok(Some(group)) if !group.uses_consumer_protocol() => group,
                Ok(_) => return described.with_group_state(text("Dead")),
                Err(error) => return described.with_error_code(error.code()),
            };
            // While it rebalances, a group has no protocol and no assignment to tell of.
            let protocol = group.protocol.as_deref().filter(|_| group.state_name() == "Stable");
            let members = group.members.iter().map(|(id, member)| {
                DescribedGroupMember::default()
                    .with_member_id(text(id))
                    .with_group_instance_id(member.instance_id.as_deref().map(text))
                    .with_client_id(text(&member.client_id))
                    .with_client_host(text(MEMBER_HOST))
                    .with_member_metadata(
                        protocol.and_then(|name| member.subscription(name)).cloned().unwrap_or_default(),
                    )
                    .with_member_assignment(protocol.map(|_| member.assignment.clone()).unwrap_or_default())
            });
            described
                .with_group_state(text(group.state_name()))
                .with_protocol_type(protocol_type(group))
                .with_protocol_data(text(protocol.unwrap_or_default()))
                .with_members(members.collect())
        });
        DescribeGroupsResponse::default().with_groups(groups.collect())
    })
}

pub(super) fn consumer(_: &mut Call, request: ConsumerGroupDescribeRequest) -> Next {
    use consumer_group_describe_response::{Assignment, DescribedGroup, Member, TopicPartitions};
    look(|_, broker| {
        let assignment = |names: &[TopicPartition]| {
            let topics = broker.image().by_id(names).into_iter().map(|(id, partitions)| {
                TopicPartitions::default()
                    .with_topic_name(text(&broker.image().topic_names[&id]))
                    .with_topic_id(id)
                    .with_partitions(partitions)
            });
            Assignment::default().with_topic_partitions(topics.collect())
        };
        let groups = distinct(request.group_ids).into_iter().map(|id| {
            let found = find(broker, &id).and_then(|group| {
                group.filter(|group| group.uses_consumer_protocol()).ok_or(KafkaError::GroupIdNotFound)
            });
            let described = DescribedGroup::default().with_group_id(id);
            let group = match found {
                Ok(group) => group,
                Err(error) => return described.with_error_code(error.code()),
            };
            let members = group.members.iter().map(|(id, member)| {
                Member::default()
                    .with_member_id(text(id))
                    .with_instance_id(member.instance_id.as_deref().map(text))
                    .with_member_epoch(member.reconciliation.epoch)
                    .with_client_id(text(&member.client_id))
                    .with_client_host(text(MEMBER_HOST))
                    .with_subscribed_topic_names(member.topics.iter().map(|topic| text(topic)).collect())
                    .with_assignment(assignment(&member.reconciliation.granted))
                    .with_target_assignment(assignment(&member.assigned))
                    .with_member_type(1)
            });
            described
                .with_group_state(text(group.state_name()))
                .with_group_epoch(group.generation)
                .with_assignment_epoch(group.generation)
                .with_assignor_name(text(group.protocol.as_deref().unwrap_or("uniform")))
                .with_members(members.collect())
        });
        ConsumerGroupDescribeResponse::default().with_groups(groups.collect())
    })
}
