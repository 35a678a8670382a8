//! Reading and changing settings, as `kafka-configs` does.

use kafka_protocol::messages::describe_configs_response::{
    DescribeConfigsResourceResult, DescribeConfigsResult, DescribeConfigsSynonym,
};
use kafka_protocol::messages::incremental_alter_configs_request::{AlterConfigsResource, AlterableConfig};
use kafka_protocol::messages::*;
use logarium_node::KafkaError;
use logarium_node::message::text;
use logarium_node::metadata::{ConfigResource, Image};
use logarium_node::settings::{BrokerSettings, Kind, Overrides, Setting, TopicSettings};

use super::{Call, Next, ask, distinct, look, pass};

/// Where a value comes from.
const OF_TOPIC: i8 = 1;
const OF_CLUSTER: i8 = 3;
const OF_PROPERTIES: i8 = 4;
const DEFAULT: i8 = 5;

/// What is to be done to a setting.
const DELETE: i8 = 1;
const APPEND: i8 = 2;
const SUBTRACT: i8 = 3;

pub(super) fn describe(_: &mut Call, request: DescribeConfigsRequest) -> Next {
    look(move |call, broker| {
        let asked = request
            .resources
            .into_iter()
            .map(|asked| (asked.resource_type, asked.resource_name, asked.configuration_keys));
        let mut asked = distinct(asked.collect());
        asked.dedup_by(|a, b| (a.0, &a.1) == (b.0, &b.1));
        let results = asked.into_iter().map(|(kind, name, keys)| {
            let result = DescribeConfigsResult::default().with_resource_type(kind).with_resource_name(name.clone());
            let mut configs = match configs_of(call, broker.image(), kind, &name) {
                Ok(configs) => configs,
                Err(error) => return result.with_error_code(error.code()),
            };
            configs.retain(|config| keys.as_ref().is_none_or(|keys| keys.is_empty() || keys.contains(&config.name)));
            configs.iter_mut().filter(|_| !request.include_synonyms).for_each(|config| config.synonyms.clear());
            result.with_configs(configs)
        });
        DescribeConfigsResponse::default().with_results(results.collect())
    })
}

fn configs_of(
    call: &Call,
    image: &Image,
    kind: i8,
    name: &str,
) -> Result<Vec<DescribeConfigsResourceResult>, KafkaError> {
    let (properties, none) = (&call.world.settings.properties, Overrides::new());
    let of_topics = |topic: &Overrides, name_of: fn(&Setting) -> &'static str| -> Vec<_> {
        let describe = |setting: &Setting| {
            let layers = [
                (OF_TOPIC, topic, setting.name),
                (OF_CLUSTER, &image.cluster_config, setting.broker_name),
                (OF_PROPERTIES, properties, setting.broker_name),
            ];
            entry(setting, name_of(setting), &layers)
        };
        TopicSettings::table().iter().map(describe).collect()
    };
    let mut of_brokers = of_topics(&none, |setting| setting.broker_name);
    match kind {
        ConfigResource::TOPIC => {
            return Ok(of_topics(
                &image.topics.get(name).ok_or(KafkaError::UnknownTopicOrPartition)?.config,
                |setting| setting.name,
            ));
        }
        ConfigResource::BROKER if name.is_empty() => of_brokers.retain(|config| config.config_source == OF_CLUSTER),
        ConfigResource::BROKER if name == call.broker.0.to_string() => {
            let fixed = BrokerSettings::table()
                .iter()
                .map(|setting| entry(setting, setting.name, &[(OF_PROPERTIES, properties, setting.name)]));
            of_brokers.extend(fixed.map(|config| config.with_read_only(true)));
        }
        _ => return Err(KafkaError::InvalidRequest),
    }
    Ok(of_brokers)
}

/// The first layer that has a value wins.
fn entry(setting: &Setting, name: &str, layers: &[(i8, &Overrides, &str)]) -> DescribeConfigsResourceResult {
    let set = layers.iter().filter_map(|(source, values, name)| Some((*source, *name, values.get(*name)?.as_str())));
    let synonyms: Vec<_> = set
        .chain([(DEFAULT, layers[layers.len() - 1].2, setting.default)])
        .map(|(source, name, value)| {
            DescribeConfigsSynonym::default().with_name(text(name)).with_value(Some(text(value))).with_source(source)
        })
        .collect();
    let type_number = match setting.kind {
        Kind::Flag => 1,
        Kind::Choice(_) | Kind::Name => 2,
        Kind::Millis(_) | Kind::Bytes(_) | Kind::Number(_) => 5,
        Kind::Ratio => 6,
        Kind::List(_) => 7,
    };
    DescribeConfigsResourceResult::default()
        .with_name(text(name))
        .with_value(synonyms[0].value.clone())
        .with_config_source(synonyms[0].source)
        .with_config_type(type_number)
        .with_synonyms(synonyms)
}

/// The controller takes a new value, or none to delete. So each operation is worked out here.
pub(super) fn alter(call: &mut Call, mut request: IncrementalAlterConfigsRequest) -> Next {
    for resource in &mut request.resources {
        let current =
            configs_of(call, &call.world.metadata, resource.resource_type, &resource.resource_name).unwrap_or_default();
        for config in &mut resource.configs {
            let old = current.iter().find(|old| old.name == config.name).and_then(|old| old.value.as_deref());
            let (old, given) =
                (old.unwrap_or_default().split(','), config.value.as_deref().unwrap_or_default().split(','));
            let others = old.filter(|item| !given.clone().any(|named| named == *item));
            config.value = match config.config_operation {
                DELETE => None,
                APPEND => Some(text(&others.chain(given.clone()).collect::<Vec<_>>().join(","))),
                SUBTRACT => Some(text(&others.collect::<Vec<_>>().join(","))),
                _ => continue,
            };
        }
    }
    pass(request)
}

/// The older API, in which whatever is left out goes back to its default.
pub(super) fn replace(call: &mut Call, request: AlterConfigsRequest) -> Next {
    let image = &call.world.metadata;
    let resources = request.resources.into_iter().map(|resource| {
        let topic = image
            .topics
            .get(resource.resource_name.as_str())
            .filter(|_| resource.resource_type == ConfigResource::TOPIC);
        let old = topic.map_or(&image.cluster_config, |topic| &topic.config).keys();
        let left_out: Vec<_> = old
            .filter(|name| !resource.configs.iter().any(|given| given.name.as_str() == *name))
            .map(|name| (text(name), None))
            .collect();
        let changes = resource.configs.into_iter().map(|given| (given.name, given.value)).chain(left_out);
        AlterConfigsResource::default()
            .with_resource_type(resource.resource_type)
            .with_resource_name(resource.resource_name)
            .with_configs(
                changes.map(|(name, value)| AlterableConfig::default().with_name(name).with_value(value)).collect(),
            )
    });
    let request = IncrementalAlterConfigsRequest::default()
        .with_resources(resources.collect())
        .with_validate_only(request.validate_only);
    ask(request, |call, response| {
        let results = response.responses.into_iter().map(|result| {
            alter_configs_response::AlterConfigsResourceResponse::default()
                .with_resource_type(result.resource_type)
                .with_resource_name(result.resource_name)
                .with_error_code(result.error_code)
                .with_error_message(result.error_message)
        });
        call.reply(&AlterConfigsResponse::default().with_responses(results.collect()))
    })
}
