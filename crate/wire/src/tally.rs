//! Counting what a real client sends and gets, so that `show` and the ledger treat it like a simulated one.

use kafka_protocol::messages::{FetchRequest, ProduceRequest};
use logarium_log::collections::Set;
use logarium_log::{Batch, BatchHeader};
use logarium_node::message::READ_COMMITTED;
use logarium_node::metadata::Image;
use logarium_node::{Context, INITIAL_EPOCH, NodeId, Observation, Request, Response, SendIds, TopicPartition};
use logarium_sim::world::{Membership, Remote};

use crate::identity::Evidence;

/// That of each partition's first batch.
pub fn batch_headers(produce: &ProduceRequest) -> impl Iterator<Item = (TopicPartition, BatchHeader)> {
    produce.topic_data.iter().flat_map(|topic| {
        topic.partition_data.iter().filter_map(|data| {
            let header = Batch::all(data.records.as_deref()?).next()?.ok()?.header;
            Some((TopicPartition::new(&topic.name, data.index), header))
        })
    })
}

/// Each partition that exists, and the offset that it is fetched from.
pub fn fetched(image: &Image, fetch: &FetchRequest) -> impl Iterator<Item = (TopicPartition, i64)> {
    fetch.topics.iter().flat_map(move |topic| {
        topic.partitions.iter().filter_map(move |asked| {
            let by_id = image.name(topic.topic_id, asked.partition);
            let name = by_id.unwrap_or_else(|| TopicPartition::new(&topic.topic, asked.partition));
            image.partition(&name).is_some().then_some((name, asked.fetch_offset))
        })
    })
}

pub fn note_request(remote: &mut Remote, image: &Image, broker: NodeId, request: &Request) {
    match request {
        Request::Produce(produce) => {
            remote.acks = Some(produce.acks);
            remote.transactional_id = produce.transactional_id.as_ref().map(|id| id.to_string());
            for (name, header) in batch_headers(produce).filter(|(name, _)| image.partition(name).is_some()) {
                remote.topics.insert(name.topic.clone());
                remote.producer_id = Some(header.producer.id).filter(|id| *id >= 0);
                remote.last_batch = Some((name, header));
            }
        }
        Request::Fetch(fetch) => {
            let asked: Vec<_> = fetched(image, fetch).collect();
            remote.is_read_committed = fetch.isolation_level == READ_COMMITTED;
            let fetching = remote.fetching.entry(broker).or_default();
            // An incremental request names only what has changed in its session.
            if fetch.session_epoch <= INITIAL_EPOCH {
                *fetching = Set::default();
            }
            fetching.extend(asked.iter().map(|(name, _)| name.clone()));
            let forgotten = fetch.forgotten_topics_data.iter().map(|topic| (topic.topic_id, &topic.partitions));
            image.by_name(forgotten).iter().for_each(|name| fetching.remove(name));
            remote.positions.extend(asked);
        }
        other => match Evidence::in_request(image, other) {
            Some(Evidence::Transaction { producer_id }) => remote.producer_id = Some(producer_id),
            Some(Evidence::Membership { group, member_id }) => {
                remote.membership = Some(Membership { group: group.into(), member_id: member_id.into() });
            }
            _ => {}
        },
    }
}

/// An idempotent producer's own sequence numbers name its records, so a retry is known for one. Others' are counted.
pub fn name_records(remote: &mut Remote, serial: u64, image: &Image, request: &Request) -> Vec<SendIds> {
    let Request::Produce(produce) = request else { return Vec::new() };
    let sends =
        batch_headers(produce).filter(|(name, _)| image.partition(name).is_some()).map(|(partition, header)| {
            let (stamp, count) = (header.producer, i64::from(header.record_count.max(0)));
            let is_idempotent = stamp.id >= 0;
            let (sender, first) = if is_idempotent {
                (1 << 48 | (stamp.id as u32 as u64) << 16 | stamp.epoch as u16 as u64, stamp.base_sequence.into())
            } else {
                let next = remote.sent.entry(partition.clone()).or_default();
                (serial, std::mem::replace(next, *next + count))
            };
            SendIds { sender, partition, ids: first..first + count, is_idempotent, sources: Vec::new() }
        });
    sends.collect()
}

pub fn note_response(
    remote: &mut Remote,
    ctx: &mut Context,
    image: &Image,
    request: &Request,
    sends: Vec<SendIds>,
    response: &Response,
) {
    match (request, response) {
        (Request::Produce(asked), Response::Produce(answer)) => {
            for sends in sends {
                let topics = answer.responses.iter().filter(|topic| topic.name.as_str() == &*sends.partition.topic);
                let outcome = topics
                    .flat_map(|topic| &topic.partition_responses)
                    .find(|outcome| outcome.index == sends.partition.partition);
                let count = sends.ids.end - sends.ids.start;
                match outcome.map(|outcome| outcome.error_code) {
                    Some(0) => {
                        remote.acked += count;
                        ctx.observe(Observation::Acknowledged { sends, by_all_replicas: asked.acks == -1 });
                    }
                    error => (remote.failed, remote.last_error) = (remote.failed + count, error),
                }
            }
        }
        (_, Response::JoinGroup(answer)) => note_member_id(remote, &answer.member_id),
        (_, Response::ConsumerGroupHeartbeat(answer)) => {
            note_member_id(remote, answer.member_id.as_deref().unwrap_or_default())
        }
        (_, Response::Fetch(answer)) => {
            for (topic, data) in
                answer.responses.iter().flat_map(|topic| topic.partitions.iter().map(move |data| (topic, data)))
            {
                remote.last_error = Some(data.error_code).filter(|code| *code != 0).or(remote.last_error);
                let Some(name) = image.name(topic.topic_id, data.partition_index) else { continue };
                for batch in Batch::all(data.records.as_deref().unwrap_or_default()).flatten() {
                    remote.received += if batch.header.is_control() { 0 } else { batch.header.record_count.into() };
                    remote.positions.insert(name.clone(), batch.header.next_offset());
                }
            }
        }
        _ => {}
    }
}

fn note_member_id(remote: &mut Remote, member_id: &str) {
    if let Some(membership) = remote.membership.as_mut().filter(|_| !member_id.is_empty()) {
        membership.member_id = member_id.into();
    }
}
