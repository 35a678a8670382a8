//! The fields of the requests that change topics and settings, and of their responses.

use logarium_node::{Request, Response};

use super::Fields;

fn add_config(out: &mut Fields, name: &str, value: Option<&str>) {
    out.add("config", &format_args!("{name}={}", value.unwrap_or("null")));
}

pub(super) fn add_request_fields(out: &mut Fields, request: &Request) {
    match request {
        Request::CreateTopics(create) => {
            for topic in &create.topics {
                texts!(out, topic => name);
                numbers!(out, topic => num_partitions, replication_factor);
                topic.configs.iter().for_each(|config| add_config(out, &config.name, config.value.as_deref()));
            }
        }
        Request::DeleteTopics(delete) => delete.topic_names.iter().for_each(|name| out.add("name", &name.as_str())),
        Request::DeleteGroups(delete) => delete.groups_names.iter().for_each(|id| out.add("group_id", &id.as_str())),
        Request::CreatePartitions(create) => {
            for topic in &create.topics {
                texts!(out, topic => name);
                numbers!(out, topic => count);
            }
        }
        Request::DeleteRecords(delete) => {
            for topic in &delete.topics {
                for asked in &topic.partitions {
                    out.partition(&topic.name, asked.partition_index);
                    numbers!(out, asked => offset);
                }
            }
        }
        Request::ElectLeaders(elect) => {
            numbers!(out, elect => election_type);
            for topic in elect.topic_partitions.iter().flatten() {
                topic.partitions.iter().for_each(|index| out.partition(&topic.topic, *index));
            }
        }
        Request::IncrementalAlterConfigs(alter) => {
            for resource in &alter.resources {
                texts!(out, resource => resource_name);
                resource.configs.iter().for_each(|config| add_config(out, &config.name, config.value.as_deref()));
            }
        }
        Request::AlterPartitionReassignments(alter) => {
            for topic in &alter.topics {
                for asked in &topic.partitions {
                    out.partition(&topic.name, asked.partition_index);
                    asked.replicas.iter().flatten().for_each(|id| out.add("replica", &id.0));
                }
            }
        }
        _ => {}
    }
}

pub(super) fn add_response_fields(out: &mut Fields, response: &Response) {
    match response {
        Response::CreateTopics(create) => create.topics.iter().for_each(|answer| out.error(answer.error_code)),
        Response::DeleteTopics(delete) => delete.responses.iter().for_each(|answer| out.error(answer.error_code)),
        Response::DeleteGroups(delete) => delete.results.iter().for_each(|answer| out.error(answer.error_code)),
        Response::CreatePartitions(create) => create.results.iter().for_each(|answer| out.error(answer.error_code)),
        Response::IncrementalAlterConfigs(alter) => {
            alter.responses.iter().for_each(|answer| out.error(answer.error_code))
        }
        Response::DeleteRecords(delete) => {
            for answer in delete.topics.iter().flat_map(|topic| &topic.partitions) {
                out.error(answer.error_code);
                numbers!(out, answer => low_watermark);
            }
        }
        Response::ElectLeaders(elect) => {
            out.error(elect.error_code);
            for answer in elect.replica_election_results.iter().flat_map(|topic| &topic.partition_result) {
                out.error(answer.error_code);
            }
        }
        Response::AlterPartitionReassignments(alter) => {
            out.error(alter.error_code);
            for answer in alter.responses.iter().flat_map(|topic| &topic.partitions) {
                out.error(answer.error_code);
            }
        }
        _ => {}
    }
}
