//! What a replica's log has lost to recovery, and how much of that it has copied back.

use logarium_log::LogEvent;
use logarium_node::{Event, TopicPartition};
use logarium_sim::Entry;

use crate::moment::Moment;
use crate::plain_data::views;

views! {
    pub struct RecoveryView {
        pub at: i64,
        /// The event, in words.
        pub text: String,
        pub start: i64,
        /// The first offset that was cut.
        pub cut_at: i64,
        /// It has copied the offsets from `cut_at` up to here from a leader.
        pub copied_to: i64,
        /// Where the leader's log ends.
        pub leader_end: i64,
    }
}

/// The latest cut that is remembered.
pub fn recovery(Moment { world, history, .. }: &Moment, node: &str, name: &TopicPartition) -> Option<RecoveryView> {
    let concerns_replica =
        |entry: &Entry| &*entry.source == node && entry.event().and_then(Event::partition) == Some(name);
    let cut_offset = |entry: &Entry| match entry.event()? {
        Event::Log { event: LogEvent::TailCut { offset, .. }, .. } => Some(*offset),
        _ => None,
    };
    let cut = history.latest(|entry| cut_offset(entry).is_some() && concerns_replica(entry))?;
    let cut_at = cut_offset(cut)?;
    let mut copied_to = cut_at;
    for entry in history.since(cut.id, true, usize::MAX).into_iter().filter(|entry| concerns_replica(entry)) {
        match entry.event() {
            Some(Event::Replicated { offsets, .. }) => copied_to = offsets.end.max(cut_at),
            // As leader, it gives the offsets that it lost to new records.
            Some(Event::Appended { .. }) => break,
            _ => {}
        }
    }
    let (_, log) = world.reference_log(name)?;
    let (start, leader_end) = (log.start_offset().min(cut_at), log.end_offset());
    Some(RecoveryView { at: cut.at, text: cut.to_string(), start, cut_at, copied_to, leader_end })
}
