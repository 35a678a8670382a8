//! Listing and describing groups, as `kafka-consumer-groups` does.

use kafka_protocol::messages::*;
use kafka_protocol::protocol::StrBytes;

use super::member::MEMBER_HOST;
use super::{ClassicState, Group, GroupCoordinator};
use crate::message::text;
use crate::metadata::Image;
use crate::{KafkaError, TopicPartition};

// In ConsumerGroupDescribe, the protocol that a member speaks (KIP-1099).
const CLASSIC_MEMBER: i8 = 0;
const CONSUMER_MEMBER: i8 = 1;

/// A group that has only ever had offsets committed for it has none.
fn protocol_type(group: &Group) -> StrBytes {
    text(group.protocol_type())
}

/// An empty filter lets everything pass.
fn passes(filter: &[StrBytes], value: &str) -> bool {
    filter.is_empty() || filter.iter().any(|wanted| wanted.eq_ignore_ascii_case(value))
}

impl GroupCoordinator {
    /// A broker lists only the groups that it coordinates, so a tool asks every broker.
    pub(crate) fn list(&self, request: &ListGroupsRequest) -> ListGroupsResponse {
        let mut response = ListGroupsResponse::default();
        for group in self.groups() {
            let kind = if group.uses_consumer_protocol() { "consumer" } else { "classic" };
            if passes(&request.states_filter, group.state_name()) && passes(&request.types_filter, kind) {
                let listed = list_groups_response::ListedGroup::default()
                    .with_group_id(text(&group.id))
                    .with_protocol_type(protocol_type(group))
                    .with_group_state(text(group.state_name()))
                    .with_group_type(text(kind));
                response.groups.push(listed);
            }
        }
        response
    }

    pub(crate) fn describe_classic(&self, image: &Image, id: &GroupId) -> describe_groups_response::DescribedGroup {
        use describe_groups_response::{DescribedGroup, DescribedGroupMember};
        let described = DescribedGroup::default().with_group_id(id.clone());
        let (group, classic) = match self.find(image, id).map(|group| group.zip(group.and_then(Group::classic))) {
            Ok(Some(found)) => found,
            Ok(None) => return described.with_group_state(text("Dead")),
            Err(error) => return described.with_error_code(error.code()),
        };
        // While it rebalances, a group has no assignor and no assignment to tell of.
        let assignor = group.assignor().filter(|_| classic.state == ClassicState::Stable);
        let members = classic.members.iter().map(|(id, member)| {
            DescribedGroupMember::default()
                .with_member_id(text(id))
                .with_group_instance_id(member.common.instance_id.as_deref().map(text))
                .with_client_id(text(&member.common.client_id))
                .with_client_host(text(MEMBER_HOST))
                .with_member_metadata(assignor.and_then(|name| member.subscription(name)).cloned().unwrap_or_default())
                .with_member_assignment(assignor.map(|_| member.assignment.clone()).unwrap_or_default())
        });
        described
            .with_group_state(text(group.state_name()))
            .with_protocol_type(protocol_type(group))
            .with_protocol_data(text(assignor.unwrap_or_default()))
            .with_members(members.collect())
    }

    pub(crate) fn describe_consumer(
        &self,
        image: &Image,
        id: &GroupId,
    ) -> consumer_group_describe_response::DescribedGroup {
        use consumer_group_describe_response::{DescribedGroup, Member};
        let described = DescribedGroup::default().with_group_id(id.clone());
        let (group, consumer) = match self.find(image, id).map(|group| group.zip(group.and_then(Group::consumer))) {
            Ok(Some(found)) => found,
            // On this error a tool tries DescribeGroups.
            Ok(None) => return described.with_error_code(KafkaError::GroupIdNotFound.code()),
            Err(error) => return described.with_error_code(error.code()),
        };
        let members = consumer.members.iter().map(|(id, member)| {
            Member::default()
                .with_member_id(text(id))
                .with_instance_id(member.common.instance_id.as_deref().map(text))
                .with_member_epoch(member.progress.epoch)
                .with_client_id(text(&member.common.client_id))
                .with_client_host(text(MEMBER_HOST))
                .with_subscribed_topic_names(member.named_topics.iter().map(|topic| text(topic)).collect())
                .with_subscribed_topic_regex(member.pattern.as_deref().map(text))
                .with_assignment(describe_assignment(image, &member.progress.granted))
                .with_target_assignment(describe_assignment(image, &member.common.assigned))
                .with_member_type(if member.classic.is_some() { CLASSIC_MEMBER } else { CONSUMER_MEMBER })
        });
        described
            .with_group_state(text(group.state_name()))
            .with_group_epoch(consumer.epoch)
            .with_assignment_epoch(consumer.epoch)
            .with_assignor_name(text(consumer.assignor()))
            .with_members(members.collect())
    }
}

fn describe_assignment(image: &Image, names: &[TopicPartition]) -> consumer_group_describe_response::Assignment {
    use consumer_group_describe_response::{Assignment, TopicPartitions};
    let topics = image.by_id(names).into_iter().map(|(id, partitions)| {
        TopicPartitions::default()
            .with_topic_name(text(&image.topic_names[&id]))
            .with_topic_id(id)
            .with_partitions(partitions)
    });
    Assignment::default().with_topic_partitions(topics.collect())
}
