//! Whether a log is worth compacting, and how far. Kafka's counterpart is `LogCleanerManager`.
//!
//! A log has a *clean* head, which an earlier pass has been over, then a *dirty* part, then a tail that may not be
//! touched: the active segment, and segments that are uncommitted or younger than `min.compaction.lag.ms`.

use std::ops::Range;

use super::Log;
use crate::{Error, Segment};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CleaningPlan {
    pub dirty: Range<i64>,
    /// The dirty part's share of the bytes that may be cleaned, in millionths.
    pub ratio: u64,
    /// The ratio is too low, but `max.compaction.lag.ms` has passed.
    pub is_overdue: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoCleaning {
    NotCompacted,
    /// A pass met this damage. Kafka leaves such a log alone until the broker restarts.
    Uncleanable(Error),
    /// All that is dirty is in the active segment, or is not below the last stable offset.
    NothingDirty,
    TooYoung {
        until: i64,
    },
    /// At `review`, a lag runs out and the answer may change.
    TooClean {
        ratio: u64,
        review: Option<i64>,
    },
}

impl Log {
    /// Every key occurs at most once below this offset.
    pub fn first_dirty_offset(&self) -> i64 {
        self.first_dirty_offset
    }

    /// What the cleaner would do at `now`. The cleaner itself acts on this.
    pub fn cleaning_verdict(&self, now: i64) -> Result<CleaningPlan, NoCleaning> {
        let config = &self.config;
        if !config.compact {
            return Err(NoCleaning::NotCompacted);
        }
        if let Some(damage) = self.uncleanable {
            return Err(NoCleaning::Uncleanable(damage));
        }
        let start = self.first_dirty_offset.max(self.start_offset);
        let first = self.segment_index(start);
        // Stop before the last stable offset's segment, which is the active segment at the latest. A record from there
        // on may yet be truncated or aborted, so it must not supersede a committed record.
        let first_uncommitted = self.segment_index(self.last_stable_offset());
        let candidates = self.segments.get(first..first_uncommitted).unwrap_or_default();
        // `min.compaction.lag.ms` gives consumers that long to see every value, not only the last (KIP-58).
        let cleanable_at = |segment: &Segment| segment.newest_time().saturating_add(config.min_compaction_lag_ms);
        let is_too_young = |segment: &Segment| config.min_compaction_lag_ms > 0 && cleanable_at(segment) > now;
        let first_young = candidates.iter().position(is_too_young);
        let dirty = &candidates[..first_young.unwrap_or(candidates.len())];
        let young_until = first_young.map(|index| cleanable_at(&candidates[index]));
        let bytes_of = |segments: &[Segment]| segments.iter().map(|segment| segment.size).sum::<u64>();
        let clean_bytes = bytes_of(&self.segments[..first]);
        let dirty_bytes = bytes_of(dirty);
        if dirty_bytes == 0 {
            return Err(young_until.map_or(NoCleaning::NothingDirty, |until| NoCleaning::TooYoung { until }));
        }
        let ratio = dirty_bytes * 1_000_000 / (clean_bytes + dirty_bytes);
        // A pass copies the clean part too, so it pays only if enough of the log is dirty. `max.compaction.lag.ms`
        // overrides the ratio, to bound how long a superseded value can stay on disk (KIP-354).
        let oldest = candidates.iter().filter_map(Segment::first_time).min();
        let deadline = oldest.and_then(|oldest| oldest.checked_add(config.max_compaction_lag_ms)?.checked_add(1));
        let is_too_clean = ratio <= config.min_cleanable_dirty_ratio;
        if is_too_clean && deadline.is_none_or(|deadline| now < deadline) {
            return Err(NoCleaning::TooClean { ratio, review: young_until.into_iter().chain(deadline).min() });
        }
        Ok(CleaningPlan {
            dirty: start..self.segments[first + dirty.len()].base_offset,
            ratio,
            is_overdue: is_too_clean,
        })
    }

    /// The earliest time at which the cleaner may find work here, if the log stays as it is.
    pub fn cleaning_due(&self, now: i64) -> Option<i64> {
        match self.cleaning_verdict(now) {
            Ok(_) => Some(now),
            Err(NoCleaning::TooYoung { until }) => Some(until),
            Err(NoCleaning::TooClean { review, .. }) => review,
            Err(_) => None,
        }
    }
}
