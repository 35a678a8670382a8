//! Changing the settings of a topic, or the defaults for topics. Kafka's counterpart is `ConfigurationControlManager`.

use kafka_protocol::messages::*;

use super::{Change, Refusal, outcome, unknown_topic};
use crate::message::repeated;
use crate::metadata::{ConfigResource, MetadataRecord, PartitionChange};
use crate::settings::throttles::{THROTTLE_RATES, THROTTLED_REPLICAS};
use crate::settings::{Overrides, Scope, Setting, TopicSettings, fixed_value, is_unmodelled};
use crate::{Event, KafkaError, NodeId, SERVES_REAL_CLIENTS};

// What IncrementalAlterConfigs can do to a setting, besides setting it (KIP-339).
pub const DELETE_CONFIG: i8 = 1;
const APPEND: i8 = 2;
const SUBTRACT: i8 = 3;

const MIN_ISR: &str = "min.insync.replicas";

/// A setting's name, and its new value. Without one it goes back to its default.
pub(super) type NewValue = (String, Option<String>);

fn setting_named(resource: &ConfigResource, name: &str) -> Option<&'static Setting> {
    let is_topics = matches!(resource, ConfigResource::Topic(_));
    let throttles = if is_topics { &THROTTLED_REPLICAS } else { &THROTTLE_RATES };
    TopicSettings::table()
        .iter()
        .chain(throttles)
        .find(|setting| name == if is_topics { setting.name } else { setting.broker_name })
}

fn check_config(resource: &ConfigResource, name: &str, value: &str) -> Result<(), Refusal> {
    let invalid = |why| (KafkaError::InvalidConfig, why);
    match (setting_named(resource, name), resource) {
        // The controller judges the ELR by it, so all brokers must agree (KIP-966).
        (Some(_), ConfigResource::Broker(_)) if name == MIN_ISR => {
            Err(invalid(format!("{MIN_ISR} cannot be set for one broker.")))
        }
        (Some(setting), _) => setting.check_as_kafka_does(value).map_err(invalid),
        // A command has checked its names before it asks.
        (None, _) if !SERVES_REAL_CLIENTS => Err(invalid(String::new())),
        (None, ConfigResource::Topic(_)) => match fixed_value(name) {
            Some(fixed) if fixed.eq_ignore_ascii_case(value.trim()) => Ok(()),
            Some(fixed) => Err(invalid(format!("Logarium does not model {name}, so it can only be \"{fixed}\"."))),
            None => Err(invalid(format!("{name} is not a setting of a topic."))),
        },
        (None, _) if Scope::Broker.table().iter().any(|setting| setting.name == name) => Err((
            KafkaError::InvalidRequest,
            format!("{name} cannot be changed through the admin API. Use cluster alter."),
        )),
        (None, _) if is_unmodelled(name) => Err(invalid(format!("Logarium does not model {name}."))),
        (None, _) => Err(invalid(format!("{name} is not a setting that Logarium's brokers have."))),
    }
}

impl Change<'_> {
    pub(super) fn alter_configs(
        &mut self,
        request: &IncrementalAlterConfigsRequest,
    ) -> IncrementalAlterConfigsResponse {
        let results = request.resources.iter().map(|asked| {
            let altered = self.resource(asked.resource_type, &asked.resource_name).and_then(|resource| {
                let changes = asked.configs.iter().map(|config| self.new_value(&resource, config));
                self.alter_config(&resource, changes.collect::<Result<_, _>>()?)
            });
            let (code, message) = outcome(altered);
            incremental_alter_configs_response::AlterConfigsResourceResponse::default()
                .with_resource_type(asked.resource_type)
                .with_resource_name(asked.resource_name.clone())
                .with_error_code(code)
                .with_error_message(message)
        });
        IncrementalAlterConfigsResponse::default().with_responses(results.collect())
    }

    /// The older API, in which whatever is left out goes back to its default.
    #[cfg(feature = "real-clients")]
    pub(super) fn replace_configs(&mut self, request: &AlterConfigsRequest) -> AlterConfigsResponse {
        let results = request.resources.iter().map(|asked| {
            let replaced = self.resource(asked.resource_type, &asked.resource_name).and_then(|resource| {
                let given = asked.configs.iter();
                let mut changes: Vec<NewValue> =
                    given.map(|config| (config.name.to_string(), config.value.as_deref().map(String::from))).collect();
                for name in self.overrides_of(&resource).keys() {
                    if changes.iter().all(|(given, _)| given != name) {
                        changes.push((name.clone(), None));
                    }
                }
                self.alter_config(&resource, changes)
            });
            let (code, message) = outcome(replaced);
            alter_configs_response::AlterConfigsResourceResponse::default()
                .with_resource_type(asked.resource_type)
                .with_resource_name(asked.resource_name.clone())
                .with_error_code(code)
                .with_error_message(message)
        });
        AlterConfigsResponse::default().with_responses(results.collect())
    }

    fn resource(&self, resource_type: i8, name: &str) -> Result<ConfigResource, Refusal> {
        let broker = name.parse().ok().map(NodeId).filter(|id| self.image.brokers.contains_key(id));
        match (resource_type, broker) {
            (ConfigResource::TOPIC, _) if self.image.topics.contains_key(name) => {
                Ok(ConfigResource::Topic(name.into()))
            }
            (ConfigResource::TOPIC, _) => Err(unknown_topic(name)),
            (ConfigResource::BROKER, _) if name.is_empty() => Ok(ConfigResource::Cluster),
            (ConfigResource::BROKER, Some(id)) => Ok(ConfigResource::Broker(id)),
            _ => Err((
                KafkaError::InvalidRequest,
                "Only a topic, a broker or the default for all brokers has settings.".into(),
            )),
        }
    }

    fn overrides_of(&self, resource: &ConfigResource) -> Overrides {
        let own = match resource {
            ConfigResource::Topic(name) => self.image.topics.get(name.as_str()).map(|topic| &topic.config),
            ConfigResource::Cluster => Some(&self.image.cluster_config),
            ConfigResource::Broker(id) => self.image.broker_configs.get(id),
        };
        own.cloned().unwrap_or_default()
    }

    /// The dynamic defaults and the topic's own settings, if the resource had these.
    fn layers(&self, resource: &ConfigResource, own: Overrides) -> (Overrides, Overrides) {
        let mut defaults = self.image.cluster_config.clone();
        match resource {
            ConfigResource::Topic(_) => return (defaults, own),
            ConfigResource::Cluster => defaults = own,
            ConfigResource::Broker(_) => defaults.extend(own),
        }
        (defaults, Overrides::new())
    }

    fn new_value(
        &self,
        resource: &ConfigResource,
        config: &incremental_alter_configs_request::AlterableConfig,
    ) -> Result<NewValue, Refusal> {
        let name = config.name.to_string();
        let value = match (config.config_operation, config.value.as_deref()) {
            (DELETE_CONFIG, _) => None,
            (_, None) => return Err((KafkaError::InvalidRequest, format!("{name} has no value."))),
            (operation @ (APPEND | SUBTRACT), Some(given)) if SERVES_REAL_CLIENTS => {
                let (defaults, own) = self.layers(resource, self.overrides_of(resource));
                let current = setting_named(resource, &name).map_or("", |setting| {
                    self.settings.topic_value(&defaults, &own, setting).map_or(setting.default, String::as_str)
                });
                let given: Vec<_> = given.split(',').collect();
                let mut items: Vec<_> =
                    current.split(',').filter(|item| !item.is_empty() && !given.contains(item)).collect();
                if operation == APPEND {
                    items.extend(given);
                }
                Some(items.join(","))
            }
            (_, Some(given)) => Some(given.into()),
        };
        Ok((name, value))
    }

    /// It makes all of the changes, or none.
    fn alter_config(&mut self, resource: &ConfigResource, mut changes: Vec<NewValue>) -> Result<(), Refusal> {
        if let Some(name) = repeated(&changes, |(name, _)| name).first() {
            return Err((KafkaError::InvalidRequest, format!("{name} is given twice.")));
        }
        self.check_configs(resource, &changes)?;
        // Any name can be deleted, as a reassignment's throttles are whether or not they were set.
        let own = self.overrides_of(resource);
        changes.retain(|(name, value)| {
            let is_of_topics = |setting: &Setting| !setting.name.contains(".throttled.");
            value.is_some() || own.contains_key(name) || setting_named(resource, name).is_some_and(is_of_topics)
        });
        for (name, value) in changes {
            self.set_config(resource, &name, value.as_deref());
            if name == MIN_ISR {
                self.clear_elr(resource);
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
    /// a partition whose ISR is empty then needs an unclean election.
    fn clear_elr(&mut self, resource: &ConfigResource) {
        for name in self.partitions_where(|state| !state.elr.is_empty() || !state.last_known_elr.is_empty()) {
            let is_affected = match resource {
                ConfigResource::Topic(topic) => *name.topic == **topic,
                ConfigResource::Cluster => true,
                ConfigResource::Broker(_) => false,
            };
            if is_affected {
                let change =
                    PartitionChange { elr: Some(Vec::new()), last_known_elr: Some(Vec::new()), ..Default::default() };
                let topic_id = self.image.topics[&name.topic].id;
                self.record(MetadataRecord::PartitionChange { topic_id, index: name.partition, change });
            }
        }
    }

    /// Refuses a value that is wrong by itself, and values that would contradict each other.
    pub(super) fn check_configs(&self, resource: &ConfigResource, changes: &[NewValue]) -> Result<(), Refusal> {
        let mut changed = self.overrides_of(resource);
        for (name, value) in changes {
            match value {
                Some(value) => {
                    check_config(resource, name, value)?;
                    changed.insert(name.clone(), value.clone())
                }
                None => changed.remove(name),
            };
        }
        let (defaults, own) = self.layers(resource, changed);
        let conflict = self.settings.topic(&defaults, &own).conflict();
        conflict.map_or(Ok(()), |conflict| Err((KafkaError::InvalidConfig, conflict.to_string())))
    }
}
