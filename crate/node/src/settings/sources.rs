//! Each setting's value and where that comes from, as DescribeConfigs and CreateTopics tell it (KIP-226).

use kafka_protocol::messages::describe_configs_response::{DescribeConfigsResourceResult, DescribeConfigsSynonym};

use super::throttles::{THROTTLE_RATES, THROTTLED_REPLICAS};
use super::{FIXED_TOPIC_SETTINGS, Kind, Overrides, Setting, TopicSettings};
use crate::message::text;

// Where a value comes from.
const DYNAMIC_TOPIC: i8 = 1;
const DYNAMIC_BROKER: i8 = 2;
pub(crate) const DYNAMIC_DEFAULT_BROKER: i8 = 3;
const STATIC_BROKER: i8 = 4;
const DEFAULT: i8 = 5;

// A value's type.
const BOOLEAN: i8 = 1;
const STRING: i8 = 2;
const INT: i8 = 3;
const LONG: i8 = 5;
const DOUBLE: i8 = 6;
const LIST: i8 = 7;

/// The places where a default for topics can be set. An earlier one outranks a later one.
pub(crate) struct Sources<'a> {
    pub broker: Option<&'a Overrides>,
    pub cluster: &'a Overrides,
    pub properties: &'a Overrides,
}

impl Sources<'_> {
    pub fn of_topic(&self, own: &Overrides) -> Vec<DescribeConfigsResourceResult> {
        let modelled = TopicSettings::table().iter().map(|setting| {
            let synonyms = synonym_in(own, DYNAMIC_TOPIC, setting.name).into_iter().chain(self.defaults_of(setting));
            described(setting.name, type_of(setting), synonyms.collect())
        });
        let throttled = THROTTLED_REPLICAS.iter().map(|setting| (setting.name, setting.default));
        let without_broker_default = FIXED_TOPIC_SETTINGS.into_iter().chain(throttled).map(|(name, default)| {
            let synonyms = synonym_in(own, DYNAMIC_TOPIC, name).into_iter().chain([synonym(DEFAULT, name, default)]);
            let config_type = match default {
                "" => LIST,
                "false" => BOOLEAN,
                _ if name.ends_with(".level") => INT,
                _ => LONG,
            };
            described(name, config_type, synonyms.collect())
        });
        modelled.chain(without_broker_default).collect()
    }

    /// The defaults for topics, and the throttles' rates.
    pub fn dynamic_settings(&self) -> Vec<DescribeConfigsResourceResult> {
        let of_topics = TopicSettings::table().iter().map(|setting| (setting, self.defaults_of(setting)));
        // Kafka's table of broker settings lacks the rates, so it knows no default for one, and lists it only once set.
        let rates = THROTTLE_RATES.iter().map(|setting| {
            (
                setting,
                self.defaults_of(setting).into_iter().filter(|synonym| synonym.source != DEFAULT).collect::<Vec<_>>(),
            )
        });
        let settings = of_topics.chain(rates.filter(|(_, synonyms)| !synonyms.is_empty()));
        settings.map(|(setting, synonyms)| described(setting.broker_name, type_of(setting), synonyms)).collect()
    }

    fn defaults_of(&self, setting: &Setting) -> Vec<DescribeConfigsSynonym> {
        let name = setting.broker_name;
        let synonyms = [
            self.broker.and_then(|own| synonym_in(own, DYNAMIC_BROKER, name)),
            synonym_in(self.cluster, DYNAMIC_DEFAULT_BROKER, name),
            synonym_in(self.properties, STATIC_BROKER, name),
            Some(synonym(DEFAULT, name, setting.default)),
        ];
        synonyms.into_iter().flatten().collect()
    }
}

/// One that a broker reads only from its `server.properties`.
pub(crate) fn describe_setting(setting: &Setting, properties: &Overrides) -> DescribeConfigsResourceResult {
    let set = synonym_in(properties, STATIC_BROKER, setting.name);
    let synonyms = set.into_iter().chain([synonym(DEFAULT, setting.name, setting.default)]);
    described(setting.name, type_of(setting), synonyms.collect()).with_read_only(true)
}

/// Something that Kafka has in its `server.properties`, and that is no setting here.
pub(crate) fn fact(name: &str, value: &str) -> DescribeConfigsResourceResult {
    let config_type = if name.ends_with(".id") { INT } else { STRING };
    described(name, config_type, vec![synonym(STATIC_BROKER, name, value)]).with_read_only(true)
}

fn synonym(source: i8, name: &str, value: &str) -> DescribeConfigsSynonym {
    DescribeConfigsSynonym::default().with_name(text(name)).with_value(Some(text(value))).with_source(source)
}

fn synonym_in(values: &Overrides, source: i8, name: &str) -> Option<DescribeConfigsSynonym> {
    values.get(name).map(|value| synonym(source, name, value))
}

fn type_of(setting: &Setting) -> i8 {
    match setting.kind {
        Kind::Flag => BOOLEAN,
        Kind::Choice(_) | Kind::Name | Kind::ResetStrategy => STRING,
        Kind::Millis(range) | Kind::Bytes(range) | Kind::Number(range) if range.most <= i32::MAX.into() => INT,
        Kind::Millis(_) | Kind::Bytes(_) | Kind::Number(_) => LONG,
        Kind::Ratio => DOUBLE,
        Kind::List(_) | Kind::Replicas => LIST,
    }
}

/// The first of its synonyms is in effect.
fn described(name: &str, config_type: i8, synonyms: Vec<DescribeConfigsSynonym>) -> DescribeConfigsResourceResult {
    DescribeConfigsResourceResult::default()
        .with_name(text(name))
        .with_value(synonyms[0].value.clone())
        .with_config_source(synonyms[0].source)
        .with_config_type(config_type)
        .with_synonyms(synonyms)
}
