//! All that Kafka's admin client could learn of the cluster. Kafka's own commands print from it, and pasted settings
//! are fitted to it.

use logarium_log::Batch;
use logarium_log::collections::Map;
use logarium_node::{NodeId, TopicPartition, base64_id};
use logarium_sim::world::World;

use crate::language::Scope;
use crate::outcome::RecordView;
use crate::plain_data::views;

type Settings = Map<String, String>;

views! {
    pub struct Catalog {
        pub now: i64,
        /// It serves real clients, so nothing can be undone.
        pub is_live: bool,
        /// There are none before a cluster has been started.
        pub brokers: Vec<NodeListing>,
        /// By their owners: `properties` for `server.properties`, `defaults` for the dynamic defaults, and `broker-1`,
        /// `topic T` or `client C`.
        #[cfg_attr(test, ts(type = "Record<string, Record<string, string>>"))]
        pub settings: Map<String, Settings>,
        pub partitions: Vec<PartitionListing>,
        pub groups: Vec<GroupListing>,
        /// Each accepted name of a setting: its scope, that name, the name that Kafka stores it under, and its default.
        #[cfg_attr(test, ts(type = "[scope: string, name: string, stored: string, defaultValue: string][]"))]
        pub known: Vec<Vec<&'static str>>,
    }

    pub struct NodeListing {
        pub name: String,
        pub state: &'static str,
    }

    pub struct PartitionListing {
        pub topic: String,
        pub topic_id: String,
        pub leader: Option<i32>,
        /// Its replicas, ISR, ELR, last known ELR, and the replicas that are being added and removed.
        #[cfg_attr(test, ts(type = "[replicas: number[], isr: number[], elr: number[], lastKnownElr: number[], adding: number[], removing: number[]]"))]
        pub brokers: Vec<Vec<i64>>,
        pub log_start: i64,
        pub high_watermark: i64,
    }

    pub struct BatchListing {
        /// Its fields, as `kafka-dump-log` names and spells them.
        pub header: String,
        pub records: Vec<RecordView>,
    }

    /// Only a group that has a coordinator is listed.
    pub struct GroupListing {
        pub id: String,
        pub state: &'static str,
        pub assignor: Option<String>,
        pub coordinator: Option<i32>,
        /// For each, its member id, its client id, its `group.instance.id` if any, and then its partitions.
        pub members: Vec<Vec<String>>,
        #[cfg_attr(test, ts(type = "Record<string, number>"))]
        pub offsets: Map<String, i64>,
    }
}

pub fn catalog(world: &World) -> Catalog {
    let scopes = [
        ("cluster", Scope::Cluster),
        ("topic", Scope::Topic),
        ("producer", Scope::Producer),
        ("consumer", Scope::Consumer),
    ];
    let mut known = Vec::new();
    for (owner, scope) in scopes {
        known.extend(
            scope.names().into_iter().map(|(name, setting, stored)| vec![owner, name, stored, setting.default]),
        );
    }
    let brokers = world.brokers().filter_map(|id| world.node(id));
    Catalog {
        now: world.now.calendar,
        is_live: world.is_real_time,
        brokers: brokers
            .map(|broker| NodeListing { name: broker.name.to_string(), state: broker.state_name() })
            .collect(),
        settings: settings(world),
        partitions: partitions(world),
        groups: world.group_names().into_iter().filter_map(|id| group(world, id)).collect(),
        known,
    }
}

fn settings(world: &World) -> Map<String, Settings> {
    let (mut all, metadata) = (Map::new(), &world.metadata);
    let mut add = |owner: String, settings: &Settings| drop(all.insert(owner, settings.clone()));
    add("properties".into(), &world.settings.properties);
    add("defaults".into(), &metadata.cluster_config);
    metadata.broker_configs.iter().for_each(|(id, settings)| add(id.to_string(), settings));
    metadata.topics.iter().for_each(|(name, topic)| add(format!("topic {name}"), &topic.config));
    for process in world.named_processes().filter(|process| process.node_id().is_none()) {
        let of_consumer = process.consumer().map(|consumer| &consumer.app.settings);
        let settings = process.producer().map(|producer| &producer.app.settings).or(of_consumer);
        add(format!("client {}", process.name), settings.unwrap_or(&Settings::new()));
    }
    all
}

fn partitions(world: &World) -> Vec<PartitionListing> {
    let numbers = |ids: &Vec<NodeId>| ids.iter().map(|id| id.0.into()).collect();
    let listings = world.metadata.partitions().map(|(name, state)| {
        let log = world.reference_log(&name).map(|(_, log)| log);
        let lists = [&state.replicas, &state.isr, &state.elr, &state.last_known_elr, &state.adding, &state.removing];
        PartitionListing {
            topic: name.topic.to_string(),
            topic_id: base64_id(world.metadata.topics[&name.topic].id),
            leader: state.leader.map(|id| id.0),
            brokers: lists.into_iter().map(numbers).collect(),
            log_start: log.map_or(0, |log| log.start_offset()),
            high_watermark: log.map_or(0, |log| log.high_watermark()),
        }
    });
    listings.collect()
}

fn group(world: &World, id: &str) -> Option<GroupListing> {
    let group = world.group(id)?;
    let members = group.member_ids().into_iter().zip(group.members()).map(|(id, member)| {
        let mut words = vec![id.clone(), member.client_id.to_string(), member.instance_id.clone().unwrap_or_default()];
        words.extend(member.assigned.iter().map(TopicPartition::to_string));
        words
    });
    Some(GroupListing {
        id: id.into(),
        state: group.state_name(),
        assignor: group.assignor().map(String::from),
        coordinator: world.coordinator(id).and_then(|broker| broker.node_id()).map(|id| id.0),
        members: members.collect(),
        offsets: group.offsets.iter().map(|(name, committed)| (name.to_string(), committed.offset)).collect(),
    })
}

/// For `kafka-dump-log`: each whole batch of a segment.
pub fn batches(segment: &[u8]) -> Vec<BatchListing> {
    let mut position = 0;
    let lines = Batch::all(segment).map_while(Result::ok).map(|batch| {
        let (header, producer) = (batch.header, batch.header.producer);
        let last_sequence = match producer.base_sequence {
            -1 => -1,
            first => logarium_log::batch::sequence_after(first, header.last_offset_delta),
        };
        let horizon = header.delete_horizon().map_or("OptionalLong.empty".into(), |at| format!("OptionalLong[{at}]"));
        let line = format!(
            "baseOffset: {} lastOffset: {} count: {} baseSequence: {} lastSequence: {last_sequence} producerId: {} \
             producerEpoch: {} partitionLeaderEpoch: {} isTransactional: {} isControl: {} deleteHorizonMs: {horizon} \
             position: {position} {}: {} size: {} magic: 2 compresscodec: {} crc: {} isvalid: {}",
            header.base_offset,
            header.last_offset(),
            header.record_count,
            producer.base_sequence,
            producer.id,
            producer.epoch,
            header.leader_epoch,
            header.is_transactional(),
            header.is_control(),
            if header.has_log_append_time() { "LogAppendTime" } else { "CreateTime" },
            header.max_timestamp,
            header.size,
            header.compression().map_or("unknown", |codec| codec.name()),
            header.crc,
            batch.computed_crc() == header.crc,
        );
        position += header.size;
        let (unnamed, mut records) = (TopicPartition::new("", 0), Vec::new());
        // A damaged batch is listed with the records that can be read.
        let _ = batch.each_record(|record| {
            records.push(RecordView::new(&unnamed, &record).0);
            Ok(())
        });
        BatchListing { header: line, records }
    });
    lines.collect()
}
