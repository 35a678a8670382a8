//! What a stretch of time has changed, in a few words.

use logarium_log::LogEvent;
use logarium_log::units::Count;
use logarium_node::Event;
use logarium_node::metadata::is_internal;
use logarium_sim::Entry;

use crate::moment::Moment;

/// What is counted, and what happened to it.
const KINDS: [(&str, &str); 8] = [
    ("segment", "rolled"),
    ("segment", "deleted"),
    ("compaction", "run"),
    ("log", "truncated"),
    ("broker", "fenced"),
    ("leader", "changed"),
    ("ISR", "changed"),
    ("rebalance", "finished"),
];

/// Its place in `KINDS`. What happens on every replica is counted on the leader alone.
fn kind_of(event: &Event) -> Option<usize> {
    if event.topic().is_some_and(is_internal) {
        return None;
    }
    Some(match event {
        Event::Log { event: LogEvent::Rolled { .. }, .. } => 0,
        Event::Log { event: LogEvent::Deleted { .. }, .. } => 1,
        Event::Log { event: LogEvent::Cleaned { .. }, .. } => 2,
        Event::Log { event: LogEvent::Truncated { .. } | LogEvent::TailCut { .. }, .. } => 3,
        Event::BrokerFenced { .. } => 4,
        Event::LeaderChanged { .. } => 5,
        Event::IsrChanged { .. } => 6,
        Event::GroupSettled { .. } => 7,
        _ => return None,
    })
}

/// Since the event `first_event`, when the ledger had `acked_before` acknowledgements.
pub fn changes(Moment { world, history, .. }: &Moment, first_event: u64, acked_before: i64) -> String {
    let acked = world.ledger.totals().acked - acked_before;
    let mut parts = Vec::from_iter((acked > 0).then(|| format!("{} acknowledged", Count(acked, "record"))));
    let at_least = if history.remembers(first_event) { "" } else { "at least " };
    for (kind, (noun, verb)) in KINDS.into_iter().enumerate() {
        let count =
            history.count(|entry: &Entry| entry.id >= first_event && entry.event().and_then(kind_of) == Some(kind));
        parts.extend((count > 0).then(|| format!("{at_least}{} {verb}", Count(count as i64, noun))));
    }
    if parts.is_empty() { "No log, leader or group has changed.".into() } else { parts.join(", ") + "." }
}
