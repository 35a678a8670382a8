//! A real client's fetch session (KIP-227).

use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic, ForgottenTopic};
use kafka_protocol::messages::{FetchRequest, FetchResponse};
use logarium_node::KafkaError;
use logarium_node::message::text;
use logarium_wire::Server;

use crate::clients::{ask, run};
use crate::server;

fn three_partitions() -> Server {
    let mut server = server();
    run(&mut server, "topic create s assignment=1,1,1");
    server
}

/// Each of `named` is a partition and its offset.
fn fetch(server: &mut Server, (id, epoch): (i32, i32), named: &[(i32, i64)], forgotten: &[i32]) -> FetchResponse {
    let topic_id = server.session.world().metadata.topics["s"].id;
    let partitions = named.iter().map(|(index, offset)| {
        FetchPartition::default().with_partition(*index).with_fetch_offset(*offset).with_partition_max_bytes(1000)
    });
    let request = FetchRequest::default()
        .with_session_id(id)
        .with_session_epoch(epoch)
        .with_max_bytes(1)
        .with_topics(vec![FetchTopic::default().with_topic_id(topic_id).with_partitions(partitions.collect())])
        .with_forgotten_topics_data(vec![
            ForgottenTopic::default().with_topic_id(topic_id).with_partitions(forgotten.into()),
        ]);
    ask(server, "reader", 1, 13, &request).unwrap()
}

/// Each partition in it, and whether it has records.
fn told(response: &FetchResponse) -> Vec<(i32, bool)> {
    assert_eq!(response.error_code, 0);
    let partitions = response.responses.iter().flat_map(|topic| &topic.partitions);
    partitions.map(|data| (data.partition_index, !data.records.as_ref().unwrap().is_empty())).collect()
}

#[test]
fn an_incremental_response_has_only_what_is_new_and_partitions_take_turns() {
    let server = &mut three_partitions();
    let full = fetch(server, (0, 0), &[(2, 0), (0, 0), (1, 0)], &[]);
    assert_eq!(told(&full), [(2, false), (0, false), (1, false)]);
    let id = full.session_id;
    assert!(id > 0);
    assert_eq!(told(&fetch(server, (id, 1), &[], &[])), []);

    run(server, "produce s partition=0\nproduce s partition=1");
    // `max_bytes` lets only one batch through. The other partition has a new high watermark to tell.
    assert_eq!(told(&fetch(server, (id, 2), &[], &[])), [(0, true), (1, false)]);
    assert_eq!(told(&fetch(server, (id, 3), &[], &[])), [(1, true)]);
    assert_eq!(told(&fetch(server, (id, 4), &[(1, 1)], &[0])), []);

    run(server, "produce s partition=0\nproduce s partition=2");
    assert_eq!(told(&fetch(server, (id, 5), &[], &[])), [(2, true)]);
}

#[test]
fn a_wrong_epoch_or_a_closed_session_is_refused() {
    let server = &mut three_partitions();
    let open = |server: &mut Server| fetch(server, (0, 0), &[(0, 0)], &[]).session_id;
    let (id, not_found) = (open(server), KafkaError::FetchSessionIdNotFound.code());
    assert_eq!(fetch(server, (id, 2), &[], &[]).error_code, KafkaError::InvalidFetchSessionEpoch.code());
    assert_eq!(fetch(server, (id ^ 1, 1), &[], &[]).error_code, not_found);
    assert_eq!(fetch(server, (id, 1), &[], &[]).session_id, id);

    assert_eq!(fetch(server, (id, -1), &[(0, 0)], &[]).session_id, 0);
    assert_eq!(fetch(server, (id, 2), &[], &[]).error_code, not_found);

    let id = open(server);
    assert_eq!(fetch(server, (id, 1), &[], &[0]).session_id, 0);
    assert_eq!(fetch(server, (id, 2), &[], &[]).error_code, not_found);
}

#[test]
fn a_full_cache_declines_new_sessions_and_still_answers() {
    let server = &mut three_partitions();
    let answers: Vec<_> = (0..1001).map(|_| fetch(server, (0, 0), &[(0, 0)], &[])).collect();
    assert!(answers[900].session_id > 0);
    assert_eq!((answers[1000].session_id, told(&answers[1000])), (0, vec![(0, false)]));
}

#[test]
fn topics_that_are_named_and_unknown_each_get_their_own_error() {
    let topic = |name| FetchTopic::default().with_topic(text(name)).with_partitions(vec![FetchPartition::default()]);
    let request = FetchRequest::default().with_session_epoch(0).with_topics(["x", "s", "y"].map(topic).into());
    let response = ask(&mut three_partitions(), "reader", 1, 12, &request).unwrap();
    let errors: Vec<_> =
        response.responses.iter().map(|topic| (topic.topic.as_str(), topic.partitions[0].error_code)).collect();
    let unknown = KafkaError::UnknownTopicOrPartition.code();
    assert_eq!((response.session_id, errors), (0, vec![("x", unknown), ("s", 0), ("y", unknown)]));
}
