//! The messages that have just arrived, as the page sets them in motion.

use std::ops::Range;

use logarium_node::metadata::is_internal;
use logarium_node::{Request, Response, TopicPartition};
use logarium_sim::world::World;

use super::trace::offsets;
use crate::history::Heard;
use crate::moment::Moment;
use crate::plain_data::views;

/// More could not be told apart. The newest are taken.
const MAX_HOPS: usize = 60;

views! {
    pub struct Hop {
        pub at: i64,
        pub from: String,
        pub to: String,
        #[cfg_attr(
            test,
            ts(type = r#""produce" | "copy" | "confirm" | "deliver" | "ack" | "refusal" | "commit" | "join" | "vote" | "end" | "marker""#)
        )]
        pub kind: &'static str,
        pub partition: Option<String>,
        /// The offsets of the records that it carries. The end is not among them.
        pub first: i64,
        pub end: i64,
        /// If it goes to or comes from a transaction's coordinator, that transaction's producer id.
        pub producer_id: Option<i64>,
    }
}

/// What a message says of one partition, or of none.
type Part = (&'static str, Option<TopicPartition>, Range<i64>);

pub(super) fn hops(Moment { world, history, .. }: &Moment, since: u64) -> Vec<Hop> {
    let mut hops: Vec<Hop> = Vec::new();
    let heard = history.traffic.since(since);
    for heard in &heard[heard.len().saturating_sub(10 * MAX_HOPS)..] {
        let (at, from, to) = (heard.message.at, heard.from.to_string(), heard.to.to_string());
        // A follower confirms a copy by fetching again.
        let latest_of_pair = hops.iter().rfind(|hop| {
            (hop.from == to && hop.to == from && hop.kind == "copy")
                || (hop.from == from && hop.to == to && hop.kind == "confirm")
        });
        let copy = latest_of_pair.filter(|hop| hop.kind == "copy");
        if let (Request::Fetch(_), None, Some(copy)) = (&*heard.message.envelope.request, &heard.message.response, copy)
        {
            hops.push(Hop { at, from, to, kind: "confirm", ..copy.clone() });
            continue;
        }
        for (kind, name, offsets) in parts(world, heard) {
            if !name.as_ref().is_some_and(|name| is_internal(&name.topic)) {
                let (from, to, partition) = (from.clone(), to.clone(), name.map(|name| name.to_string()));
                let producer_id = coordinated_producer(&heard.message.envelope.request);
                hops.push(Hop { at, from, to, kind, partition, first: offsets.start, end: offsets.end, producer_id });
            }
        }
    }
    hops.split_off(hops.len().saturating_sub(MAX_HOPS))
}

fn coordinated_producer(request: &Request) -> Option<i64> {
    match request {
        Request::EndTxn(end) => Some(end.producer_id.0),
        Request::WriteTxnMarkers(write) => write.markers.first().map(|marker| marker.producer_id.0),
        _ => None,
    }
}

fn parts(world: &World, Heard { message, .. }: &Heard) -> Vec<Part> {
    let plain = |kind| vec![(kind, None, 0..0)];
    let mut parts = Vec::new();
    match (&*message.envelope.request, &message.response) {
        (Request::Produce(_), None) if message.stored.is_empty() => return plain("produce"),
        (Request::Produce(_), None) => {
            parts.extend(message.stored.iter().map(|(name, offsets)| ("produce", Some(name.clone()), offsets.clone())));
        }
        (_, Some(Response::Produce(produce))) => {
            for topic in &produce.responses {
                for answer in &topic.partition_responses {
                    let name = TopicPartition { topic: topic.name.as_str().into(), partition: answer.index };
                    let kind = if answer.error_code == 0 { "ack" } else { "refusal" };
                    parts.push((kind, Some(name), answer.base_offset..answer.base_offset));
                }
            }
        }
        (Request::Fetch(asked), Some(Response::Fetch(fetch))) => {
            let kind = if asked.replica_state.replica_id.0 >= 0 { "copy" } else { "deliver" };
            for topic in &fetch.responses {
                let Some(topic_name) = world.metadata.topic_names.get(&topic.topic_id) else { continue };
                for data in &topic.partitions {
                    let name = TopicPartition { topic: topic_name.clone(), partition: data.partition_index };
                    let carried = offsets(data.records.as_deref());
                    parts.extend((!carried.is_empty()).then_some((kind, Some(name), carried)));
                }
            }
        }
        (Request::OffsetCommit(_) | Request::TxnOffsetCommit(_), None) => return plain("commit"),
        (Request::EndTxn(_), None) => return plain("end"),
        (_, Some(Response::EndTxn(end))) => return plain(if end.error_code == 0 { "ack" } else { "refusal" }),
        (Request::WriteTxnMarkers(_), None) => {
            parts.extend(message.stored.iter().map(|(name, offsets)| ("marker", Some(name.clone()), offsets.clone())));
        }
        (Request::JoinGroup(_) | Request::SyncGroup(_), _) => return plain("join"),
        (Request::Vote(_), None) => return plain("vote"),
        (_, Some(Response::Vote(vote))) => {
            let is_granted = vote.topics.iter().flat_map(|topic| &topic.partitions).any(|answer| answer.vote_granted);
            return plain(if is_granted { "ack" } else { "refusal" });
        }
        _ => {}
    }
    parts
}
