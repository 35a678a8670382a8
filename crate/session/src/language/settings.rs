//! Kafka settings on a command, checked and reduced to the plain values that Kafka stores.

use logarium_log::units::{HOUR, MINUTE};
use logarium_node::settings::throttles::{THROTTLE_RATES, THROTTLED_REPLICAS};
use logarium_node::settings::*;

use super::arguments::Arguments;
use super::{Problem, quoted, suggestion, values};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Cluster,
    Topic,
    Producer,
    Consumer,
}

/// Kafka's other spellings of two broker settings, and their units. An earlier one outranks a later one.
const COARSE: [(&str, &str, i64); 3] = [
    ("log.retention.minutes", "log.retention.ms", MINUTE),
    ("log.retention.hours", "log.retention.ms", HOUR),
    ("log.roll.hours", "log.roll.ms", HOUR),
];

impl Scope {
    /// Where a name is a setting of several, the first is the likelier.
    pub const ALL: [Self; 4] = [Self::Producer, Self::Topic, Self::Consumer, Self::Cluster];

    pub fn setting(self, name: &str) -> Option<&'static Setting> {
        self.names().into_iter().find(|(known, ..)| known.eq_ignore_ascii_case(name)).map(|(_, setting, _)| setting)
    }

    /// Each accepted name, the setting that it stands for, and the name to store it under.
    pub fn names(self) -> Vec<(&'static str, &'static Setting, &'static str)> {
        let own = |table: &'static [Setting]| table.iter().map(|setting| (setting.name, setting, setting.name));
        match self {
            Self::Topic => own(TopicSettings::table()).chain(own(&THROTTLED_REPLICAS)).collect(),
            Self::Producer => own(ProducerSettings::table()).collect(),
            Self::Consumer => own(ConsumerSettings::table()).collect(),
            Self::Cluster => {
                let defaults = TopicSettings::table()
                    .iter()
                    .flat_map(|s| [(s.broker_name, s, s.broker_name), (s.name, s, s.broker_name)]);
                own(BrokerSettings::table()).chain(own(&THROTTLE_RATES)).chain(defaults).collect()
            }
        }
    }
}

impl Arguments<'_> {
    /// For something new. It takes every option that is left, so it comes last.
    pub fn settings(&mut self, scope: Scope) -> Result<Overrides, Problem> {
        Ok(with_changes(&Overrides::new(), &self.changed_settings(scope)?))
    }

    /// The same for `alter`, where `null` takes a setting back to its default.
    pub fn changed_settings(&mut self, scope: Scope) -> Result<Overrides, Problem> {
        let mut coarse = Overrides::new();
        for (name, stored, unit) in COARSE.into_iter().filter(|_| scope == Scope::Cluster) {
            self.named.retain(|word| !(word.name.eq_ignore_ascii_case(name) && word.is_null()));
            if let Some(count) = self.option(name, values::number(-1, i32::MAX.into()))? {
                coarse.entry(stored.into()).or_insert((count * unit).max(-1).to_string());
            }
        }
        let (names, mut overrides) = (scope.names(), Overrides::new());
        for word in std::mem::take(&mut self.named) {
            let name = word.name.to_ascii_lowercase();
            if scope == Scope::Topic && fixed_value(&name).is_some_and(|fixed| fixed.eq_ignore_ascii_case(&word.value))
            {
                continue;
            }
            let found = names.iter().find(|(known, ..)| *known == name && word.sign == "=");
            let (_, setting, stored) = found.ok_or_else(|| (word.column, self.explain_unknown(&name, scope)))?;
            // Java's logs print a setting that is not set as `null`.
            let value = if word.is_null() { Ok(UNSET.into()) } else { plain_value(setting, &word.value) };
            let value = value.map_err(|why| (word.column, format!("{why}, but found {}.", quoted(&word.value))))?;
            if overrides.insert(stored.to_string(), value).is_some() {
                return Err((word.column, format!("{name} is given twice.")));
            }
        }
        coarse.extend(overrides);
        Ok(coarse)
    }

    fn explain_unknown(&self, name: &str, scope: Scope) -> String {
        let scopes = [
            (Scope::Topic, "a topic"),
            (Scope::Cluster, "the cluster"),
            (Scope::Producer, "a producer"),
            (Scope::Consumer, "a consumer"),
        ];
        let home =
            scopes.iter().find(|(other, _)| *other != scope && other.names().iter().any(|(known, ..)| *known == name));
        let near = suggestion(name, scope.names().iter().map(|(known, ..)| *known).chain(self.known.iter().copied()));
        match home {
            _ if matches!(name, "broker.rack" | RACKS) => {
                "Brokers get their racks as they start: cluster racks=a,b,c, or broker add rack=a.".into()
            }
            _ if is_unmodelled(name) => format!("{} is a Kafka setting that Logarium does not model.", quoted(name)),
            Some((_, owner)) => format!("{} is a setting of {owner}, and is not modelled here.{near}", quoted(name)),
            None => format!("{} is not an option or setting here.{near}", quoted(name)),
        }
    }
}

fn plain_value(setting: &Setting, value: &str) -> Result<String, String> {
    let (with_unit, example) = match setting.kind {
        Kind::Millis(_) => (values::millis(value), ", or a duration such as 10s or 7d"),
        Kind::Bytes(_) => (values::bytes(value.trim_end_matches("/s")), ", or a size such as 4KiB or 1MiB"),
        _ => (None, ""),
    };
    let is_numeric = matches!(setting.kind, Kind::Millis(_) | Kind::Bytes(_) | Kind::Number(_));
    let with_unit = with_unit.or(values::whole(value).filter(|_| is_numeric));
    let plain = setting.canonical(&with_unit.map_or(value.into(), |number| number.to_string()));
    plain.map_err(|why| if with_unit.is_some() { why } else { why + example })
}
