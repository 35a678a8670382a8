//! Records whose producer's clock is behind the broker's. Kafka has no counterpart.
//!
//! Under `serve`, `step 2d` moves the brokers' calendar, but real clients go on stamping records with the host's time.
//! By its stamp, a new record would be two days old. So each segment notes how far its stamps lag the calendar, and
//! retention, rolling and compaction add that. The records' bytes stay as they were sent.

use super::Log;
use crate::{Disk, Result, Segment, checkpoint};

/// In a partition's folder, once some segment has a lag. An entry is a base offset, and that segment's two lags.
pub const CLOCK_LAG_FILE: &str = "logarium-clock-lag";

/// A wrong time zone is within this.
const MAX_CLOCK_ERROR_MS: i64 = 24 * 3600 * 1000;

/// What to add to a segment's first timestamp, and to its greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClockLag {
    pub first_ms: i64,
    pub newest_ms: i64,
    /// Some batch of the segment lags. Both numbers may be 0 all the same, if its first and its newest do not.
    pub is_present: bool,
}

/// When batches are appended, and how their timestamps relate to the broker's calendar.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub now: i64,
    pub stamps: Stamps,
}

#[derive(Clone, Copy, Debug)]
pub enum Stamps {
    /// The producer's clock is this far behind.
    Behind { ms: i64 },
    /// For a follower: the leader counts the age of these batches' segment from this time.
    AgedFrom(i64),
}

/// The usual case: the producer's clock is taken at its word, as Kafka takes it.
impl From<i64> for Arrival {
    fn from(now: i64) -> Self {
        Self { now, stamps: Stamps::Behind { ms: 0 } }
    }
}

impl Log {
    /// The time on the broker's calendar that the greatest timestamp of some batches stands for.
    pub(super) fn calendar_time(&self, timestamp: i64, arrival: Arrival) -> i64 {
        match arrival.stamps {
            _ if timestamp < 0 => timestamp,
            Stamps::AgedFrom(time) => time.max(timestamp),
            Stamps::Behind { ms } => {
                let corrected = timestamp.saturating_add(ms);
                let ahead_ms = corrected.saturating_sub(arrival.now);
                let is_allowed = ahead_ms <= self.config.timestamp_after_max_ms;
                // A client may also pass on the stamp of a record that it has read, which is by the calendar already.
                // So one that would land too far ahead is taken as it is, unless a fast clock explains it better.
                let is_from_fast_clock =
                    ahead_ms <= MAX_CLOCK_ERROR_MS && ahead_ms < arrival.now.saturating_sub(timestamp);
                if is_allowed || is_from_fast_clock { corrected } else { timestamp }
            }
        }
    }

    pub(super) fn load_clock_lags(&mut self, disk: &dyn Disk) {
        let entries = checkpoint::read(disk, &self.clock_lag_path(), |words| match words {
            [base, first, newest] => Some((
                base.parse().ok()?,
                ClockLag { first_ms: first.parse().ok()?, newest_ms: newest.parse().ok()?, is_present: true },
            )),
            _ => None,
        });
        for (base_offset, lag) in entries.unwrap_or_default() {
            if let Ok(index) = self.segments.binary_search_by_key(&base_offset, |segment| segment.base_offset) {
                self.segments[index].clock_lag = lag;
            }
        }
    }

    pub(super) fn save_clock_lags(&self, disk: &mut dyn Disk) -> Result<()> {
        let path = self.clock_lag_path();
        if !self.active().clock_lag.is_present && disk.size(&path).is_none() {
            return Ok(());
        }
        let lagging = self.segments.iter().filter(|segment| segment.clock_lag.is_present);
        let entry = |segment: &Segment| {
            format!("{} {} {}", segment.base_offset, segment.clock_lag.first_ms, segment.clock_lag.newest_ms)
        };
        checkpoint::write(disk, &path, &lagging.map(entry).collect::<Vec<_>>())
    }

    fn clock_lag_path(&self) -> String {
        format!("{}/{CLOCK_LAG_FILE}", self.dir)
    }
}
