//! DescribeConfigs: each setting's value, and where that comes from (KIP-226).

use kafka_protocol::messages::describe_configs_response::{
    DescribeConfigsResourceResult, DescribeConfigsResult, DescribeConfigsSynonym,
};
use kafka_protocol::messages::{DescribeConfigsRequest, DescribeConfigsResponse};

use super::Broker;
use crate::KafkaError;
use crate::message::text;
use crate::metadata::ConfigResource;
use crate::settings::{BrokerSettings, Kind, Overrides, Setting, TopicSettings};

// Where a value comes from.
const DYNAMIC_TOPIC: i8 = 1;
const DYNAMIC_DEFAULT_BROKER: i8 = 3;
const STATIC_BROKER: i8 = 4;
const DEFAULT: i8 = 5;

// A value's type.
const BOOLEAN: i8 = 1;
const STRING: i8 = 2;
const LONG: i8 = 5;
const DOUBLE: i8 = 6;
const LIST: i8 = 7;

/// One of the places where a setting can be made, and the name that it has there.
struct Layer<'a> {
    source: i8,
    values: &'a Overrides,
    name: &'static str,
}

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
            result.with_configs(configs)
        });
        DescribeConfigsResponse::default().with_results(results.collect())
    }

    fn configs_of(&self, resource_type: i8, name: &str) -> Result<Vec<DescribeConfigsResourceResult>, KafkaError> {
        let properties = |name| Layer { source: STATIC_BROKER, values: &self.settings.properties, name };
        let cluster = |name| Layer { source: DYNAMIC_DEFAULT_BROKER, values: &self.image.cluster_config, name };
        let defaults_for_topics = TopicSettings::table()
            .iter()
            .map(|setting| describe(setting, &[cluster(setting.broker_name), properties(setting.broker_name)]));
        match resource_type {
            ConfigResource::TOPIC => {
                let topic = self.image.topics.get(name).ok_or(KafkaError::UnknownTopicOrPartition)?;
                let configs = TopicSettings::table().iter().map(|setting| {
                    let own = Layer { source: DYNAMIC_TOPIC, values: &topic.config, name: setting.name };
                    describe(setting, &[own, cluster(setting.broker_name), properties(setting.broker_name)])
                });
                Ok(configs.collect())
            }
            // The broker with no name stands for what has been set for all of them.
            ConfigResource::BROKER if name.is_empty() => {
                Ok(defaults_for_topics.filter(|config| config.config_source == DYNAMIC_DEFAULT_BROKER).collect())
            }
            ConfigResource::BROKER if name == self.id.0.to_string() => {
                let fixed =
                    BrokerSettings::table().iter().map(|setting| describe(setting, &[properties(setting.name)]));
                Ok(defaults_for_topics.chain(fixed.map(|config| config.with_read_only(true))).collect())
            }
            _ => Err(KafkaError::InvalidRequest),
        }
    }
}

/// The first layer that has a value wins. The setting goes by its name in the first layer.
fn describe(setting: &Setting, layers: &[Layer]) -> DescribeConfigsResourceResult {
    let synonym = |source, name, value| {
        DescribeConfigsSynonym::default().with_name(text(name)).with_value(Some(text(value))).with_source(source)
    };
    let set = layers.iter().filter_map(|layer| Some(synonym(layer.source, layer.name, layer.values.get(layer.name)?)));
    let synonyms: Vec<_> = set.chain([synonym(DEFAULT, layers[layers.len() - 1].name, setting.default)]).collect();
    let config_type = match setting.kind {
        Kind::Flag => BOOLEAN,
        Kind::Choice(_) | Kind::Name | Kind::ResetStrategy => STRING,
        Kind::Millis(_) | Kind::Bytes(_) | Kind::Number(_) => LONG,
        Kind::Ratio => DOUBLE,
        Kind::List(_) => LIST,
    };
    DescribeConfigsResourceResult::default()
        .with_name(text(layers[0].name))
        .with_value(synonyms[0].value.clone())
        .with_config_source(synonyms[0].source)
        .with_config_type(config_type)
        .with_synonyms(synonyms)
}
