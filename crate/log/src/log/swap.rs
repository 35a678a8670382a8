//! Putting a cleaned segment in the place of old ones, so that a crash at any step loses nothing.
//! Kafka's counterpart is `LocalLog.replaceSegments`.
//!
//! | Step | After a crash, the next start |
//! |---|---|
//! | 1. Write and sync `.cleaned` files | deletes them |
//! | 2. Rename them to `.swap`, the log last | finishes the swap if there is a `.log.swap`, and else deletes them |
//! | 3. Rename the old files to `.deleted` | finishes the swap |
//! | 4. Take the suffix off, the log last | finishes the swap |

use std::ops::Range;

use super::Log;
use crate::segment::{file_offsets, file_path};
use crate::{ClockLag, Disk, Result, Segment};

pub(super) const CLEANED: &str = ".cleaned";
const SWAP: &str = ".swap";
/// The `.log` comes last, because its name alone tells the next start how far a swap got.
const EXTENSIONS: [&str; 4] = ["txnindex", "timeindex", "index", "log"];

fn change_suffix(disk: &mut dyn Disk, dir: &str, base_offset: i64, from: &str, to: &str) {
    for extension in EXTENSIONS {
        let path = file_path(dir, base_offset, extension);
        disk.rename(&format!("{path}{from}"), &format!("{path}{to}"));
    }
}

impl Log {
    pub(super) fn swap_in(
        &mut self,
        disk: &mut dyn Disk,
        mut cleaned: Segment,
        old: Range<usize>,
        now: i64,
    ) -> Result<()> {
        let base_offset = cleaned.base_offset;
        cleaned.index_max_timestamp(disk)?;
        cleaned.sync(disk);
        change_suffix(disk, &self.dir, base_offset, CLEANED, SWAP);
        let Segment { max_timestamp: old_timestamp, modified_at, .. } = self.segments[old.end - 1];
        let first_lag_ms = self.segments[old.start].clock_lag.first_ms;
        // The records that survive may be those whose stamps lag, so the age of the old segments carries over.
        let lagging = self.segments[old.clone()].iter().filter(|segment| segment.clock_lag.is_present);
        let newest_time = lagging.map(Segment::newest_time).max();
        for segment in self.segments.drain(old.clone()).collect::<Vec<_>>() {
            self.delete_segment_later(disk, &segment, segment.base_offset != base_offset, now);
        }
        change_suffix(disk, &self.dir, base_offset, SWAP, "");
        let mut segment = Segment::open(disk, &self.dir, base_offset, "");
        let loaded = segment.load(disk);
        // An emptied segment has no timestamp of its own. It inherits the old one, so that retention still expires it.
        if segment.size == 0 {
            segment.max_timestamp = old_timestamp;
        }
        self.size += segment.size;
        segment.modified_at = modified_at;
        let newest_lag_ms = newest_time.map_or(0, |time| time.saturating_sub(segment.max_timestamp).max(0));
        segment.clock_lag =
            ClockLag { first_ms: first_lag_ms, newest_ms: newest_lag_ms, is_present: newest_time.is_some() };
        self.segments.insert(old.start, segment);
        loaded.and_then(|()| self.save_clock_lags(disk))
    }
}

/// Runs at start. An old segment beyond the new segment's last batch may be left over, but all its records are
/// superseded.
pub(super) fn finish_interrupted(disk: &mut dyn Disk, dir: &str) {
    for base_offset in file_offsets(disk, dir, "log.swap") {
        let last = Segment::open(disk, dir, base_offset, SWAP).headers(disk, 0).map_while(Result::ok).last();
        let covered = base_offset..=last.map_or(base_offset, |(_, header)| header.last_offset());
        for old in file_offsets(disk, dir, "log").into_iter().filter(|old| covered.contains(old)) {
            EXTENSIONS.into_iter().for_each(|extension| disk.delete(&file_path(dir, old, extension)));
        }
        change_suffix(disk, dir, base_offset, SWAP, "");
    }
    discard_unfinished(disk, dir);
}

pub(super) fn discard_unfinished(disk: &mut dyn Disk, dir: &str) {
    for path in disk.list(&format!("{dir}/")).iter().filter(|path| path.ends_with(CLEANED) || path.ends_with(SWAP)) {
        disk.delete(path);
    }
}
