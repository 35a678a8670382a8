//! One thing that has happened in a world, and its sentence.

use std::fmt::{self, Display};
use std::rc::Rc;

use logarium_log::units::{Count, Span};
use logarium_node::Event;
use logarium_node::event::Weight;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub id: u64,
    pub at: i64,
    pub source: Rc<str>,
    pub what: Happening,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Happening {
    Event(Event),
    Started,
    Stopped,
    Killed,
    PoweredOff {
        lost_bytes: u64,
    },
    Halted(logarium_log::Error),
    /// A broker gave up after `initial.broker.registration.timeout.ms`.
    Unregistered {
        limit_ms: i64,
    },
    /// Any other fault or repair, in words.
    Fault(String),
}

impl Happening {
    pub fn weight(&self) -> Weight {
        if let Self::Event(event) = self { event.weight() } else { Weight::Upset }
    }

    pub fn is_trouble(&self) -> bool {
        match self {
            Self::Event(event) => event.is_trouble(),
            other => {
                matches!(other, Self::Killed | Self::PoweredOff { .. } | Self::Halted(_) | Self::Unregistered { .. })
            }
        }
    }
}

impl Entry {
    pub fn event(&self) -> Option<&Event> {
        if let Happening::Event(event) = &self.what { Some(event) } else { None }
    }
}

impl Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ", self.source)?;
        match &self.what {
            Happening::Event(event) => event.fmt(f),
            Happening::Started => f.write_str("started"),
            Happening::Stopped => f.write_str("shut down cleanly"),
            Happening::Killed => f.write_str("was killed"),
            Happening::PoweredOff { lost_bytes } => {
                write!(f, "lost power, and with it {}", Count(*lost_bytes as i64, "unsynced byte"))
            }
            Happening::Halted(error) => write!(f, "halted, as Kafka does when its log directory fails: {error}"),
            Happening::Unregistered { limit_ms } => {
                write!(
                    f,
                    "exited: no controller had registered it within initial.broker.registration.timeout.ms={}",
                    Span(*limit_ms)
                )
            }
            Happening::Fault(words) => f.write_str(words),
        }?;
        f.write_str(".")
    }
}
