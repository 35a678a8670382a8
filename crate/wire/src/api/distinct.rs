//! Requests that name things to describe. One name asked for many times over could fill the memory with answers, so
//! each is passed on once.

use kafka_protocol::messages::*;

use super::{Call, Next, pass};

/// Keeps the first of those that have the same key.
pub(super) fn keep_distinct<T, K: Ord>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    items.sort_by_key(&key);
    items.dedup_by_key(|item| key(item));
}

pub(super) fn describe_groups(_: &mut Call, mut request: DescribeGroupsRequest) -> Next {
    keep_distinct(&mut request.groups, Clone::clone);
    pass(request)
}

pub(super) fn describe_consumer_groups(_: &mut Call, mut request: ConsumerGroupDescribeRequest) -> Next {
    keep_distinct(&mut request.group_ids, Clone::clone);
    pass(request)
}

pub(super) fn delete_groups(_: &mut Call, mut request: DeleteGroupsRequest) -> Next {
    keep_distinct(&mut request.groups_names, Clone::clone);
    pass(request)
}

pub(super) fn describe_configs(_: &mut Call, mut request: DescribeConfigsRequest) -> Next {
    keep_distinct(&mut request.resources, |resource| (resource.resource_type, resource.resource_name.clone()));
    pass(request)
}
