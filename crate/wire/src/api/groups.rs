//! Taking part in a group.

use kafka_protocol::messages::*;
use logarium_node::KafkaError;
use logarium_node::message::text;

use super::{Call, Next, ask, pass, relay};

pub(super) fn join(call: &mut Call, mut request: JoinGroupRequest) -> Next {
    let version = call.header.version;
    if version == 0 {
        request.rebalance_timeout_ms = request.session_timeout_ms;
    }
    ask(request.clone(), move |call, mut response| {
        // Before version 4, a client does not know to come back with its id.
        if version < 4 && response.error_code == KafkaError::MemberIdRequired.code() {
            return join(call, request.with_member_id(response.member_id));
        }
        // Before version 9, the only way to keep a static leader from assigning is to hide that it leads.
        if version < 9 && std::mem::take(&mut response.skip_assignment) {
            response.leader = text("its-last-life");
            response.members = Vec::new();
        }
        call.reply(&response)
    })
}

pub(super) fn heartbeat(_: &mut Call, mut request: HeartbeatRequest) -> Next {
    // Claims and releases travel in tags that only simulated consumers may use.
    request.unknown_tagged_fields.clear();
    pass(request)
}

pub(super) fn fetch_offsets(call: &mut Call, request: OffsetFetchRequest) -> Next {
    if call.header.version > 1 {
        return pass(request);
    }
    // Version 1 has no error of its own, so each partition carries it.
    let asked = request.topics.clone().unwrap_or_default();
    relay(request, |_, response| {
        use offset_fetch_response::{OffsetFetchResponsePartition, OffsetFetchResponseTopic};
        let failed =
            OffsetFetchResponsePartition::default().with_error_code(response.error_code).with_committed_offset(-1);
        let topics = asked.into_iter().map(|topic| {
            let partitions = topic.partition_indexes.iter().map(|index| failed.clone().with_partition_index(*index));
            OffsetFetchResponseTopic::default().with_partitions(partitions.collect()).with_name(topic.name)
        });
        if response.error_code != 0 {
            response.topics = topics.collect();
        }
    })
}

pub(super) fn leave(call: &mut Call, mut request: LeaveGroupRequest) -> Next {
    if call.header.version >= 3 {
        return pass(request);
    }
    // Before version 3, one member leaves, and its outcome is the request's.
    request.members = vec![leave_group_request::MemberIdentity::default().with_member_id(request.member_id.clone())];
    relay(request, |_, response| {
        response.error_code = response.members.pop().map_or(response.error_code, |member| member.error_code);
    })
}
