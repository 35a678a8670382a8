//! Cutting a log's end off, as a follower does when its leader's log differs.
//! Kafka's counterpart is `UnifiedLog.truncateTo`.

use super::{Log, LogEvent};
use crate::{Disk, Result, Segment};

impl Log {
    /// Removes the records from `offset` on. Batches go whole, so some records below `offset` may go too. The log's
    /// end is `offset` all the same, until the log is next opened.
    pub fn truncate_to(&mut self, disk: &mut dyn Disk, offset: i64) -> Result<()> {
        let from = self.end_offset();
        if offset < self.segments[0].base_offset {
            return self.restart_at(disk, offset);
        }
        if offset < from {
            self.drop_segments_from(disk, self.segment_index(offset) + 1);
            let config = self.config;
            self.active_mut().truncate_to(disk, &config, offset)?;
            self.events.push(LogEvent::Truncated { from, to: self.end_offset() });
            self.fit_to_segments(disk);
        }
        self.epochs.truncate_from_end(self.end_offset());
        self.epochs.save(disk, &self.dir)
    }

    /// Drops everything and goes on from `offset`.
    pub fn restart_at(&mut self, disk: &mut dyn Disk, offset: i64) -> Result<()> {
        // Create the new segment first: the log must have a segment even if the disk fails.
        let fresh = Segment::create(disk, &self.dir, offset, "")?;
        for old in std::mem::replace(&mut self.segments, vec![fresh]) {
            if old.base_offset != offset {
                old.delete_files(disk);
            }
        }
        disk.delete(&self.active().txn_index().path);
        self.delete_snapshots(disk, |_| true);
        self.start_offset = offset;
        self.recovery_point = offset;
        self.fit_to_segments(disk);
        self.events.push(LogEvent::Restarted { offset });
        self.epochs.truncate_from_end(i64::MIN);
        self.epochs.save(disk, &self.dir)
    }

    pub(super) fn drop_segments_from(&mut self, disk: &mut dyn Disk, index: usize) {
        for segment in self.segments.drain(index..).rev() {
            segment.delete_files(disk);
        }
    }

    /// Brings the size, the offsets and the producer state back in line with the segments. A producer's truncated
    /// batch must be forgotten, or its retry would be taken for a duplicate.
    pub(super) fn fit_to_segments(&mut self, disk: &mut dyn Disk) {
        let end = self.end_offset();
        self.size = self.segments.iter().map(|segment| segment.size).sum();
        self.start_offset = self.start_offset.max(self.segments[0].base_offset).min(end);
        self.recovery_point = self.recovery_point.min(end);
        self.first_dirty_offset = self.first_dirty_offset.min(self.active().base_offset);
        self.set_high_watermark(self.high_watermark);
        self.rebuild_producers(disk);
    }
}
