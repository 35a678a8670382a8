//! Opening a log from its files. Kafka's counterpart is `LogLoader`.
//!
//! After a crash, the segments from the recovery point on are read batch by batch. The first torn or corrupt batch
//! ends the log. Older segments, and all of them after a clean shutdown, are trusted unread.

use super::{Log, LogEvent};
use crate::producers::Producers;
use crate::segment::{file_offsets, file_path};
use crate::{Disk, LeaderEpochs, LogConfig, Result, Segment};

/// What the log directory's own files say about one log.
#[derive(Clone, Copy, Debug, Default)]
pub struct Checkpointed {
    pub clean_shutdown: bool,
    pub start_offset: i64,
    pub high_watermark: i64,
    pub recovery_point: i64,
    pub first_dirty_offset: i64,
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
        segments.iter_mut().for_each(|segment| segment.modified_at = now);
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
        let trusted = if epochs_lost {
            // Only the batches themselves can give the leader epochs back.
            0
        } else if known.clean_shutdown {
            log.segments.len()
        } else {
            // What lies below the recovery point was synced, so the crash cannot have torn it.
            log.segment_index(known.recovery_point)
        };
        log.load_segments(disk, trusted)?;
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

    fn load_segments(&mut self, disk: &mut dyn Disk, trusted: usize) -> Result<()> {
        for index in 0..self.segments.len() {
            let segment = &mut self.segments[index];
            if index < trusted && segment.load(disk).is_ok() {
                continue;
            }
            let size = segment.size;
            let damage = segment.recover(disk, &self.config, |header| {
                if self.epochs.latest().is_none_or(|latest| header.leader_epoch > latest) {
                    self.epochs.assign(header.leader_epoch, header.base_offset);
                }
            })?;
            if let Some(damage) = damage {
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

    pub(super) fn delete_snapshots(&self, disk: &mut dyn Disk, unwanted: impl Fn(i64) -> bool) {
        for offset in file_offsets(disk, &self.dir, "snapshot").into_iter().filter(|offset| unwanted(*offset)) {
            disk.delete(&file_path(&self.dir, offset, "snapshot"));
        }
    }

    /// Starts from the newest sound snapshot, and replays the batch headers after it.
    pub(super) fn rebuild_producers(&mut self, disk: &mut dyn Disk) {
        let first = self.segments[0].base_offset;
        let end = self.end_offset();
        self.delete_snapshots(disk, |offset| offset < first || offset > end);
        let load = |offset| {
            let producers = Producers::from_snapshot(&disk.read_all(&file_path(&self.dir, offset, "snapshot")));
            producers.ok().map(|producers| (offset, producers))
        };
        let (from, mut producers) =
            file_offsets(disk, &self.dir, "snapshot").into_iter().rev().find_map(load).unwrap_or_default();
        for segment in &self.segments[self.segment_index(from)..] {
            let headers = segment.headers(disk, segment.indexed_position(disk, from)).map_while(Result::ok);
            for (_, header) in headers.filter(|(_, header)| header.base_offset >= from) {
                producers.note(&header);
            }
        }
        self.producers = producers;
        // Snapshots from earlier shutdowns belong to no segment, so retention would never remove them.
        self.delete_snapshots(disk, |offset| offset < from && self.segment_for(offset).base_offset != offset);
    }
}
