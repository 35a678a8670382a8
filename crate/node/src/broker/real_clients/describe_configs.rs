//! DescribeConfigs: which settings a topic or a broker has.

use kafka_protocol::messages::describe_configs_response::{DescribeConfigsResourceResult, DescribeConfigsResult};
use kafka_protocol::messages::{DescribeConfigsRequest, DescribeConfigsResponse};

use super::auto_creation::AUTO_CREATE;
use crate::KafkaError;
use crate::broker::Broker;
use crate::controller::check_topic_name;
use crate::message::text;
use crate::metadata::ConfigResource;
use crate::settings::sources::{DYNAMIC_DEFAULT_BROKER, Sources, describe_setting, fact};
use crate::settings::{BrokerSettings, Setting};

impl Broker {
    pub(super) fn describe_configs(&self, request: &DescribeConfigsRequest) -> DescribeConfigsResponse {
        let results = request.resources.iter().map(|asked| {
            let result = DescribeConfigsResult::default()
                .with_resource_type(asked.resource_type)
                .with_resource_name(asked.resource_name.clone());
            let mut configs = match self.configs_of(asked.resource_type, &asked.resource_name) {
                Ok(configs) => configs,
                Err(error) => return result.with_error_code(error.code()),
            };
            if let Some(keys) = asked.configuration_keys.as_ref().filter(|keys| !keys.is_empty()) {
                configs.retain(|config| keys.contains(&config.name));
            }
            if !request.include_synonyms {
                configs.iter_mut().for_each(|config| config.synonyms.clear());
            }
            result.with_error_message(Some(text(""))).with_configs(configs)
        });
        DescribeConfigsResponse::default().with_results(results.collect())
    }

    fn configs_of(&self, resource_type: i8, name: &str) -> Result<Vec<DescribeConfigsResourceResult>, KafkaError> {
        let mut sources = Sources {
            broker: self.image.broker_configs.get(&self.id),
            cluster: &self.image.cluster_config,
            properties: &self.settings.properties,
        };
        match resource_type {
            ConfigResource::TOPIC => {
                check_topic_name(name).map_err(|_| KafkaError::InvalidTopicException)?;
                let topic = self.image.topics.get(name).ok_or(KafkaError::UnknownTopicOrPartition)?;
                Ok(sources.of_topic(&topic.config))
            }
            // The broker with no name stands for what has been set for all of them.
            ConfigResource::BROKER if name.is_empty() => {
                sources.broker = None;
                let mut configs = sources.dynamic_settings();
                configs.retain(|config| config.config_source == DYNAMIC_DEFAULT_BROKER);
                configs.iter_mut().for_each(|config| config.synonyms.truncate(1));
                Ok(configs)
            }
            ConfigResource::BROKER if name == self.id.0.to_string() => {
                let mut configs = sources.dynamic_settings();
                configs.extend(BrokerSettings::table().iter().map(|setting| self.describe_static(setting)));
                configs.extend(self.settings.rack_of(self.id).map(|rack| fact("broker.rack", rack)));
                configs.extend(["broker.id", "node.id"].map(|id| fact(id, name)));
                Ok(configs)
            }
            _ => Err(KafkaError::InvalidRequest),
        }
    }

    fn describe_static(&self, setting: &Setting) -> DescribeConfigsResourceResult {
        // Only commands do without auto-creation unless it is set.
        let default = if setting.name == AUTO_CREATE { "true" } else { setting.default };
        describe_setting(&Setting { default, ..*setting }, &self.settings.properties)
    }
}
