//! Changing the settings of a topic, or the cluster's defaults. Kafka's counterpart is `ConfigurationControlManager`.

use kafka_protocol::messages::*;

use super::{Change, Refusal, outcome, unknown_topic};
use crate::metadata::{ConfigResource, MetadataRecord, PartitionChange};
use crate::settings::{Overrides, Setting, TopicSettings};
use crate::{Event, KafkaError};

// What IncrementalAlterConfigs can do to a setting, besides setting it (KIP-339).
pub const DELETE_CONFIG: i8 = 1;
const APPEND: i8 = 2;
const SUBTRACT: i8 = 3;

/// A setting's name, and its new value. Without one it goes back to its default.
pub(super) type NewValue = (String, Option<String>);

pub(super) fn check_config(name_of: fn(&Setting) -> &str, name: &str, value: Option<&str>) -> Result<(), Refusal> {
    let setting = TopicSettings::table().iter().find(|setting| name_of(setting) == name);
    let setting = setting.ok_or_else(|| (KafkaError::InvalidConfig, format!("{name} cannot be set here.")))?;
    value.map_or(Ok(()), |value| setting.parse(value).map(drop).map_err(|why| (KafkaError::InvalidConfig, why)))
}

impl Change<'_> {
    pub(super) fn alter_configs(
        &mut self,
        request: &IncrementalAlterConfigsRequest,
    ) -> IncrementalAlterConfigsResponse {
        let results = request.resources.iter().map(|resource| {
            let (code, message) = {
                let changes =
                    resource.configs.iter().map(|config| (config.name.to_string(), self.new_value(resource, config)));
                outcome(self.alter_config(resource.resource_type, &resource.resource_name, changes.collect()))
            };
            incremental_alter_configs_response::AlterConfigsResourceResponse::default()
                .with_resource_type(resource.resource_type)
                .with_resource_name(resource.resource_name.clone())
                .with_error_code(code)
                .with_error_message(message)
        });
        IncrementalAlterConfigsResponse::default().with_responses(results.collect())
    }

    /// The older API, in which whatever is left out goes back to its default.
    pub(super) fn replace_configs(&mut self, request: &AlterConfigsRequest) -> AlterConfigsResponse {
        let results = request.resources.iter().map(|resource| {
            let given = resource
                .configs
                .iter()
                .map(|config| (config.name.to_string(), config.value.as_deref().map(String::from)));
            let mut changes: Vec<NewValue> = given.collect();
            for name in self.overrides_of(resource.resource_type, &resource.resource_name).keys() {
                if changes.iter().all(|(given, _)| given != name) {
                    changes.push((name.clone(), None));
                }
            }
            let (code, message) = outcome(self.alter_config(resource.resource_type, &resource.resource_name, changes));
            alter_configs_response::AlterConfigsResourceResponse::default()
                .with_resource_type(resource.resource_type)
                .with_resource_name(resource.resource_name.clone())
                .with_error_code(code)
                .with_error_message(message)
        });
        AlterConfigsResponse::default().with_responses(results.collect())
    }

    fn overrides_of(&self, resource_type: i8, owner: &str) -> &Overrides {
        let topic = self.image.topics.get(owner).filter(|_| resource_type == ConfigResource::TOPIC);
        topic.map_or(&self.image.cluster_config, |topic| &topic.config)
    }

    fn new_value(
        &self,
        resource: &incremental_alter_configs_request::AlterConfigsResource,
        config: &incremental_alter_configs_request::AlterableConfig,
    ) -> Option<String> {
        match config.config_operation {
            DELETE_CONFIG => None,
            operation @ (APPEND | SUBTRACT) => {
                let given: Vec<_> = config.value.as_deref().unwrap_or_default().split(',').collect();
                let current = self.value_in_effect(resource.resource_type, &resource.resource_name, &config.name);
                let mut items: Vec<_> = current.split(',').filter(|item| !given.contains(item)).collect();
                if operation == APPEND {
                    items.extend(given);
                }
                Some(items.join(","))
            }
            _ => config.value.as_deref().map(String::from),
        }
    }

    /// Empty for a setting that is unknown.
    fn value_in_effect(&self, resource_type: i8, owner: &str, name: &str) -> &str {
        let is_topics = resource_type == ConfigResource::TOPIC;
        let is_named = |setting: &&Setting| name == if is_topics { setting.name } else { setting.broker_name };
        let Some(setting) = TopicSettings::table().iter().find(is_named) else { return "" };
        let set =
            self.settings.topic_value(&self.image.cluster_config, self.overrides_of(resource_type, owner), setting);
        set.map_or(setting.default, String::as_str)
    }

    /// It makes all of the changes, or none.
    fn alter_config(&mut self, resource_type: i8, owner: &str, changes: Vec<NewValue>) -> Result<(), Refusal> {
        let (resource, name_of): (_, fn(&Setting) -> &str) = match resource_type {
            ConfigResource::TOPIC if !self.image.topics.contains_key(owner) => return Err(unknown_topic(owner)),
            ConfigResource::TOPIC => (ConfigResource::Topic(owner.into()), |setting| setting.name),
            ConfigResource::BROKER if owner.is_empty() => (ConfigResource::Cluster, |setting| setting.broker_name),
            _ => {
                return Err((
                    KafkaError::InvalidRequest,
                    "Only topics and the default for all brokers can be changed.".into(),
                ));
            }
        };
        changes.iter().try_for_each(|(name, value)| check_config(name_of, name, value.as_deref()))?;
        let topic = (resource_type == ConfigResource::TOPIC).then(|| self.overrides_of(resource_type, owner));
        self.check_conflicts(topic, &changes)?;
        for (name, value) in changes {
            self.set_config(&resource, &name, value.as_deref());
            if name == "min.insync.replicas" {
                self.clear_elr(owner);
            }
            self.events.push(Event::ConfigChanged { resource: resource.clone(), name, value });
        }
        Ok(())
    }

    pub(super) fn set_config(&mut self, resource: &ConfigResource, name: &str, value: Option<&str>) {
        self.record(MetadataRecord::Config {
            resource: resource.clone(),
            name: name.into(),
            value: value.map(String::from),
        });
    }

    /// An ELR is safe only while the high watermark is frozen. Under another `min.insync.replicas` the high watermark
    /// may move again, past what the ELR's members hold. Kafka forgets the last known leader too (`ClearElrRecord`), so
    /// a partition whose ISR is empty then needs an unclean election. An empty `topic` means every topic.
    fn clear_elr(&mut self, topic: &str) {
        for name in self.partitions_where(|state| !state.elr.is_empty() || !state.last_known_elr.is_empty()) {
            if topic.is_empty() || *name.topic == *topic {
                let change =
                    PartitionChange { elr: Some(Vec::new()), last_known_elr: Some(Vec::new()), ..Default::default() };
                let topic_id = self.image.topics[&name.topic].id;
                self.record(MetadataRecord::PartitionChange { topic_id, index: name.partition, change });
            }
        }
    }

    /// Refuses settings that contradict each other once `changes` are made to those of a topic, or of the cluster.
    pub(super) fn check_conflicts(&self, topic: Option<&Overrides>, changes: &[NewValue]) -> Result<(), Refusal> {
        let (mut cluster, mut own) = (self.image.cluster_config.clone(), topic.cloned().unwrap_or_default());
        let changed = if topic.is_some() { &mut own } else { &mut cluster };
        for (name, value) in changes {
            match value {
                Some(value) => changed.insert(name.clone(), value.clone()),
                None => changed.remove(name),
            };
        }
        let conflict = self.settings.topic(&cluster, &own).conflict();
        conflict.map_or(Ok(()), |conflict| Err((KafkaError::InvalidConfig, conflict.to_string())))
    }
}
