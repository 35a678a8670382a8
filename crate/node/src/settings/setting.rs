//! One setting: the values that it takes, and the number that each stands for.

use super::OffsetReset;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Each number comes with its least value.
    Millis(i64),
    Bytes(i64),
    Number(i64),
    /// From 0 to 1. It is kept in millionths, since a run must not depend on floating point.
    Ratio,
    Flag,
    Choice(&'static [&'static str]),
    /// Up to three choices, in order, with commas between.
    List(&'static [&'static str]),
    /// A name. Whoever needs it reads it from the overrides.
    Name,
}

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub name: &'static str,
    pub kind: Kind,
    pub default: &'static str,
    /// For a topic setting, the name of the broker setting that is its default.
    pub broker_name: &'static str,
}

/// The value of a [`Kind::List`]: each choice's place plus one, two bits apiece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listed(i64);

impl Listed {
    pub fn places(self) -> impl Iterator<Item = usize> {
        (0..3).filter_map(move |slot| ((self.0 >> (2 * slot)) as usize & 3).checked_sub(1))
    }

    pub fn has(self, place: usize) -> bool {
        self.places().any(|listed| listed == place)
    }
}

/// So that `org.apache.kafka.clients.consumer.RoundRobinAssignor` and `round-robin` both mean `roundrobin`.
fn gist(word: &str) -> String {
    let word = word.rsplit('.').next().unwrap_or(word).trim().to_ascii_lowercase();
    word.trim_end_matches("assignor").replace('-', "")
}

fn millionths(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits: String = whole.chars().chain(fraction.chars().chain(std::iter::repeat('0')).take(6)).collect();
    let is_decimal = text.contains(|c: char| c.is_ascii_digit())
        && whole.bytes().chain(fraction.bytes()).all(|c| c.is_ascii_digit());
    digits.parse().ok().filter(|number| is_decimal && *number <= 1_000_000)
}

impl Setting {
    /// The value as a number: for a flag or a choice, its place among the alternatives.
    pub fn parse(&self, value: &str) -> Result<i64, String> {
        let name = self.name;
        let among = |choices: &[&str]| {
            let place = choices.iter().position(|choice| choice.eq_ignore_ascii_case(value));
            place.map(|place| place as i64).ok_or_else(|| format!("{name} must be one of: {}", choices.join(", ")))
        };
        match self.kind {
            Kind::Flag => among(&["false", "true"]),
            Kind::Choice(choices) => among(choices),
            Kind::List(choices) => value.trim_matches(['[', ']']).split(',').try_fold(0, |list, word| {
                let place = choices.iter().position(|choice| gist(choice) == gist(word));
                let place = place.ok_or_else(|| format!("{name} must list some of: {}", choices.join(", ")))?;
                let slot = Listed(list).places().count();
                Ok(if Listed(list).has(place) { list } else { list | (place as i64 + 1) << (2 * slot) })
            }),
            Kind::Ratio => millionths(value).ok_or_else(|| format!("{name} must be a number from 0 to 1")),
            Kind::Name
                if value.len() <= 249 && value.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)) =>
            {
                Ok(0)
            }
            Kind::Name => Err(format!("{name} must be up to 249 letters, digits, dots, dashes and underscores")),
            Kind::Millis(least) | Kind::Bytes(least) | Kind::Number(least) => match value.parse() {
                Ok(number) if number > self.greatest() => Err(format!("{name} must be at most {}", self.greatest())),
                Ok(number) if number >= least => Ok(number),
                _ => Err(format!("{name} must be a whole number, at least {least}")),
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
        let number = self.parse(value)?;
        Ok(match self.kind {
            Kind::Choice(choices) => choices[number as usize].into(),
            Kind::List(choices) => Listed(number).places().map(|place| choices[place]).collect::<Vec<_>>().join(","),
            Kind::Flag => (number != 0).to_string(),
            Kind::Ratio | Kind::Name => value.into(),
            Kind::Millis(_) | Kind::Bytes(_) | Kind::Number(_) => number.to_string(),
        })
    }

    /// Most of Kafka's settings are 32-bit.
    fn greatest(&self) -> i64 {
        let long = ["retention", "flush", "segment.ms", "timestamp", "snapshot", "delete.delay", "compaction"];
        if long.iter().any(|part| self.name.contains(part)) && !self.name.ends_with("minutes") {
            i64::MAX
        } else {
            i32::MAX.into()
        }
    }

    pub(super) fn number<'a>(&self, lookup: &dyn Fn(&Setting) -> Option<&'a String>) -> i64 {
        let set = lookup(self).and_then(|value| self.parse(value).ok());
        set.or_else(|| self.parse(self.default).ok()).unwrap_or_default()
    }
}

pub(super) trait FromNumber {
    fn from_number(number: i64) -> Self;
}

impl FromNumber for i64 {
    fn from_number(number: i64) -> Self {
        number
    }
}

impl FromNumber for bool {
    fn from_number(number: i64) -> Self {
        number != 0
    }
}

impl FromNumber for Listed {
    fn from_number(number: i64) -> Self {
        Self(number)
    }
}

impl FromNumber for OffsetReset {
    fn from_number(number: i64) -> Self {
        [Self::Latest, Self::Earliest, Self::None][number as usize]
    }
}

impl FromNumber for logarium_log::Compression {
    fn from_number(number: i64) -> Self {
        Self::ALL[number as usize]
    }
}
