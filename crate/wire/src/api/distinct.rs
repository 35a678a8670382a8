//! Requests that name things. Each is answered once, however often it is named. Otherwise one name, asked for many times
//! over, could fill the memory with answers.

use kafka_protocol::messages::*;

use super::authorized::{ON_GROUP, if_asked};
use super::{Call, Next, pass, relay};

/// Keeps the first of those that have the same key.
pub(super) fn keep_distinct<T, K: Ord>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let mut seen = std::collections::BTreeSet::new();
    items.retain(|item| seen.insert(key(item)));
}

pub(super) fn describe_groups(_: &mut Call, mut request: DescribeGroupsRequest) -> Next {
    keep_distinct(&mut request.groups, Clone::clone);
    let on_group = if_asked(request.include_authorized_operations, ON_GROUP);
    relay(request, move |_, response| {
        for group in response.groups.iter_mut().filter(|group| group.error_code == 0) {
            group.authorized_operations = on_group;
        }
    })
}

pub(super) fn describe_consumer_groups(_: &mut Call, mut request: ConsumerGroupDescribeRequest) -> Next {
    keep_distinct(&mut request.group_ids, Clone::clone);
    let on_group = if_asked(request.include_authorized_operations, ON_GROUP);
    relay(request, move |_, response| {
        for group in response.groups.iter_mut().filter(|group| group.error_code == 0) {
            group.authorized_operations = on_group;
        }
    })
}

pub(super) fn delete_groups(_: &mut Call, mut request: DeleteGroupsRequest) -> Next {
    keep_distinct(&mut request.groups_names, Clone::clone);
    pass(request)
}

pub(super) fn describe_configs(_: &mut Call, mut request: DescribeConfigsRequest) -> Next {
    keep_distinct(&mut request.resources, |resource| (resource.resource_type, resource.resource_name.clone()));
    pass(request)
}

pub(super) fn create_topics(_: &mut Call, request: CreateTopicsRequest) -> Next {
    relay(request, |_, response| keep_distinct(&mut response.topics, |topic| topic.name.clone()))
}

pub(super) fn create_partitions(_: &mut Call, request: CreatePartitionsRequest) -> Next {
    relay(request, |_, response| keep_distinct(&mut response.results, |topic| topic.name.clone()))
}

pub(super) fn delete_topics(_: &mut Call, request: DeleteTopicsRequest) -> Next {
    relay(request, |_, response| keep_distinct(&mut response.responses, |topic| topic.name.clone()))
}
