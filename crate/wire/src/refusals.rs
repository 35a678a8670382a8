//! Finding the error in a response, so that a developer sees what their client library may not show.

use kafka_protocol::protocol::StrBytes;
use logarium_node::event::error_cause;
use logarium_node::message::{check, error_name};
use logarium_node::metadata::Image;
use logarium_node::{KafkaError, Request, Response};

use crate::stand_ins::quoted;

struct Refusal {
    error: KafkaError,
    /// What it is about, in words that are safe to print.
    subject: Option<String>,
    message: Option<StrBytes>,
}

fn whole(code: i16) -> Option<Refusal> {
    check(code).err().map(|error| Refusal { error, subject: None, message: None })
}

fn about(code: i16, name: &str) -> Option<Refusal> {
    whole(code).map(|refusal| Refusal { subject: Some(quoted(name)), ..refusal })
}

fn explained(code: i16, name: &str, message: &Option<StrBytes>) -> Option<Refusal> {
    about(code, name).map(|refusal| Refusal { message: message.clone(), ..refusal })
}

fn about_partition(code: i16, topic: &str, index: i32) -> Option<Refusal> {
    (code != 0).then(|| about(code, &format!("{topic}-{index}")))?
}

/// The first partition that has an error. Each response has its own names for the topic, its list and the index.
macro_rules! in_partitions {
    ($topics:expr, $name:ident, $partitions:ident, $index:ident) => {
        $topics.iter().find_map(|topic| {
            topic.$partitions.iter().find_map(|answer| about_partition(answer.error_code, &topic.$name, answer.$index))
        })
    };
}

fn first_refusal(image: &Image, response: &Response) -> Option<Refusal> {
    use Response::*;
    match response {
        Produce(all) => in_partitions!(all.responses, name, partition_responses, index),
        Fetch(all) => all.responses.iter().find_map(|topic| {
            let name = image.topic_names.get(&topic.topic_id).map_or(topic.topic.as_str(), |name| name);
            // A client that asks by id may not have heard that the topic is gone.
            let name = if name.is_empty() { "(deleted)" } else { name };
            topic.partitions.iter().find_map(|data| about_partition(data.error_code, name, data.partition_index))
        }),
        ListOffsets(all) => in_partitions!(all.topics, name, partitions, partition_index),
        OffsetCommit(all) => in_partitions!(all.topics, name, partitions, partition_index),
        TxnOffsetCommit(all) => in_partitions!(all.topics, name, partitions, partition_index),
        DeleteRecords(all) => in_partitions!(all.topics, name, partitions, partition_index),
        DescribeProducers(all) => in_partitions!(all.topics, name, partitions, partition_index),
        WriteTxnMarkers(all) => {
            all.markers.iter().find_map(|one| in_partitions!(one.topics, name, partitions, partition_index))
        }
        OffsetForLeaderEpoch(all) => in_partitions!(all.topics, topic, partitions, partition),
        ElectLeaders(all) => in_partitions!(all.replica_election_results, topic, partition_result, partition_id),
        AlterPartitionReassignments(all) => in_partitions!(all.responses, name, partitions, partition_index),
        OffsetFetch(all) => {
            whole(all.error_code).or_else(|| in_partitions!(all.topics, name, partitions, partition_index))
        }
        OffsetDelete(all) => {
            whole(all.error_code).or_else(|| in_partitions!(all.topics, name, partitions, partition_index))
        }
        AddPartitionsToTxn(all) => {
            all.results_by_transaction.iter().flat_map(|one| &one.topic_results).find_map(|topic| {
                let mut answers = topic.results_by_partition.iter();
                answers.find_map(|answer| {
                    about_partition(answer.partition_error_code, &topic.name, answer.partition_index)
                })
            })
        }
        Metadata(all) => {
            all.topics.iter().find_map(|topic| about(topic.error_code, topic.name.as_ref().map_or("", |name| name)))
        }
        CreateTopics(all) => all.topics.iter().find_map(|one| explained(one.error_code, &one.name, &one.error_message)),
        CreatePartitions(all) => {
            all.results.iter().find_map(|one| explained(one.error_code, &one.name, &one.error_message))
        }
        DeleteTopics(all) => {
            all.responses.iter().find_map(|one| explained(one.error_code, one.name.as_ref()?, &one.error_message))
        }
        AlterConfigs(all) => {
            all.responses.iter().find_map(|one| explained(one.error_code, &one.resource_name, &one.error_message))
        }
        IncrementalAlterConfigs(all) => {
            all.responses.iter().find_map(|one| explained(one.error_code, &one.resource_name, &one.error_message))
        }
        DescribeConfigs(all) => all.results.iter().find_map(|one| about(one.error_code, &one.resource_name)),
        DescribeGroups(all) => all.groups.iter().find_map(|one| about(one.error_code, &one.group_id)),
        DeleteGroups(all) => all.results.iter().find_map(|one| about(one.error_code, &one.group_id)),
        DescribeTransactions(all) => {
            all.transaction_states.iter().find_map(|one| about(one.error_code, &one.transactional_id))
        }
        LeaveGroup(all) => whole(all.error_code).or_else(|| all.members.iter().find_map(|one| whole(one.error_code))),
        CreateAcls(all) => all.results.iter().find_map(|one| whole(one.error_code)),
        DeleteAcls(all) => all.filter_results.iter().find_map(|one| whole(one.error_code)),
        DescribeAcls(one) => whole(one.error_code),
        FindCoordinator(one) => whole(one.error_code),
        JoinGroup(one) => whole(one.error_code),
        SyncGroup(one) => whole(one.error_code),
        Heartbeat(one) => whole(one.error_code),
        ConsumerGroupHeartbeat(one) => whole(one.error_code),
        InitProducerId(one) => whole(one.error_code),
        AddOffsetsToTxn(one) => whole(one.error_code),
        EndTxn(one) => whole(one.error_code),
        _ => None,
    }
}

/// Some errors are only steps of the protocol, which every healthy client meets.
fn is_usual(request: &Request, error: KafkaError) -> bool {
    use KafkaError::*;
    match request {
        Request::FindCoordinator(_) => error == CoordinatorNotAvailable,
        Request::JoinGroup(_) | Request::SyncGroup(_) | Request::Heartbeat(_) => {
            matches!(error, MemberIdRequired | RebalanceInProgress)
        }
        _ => matches!(error, ConcurrentTransactions | CoordinatorLoadInProgress),
    }
}

/// It follows the client's name in an event. `None` if the request was not refused.
pub(crate) fn in_words(image: &Image, request: &Request, response: &Response) -> Option<String> {
    let Refusal { error, subject, message } = first_refusal(image, response)?;
    if is_usual(request, error) {
        return None;
    }
    let subject = subject.map(|subject| format!(" of {subject}")).unwrap_or_default();
    let message = message.map(|message| message.chars().take(300).collect::<String>().trim_end_matches('.').into());
    let cause = message.or(error_cause(error).map(|cause| cause.text.to_string()));
    let cause = cause.map(|cause| format!(". {cause}")).unwrap_or_default();
    Some(format!("got {} for its {}{subject}{cause}", error_name(error), request.api()))
}
