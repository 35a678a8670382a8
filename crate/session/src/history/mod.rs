//! What has happened, for people to read. It lives outside the world, and forgets what is old.

mod lag;
mod metrics;
mod traffic;

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::collections::sorted_by;
use logarium_node::event::Weight;
use logarium_sim::{Entry, World};

pub use lag::{CHARTED_PARTITIONS, LagHistory};
pub use traffic::{Heard, Traffic};

const KEPT: usize = 2000;

/// The latest entries. Routine ones are kept apart, so that a flood of them does not wash out the rest.
#[derive(Clone, Default)]
pub struct History {
    notable: VecDeque<Rc<Entry>>,
    routine: VecDeque<Rc<Entry>>,
    pub traffic: Traffic,
    pub lag: LagHistory,
    pub metrics: metrics::MetricsHistory,
}

impl History {
    /// After each event.
    pub(crate) fn sample(&mut self, world: &World) {
        self.lag.sample(world);
        self.metrics.sample(world, self.lag.total);
    }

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

    /// Whether every entry from this id on is still here, other than routine ones.
    pub fn remembers(&self, id: u64) -> bool {
        self.notable.len() < KEPT || self.notable[0].id <= id
    }

    /// How many of those that are not routine pass a test.
    pub fn count(&self, test: impl Fn(&Entry) -> bool) -> usize {
        self.notable.iter().filter(|entry| test(entry)).count()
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
