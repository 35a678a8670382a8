//! A partition's log on one broker. Kafka's counterpart is `UnifiedLog`.
//!
//! There is always at least one segment, and only the last, the *active* one, is appended to.
//! Always: start offset ≤ last stable offset ≤ high watermark ≤ end offset.

mod append;
mod cleanable;
mod clock_lag;
mod compaction;
mod event;
mod producer_replay;
mod read;
mod recovery;
mod retention;
mod swap;
mod transactions;
mod truncate;
mod validate;

use std::collections::VecDeque;

pub use append::Appended;
pub use cleanable::{CleaningPlan, NoCleaning};
pub use clock_lag::{Arrival, CLOCK_LAG_FILE, ClockLag, Stamps};
pub use compaction::{Cleaning, Fate, Tally};
pub use event::LogEvent;
pub use read::ReadLimit;
pub use recovery::Checkpointed;
pub use retention::{DeleteReason, KeepReason};

use crate::producers::Producers;
use crate::segment::file_path;
use crate::{Disk, LeaderEpochs, LogConfig, Result, Segment};

#[derive(Clone, Debug)]
pub struct Log {
    pub config: LogConfig,
    dir: String,
    segments: Vec<Segment>,
    /// The bytes of all `.log` files.
    size: u64,
    start_offset: i64,
    high_watermark: i64,
    /// Everything before this offset is synced, so recovery need not read it.
    recovery_point: i64,
    flushed_at: i64,
    first_dirty_offset: i64,
    uncleanable: Option<crate::Error>,
    last_cleaning: Option<std::rc::Rc<Cleaning>>,
    epochs: LeaderEpochs,
    producers: Producers,
    pending_deletes: VecDeque<retention::PendingDelete>,
    events: Vec<LogEvent>,
}

impl Log {
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    pub fn active(&self) -> &Segment {
        &self.segments[self.segments.len() - 1]
    }

    fn active_mut(&mut self) -> &mut Segment {
        let last = self.segments.len() - 1;
        &mut self.segments[last]
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn start_offset(&self) -> i64 {
        self.start_offset
    }

    /// The offset that the next record will get.
    pub fn end_offset(&self) -> i64 {
        self.active().next_offset
    }

    /// Records below the high watermark are committed: consumers may read them.
    pub fn high_watermark(&self) -> i64 {
        self.high_watermark
    }

    pub fn set_high_watermark(&mut self, offset: i64) {
        self.high_watermark = offset.min(self.end_offset()).max(self.start_offset);
        self.producers.on_high_watermark(self.high_watermark);
    }

    pub fn recovery_point(&self) -> i64 {
        self.recovery_point
    }

    pub fn epochs(&self) -> &LeaderEpochs {
        &self.epochs
    }

    /// The greatest leader epoch not above `epoch`, and the offset at which it ends in this log.
    pub fn end_of_epoch(&self, epoch: i32) -> Option<(i32, i64)> {
        self.epochs.end_of(epoch, self.end_offset())
    }

    /// A new leader records its epoch before it writes, so that it can tell followers where earlier epochs end.
    pub fn begin_epoch(&mut self, disk: &mut dyn Disk, epoch: i32) -> Result<()> {
        self.epochs.assign(epoch, self.end_offset());
        self.epochs.save(disk, &self.dir)
    }

    /// What has happened since the last call.
    pub fn take_events(&mut self) -> Vec<LogEvent> {
        std::mem::take(&mut self.events)
    }

    pub fn flush(&mut self, disk: &mut dyn Disk, now: i64) {
        let unsynced = self.segment_index(self.recovery_point);
        self.segments[unsynced..].iter().for_each(|segment| segment.sync(disk));
        self.recovery_point = self.end_offset();
        self.flushed_at = now;
    }

    /// From when `flush.ms` calls for a flush.
    pub fn flush_due(&self) -> Option<i64> {
        self.flushed_at.checked_add(self.config.flush_ms).filter(|_| self.recovery_point < self.end_offset())
    }

    /// Leaves files that need no recovery.
    pub fn close(&mut self, disk: &mut dyn Disk, now: i64) -> Result<()> {
        self.close_at(disk, self.end_offset(), now)
    }

    /// Closes the active segment. The snapshot of the producers is named for `next_offset`.
    fn close_at(&mut self, disk: &mut dyn Disk, next_offset: i64, now: i64) -> Result<()> {
        self.active_mut().index_max_timestamp(disk)?;
        if next_offset > 0 {
            disk.replace(&file_path(&self.dir, next_offset, "snapshot"), &self.producers.to_snapshot())?;
        }
        self.flush(disk, now);
        Ok(())
    }

    /// How long after its last batch's timestamp a producer is forgotten, on the broker's calendar.
    fn producer_lifetime_ms(&self) -> i64 {
        self.config.producer_id_expiration_ms.saturating_add(self.active().clock_lag.newest_ms)
    }

    /// From when `producer.id.expiration.ms` calls for forgetting a producer.
    pub fn producer_expiry_due(&self) -> Option<i64> {
        Some(self.producers.longest_idle_since()?.saturating_add(self.producer_lifetime_ms()))
    }

    /// A retry from a producer that has been forgotten is stored again.
    pub fn expire_producers(&mut self, now: i64) {
        self.producers.forget_idle_since(now.saturating_sub(self.producer_lifetime_ms()));
    }

    /// The segment with the greatest base not above `offset`, or else the first.
    fn segment_index(&self, offset: i64) -> usize {
        self.segments.partition_point(|segment| segment.base_offset <= offset).saturating_sub(1)
    }

    pub fn segment_for(&self, offset: i64) -> &Segment {
        &self.segments[self.segment_index(offset)]
    }
}
