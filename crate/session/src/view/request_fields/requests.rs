//! The fields of what producers, consumers and nodes ask.

use logarium_node::Request;

use super::{Fields, transactions};

pub(super) fn add_fields(out: &mut Fields, request: &Request) {
    match request {
        Request::Produce(produce) => {
            produce.transactional_id.iter().for_each(|id| out.add("transactional_id", &id.as_str()));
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
            numbers!(out, fetch => max_wait_ms, min_bytes, max_bytes, isolation_level);
            if fetch.session_epoch >= 0 {
                numbers!(out, fetch => session_id, session_epoch);
            }
            if !fetch.rack_id.is_empty() {
                texts!(out, fetch => rack_id);
            }
            for topic in &fetch.topics {
                for asked in &topic.partitions {
                    match topic.topic_id.is_nil() {
                        true => out.partition(&topic.topic, asked.partition),
                        false => out.partition_by_id(topic.topic_id, asked.partition),
                    }
                    numbers!(out, asked => fetch_offset, current_leader_epoch, last_fetched_epoch);
                }
            }
            for topic in &fetch.forgotten_topics_data {
                out.add("forgotten_topics_data", &"");
                topic.partitions.iter().for_each(|index| out.partition_by_id(topic.topic_id, *index));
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
        Request::EndQuorumEpoch(end) => {
            for told in end.topics.iter().flat_map(|topic| &topic.partitions) {
                numbers!(out, told => leader_epoch);
                told.preferred_successors.iter().for_each(|id| out.add("preferred_successor", id));
            }
        }
        Request::FetchSnapshot(fetch) => {
            for asked in fetch.topics.iter().flat_map(|topic| &topic.partitions) {
                numbers!(out, asked.snapshot_id => end_offset, epoch);
                numbers!(out, asked => position);
            }
        }
        Request::AllocateProducerIds(allocate) => numbers!(out, allocate => broker_epoch),
        Request::ApiVersions(versions) => texts!(out, versions => client_software_name),
        other => transactions::add_request_fields(out, other),
    }
}
