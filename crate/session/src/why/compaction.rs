//! When the cleaner comes to a log, and what it will do with one record.

use logarium_log::units::Span;
use logarium_node::TopicPartition;

use super::log::Replica;
use super::{Explanation, When};
use crate::view;

/// What the cleaner would look at in a record.
pub(super) struct Judged {
    pub offset: i64,
    pub key: Option<Vec<u8>>,
    pub is_tombstone: bool,
    /// Its batch's delete horizon, if a cleaning has set one.
    pub horizon: Option<i64>,
}

/// The offset of the next record with the same key.
fn successor((process, log): Replica, record: &Judged) -> Option<i64> {
    let mut found = None;
    // An error is the only way to end a scan early.
    let _ = log.scan(&process.disk, record.offset..log.end_offset(), |batch| {
        batch.each_record(|later| {
            if later.offset > record.offset && later.key == record.key.as_deref() {
                found = Some(later.offset);
                return Err(logarium_log::Error::OffsetOutOfRange);
            }
            Ok(())
        })
    });
    found
}

impl Explanation<'_> {
    pub(super) fn next_cleaning(&mut self, name: &TopicPartition, (process, log): Replica) {
        let now = self.world.clock_of(process);
        let Some(outlook) = view::outlook(process, log, now) else { return };
        if let (Ok(plan), Some(broker)) = (log.cleaning_verdict(now), process.broker().filter(|_| !log.config.delete)) {
            let in_ms = broker.schedule().cleaner_round(now) - now;
            self.claim(When::InCalm(in_ms), || {
                format!("partition {name} on={} first-dirty>={}", process.name, plan.dirty.end)
            });
        }
        self.say(
            format!("The topic is compacted. {outlook}"),
            &["cleanup.policy", "min.cleanable.dirty.ratio", "segment.ms"],
        );
    }

    pub(super) fn compacted_record(&mut self, name: &TopicPartition, (process, log): Replica, record: &Judged) {
        let now = self.world.clock_of(process);
        let is_active = |offset| offset >= log.active().base_offset;
        let fate = match (successor((process, log), record), record.horizon) {
            _ if record.key.is_none() => "It has no key, so the first cleaning of its segment drops it.".into(),
            (Some(later), _) if is_active(later) => format!(
                "Offset {later} has the same key, but is in the active segment, which the cleaner does not read. So this record stays until that segment has rolled and been cleaned."
            ),
            (Some(later), _) => format!("Offset {later} has the same key, so the cleaning that reaches that offset drops this record."),
            _ if !record.is_tombstone => "It is the last value of its key, so no cleaning drops it.".into(),
            (None, None) => "It is a tombstone, and takes two cleanings to go. The first has not come yet: it only starts the wait of delete.retention.ms.".into(),
            (None, Some(horizon)) if horizon > now => format!(
                "It is a tombstone that has had its first cleaning, and delete.retention.ms keeps it for {} more. It goes in a second cleaning after that, which needs more dirty data.",
                Span(horizon - now)
            ),
            (None, Some(_)) => "It is a tombstone, and is past delete.retention.ms. It waits for a second cleaning, which needs more dirty data: an old tombstone alone does not bring the cleaner.".into(),
        };
        self.say_naming(fate);
        if log.config.delete {
            let base = log.segment_for(record.offset).base_offset;
            self.say(format!("Retention may take it sooner, with its segment, {base}."), &[]);
            return self.segment(name, (process, log), base);
        }
        self.next_cleaning(name, (process, log));
    }
}
