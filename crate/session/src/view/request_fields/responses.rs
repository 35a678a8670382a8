//! The fields of what producers, consumers and nodes are answered.

use logarium_node::Response;

use super::{Fields, transactions};

pub(super) fn add_fields(out: &mut Fields, response: &Response) {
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
            if fetch.error_code != 0 {
                out.error(fetch.error_code);
            }
            if fetch.session_id != 0 {
                numbers!(out, fetch => session_id);
            }
            for topic in &fetch.responses {
                for answer in &topic.partitions {
                    out.partition_by_id(topic.topic_id, answer.partition_index);
                    out.error(answer.error_code);
                    numbers!(out, answer => high_watermark, last_stable_offset, log_start_offset);
                    if answer.preferred_read_replica.0 >= 0 {
                        out.add("preferred_read_replica", &answer.preferred_read_replica.0);
                    }
                    for aborted in answer.aborted_transactions.iter().flatten() {
                        let (producer_id, first_offset) = (aborted.producer_id.0, aborted.first_offset);
                        out.add(
                            "aborted_transaction",
                            &format_args!("producer {producer_id}, from offset {first_offset}"),
                        );
                    }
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
        Response::BeginQuorumEpoch(begin) => {
            for answer in begin.topics.iter().flat_map(|topic| &topic.partitions) {
                out.error(answer.error_code);
                numbers!(out, answer => leader_epoch);
            }
        }
        Response::EndQuorumEpoch(end) => {
            for answer in end.topics.iter().flat_map(|topic| &topic.partitions) {
                out.error(answer.error_code);
                numbers!(out, answer => leader_epoch);
            }
        }
        Response::FetchSnapshot(fetch) => {
            for answer in fetch.topics.iter().flat_map(|topic| &topic.partitions) {
                out.error(answer.error_code);
                numbers!(out, answer => position, size);
            }
        }
        Response::AllocateProducerIds(allocate) => {
            out.error(allocate.error_code);
            out.add("producer_id_start", &allocate.producer_id_start.0);
            numbers!(out, allocate => producer_id_len);
        }
        Response::ApiVersions(versions) => out.error(versions.error_code),
        other => transactions::add_response_fields(out, other),
    }
}
