//! Kafka's settings, under Kafka's names and with Kafka's defaults.
//!
//! Each scope is declared once, in `tables.rs`, and yields both a typed struct for the code that obeys the settings
//! and a table for the code that checks and lists them.

mod conflicts;
mod setting;
#[cfg(feature = "real-clients")]
pub(crate) mod sources;
mod tables;
pub mod throttles;
mod unmodelled;
mod values;

use logarium_log::LogConfig;
use logarium_log::collections::Map;

pub use conflicts::{Conflict, has_zero_default_retention, server_conflict};
pub use setting::{Kind, Range, Scope, Setting};
pub use tables::*;
pub use unmodelled::{FIXED_TOPIC_SETTINGS, fixed_value, is_unmodelled};
pub use values::{Acks, CleanupPolicy, Listed, Millionths, OffsetReset, TopicCompression, Value, Word};

use crate::NodeId;
use crate::assignor::Assignor;
use crate::metadata::is_internal;

/// Settings as Kafka stores them: names and plain values.
pub type Overrides = Map<String, String>;

/// Among changes to settings, the value that takes a setting back to its default.
pub const UNSET: &str = "";

/// Among a cluster's properties: each broker's `broker.rack`, in the order of their ids, with commas between.
pub const RACKS: &str = "racks";

pub fn with_changes(old: &Overrides, changes: &Overrides) -> Overrides {
    let mut new = old.clone();
    new.extend(changes.clone());
    new.retain(|_, value| value != UNSET);
    new
}

macro_rules! settings {
    ($(#[$doc:meta])* $settings:ident for $scope:ident { $($field:ident: $type:ty = $name:literal $(| $broker:literal)?, $kind:expr, $default:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $settings {
            $(pub $field: $type,)*
        }

        impl $settings {
            /// A static, since each crate that used a constant would put a copy of it in the wasm.
            pub fn table() -> &'static [Setting] {
                static TABLE: &[Setting] = &[
                    $(Setting { name: $name, scope: Scope::$scope, kind: $kind, default: $default, broker_name: concat!("" $(, $broker)?) },)*
                ];
                TABLE
            }

            /// `lookup` gives the value of a setting that is not at its default.
            pub fn resolve<'a>(lookup: &dyn Fn(&Setting) -> Option<&'a String>) -> Self {
                let mut table = Self::table().iter();
                Self { $($field: next_typed(&mut table, lookup),)* }
            }

            pub fn from(overrides: &Overrides) -> Self {
                Self::resolve(&|setting| overrides.get(setting.name))
            }
        }
    };
}
use settings;

fn next_typed<'a, T: values::FromValue>(
    table: &mut std::slice::Iter<Setting>,
    lookup: &dyn Fn(&Setting) -> Option<&'a String>,
) -> T {
    let setting = table.next().expect("a table has a line for each field");
    setting.typed(lookup(setting))
}

impl Scope {
    pub fn table(self) -> &'static [Setting] {
        match self {
            Self::Topic => TopicSettings::table(),
            Self::Broker => BrokerSettings::table(),
            Self::Producer => ProducerSettings::table(),
            Self::Consumer => ConsumerSettings::table(),
        }
    }
}

/// What a node reads from its `server.properties`. Every node of a cluster has the same.
#[derive(Clone, Debug)]
pub struct ServerSettings {
    pub properties: Overrides,
    pub broker: BrokerSettings,
}

impl ServerSettings {
    pub fn new(properties: Overrides) -> Self {
        Self { broker: BrokerSettings::from(&properties), properties }
    }

    pub fn rack_of(&self, broker: NodeId) -> Option<&str> {
        let place = usize::try_from(broker.0 - 1).ok()?;
        self.properties.get(RACKS)?.split(',').nth(place).filter(|rack| !rack.is_empty())
    }

    /// A topic's own value wins over the cluster's dynamic default, which wins over `server.properties`.
    pub fn topic_value<'a>(
        &'a self,
        cluster: &'a Overrides,
        topic: &'a Overrides,
        setting: &Setting,
    ) -> Option<&'a String> {
        let broker_name = setting.broker_name;
        topic.get(setting.name).or_else(|| cluster.get(broker_name)).or_else(|| self.properties.get(broker_name))
    }

    pub fn topic(&self, cluster: &Overrides, topic: &Overrides) -> TopicSettings {
        TopicSettings::resolve(&|setting| self.topic_value(cluster, topic, setting))
    }

    /// Commits and metadata are not part of the traffic that is scaled down.
    pub fn scale_of(&self, topic: &str) -> u64 {
        if is_internal(topic) { 1 } else { self.broker.scale as u64 }
    }

    pub fn log_config(&self, name: &str, topic: &TopicSettings) -> LogConfig {
        let CleanupPolicy { delete, compact } = topic.cleanup_policy;
        LogConfig {
            segment_bytes: topic.segment_bytes as u64,
            segment_ms: topic.segment_ms,
            segment_index_bytes: topic.segment_index_bytes as u64,
            index_interval_bytes: topic.index_interval_bytes as u64,
            delete,
            compact,
            min_cleanable_dirty_ratio: topic.min_cleanable_dirty_ratio.0,
            min_compaction_lag_ms: topic.min_compaction_lag_ms,
            max_compaction_lag_ms: topic.max_compaction_lag_ms,
            delete_retention_ms: topic.delete_retention_ms,
            compression: topic.compression,
            timestamp_before_max_ms: topic.timestamp_before_max_ms,
            retention_ms: Some(topic.retention_ms).filter(|ms| *ms >= 0),
            retention_bytes: topic.retention_bytes.try_into().ok(),
            file_delete_delay_ms: topic.file_delete_delay_ms,
            scale: self.scale_of(name),
            max_message_bytes: topic.max_message_bytes as u64,
            log_append_time: topic.log_append_time,
            timestamp_after_max_ms: topic.timestamp_after_max_ms,
            flush_messages: topic.flush_messages,
            flush_ms: topic.flush_ms,
            producer_id_expiration_ms: self.broker.producer_id_expiration_ms,
        }
    }
}

impl ProducerSettings {
    /// As the Java client does, this turns idempotence off where it is only a default, and refuses contradictions.
    pub fn checked(overrides: &Overrides) -> Result<Self, String> {
        let mut settings = Self::from(overrides);
        if settings.idempotent && (settings.acks != Acks::All || settings.retries == 0) {
            if overrides.contains_key("enable.idempotence") {
                return Err("enable.idempotence=true needs acks=all and retries above 0".into());
            }
            settings.idempotent = false;
        }
        if settings.transactional_id.is_some() && !settings.idempotent {
            return Err("transactional.id needs enable.idempotence=true, acks=all and retries above 0".into());
        }
        if settings.idempotent && settings.max_in_flight > 5 {
            return Err("max.in.flight.requests.per.connection above 5 needs enable.idempotence=false".into());
        }
        let least = settings.linger_ms + settings.request_timeout_ms;
        if settings.delivery_timeout_ms < least && overrides.contains_key("delivery.timeout.ms") {
            return Err(format!(
                "delivery.timeout.ms must be at least linger.ms plus request.timeout.ms, which is {least}"
            ));
        }
        settings.delivery_timeout_ms = settings.delivery_timeout_ms.max(least);
        Ok(settings)
    }
}

impl ConsumerSettings {
    pub fn checked(overrides: &Overrides) -> Result<Self, String> {
        let settings = Self::from(overrides);
        let (protocol, foreign): (_, &[&str]) = match settings.consumer_protocol {
            true => ("consumer", &["session.timeout.ms", "heartbeat.interval.ms", "partition.assignment.strategy"]),
            false => ("classic", &["group.remote.assignor"]),
        };
        if let Some(name) = foreign.iter().find(|name| overrides.contains_key(**name)) {
            return Err(format!("{name} cannot be set when group.protocol={protocol}"));
        }
        if settings.heartbeat_interval_ms >= settings.session_timeout_ms {
            return Err("heartbeat.interval.ms must be lower than session.timeout.ms".into());
        }
        Ok(settings)
    }

    /// Best first.
    pub fn assignors(&self) -> impl Iterator<Item = Assignor> + use<> {
        self.assignment_strategy.places().map(|place| Assignor::ALL[place])
    }

    /// A member keeps its partitions through a classic rebalance only if every assignor that it offers allows it.
    pub fn is_cooperative(&self) -> bool {
        self.assignors().all(|assignor| assignor == Assignor::CooperativeSticky)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_is_a_valid_value() {
        for scope in [Scope::Topic, Scope::Broker, Scope::Producer, Scope::Consumer] {
            for setting in scope.table() {
                assert!(setting.scope == scope && setting.parse(setting.default).is_ok(), "{}", setting.name);
                assert!(!is_unmodelled(setting.name) && !is_unmodelled(setting.broker_name), "{}", setting.name);
            }
        }
    }

    #[test]
    fn every_choice_has_a_value_of_its_fields_type() {
        let differs_from_default = |setting: &Setting, choice: &str| {
            let (set, none) = (Overrides::from_iter([(setting.name.into(), choice.into())]), Overrides::new());
            match setting.scope {
                Scope::Topic => TopicSettings::from(&set) != TopicSettings::from(&none),
                Scope::Broker => BrokerSettings::from(&set) != BrokerSettings::from(&none),
                Scope::Producer => ProducerSettings::from(&set) != ProducerSettings::from(&none),
                Scope::Consumer => ConsumerSettings::from(&set) != ConsumerSettings::from(&none),
            }
        };
        for setting in [Scope::Topic, Scope::Broker, Scope::Producer, Scope::Consumer].map(Scope::table).concat() {
            // `acks=-1` is another spelling of the default.
            for choice in setting.choices().iter().filter(|choice| ![setting.default, "-1"].contains(choice)) {
                assert!(differs_from_default(&setting, choice), "{}={choice}", setting.name);
            }
        }
    }

    #[test]
    fn the_log_and_the_table_agree_on_defaults() {
        let (server, none) = (ServerSettings::new(Overrides::new()), Overrides::new());
        assert_eq!(server.log_config("t", &server.topic(&none, &none)), LogConfig::default());
    }
}
