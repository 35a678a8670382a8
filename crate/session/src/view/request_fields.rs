//! The fields of the requests and responses that simulated clients and nodes exchange, under Kafka's names.
//!
//! Only those that tell something here are listed. A printer for all of Kafka's messages would add much to a figure's weight.

use std::fmt::Display;

use logarium_node::message::code_name;
use logarium_node::metadata::Image;
use logarium_node::{Request, Response, Uuid};
use logarium_sim::world::Message;

use super::trace::offsets;

/// A Fetch may name a thousand partitions.
const MAX_FIELDS: usize = 80;

struct Fields<'a> {
    metadata: &'a Image,
    lines: Vec<(&'static str, String)>,
}

/// Adds fields that are numbers, each under its own name.
macro_rules! numbers {
    ($out:ident, $message:expr => $($field:ident),*) => {
        { $($out.add(stringify!($field), &i64::from($message.$field));)* }
    };
}

/// The same for fields that are text.
macro_rules! texts {
    ($out:ident, $message:expr => $($field:ident),*) => {
        { $($out.add(stringify!($field), &$message.$field.as_str());)* }
    };
}

pub(super) fn fields(metadata: &Image, message: &Message) -> Vec<(&'static str, String)> {
    let mut out = Fields { metadata, lines: Vec::new() };
    match &message.response {
        Some(response) => of_response(&mut out, response),
        None => {
            out.add("client_id", &message.envelope.client_id);
            of_request(&mut out, &message.envelope.request);
        }
    }
    out.lines
}

impl Fields<'_> {
    #[inline(never)]
    fn add(&mut self, name: &'static str, value: &dyn Display) {
        match self.lines.len() {
            ..MAX_FIELDS => self.lines.push((name, value.to_string())),
            MAX_FIELDS => self.lines.push(("…", "the rest is left out".into())),
            _ => {}
        }
    }

    #[inline(never)]
    fn error(&mut self, code: i16) {
        self.add("error_code", &code_name(code));
    }

    #[inline(never)]
    fn partition(&mut self, topic: &str, index: i32) {
        self.add("partition", &format_args!("{topic}-{index}"));
    }

    /// Newer versions name a topic by its id. The metadata log is no topic in the metadata.
    #[inline(never)]
    fn partition_by_id(&mut self, topic_id: Uuid, index: i32) {
        let unknown = if topic_id == Uuid::from_u128(1) { "__cluster_metadata" } else { "(deleted)" };
        self.partition(self.metadata.topic_names.get(&topic_id).map_or(unknown, |name| name), index);
    }

    fn records(&mut self, records: Option<&[u8]>) {
        let (carried, bytes) = (offsets(records), records.map_or(0, <[u8]>::len));
        self.add("records", &format_args!("{}, in {bytes} bytes", carried.end - carried.start));
    }
}

fn of_request(out: &mut Fields, request: &Request) {
    match request {
        Request::Produce(produce) => {
            numbers!(out, produce => acks, timeout_ms);
            for topic in &produce.topic_data {
                for data in &topic.partition_data {
                    out.partition(&topic.name, data.index);
                    out.records(data.records.as_deref());
                }
            }
        }
        Request::Fetch(fetch) => {
            out.add("replica_id", &fetch.replica_state.replica_id.0);
            numbers!(out, fetch => max_wait_ms, min_bytes, max_bytes);
            for topic in &fetch.topics {
                for asked in &topic.partitions {
                    out.partition_by_id(topic.topic_id, asked.partition);
                    numbers!(out, asked => fetch_offset, current_leader_epoch, last_fetched_epoch);
                }
            }
        }
        Request::ListOffsets(list) => {
            for topic in &list.topics {
                for asked in &topic.partitions {
                    out.partition(&topic.name, asked.partition_index);
                    numbers!(out, asked => timestamp);
                }
            }
        }
        Request::Metadata(metadata) => {
            for name in metadata.topics.iter().flatten().filter_map(|topic| topic.name.as_ref()) {
                out.add("topic", &name.as_str());
            }
        }
        Request::OffsetCommit(commit) => {
            texts!(out, commit => group_id, member_id);
            numbers!(out, commit => generation_id_or_member_epoch);
            for topic in &commit.topics {
                for asked in &topic.partitions {
                    out.partition(&topic.name, asked.partition_index);
                    numbers!(out, asked => committed_offset);
                }
            }
        }
        Request::OffsetFetch(fetch) => texts!(out, fetch => group_id),
        Request::FindCoordinator(find) => texts!(out, find => key),
        Request::JoinGroup(join) => {
            texts!(out, join => group_id, member_id);
            numbers!(out, join => session_timeout_ms, rebalance_timeout_ms);
        }
        Request::SyncGroup(sync) => {
            texts!(out, sync => group_id, member_id);
            numbers!(out, sync => generation_id);
            out.add("assignments", &sync.assignments.len());
        }
        Request::Heartbeat(heartbeat) => {
            texts!(out, heartbeat => group_id, member_id);
            numbers!(out, heartbeat => generation_id);
        }
        Request::LeaveGroup(leave) => texts!(out, leave => group_id),
        Request::ConsumerGroupHeartbeat(heartbeat) => {
            texts!(out, heartbeat => group_id, member_id);
            numbers!(out, heartbeat => member_epoch);
        }
        Request::Vote(vote) => {
            for asked in vote.topics.iter().flat_map(|topic| &topic.partitions) {
                numbers!(out, asked => replica_epoch, last_offset_epoch, last_offset);
                out.add("pre_vote", &asked.pre_vote);
            }
        }
        Request::BeginQuorumEpoch(begin) => {
            for told in begin.topics.iter().flat_map(|topic| &topic.partitions) {
                out.add("leader_id", &told.leader_id.0);
                numbers!(out, told => leader_epoch);
            }
        }
        Request::AlterPartition(alter) => {
            for topic in &alter.topics {
                for asked in &topic.partitions {
                    out.partition_by_id(topic.topic_id, asked.partition_index);
                    numbers!(out, asked => leader_epoch, partition_epoch);
                    asked.new_isr_with_epochs.iter().for_each(|member| out.add("new_isr", &member.broker_id.0));
                }
            }
        }
        Request::BrokerRegistration(registration) => numbers!(out, registration => previous_broker_epoch),
        Request::BrokerHeartbeat(heartbeat) => {
            numbers!(out, heartbeat => broker_epoch, current_metadata_offset);
            out.add("want_shut_down", &heartbeat.want_shut_down);
        }
        _ => {}
    }
}

fn of_response(out: &mut Fields, response: &Response) {
    match response {
        Response::Produce(produce) => {
            for topic in &produce.responses {
                for answer in &topic.partition_responses {
                    out.partition(&topic.name, answer.index);
                    out.error(answer.error_code);
                    numbers!(out, answer => base_offset, log_start_offset);
                }
            }
        }
        Response::Fetch(fetch) => {
            for topic in &fetch.responses {
                for answer in &topic.partitions {
                    out.partition_by_id(topic.topic_id, answer.partition_index);
                    out.error(answer.error_code);
                    numbers!(out, answer => high_watermark, log_start_offset);
                    out.records(answer.records.as_deref());
                }
            }
        }
        Response::ListOffsets(list) => {
            for topic in &list.topics {
                for answer in &topic.partitions {
                    out.partition(&topic.name, answer.partition_index);
                    out.error(answer.error_code);
                    numbers!(out, answer => offset);
                }
            }
        }
        Response::Metadata(metadata) => {
            for topic in &metadata.topics {
                for answer in &topic.partitions {
                    out.partition(topic.name.as_ref().map_or("", |name| name), answer.partition_index);
                    out.add("leader_id", &answer.leader_id.0);
                    numbers!(out, answer => leader_epoch);
                }
            }
        }
        Response::OffsetCommit(commit) => {
            for topic in &commit.topics {
                for answer in &topic.partitions {
                    out.partition(&topic.name, answer.partition_index);
                    out.error(answer.error_code);
                }
            }
        }
        Response::OffsetFetch(fetch) => {
            out.error(fetch.error_code);
            for topic in &fetch.topics {
                for answer in &topic.partitions {
                    out.partition(&topic.name, answer.partition_index);
                    numbers!(out, answer => committed_offset);
                }
            }
        }
        Response::FindCoordinator(find) => {
            out.error(find.error_code);
            out.add("node_id", &find.node_id.0);
        }
        Response::JoinGroup(join) => {
            out.error(join.error_code);
            numbers!(out, join => generation_id);
            texts!(out, join => leader, member_id);
        }
        Response::SyncGroup(sync) => out.error(sync.error_code),
        Response::Heartbeat(heartbeat) => out.error(heartbeat.error_code),
        Response::LeaveGroup(leave) => out.error(leave.error_code),
        Response::ConsumerGroupHeartbeat(heartbeat) => {
            out.error(heartbeat.error_code);
            numbers!(out, heartbeat => member_epoch, heartbeat_interval_ms);
        }
        Response::InitProducerId(init) => {
            out.error(init.error_code);
            out.add("producer_id", &init.producer_id.0);
        }
        Response::Vote(vote) => {
            for answer in vote.topics.iter().flat_map(|topic| &topic.partitions) {
                numbers!(out, answer => leader_epoch);
                out.add("vote_granted", &answer.vote_granted);
            }
        }
        Response::AlterPartition(alter) => {
            out.error(alter.error_code);
            for topic in &alter.topics {
                for answer in &topic.partitions {
                    out.partition_by_id(topic.topic_id, answer.partition_index);
                    out.error(answer.error_code);
                }
            }
        }
        Response::BrokerRegistration(registration) => {
            out.error(registration.error_code);
            numbers!(out, registration => broker_epoch);
        }
        Response::BrokerHeartbeat(heartbeat) => {
            out.error(heartbeat.error_code);
            out.add("is_fenced", &heartbeat.is_fenced);
        }
        _ => {}
    }
}
