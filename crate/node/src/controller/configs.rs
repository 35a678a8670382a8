//! Changing the settings of a topic, or the cluster's defaults. Kafka's counterpart is `ConfigurationControlManager`.

use kafka_protocol::messages::*;

use super::topics::unknown_topic;
use super::{Change, Refusal, outcome};
use crate::event::PartitionCause;
use crate::metadata::{ConfigResource, MetadataRecord};
use crate::settings::{Setting, TopicSettings};
use crate::{Event, KafkaError};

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
            let (code, message) = outcome(self.alter_config(resource));
            incremental_alter_configs_response::AlterConfigsResourceResponse::default()
                .with_resource_type(resource.resource_type)
                .with_resource_name(resource.resource_name.clone())
                .with_error_code(code)
                .with_error_message(message)
        });
        IncrementalAlterConfigsResponse::default().with_responses(results.collect())
    }

    fn alter_config(&mut self, asked: &incremental_alter_configs_request::AlterConfigsResource) -> Result<(), Refusal> {
        let owner = asked.resource_name.as_str();
        let (resource, name_of): (_, fn(&Setting) -> &str) = match asked.resource_type {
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
        asked.configs.iter().try_for_each(|config| check_config(name_of, &config.name, config.value.as_deref()))?;
        for config in &asked.configs {
            let name = config.name.to_string();
            let value = config.value.as_deref().map(String::from);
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
    /// may move again, past what the ELR's members hold. An empty `topic` means every topic.
    fn clear_elr(&mut self, topic: &str) {
        for name in self.partitions_where(|state| !state.elr.is_empty()) {
            if topic.is_empty() || *name.topic == *topic {
                self.change_partition(&name, super::Election::Online, PartitionCause::AdminAsked, |target| {
                    target.elr.clear()
                });
            }
        }
    }
}
