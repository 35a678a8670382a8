//! The commands that led to a world, each with when it began and ended.

use std::fmt::{self, Display};
use std::rc::Rc;

use logarium_log::units::TIME_UNITS;
use serde::{Deserialize, Serialize};

use crate::MAX_DURATION_MS;

/// Part of a stored format: see docs/storage.md.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Act {
    pub deed: Deed,
    pub at: i64,
    pub until: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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
