//! Counting what a real client sends and gets, so that `show` and the ledger treat it like a simulated one.

use logarium_log::Batch;
use logarium_node::metadata::Image;
use logarium_node::{Context, Observation, Request, Response, SendIds, TopicPartition};
use logarium_sim::world::Remote;

/// An idempotent producer's own sequence numbers name its records, so a retry is known for one. Others' are counted.
pub fn name_records(remote: &mut Remote, serial: u64, image: &Image, request: &Request) -> Vec<SendIds> {
    let Request::Produce(produce) = request else { return Vec::new() };
    let batches = produce.topic_data.iter().flat_map(|topic| {
        topic.partition_data.iter().map(move |data| (TopicPartition::new(&topic.name, data.index), data))
    });
    let sends = batches.filter(|(name, _)| image.partition(name).is_some()).filter_map(|(partition, data)| {
        let header = Batch::all(data.records.as_deref()?).next()?.ok()?.header;
        let (stamp, count) = (header.producer, i64::from(header.record_count.max(0)));
        let is_idempotent = stamp.id >= 0;
        let (sender, first) = if is_idempotent {
            (1 << 48 | (stamp.id as u32 as u64) << 16 | stamp.epoch as u16 as u64, stamp.base_sequence.into())
        } else {
            let next = remote.sent.entry(partition.clone()).or_default();
            (serial, std::mem::replace(next, *next + count))
        };
        Some(SendIds { sender, partition, ids: first..first + count, is_idempotent, sources: Vec::new() })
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
