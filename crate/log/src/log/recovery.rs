//! Opening a log from its files. Kafka's counterpart is `LogLoader`.
//!
//! After a crash, the segments from the recovery point on are read batch by batch. The first torn or corrupt batch
//! ends the log. Older segments, and all of them after a clean shutdown, are trusted: nothing is cut from them, even if
//! they are damaged. The exception is a segment without its `.index`, which is recovered alone.

use super::{Log, LogEvent};
use crate::producers::Producers;
use crate::segment::file_offsets;
use crate::{BatchHeader, Disk, Error, LeaderEpochs, LogConfig, Result, Segment};

/// What the log directory's own files say about one log.
#[derive(Clone, Copy, Debug, Default)]
pub struct Checkpointed {
    pub clean_shutdown: bool,
    pub start_offset: i64,
    pub high_watermark: i64,
    pub recovery_point: i64,
    pub first_dirty_offset: i64,
}

fn note_epoch(epochs: &mut LeaderEpochs, header: &BatchHeader) {
    if epochs.latest().is_none_or(|latest| header.leader_epoch > latest) {
        epochs.assign(header.leader_epoch, header.base_offset);
    }
}

impl Log {
    /// Creates the log if `dir` has none.
    pub fn open(disk: &mut dyn Disk, dir: &str, config: LogConfig, known: Checkpointed, now: i64) -> Result<Self> {
        for leftover in disk.list(&format!("{dir}/")).iter().filter(|path| path.ends_with(".deleted")) {
            disk.delete(leftover);
        }
        super::swap::finish_interrupted(disk, dir);
        let bases = file_offsets(disk, dir, "log");
        let mut segments: Vec<_> = bases.into_iter().map(|base| Segment::open(disk, dir, base, "")).collect();
        if segments.is_empty() {
            segments.push(Segment::create(disk, dir, known.start_offset, "")?);
        }
        for segment in &mut segments {
            segment.modified_at = now;
            segment.opened_at = now;
        }
        let epochs = LeaderEpochs::load(disk, dir);
        let epochs_lost = epochs.is_none();
        let mut log = Self {
            config,
            dir: dir.into(),
            segments,
            size: 0,
            start_offset: known.start_offset,
            high_watermark: known.high_watermark,
            recovery_point: known.recovery_point,
            flushed_at: now,
            first_dirty_offset: known.first_dirty_offset,
            uncleanable: None,
            last_cleaning: None,
            epochs: epochs.unwrap_or_default(),
            producers: Producers::default(),
            pending_deletes: Default::default(),
            events: Vec::new(),
        };
        // What lies below the recovery point was synced, so a crash cannot have torn it.
        let trusted = if known.clean_shutdown { log.segments.len() } else { log.segment_index(known.recovery_point) };
        for index in 0..trusted {
            log.load_trusted(disk, index, epochs_lost)?;
        }
        log.recover_from(disk, trusted)?;
        log.load_clock_lags(disk);
        if known.start_offset > log.end_offset() {
            log.restart_at(disk, known.start_offset)?;
        }
        log.fit_to_segments(disk);
        log.epochs.truncate_from_end(log.end_offset());
        log.epochs.truncate_from_start(log.start_offset);
        log.epochs.save(disk, dir)?;
        Ok(log)
    }

    fn load_trusted(&mut self, disk: &mut dyn Disk, index: usize, epochs_lost: bool) -> Result<()> {
        let next_base = self.segments.get(index + 1).map(|next| next.base_offset);
        let segment = &mut self.segments[index];
        if !segment.has_offset_index(disk) {
            let size = segment.size;
            let damage = self.recover_segment(disk, index)?;
            let segment = &self.segments[index];
            // Later segments stay, so this may leave a hole in the log.
            let (base_offset, offset, bytes) = (segment.base_offset, segment.next_offset, size - segment.size);
            self.events.extend(damage.map(|damage| match next_base {
                Some(_) => LogEvent::SegmentCut { base_offset, offset, bytes, damage },
                None => LogEvent::TailCut { offset, bytes, damage },
            }));
            return Ok(());
        }
        segment.trim_indexes(disk)?;
        if let (Err(_), Some(next_base)) = (segment.load(disk), next_base) {
            segment.next_offset = next_base;
        }
        // Only the batches themselves can give the leader epochs back.
        if epochs_lost {
            for (_, header) in segment.headers(disk, 0).map_while(Result::ok) {
                note_epoch(&mut self.epochs, &header);
            }
        }
        Ok(())
    }

    fn recover_from(&mut self, disk: &mut dyn Disk, first: usize) -> Result<()> {
        for index in first..self.segments.len() {
            let size = self.segments[index].size;
            if let Some(damage) = self.recover_segment(disk, index)? {
                let segment = &self.segments[index];
                // Keeping later segments would leave a hole. A follower fetches the lost records again from its end.
                let offset = segment.next_offset;
                let cut = size - segment.size;
                let bytes = cut + self.segments[index + 1..].iter().map(|later| later.size).sum::<u64>();
                self.drop_segments_from(disk, index + 1);
                self.events.push(LogEvent::TailCut { offset, bytes, damage });
                break;
            }
        }
        Ok(())
    }

    /// Returns what was wrong with the batch at which the segment was cut.
    fn recover_segment(&mut self, disk: &mut dyn Disk, index: usize) -> Result<Option<Error>> {
        let mut has_markers = false;
        let damage = self.segments[index].recover(disk, &self.config, |header| {
            note_epoch(&mut self.epochs, header);
            has_markers |= header.is_marker();
        })?;
        disk.truncate(&self.segments[index].txn_index().path, 0);
        if has_markers {
            self.rebuild_txn_index(disk, index)?;
        }
        Ok(damage)
    }
}
