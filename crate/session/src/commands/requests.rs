//! The Kafka requests that a command stands for.

use kafka_protocol::messages::*;
use logarium_node::controller::DELETE_CONFIG;
use logarium_node::message::{EARLIEST, LATEST, text};
use logarium_node::metadata::ConfigResource;
use logarium_node::settings::{Overrides, UNSET};
use logarium_node::{NodeId, Request, TopicPartition};
use logarium_sim::world::World;

use super::ask::TIMEOUT_MS;
use super::throttles::{ThrottleSettings, throttle_settings};
use crate::language::{OffsetQuery, Question};

fn alter_configs(kind: i8, owner: &str, settings: &Overrides) -> Option<Request> {
    use incremental_alter_configs_request::{AlterConfigsResource, AlterableConfig};
    let configs = settings.iter().map(|(name, value)| {
        let config = AlterableConfig::default().with_name(text(name));
        if value == UNSET {
            config.with_config_operation(DELETE_CONFIG).with_value(None)
        } else {
            config.with_value(Some(text(value)))
        }
    });
    let resource = AlterConfigsResource::default()
        .with_resource_type(kind)
        .with_resource_name(text(owner))
        .with_configs(configs.collect());
    (!settings.is_empty()).then(|| IncrementalAlterConfigsRequest::default().with_resources(vec![resource]).into())
}

fn alter_broker(broker: Option<NodeId>, settings: &Overrides) -> Option<Request> {
    alter_configs(ConfigResource::BROKER, &broker.map(|id| id.0.to_string()).unwrap_or_default(), settings)
}

pub(crate) fn requests(world: &World, question: &Question) -> Vec<Request> {
    let wire = |ids: &[NodeId]| ids.iter().map(|id| BrokerId::from(*id)).collect::<Vec<_>>();
    let request: Request = match question {
        Question::CreateTopic { topic, partitions, replicas, assignment, settings } => {
            use create_topics_request::{CreatableReplicaAssignment, CreatableTopic, CreatableTopicConfig};
            let assign = |(index, ids): (i32, &Vec<NodeId>)| {
                CreatableReplicaAssignment::default().with_partition_index(index).with_broker_ids(wire(ids))
            };
            let configs = settings.iter().map(|(name, value)| {
                CreatableTopicConfig::default().with_name(text(name)).with_value(Some(text(value)))
            });
            let unless_assigned = |count: &Option<i64>| count.filter(|_| assignment.is_empty()).unwrap_or(-1);
            let topic = CreatableTopic::default()
                .with_name(text(topic))
                .with_num_partitions(unless_assigned(partitions) as i32)
                .with_replication_factor(unless_assigned(replicas) as i16)
                .with_assignments((0..).zip(assignment).map(assign).collect())
                .with_configs(configs.collect());
            CreateTopicsRequest::default().with_topics(vec![topic]).into()
        }
        Question::AlterTopic { topic, partitions, settings } => {
            let grow = partitions.map(|count| {
                let topic = create_partitions_request::CreatePartitionsTopic::default()
                    .with_name(text(topic))
                    .with_count(count as i32);
                CreatePartitionsRequest::default().with_topics(vec![topic.with_assignments(None)]).into()
            });
            return grow.into_iter().chain(alter_configs(ConfigResource::TOPIC, topic, settings)).collect();
        }
        Question::AlterBrokers(broker, settings) => return alter_broker(*broker, settings).into_iter().collect(),
        Question::DeleteGroup(group) => DeleteGroupsRequest::default().with_groups_names(vec![text(group)]).into(),
        Question::DeleteTopic(topic) => DeleteTopicsRequest::default().with_topic_names(vec![text(topic)]).into(),
        Question::Reassign { partition: name, brokers, throttle } => {
            use alter_partition_reassignments_request::{ReassignablePartition, ReassignableTopic};
            let partition = ReassignablePartition::default()
                .with_partition_index(name.partition)
                .with_replicas(Some(wire(brokers)));
            let topic = ReassignableTopic::default().with_name(text(&name.topic)).with_partitions(vec![partition]);
            let mut requests = Vec::new();
            if let Some(throttle) = throttle {
                let ThrottleSettings { of_topic, of_brokers, brokers } =
                    throttle_settings(world, name, brokers, *throttle);
                requests.extend(alter_configs(ConfigResource::TOPIC, &name.topic, &of_topic));
                requests.extend(brokers.into_iter().filter_map(|id| alter_broker(Some(id), &of_brokers)));
            }
            requests.push(AlterPartitionReassignmentsRequest::default().with_topics(vec![topic]).into());
            return requests;
        }
        Question::Elect { partition: name, unclean } => {
            let topic = elect_leaders_request::TopicPartitions::default()
                .with_topic(text(&name.topic))
                .with_partitions(vec![name.partition]);
            ElectLeadersRequest::default()
                .with_election_type((*unclean).into())
                .with_topic_partitions(Some(vec![topic]))
                .into()
        }
        Question::DeleteRecords { partition: name, before } => {
            use delete_records_request::{DeleteRecordsPartition, DeleteRecordsTopic};
            let partition = DeleteRecordsPartition::default().with_partition_index(name.partition).with_offset(*before);
            let topic = DeleteRecordsTopic::default().with_name(text(&name.topic)).with_partitions(vec![partition]);
            DeleteRecordsRequest::default().with_topics(vec![topic]).with_timeout_ms(TIMEOUT_MS as i32).into()
        }
        Question::Fetch { partition: name, offset, wait_ms, is_read_committed, .. } => {
            use fetch_request::{FetchPartition, FetchTopic};
            let partition = FetchPartition::default()
                .with_partition(name.partition)
                .with_fetch_offset(*offset)
                .with_partition_max_bytes(1 << 20);
            let topic = FetchTopic::default()
                .with_topic_id(world.metadata.topics[&name.topic].id)
                .with_partitions(vec![partition]);
            FetchRequest::default()
                .with_max_wait_ms(*wait_ms as i32)
                .with_min_bytes(1)
                .with_isolation_level((*is_read_committed).into())
                .with_topics(vec![topic])
                .into()
        }
        Question::ResetGroup { group, topic, partition: only, to } => {
            use offset_commit_request::{OffsetCommitRequestPartition, OffsetCommitRequestTopic};
            let names = topic
                .as_ref()
                .map_or_else(|| world.group_partitions(group), |topic| world.partitions_of(topic).collect());
            let names = names.iter().filter(|name| only.is_none_or(|index| index == name.partition));
            let topics = names.filter_map(|name| {
                let partition = OffsetCommitRequestPartition::default()
                    .with_partition_index(name.partition)
                    .with_committed_offset(reset_offset(world, name, *to)?);
                Some(OffsetCommitRequestTopic::default().with_name(text(&name.topic)).with_partitions(vec![partition]))
            });
            OffsetCommitRequest::default().with_group_id(text(group)).with_topics(topics.collect()).into()
        }
        Question::Offsets { partition: name, query, is_read_committed } => {
            use list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
            let timestamp = match query {
                OffsetQuery::Earliest => EARLIEST,
                OffsetQuery::Latest | OffsetQuery::Offset(_) => LATEST,
                OffsetQuery::Time(time) => time.resolve(world.now.calendar),
            };
            let partition =
                ListOffsetsPartition::default().with_partition_index(name.partition).with_timestamp(timestamp);
            let topic = ListOffsetsTopic::default().with_name(text(&name.topic)).with_partitions(vec![partition]);
            ListOffsetsRequest::default()
                .with_replica_id(NodeId::to_wire(None))
                .with_isolation_level((*is_read_committed).into())
                .with_topics(vec![topic])
                .into()
        }
    };
    vec![request]
}

/// What ListOffsets would say. A time after the last record means the end.
fn reset_offset(world: &World, name: &TopicPartition, to: OffsetQuery) -> Option<i64> {
    let (process, log) = world.reference_log(name)?;
    Some(match to {
        OffsetQuery::Earliest => log.start_offset(),
        OffsetQuery::Latest => log.high_watermark(),
        // Kafka's tool keeps an offset within the log too.
        OffsetQuery::Offset(offset) => offset.min(log.high_watermark()).max(log.start_offset()),
        OffsetQuery::Time(time) => {
            let found = log.offset_for_time(&process.disk, time.resolve(world.now.calendar)).ok()?;
            found.map_or(i64::MAX, |(offset, _)| offset).min(log.high_watermark())
        }
    })
}
