//! The types that settings have in the code that obeys them.

use std::rc::Rc;

use logarium_log::Compression;

/// A value that has been checked against its setting's kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    Number(i64),
    Ratio(Millionths),
    Flag(bool),
    /// Its place among the choices, and its spelling there.
    Choice(usize, &'static str),
    List(Listed),
    Name(&'a str),
    /// In milliseconds.
    Duration(i64),
}

/// A run must not depend on floating point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Millionths(pub u64);

/// Up to three choices, in order, each by its place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Listed([Option<u8>; 3]);

impl Listed {
    pub fn places(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().flatten().map(usize::from)
    }

    /// A choice that is listed twice counts once.
    pub(super) fn add(&mut self, place: usize) {
        let place = Some(place as u8);
        if let Some(slot) = self.0.iter_mut().find(|slot| slot.is_none() || **slot == place) {
            *slot = place;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acks {
    None,
    Leader,
    All,
}

impl Acks {
    /// As a Produce request spells it.
    pub fn code(self) -> i16 {
        match self {
            Self::None => 0,
            Self::Leader => 1,
            Self::All => -1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffsetReset {
    Latest,
    Earliest,
    /// To the first record that is at most so many milliseconds old.
    ByDuration(i64),
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CleanupPolicy {
    pub delete: bool,
    pub compact: bool,
}

/// `None` is the choice `producer`: batches stay as they were sent.
pub type TopicCompression = Option<Compression>;

/// A name or a choice that goes into requests as text. `None` unless it has been set.
pub type Word = Option<Rc<str>>;

/// `None` if the table declares a type that its kind cannot have.
pub(super) trait FromValue: Sized {
    fn from_value(value: Value, is_set: bool) -> Option<Self>;
}

macro_rules! from_value {
    ($($type:ty: $($pattern:pat => $result:expr),+;)*) => {
        $(impl FromValue for $type {
            fn from_value(value: Value, _: bool) -> Option<Self> {
                match value {
                    $($pattern => Some($result),)+
                    _ => None,
                }
            }
        })*
    };
}

from_value! {
    i64: Value::Number(number) => number;
    Millionths: Value::Ratio(ratio) => ratio;
    bool: Value::Flag(is_on) => is_on, Value::Choice(0, _) => false, Value::Choice(1, _) => true;
    Listed: Value::List(listed) => listed;
    Acks: Value::Choice(_, "0") => Self::None, Value::Choice(_, "1") => Self::Leader, Value::Choice(_, "all" | "-1") => Self::All;
    OffsetReset:
        Value::Choice(_, "latest") => Self::Latest,
        Value::Choice(_, "earliest") => Self::Earliest,
        Value::Duration(ms) => Self::ByDuration(ms),
        Value::Choice(_, "none") => Self::None;
    CleanupPolicy: Value::List(listed) => Self {
        delete: listed.places().any(|place| place == 0),
        compact: listed.places().any(|place| place == 1),
    };
    Compression: Value::Choice(place, _) => *Self::ALL.get(place)?;
    TopicCompression: Value::Choice(_, "producer") => None, Value::Choice(place, _) => Some(*Compression::ALL.get(place)?);
}

impl FromValue for Word {
    fn from_value(value: Value, is_set: bool) -> Option<Self> {
        let (Value::Name(word) | Value::Choice(_, word)) = value else { return None };
        Some((is_set && !word.is_empty()).then(|| word.into()))
    }
}
