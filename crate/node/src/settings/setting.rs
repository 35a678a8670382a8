//! One setting: whose it is, and the values that it takes.

use logarium_log::units::{DAY, HOUR, MINUTE, SECOND};

use super::throttles::throttled_replica;
use super::values::{FromValue, Listed, Millionths, Value};

/// Who reads a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// It has a default for all topics too, under its `broker_name`.
    Topic,
    /// Brokers and controllers, when they start.
    Broker,
    Producer,
    Consumer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub least: i64,
    pub most: i64,
}

pub(super) const fn int(least: i64) -> Range {
    Range { least, most: i32::MAX as i64 }
}

pub(super) const fn long(least: i64) -> Range {
    Range { least, most: i64::MAX }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Millis(Range),
    Bytes(Range),
    Number(Range),
    /// From 0 to 1.
    Ratio,
    Flag,
    Choice(&'static [&'static str]),
    /// Up to three choices, in order, with commas between.
    List(&'static [&'static str]),
    /// Like a topic's.
    Name,
    /// A choice, or `by_duration:` and a duration of ISO 8601 (KIP-1106).
    ResetStrategy,
    /// `*`, or a list of `partition:broker`.
    Replicas,
}

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub name: &'static str,
    pub scope: Scope,
    pub kind: Kind,
    pub default: &'static str,
    /// For a topic setting, the name of the broker setting that is its default.
    pub broker_name: &'static str,
}

/// So that `org.apache.kafka.clients.consumer.RoundRobinAssignor` and `round-robin` both mean `roundrobin`.
fn gist(word: &str) -> String {
    let word = word.rsplit('.').next().unwrap_or(word).trim().to_ascii_lowercase();
    word.trim_end_matches("assignor").replace('-', "")
}

fn millionths(text: &str) -> Option<Millionths> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits: String = whole.chars().chain(fraction.chars().chain(std::iter::repeat('0')).take(6)).collect();
    let is_decimal = text.contains(|c: char| c.is_ascii_digit())
        && whole.bytes().chain(fraction.bytes()).all(|c| c.is_ascii_digit());
    digits.parse().ok().filter(|number| is_decimal && *number <= 1_000_000).map(Millionths)
}

/// `P1DT2H30M0.5S` or any part of that, as Java's `Duration.parse` takes it.
fn iso_duration_ms(text: &str) -> Option<i64> {
    let text = text.to_ascii_uppercase();
    let parts = text.strip_prefix('P').filter(|parts| !parts.is_empty() && !parts.ends_with('T'))?;
    let (date, time) = parts.split_once('T').unwrap_or((parts, ""));
    let mut total: i64 = 0;
    for (mut rest, units) in [(date, &[('D', DAY)][..]), (time, &[('H', HOUR), ('M', MINUTE), ('S', SECOND)])] {
        for (letter, unit_ms) in units {
            let Some((count, later)) = rest.split_once(*letter) else { continue };
            let (whole, fraction) = count.split_once('.').filter(|_| *letter == 'S').unwrap_or((count, "0"));
            let fraction_ms = millionths(&format!("0.{fraction}"))?.0 as i64 / 1000;
            total = total.checked_add(i64::from(whole.parse::<u32>().ok()?) * unit_ms + fraction_ms)?;
            rest = later;
        }
        if !rest.is_empty() {
            return None;
        }
    }
    Some(total)
}

impl Setting {
    pub fn parse<'a>(&self, value: &'a str) -> Result<Value<'a>, String> {
        let value = value.trim_ascii();
        let name = self.name;
        let choices = self.choices();
        let place = || {
            // A class may go by its last name.
            let is_meant =
                |choice: &str| choice.eq_ignore_ascii_case(value) || choice.rsplit('.').next() == Some(value);
            let place = choices.iter().position(|choice| is_meant(choice));
            place.ok_or_else(|| format!("{name} must be one of: {}", choices.join(", ")))
        };
        match self.kind {
            Kind::Flag => place().map(|place| Value::Flag(choices[place] == "true")),
            Kind::Choice(_) => place().map(|place| Value::Choice(place, choices[place])),
            Kind::ResetStrategy => {
                let duration = value.to_ascii_lowercase().strip_prefix("by_duration:").and_then(iso_duration_ms);
                let choice = || place().map(|place| Value::Choice(place, choices[place]));
                duration
                    .map_or_else(choice, |ms| Ok(Value::Duration(ms)))
                    .map_err(|why| why + ", or by_duration:PT1H with any duration of ISO 8601")
            }
            Kind::List(_) => {
                let mut listed = Listed::default();
                for word in value.trim_matches(['[', ']']).split(',') {
                    let place = choices.iter().position(|choice| gist(choice) == gist(word));
                    listed.add(place.ok_or_else(|| format!("{name} must list some of: {}", choices.join(", ")))?);
                }
                Ok(Value::List(listed))
            }
            Kind::Replicas
                if matches!(value, "" | "*") || value.split(',').all(|each| throttled_replica(each).is_some()) =>
            {
                Ok(Value::Name(value))
            }
            Kind::Replicas => Err(format!("{name} must be * or a list of partition:broker, such as 0:1,0:2")),
            Kind::Ratio => {
                millionths(value).map(Value::Ratio).ok_or_else(|| format!("{name} must be a number from 0 to 1"))
            }
            Kind::Name
                if value.len() <= 249 && value.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)) =>
            {
                Ok(Value::Name(value))
            }
            Kind::Name => Err(format!("{name} must be up to 249 letters, digits, dots, dashes and underscores")),
            Kind::Millis(range) | Kind::Bytes(range) | Kind::Number(range) => match value.parse() {
                Ok(number) if number > range.most => Err(format!("{name} must be at most {}", range.most)),
                Ok(number) if number >= range.least => Ok(Value::Number(number)),
                _ => Err(format!("{name} must be a whole number, at least {}", range.least)),
            },
        }
    }

    /// A command forgives capitals in a choice, and spells it anew. Kafka does not, except in `true` and `false`.
    pub fn check_as_kafka_does(&self, value: &str) -> Result<(), String> {
        let is_choice = |word: &str| self.choices().contains(&word.trim());
        if matches!(self.kind, Kind::Choice(_) | Kind::List(_)) && !value.split(',').all(is_choice) {
            return Err(format!("{} must be one of: {}", self.name, self.choices().join(", ")));
        }
        self.parse(value).map(drop)
    }

    /// Empty unless it takes one of a few words.
    pub fn choices(&self) -> &'static [&'static str] {
        match self.kind {
            Kind::Choice(choices) | Kind::List(choices) => choices,
            Kind::Flag => &["false", "true"],
            Kind::ResetStrategy => &["latest", "earliest", "none"],
            _ => &[],
        }
    }

    /// In the largest unit that fits exactly, so that it can be typed back in.
    pub fn readable(&self, value: &str) -> String {
        let units: &[(i64, &str)] = match self.kind {
            Kind::Millis(_) => &logarium_log::units::TIME_UNITS,
            Kind::Bytes(_) => &[(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")],
            _ => &[],
        };
        let number = value.parse::<i64>().unwrap_or(0);
        let fitting = units.iter().find(|(size, _)| number > 0 && number % size == 0 && *size > 1);
        fitting.map_or(value.into(), |(size, unit)| format!("{}{unit}", number / size))
    }

    /// The value as Kafka spells it.
    pub fn canonical(&self, value: &str) -> Result<String, String> {
        Ok(match self.parse(value)? {
            Value::Choice(_, choice) => choice.into(),
            Value::List(listed) => listed.places().map(|place| self.choices()[place]).collect::<Vec<_>>().join(","),
            Value::Flag(is_on) => is_on.to_string(),
            Value::Ratio(_) | Value::Name(_) | Value::Duration(..) => value.into(),
            Value::Number(number) => number.to_string(),
        })
    }

    /// Every value is checked where it is set. One that is bad all the same, as in a damaged save, counts as not set.
    pub(super) fn typed<T: FromValue>(&self, set: Option<&String>) -> T {
        let set = set.and_then(|value| self.parse(value).ok());
        let value = set.or_else(|| self.parse(self.default).ok());
        value.and_then(|value| T::from_value(value, set.is_some())).expect("a setting's default, kind and type agree")
    }
}
