//! The cluster as the metadata log describes it up to some offset. Kafka's counterpart is `MetadataImage`.
//!
//! Topics are shared between clones until they change, so a clone is cheap.

use std::rc::Rc;

use logarium_log::collections::Map;
use uuid::Uuid;

use super::{BrokerRegistration, ConfigResource, MetadataRecord, Partition};
use crate::settings::Overrides;
use crate::{NodeId, TopicPartition};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topic {
    pub id: Uuid,
    pub partitions: Vec<Partition>,
    pub config: Overrides,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    pub brokers: Map<NodeId, BrokerRegistration>,
    pub topics: Map<Rc<str>, Rc<Topic>>,
    pub topic_names: Map<Uuid, Rc<str>>,
    pub cluster_config: Overrides,
    pub broker_configs: Map<NodeId, Overrides>,
    pub features: Map<String, i16>,
    pub next_producer_id: i64,
}

impl Image {
    pub fn partition(&self, name: &TopicPartition) -> Option<&Partition> {
        self.topics.get(&name.topic)?.partitions.get(usize::try_from(name.partition).ok()?)
    }

    pub fn partitions(&self) -> impl Iterator<Item = (TopicPartition, &Partition)> {
        self.topics.iter().flat_map(|(name, topic)| {
            (0..)
                .zip(&topic.partitions)
                .map(|(partition, state)| (TopicPartition { topic: name.clone(), partition }, state))
        })
    }

    /// Names a partition that a message identifies by its topic's id.
    pub fn name(&self, topic_id: Uuid, partition: i32) -> Option<TopicPartition> {
        Some(TopicPartition { topic: self.topic_names.get(&topic_id)?.clone(), partition })
    }

    /// Leaves out the partitions of topics that are gone.
    pub fn by_name<'a>(&self, topics: impl Iterator<Item = (Uuid, &'a Vec<i32>)>) -> Vec<TopicPartition> {
        topics.flat_map(|(id, indexes)| indexes.iter().filter_map(move |index| self.name(id, *index))).collect()
    }

    pub fn by_id(&self, names: &[TopicPartition]) -> Vec<(Uuid, Vec<i32>)> {
        let known = names.iter().filter_map(|name| Some((self.topics.get(&name.topic)?.id, name.partition)));
        crate::message::by_topic(known).collect()
    }

    /// The dynamic defaults for the replicas on one broker.
    pub fn defaults_on(&self, broker: NodeId) -> Overrides {
        let mut defaults = self.cluster_config.clone();
        defaults.extend(self.broker_configs.get(&broker).cloned().unwrap_or_default());
        defaults
    }

    pub fn rack_of(&self, broker: NodeId) -> Option<&str> {
        self.brokers.get(&broker)?.rack.as_deref()
    }

    pub fn is_active(&self, broker: NodeId) -> bool {
        self.brokers.get(&broker).is_some_and(BrokerRegistration::is_active)
    }

    fn topic_mut(&mut self, id: Uuid) -> Option<&mut Topic> {
        self.topics.get_mut(self.topic_names.get(&id)?).map(Rc::make_mut)
    }

    /// `None` if the record is about something that the image does not have.
    pub fn apply(&mut self, record: MetadataRecord) -> Option<()> {
        match record {
            MetadataRecord::RegisterBroker(broker) => drop(self.brokers.insert(broker.id, broker)),
            MetadataRecord::BrokerRegistrationChange { id, fenced, shutting_down, .. } => {
                let broker = self.brokers.get_mut(&id)?;
                broker.fenced = fenced.unwrap_or(broker.fenced);
                broker.shutting_down |= shutting_down;
            }
            MetadataRecord::Topic { name, id } => {
                let name: Rc<str> = name.into();
                self.topics
                    .insert(name.clone(), Rc::new(Topic { id, partitions: Vec::new(), config: Overrides::new() }));
                self.topic_names.insert(id, name);
            }
            MetadataRecord::RemoveTopic { id } => drop(self.topics.remove(&self.topic_names.remove(&id)?)),
            MetadataRecord::Partition { topic_id, index, state } => {
                let partitions = &mut self.topic_mut(topic_id)?.partitions;
                if index as usize != partitions.len() {
                    return None;
                }
                partitions.push(state);
            }
            MetadataRecord::PartitionChange { topic_id, index, change } => {
                self.topic_mut(topic_id)?.partitions.get_mut(index as usize)?.apply(change);
            }
            MetadataRecord::Config { resource, name, value } => {
                let config = match resource {
                    ConfigResource::Topic(topic) => &mut Rc::make_mut(self.topics.get_mut(topic.as_str())?).config,
                    ConfigResource::Cluster => &mut self.cluster_config,
                    ConfigResource::Broker(id) => self.broker_configs.entry(id).or_default(),
                };
                match value {
                    Some(value) => config.insert(name, value),
                    None => config.remove(&name),
                };
            }
            MetadataRecord::FeatureLevel { name, level } => drop(self.features.insert(name, level)),
            MetadataRecord::ProducerIds { next_id, .. } => self.next_producer_id = next_id,
        }
        Some(())
    }

    /// The fewest records that rebuild this image: the contents of a snapshot.
    pub fn to_records(&self) -> Vec<MetadataRecord> {
        let config = |resource: ConfigResource, config: &Overrides| -> Vec<_> {
            let record = |(name, value): (&String, &String)| MetadataRecord::Config {
                resource: resource.clone(),
                name: name.clone(),
                value: Some(value.clone()),
            };
            config.iter().map(record).collect()
        };
        let features = self.features.iter();
        let mut records: Vec<_> =
            features.map(|(name, level)| MetadataRecord::FeatureLevel { name: name.clone(), level: *level }).collect();
        records.extend(self.brokers.values().cloned().map(MetadataRecord::RegisterBroker));
        records.extend(config(ConfigResource::Cluster, &self.cluster_config));
        for (id, own) in &self.broker_configs {
            records.extend(config(ConfigResource::Broker(*id), own));
        }
        for (name, topic) in &self.topics {
            records.push(MetadataRecord::Topic { name: name.to_string(), id: topic.id });
            let partitions = (0..).zip(topic.partitions.iter().cloned());
            records.extend(partitions.map(|(index, state)| MetadataRecord::Partition {
                topic_id: topic.id,
                index,
                state,
            }));
            records.extend(config(ConfigResource::Topic(name.to_string()), &topic.config));
        }
        records.push(MetadataRecord::ProducerIds {
            broker: NodeId(-1),
            broker_epoch: -1,
            next_id: self.next_producer_id,
        });
        records
    }
}
