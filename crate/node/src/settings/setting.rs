//! One setting: whose it is, and the values that it takes.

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

impl Setting {
    pub fn parse<'a>(&self, value: &'a str) -> Result<Value<'a>, String> {
        let name = self.name;
        let choices = self.choices();
        let place = || {
            let place = choices.iter().position(|choice| choice.eq_ignore_ascii_case(value));
            place.ok_or_else(|| format!("{name} must be one of: {}", choices.join(", ")))
        };
        match self.kind {
            Kind::Flag => place().map(|place| Value::Flag(choices[place] == "true")),
            Kind::Choice(_) => place().map(|place| Value::Choice(place, choices[place])),
            Kind::List(_) => {
                let mut listed = Listed::default();
                for word in value.trim_matches(['[', ']']).split(',') {
                    let place = choices.iter().position(|choice| gist(choice) == gist(word));
                    listed.add(place.ok_or_else(|| format!("{name} must list some of: {}", choices.join(", ")))?);
                }
                Ok(Value::List(listed))
            }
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

    /// Empty unless it takes one of a few words.
    pub fn choices(&self) -> &'static [&'static str] {
        match self.kind {
            Kind::Choice(choices) | Kind::List(choices) => choices,
            Kind::Flag => &["false", "true"],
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
            Value::Ratio(_) | Value::Name(_) => value.into(),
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
