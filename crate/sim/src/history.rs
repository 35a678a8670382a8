//! What has happened, for people to read. It lives outside the world, so snapshots of the world stay small.

use std::collections::VecDeque;
use std::fmt::{self, Display};
use std::rc::Rc;

use logarium_log::collections::sorted_by;
use logarium_log::units::Count;
use logarium_node::Event;
use logarium_node::event::Weight;

const KEPT: usize = 2000;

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
            other => matches!(other, Self::Killed | Self::PoweredOff { .. } | Self::Halted(_)),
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
            Happening::Fault(words) => f.write_str(words),
        }?;
        f.write_str(".")
    }
}

/// The latest entries. Routine ones are kept apart, so that a flood of them does not wash out the rest.
#[derive(Clone, Default)]
pub struct History {
    notable: VecDeque<Rc<Entry>>,
    routine: VecDeque<Rc<Entry>>,
    pub traffic: crate::traffic::Traffic,
    pub lag: crate::lag::LagHistory,
}

impl History {
    pub fn push(&mut self, entry: Entry) {
        let entries = if entry.what.weight() == Weight::Routine { &mut self.routine } else { &mut self.notable };
        if entries.len() == KEPT {
            entries.pop_front();
        }
        entries.push_back(Rc::new(entry));
    }

    /// The latest that is not routine and passes a test.
    pub fn latest(&self, test: impl Fn(&Entry) -> bool) -> Option<&Entry> {
        self.notable.iter().map(|entry| &**entry).rfind(|entry| test(entry))
    }

    /// Up to `limit` of the newest entries whose id is at least `from`, oldest first.
    pub fn since(&self, from: u64, with_routine: bool, limit: usize) -> Vec<&Entry> {
        let lists = [&self.notable, &self.routine].into_iter().take(if with_routine { 2 } else { 1 });
        let newest = lists
            .flat_map(|list| list.iter().map(|entry| &**entry).rev().take_while(|entry| entry.id >= from).take(limit));
        let mut entries = sorted_by(newest, |entry| entry.id as i64);
        entries.split_off(entries.len().saturating_sub(limit))
    }
}
