//! Appending and rolling. A leader validates a producer's batch and gives it offsets; a follower copies bytes.
//! Kafka's counterpart is `UnifiedLog.append`.

use super::{Arrival, Log, LogEvent};
use crate::batch::LOG_APPEND_TIME;
use crate::{Batch, BatchHeader, Disk, Error, PlannedAppend, Result, RollReason, Segment, Stamps};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Appended {
    pub base_offset: i64,
    pub next_offset: i64,
    pub max_timestamp: i64,
    /// The batch was a retry of one that is already stored at these offsets.
    pub duplicate: bool,
}

impl Log {
    /// `bytes` is exactly one batch, as a Produce request carries it.
    pub fn append_as_leader(
        &mut self,
        disk: &mut dyn Disk,
        bytes: &[u8],
        epoch: i32,
        arrival: impl Into<Arrival>,
    ) -> Result<Appended> {
        let arrival = arrival.into();
        let (header, bytes) = self.validate(bytes, arrival)?;
        // A retry succeeds with its original offsets, since the producer may only have missed the response (KIP-98).
        if let Some(seen) = self.producers.check(&header)? {
            return Ok(Appended {
                base_offset: seen.last_offset - i64::from(seen.offset_delta),
                next_offset: seen.last_offset + 1,
                max_timestamp: seen.timestamp,
                duplicate: true,
            });
        }
        self.append_with_next_offsets(disk, header, bytes, epoch, arrival)
    }

    /// For a coordinator's own batch. Even in a producer's transaction it has no sequence number to check.
    pub fn append_as_coordinator(
        &mut self,
        disk: &mut dyn Disk,
        bytes: &[u8],
        epoch: i32,
        now: i64,
    ) -> Result<Appended> {
        let (header, bytes) = self.validate(bytes, now.into())?;
        self.append_with_next_offsets(disk, header, bytes, epoch, now.into())
    }

    pub(super) fn append_with_next_offsets(
        &mut self,
        disk: &mut dyn Disk,
        mut header: BatchHeader,
        mut bytes: Vec<u8>,
        epoch: i32,
        mut arrival: Arrival,
    ) -> Result<Appended> {
        header.base_offset = self.end_offset();
        header.leader_epoch = epoch;
        if self.config.log_append_time {
            header.attributes |= LOG_APPEND_TIME;
            header.max_timestamp = arrival.now;
            // The stamp is now the broker's own, so it does not lag.
            arrival = arrival.now.into();
            header.seal(&mut bytes);
        } else {
            header.write(&mut bytes);
        }
        self.append(disk, &[Batch { header, bytes: &bytes }], arrival)?;
        let BatchHeader { base_offset, max_timestamp, .. } = header;
        Ok(Appended { base_offset, next_offset: header.next_offset(), max_timestamp, duplicate: false })
    }

    /// `bytes` is what a fetch from the leader returned. If any batch is bad, none is stored.
    pub fn append_as_follower(&mut self, disk: &mut dyn Disk, bytes: &[u8], arrival: impl Into<Arrival>) -> Result<()> {
        let arrival = arrival.into();
        let batches = Batch::all(bytes).map(|batch| batch?.verified()).collect::<Result<Vec<_>>>()?;
        let Some(first) = batches.first().map(|batch| batch.header) else { return Ok(()) };
        if !batches.is_sorted_by(|a, b| a.header.next_offset() <= b.header.base_offset) {
            return Err(Error::Corrupt("the batches' offsets are out of order"));
        }
        if first.base_offset < self.end_offset() {
            // After DeleteRecords a leader's log may start in the middle of a batch, and batches are copied whole.
            let start = self.start_offset;
            let log_is_empty = start == self.end_offset();
            let batch_holds_start = first.last_offset() >= start;
            if !log_is_empty || !batch_holds_start {
                return Err(Error::Corrupt("the batch's offsets are below the log's end"));
            }
            self.restart_at(disk, first.base_offset)?;
            self.append(disk, &batches, arrival)?;
            self.set_high_watermark(start);
            return self.advance_start_offset(disk, start);
        }
        self.append(disk, &batches, arrival)
    }

    fn append(&mut self, disk: &mut dyn Disk, batches: &[Batch], arrival: Arrival) -> Result<()> {
        let now = arrival.now;
        let headers = || batches.iter().map(|batch| batch.header);
        let bytes = headers().map(|header| header.size as u64).sum();
        let max_timestamp = headers().map(|header| header.max_timestamp).max().unwrap_or(-1);
        let last_offset = headers().next_back().map_or(0, |header| header.last_offset());
        let config = self.config;
        let newest_time = self.calendar_time(max_timestamp, arrival);
        let planned = PlannedAppend { bytes, max_timestamp: newest_time, last_offset, now };
        if let Some(reason) = self.active().roll_reason(&config, planned) {
            // A follower that copies a compacted log may be given a first offset beyond its log's end.
            let first_offset = headers().next().map_or(0, |header| header.base_offset);
            self.roll(disk, first_offset.max(self.end_offset()), reason, now)?;
        }
        for header in headers() {
            self.epochs.assign(header.leader_epoch, header.base_offset);
        }
        self.epochs.save(disk, &self.dir)?;
        let was_empty = self.active().size == 0;
        let segments_newest_time = self.active().newest_time().max(newest_time);
        for batch in batches {
            self.active_mut().append(disk, &config, *batch)?;
            self.size += batch.bytes.len() as u64;
            self.note_producer(disk, batch)?;
        }
        let active = self.active_mut();
        active.modified_at = now;
        let lag_before = active.clock_lag;
        active.clock_lag.newest_ms = segments_newest_time.saturating_sub(active.max_timestamp).max(0);
        active.clock_lag.is_present |= newest_time != max_timestamp || matches!(arrival.stamps, Stamps::AgedFrom(_));
        if was_empty {
            active.clock_lag.first_ms = active.clock_lag.newest_ms;
        }
        // For a new segment, the clock lag file may still list an earlier segment that had this base offset.
        if was_empty || active.clock_lag != lag_before {
            self.save_clock_lags(disk)?;
        }
        // By default this never holds: Kafka relies on replication for durability, not on a sync per append.
        if self.end_offset() - self.recovery_point >= config.flush_messages {
            self.flush(disk, now);
        }
        Ok(())
    }

    pub(super) fn roll(&mut self, disk: &mut dyn Disk, base_offset: i64, reason: RollReason, now: i64) -> Result<()> {
        self.close_at(disk, base_offset, now)?;
        let mut segment = Segment::create(disk, &self.dir, base_offset, "")?;
        segment.opened_at = now;
        self.segments.push(segment);
        self.recovery_point = base_offset;
        self.events.push(LogEvent::Rolled { base_offset, reason });
        Ok(())
    }
}
