//! The commands that led to a world, each with when it began and ended.

use std::fmt::{self, Display};
use std::rc::Rc;

use logarium_log::units::TIME_UNITS;

use crate::MAX_DURATION_MS;

/// Where running a world's script again would lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replayability {
    /// To this very state, since this build of the engine has run all of it.
    Exact,
    /// Another build has run some of it, and it has not been replayed yet.
    Unknown,
    /// To the same records, offsets and leaders, though perhaps with other timing.
    SameDigest,
    OtherDigest,
    /// Nowhere near: records or files have come from outside.
    None,
}

impl Replayability {
    /// Whether the script can stand for the run: in a link, for "what if", and on the way back to its start.
    pub fn stands_for_run(self) -> bool {
        matches!(self, Self::Exact | Self::SameDigest)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Act {
    pub deed: Deed,
    pub at: i64,
    pub until: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deed {
    Step {
        exact: bool,
    },
    Line(Rc<str>),
    /// A command that was not waited for to its end.
    Unfinished(Rc<str>),
}

impl Act {
    pub fn is_step(&self) -> bool {
        matches!(self.deed, Deed::Step { .. })
    }
}

/// A duration, written so that it reads back exactly.
struct Exactly(i64);

impl Display for Exactly {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (size, unit) =
            TIME_UNITS.into_iter().find(|(size, _)| self.0 >= *size && self.0 % size == 0).unwrap_or((1, "ms"));
        write!(f, "{}{unit}", self.0 / size)
    }
}

impl Display for Act {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let duration = Exactly(self.until - self.at);
        match &self.deed {
            Deed::Step { exact } => write!(f, "step {duration}{}", if *exact { " exact" } else { "" }),
            Deed::Line(text) => f.write_str(text),
            Deed::Unfinished(text) => write!(f, "within {duration} {text}"),
        }
    }
}

impl super::World {
    /// Steps in a row become one, which is the same run. A page that is playing takes many a second.
    pub fn note(&mut self, deed: Deed, at: i64) {
        let until = self.now.calendar;
        match self.script.last_mut() {
            Some(last) if last.is_step() && last.deed == deed && until - last.at <= MAX_DURATION_MS => {
                last.until = until
            }
            _ => self.script.push(Act { deed, at, until }),
        }
    }

    /// The script without its steps.
    pub fn commands(&self) -> impl DoubleEndedIterator<Item = &Act> {
        self.script.iter().filter(|act| !act.is_step())
    }

    pub fn script_text(&self) -> String {
        self.script.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
    }
}
