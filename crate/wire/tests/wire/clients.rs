//! What only a real client can ask for.

use bytes::Bytes;
use kafka_protocol::messages::*;
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Request};
use logarium_node::message::text;
use logarium_wire::{Reply, Server};

use crate::server;

/// `None` if the server hangs up.
pub fn ask<R: Request>(
    server: &mut Server,
    client: &str,
    broker: i32,
    version: i16,
    request: &R,
) -> Option<R::Response> {
    let header = RequestHeader::default().with_request_api_key(R::KEY).with_request_api_version(version);
    let mut frame = Vec::new();
    header.with_client_id(Some(text(client))).encode(&mut frame, R::header_version(version)).unwrap();
    request.encode(&mut frame, version).unwrap();
    server.connect(1, broker);
    server.receive(1, frame);
    let reply = (0..1000).find_map(|_| {
        server.tick(1, Default::default());
        server.take_replies().pop()
    });
    server.disconnect(1);
    let (_, Reply::Frame(frame)) = reply.expect("no reply") else { return None };
    let mut bytes = Bytes::from(frame).split_off(4);
    ResponseHeader::decode(&mut bytes, R::Response::header_version(version)).unwrap();
    Some(R::Response::decode(&mut bytes, version).unwrap())
}

pub fn run(server: &mut Server, script: &str) {
    server.session.submit(script, false).unwrap();
    assert_eq!(
        std::iter::repeat_with(|| server.tick(5, Default::default())).find(|progress| progress.done).unwrap().failure,
        None
    );
}

#[test]
fn a_reassignment_can_be_cancelled() {
    use alter_partition_reassignments_request::{ReassignablePartition, ReassignableTopic};
    let mut server = server();
    run(&mut server, "topic create moving assignment=1:2\nproduce moving\nfreeze broker-3\nreassign moving-0 1:3");
    run(&mut server, "expect partition moving-0 replicas=1:3:2");
    let partition = ReassignablePartition::default().with_replicas(None);
    let topic = ReassignableTopic::default().with_name(text("moving")).with_partitions(vec![partition]);
    let request = AlterPartitionReassignmentsRequest::default().with_topics(vec![topic]);
    let codes = [(); 2].map(|()| ask(&mut server, "me", 1, 0, &request).unwrap().responses[0].partitions[0].error_code);
    assert_eq!(codes, [0, 85]);
    run(&mut server, "expect partition moving-0 replicas=1:2 isr=1:2 leader=1");
}

#[test]
fn a_follower_that_catches_up_leaves_time_for_the_clients() {
    let mut server = server();
    run(&mut server, "cluster alter replica.fetch.max.bytes=1KiB\ntopic create long assignment=1");
    run(&mut server, "produce long count=400 size=1KiB");
    server.session.submit("reassign long-0 1:2", false).unwrap();
    let copied_in_a_tick = |_| {
        let before = server.session.world().stored_bytes();
        server.tick(1, Default::default());
        server.session.world().stored_bytes().saturating_sub(before)
    };
    let most_copied = (0..2000).map(copied_in_a_tick).max().unwrap();
    assert!(most_copied < 20 << 10, "{most_copied} bytes");
    run(&mut server, "expect partition long-0 isr=1:2");
}

#[test]
fn each_member_that_leaves_has_its_own_outcome() {
    let mut server = server();
    run(&mut server, "consumer add a topic=t group=g group.instance.id=a\nstep 5s exact\nkill a");
    let member = |id| leave_group_request::MemberIdentity::default().with_group_instance_id(Some(text(id)));
    let request = LeaveGroupRequest::default().with_group_id(text("g")).with_members(vec![member("who"), member("a")]);
    let coordinator = server.session.world().coordinator("g").unwrap().node_id().unwrap();
    let response = ask(&mut server, "me", coordinator.0, 4, &request).unwrap();
    assert_eq!(response.members.iter().map(|member| member.error_code).collect::<Vec<_>>(), [25, 0]);
}

#[test]
fn metadata_names_the_replicas_that_are_offline() {
    let mut server = server();
    run(&mut server, "stop broker-3\nstep 1s exact");
    let response = ask(&mut server, "me", 1, 12, &MetadataRequest::default().with_topics(None)).unwrap();
    assert_eq!(response.topics[0].partitions[0].offline_replicas, [BrokerId(3)]);
}

#[test]
fn a_client_has_one_stand_in_whatever_its_id_and_loses_its_connection_while_frozen() {
    let mut server = server();
    let request = MetadataRequest::default();
    ask(&mut server, "console", 1, 12, &request).unwrap();
    let processes = server.session.world().processes.len();
    run(&mut server, "freeze client-console");
    assert!(ask(&mut server, "console", 1, 12, &request).is_none());
    run(&mut server, "thaw client-console");
    ask(&mut server, "console", 1, 12, &request).unwrap();
    assert_eq!(server.session.world().processes.len(), processes);
}

#[test]
fn a_tools_request_passes_the_tap_with_its_whole_client_id() {
    let mut server = server();
    server.is_watched = true;
    let ids = ["producer", "consumer"].map(|role| format!("{}-{role}", "a streams application ".repeat(4)));
    for id in &ids {
        ask(&mut server, id, 1, 2, &ListGroupsRequest::default()).unwrap();
    }
    let messages = server.session.now.history.traffic.since(0).into_iter().map(|heard| &heard.message);
    let heard: Vec<_> = messages.filter(|message| message.envelope.frame_bytes.is_some()).collect();
    let summary = |index: usize| {
        let (message, envelope) = (heard[index], &heard[index].envelope);
        (envelope.request.api(), envelope.version, &*envelope.client_id, message.response.is_some())
    };
    let expected =
        [(0, false), (0, true), (1, false), (1, true)].map(|(id, is_answer)| ("ListGroups", 2, &*ids[id], is_answer));
    assert_eq!((heard.len(), [0, 1, 2, 3].map(summary)), (4, expected));
    // The header's four numbers and the id. This version has no body.
    assert_eq!(heard[0].envelope.frame_bytes, Some(10 + ids[0].len()));
    assert_ne!(heard[0].from, heard[2].from);
}
