//! Retention deletes whole segments, oldest first. What consumers have read plays no part.
//! Kafka's counterpart is `UnifiedLog.deleteOldSegments`.
//!
//! Three rules are applied in turn: start offset, size, time. Each stops at the first segment that it spares, since
//! deleting a later segment would leave a hole in the log.

use super::{Log, LogEvent};
use crate::segment::file_path;
use crate::{Disk, Result, RollReason, Segment};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeleteReason {
    StartOffset { start_offset: i64 },
    Size { left: u64, limit: u64 },
    Time { age_ms: i64, limit_ms: i64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeepReason {
    Empty,
    /// It is past a limit, but the high watermark has not passed its end.
    Uncommitted,
    /// Its newest record is too young until `expires`.
    Young {
        expires: i64,
    },
    /// The segment is old enough, but an earlier segment is not.
    Shielded {
        by: i64,
    },
    /// No time limit applies, and the log is not over a size limit.
    NoLimitReached,
}

#[derive(Clone, Copy)]
enum Rule {
    StartOffset,
    Size,
    Time,
}

/// A file that has been renamed to `.deleted`, and when it is to be removed.
#[derive(Clone, Debug)]
pub(super) struct PendingDelete {
    due: i64,
    path: String,
}

impl Log {
    /// Whether `rule` deletes segment `index`, if it were the oldest and the log held `size` bytes.
    fn judge(&self, rule: Rule, index: usize, size: u64, now: i64) -> std::result::Result<DeleteReason, KeepReason> {
        let segment = &self.segments[index];
        let next_base = self.segments.get(index + 1).map(|next| next.base_offset);
        // Deleting an empty active segment would only roll another just like it.
        if next_base.is_none() && segment.size == 0 {
            return Err(KeepReason::Empty);
        }
        let config = &self.config;
        let left = (size - segment.size) * config.scale;
        let reason = match rule {
            // No client can read below the start offset, so this rule holds under every cleanup policy.
            Rule::StartOffset if next_base.is_some_and(|next| next <= self.start_offset) => {
                Ok(DeleteReason::StartOffset { start_offset: self.start_offset })
            }
            // retention.bytes is a floor: a segment goes only if at least that much is left without it.
            Rule::Size if config.delete => match config.retention_bytes {
                Some(limit) if left >= limit => Ok(DeleteReason::Size { left, limit }),
                _ => Err(KeepReason::NoLimitReached),
            },
            // The segment's newest record decides, so that no record goes before retention.ms has passed (KIP-33).
            Rule::Time if config.delete => {
                let limit_ms = config.retention_ms.ok_or(KeepReason::NoLimitReached)?;
                let age_ms = now.saturating_sub(segment.aged_from());
                if age_ms > limit_ms {
                    Ok(DeleteReason::Time { age_ms, limit_ms })
                } else {
                    Err(KeepReason::Young { expires: segment.aged_from().saturating_add(limit_ms).saturating_add(1) })
                }
            }
            _ => Err(KeepReason::NoLimitReached),
        }?;
        // Followers may still need these records, and the log start offset must not pass the high watermark.
        let is_committed = self.high_watermark >= next_base.unwrap_or(segment.next_offset);
        if is_committed { Ok(reason) } else { Err(KeepReason::Uncommitted) }
    }

    /// What a retention check at `now` would do with each segment. The check itself acts on this.
    pub fn retention_verdicts(&self, now: i64) -> Vec<std::result::Result<DeleteReason, KeepReason>> {
        let mut verdicts = Vec::new();
        let mut size = self.size;
        for rule in [Rule::StartOffset, Rule::Size, Rule::Time] {
            while verdicts.len() < self.segments.len() {
                let Ok(reason) = self.judge(rule, verdicts.len(), size, now) else { break };
                size -= self.segments[verdicts.len()].size;
                verdicts.push(Ok(reason));
            }
        }
        let survivor = verdicts.len();
        verdicts.extend((survivor..self.segments.len()).map(|index| match self.judge(Rule::Time, index, size, now) {
            Ok(_) => Err(KeepReason::Shielded { by: self.segments[survivor].base_offset }),
            kept => kept,
        }));
        verdicts
    }

    /// The earliest time at which a check would delete something, if the log stays as it is.
    pub fn retention_due(&self, now: i64) -> Option<i64> {
        let due = |rule| match self.judge(rule, 0, self.size, now) {
            Ok(_) => Some(now),
            Err(KeepReason::Young { expires }) => Some(expires),
            Err(_) => None,
        };
        due(Rule::StartOffset).or_else(|| due(Rule::Size)).or_else(|| due(Rule::Time))
    }

    pub fn apply_retention(&mut self, disk: &mut dyn Disk, now: i64) -> Result<()> {
        let reasons: Vec<_> = self.retention_verdicts(now).into_iter().map_while(|verdict| verdict.ok()).collect();
        // The active segment can expire too. A new, empty segment then keeps the log's end offset.
        if reasons.len() == self.segments.len() {
            self.roll(disk, self.end_offset(), RollReason::AllExpired, now)?;
        }
        for (segment, reason) in self.segments.drain(..reasons.len()).zip(reasons).collect::<Vec<_>>() {
            self.delete_segment_later(disk, &segment, true, now);
            let Segment { base_offset, next_offset, .. } = segment;
            self.events.push(LogEvent::Deleted { base_offset, next_offset, reason });
        }
        self.advance_start_offset(disk, self.segments[0].base_offset)
    }

    /// Renames a segment's files now and removes them later, which in Kafka lets reads under way finish.
    pub(super) fn delete_segment_later(
        &mut self,
        disk: &mut dyn Disk,
        segment: &Segment,
        with_snapshot: bool,
        now: i64,
    ) {
        let snapshot = with_snapshot.then(|| file_path(&self.dir, segment.base_offset, "snapshot"));
        let txn_index = Some(segment.txn_index().path).filter(|path| disk.size(path).is_some());
        let beside = snapshot.as_deref().into_iter().chain(txn_index.as_deref());
        for path in beside.chain(segment.files().into_iter().rev()) {
            let renamed = format!("{path}.deleted");
            disk.rename(path, &renamed);
            let due = now.saturating_add(self.config.file_delete_delay_ms);
            self.pending_deletes.push_back(PendingDelete { due, path: renamed });
        }
        self.size -= segment.size;
    }

    /// Hides the records below `offset` at once. Their segments go at a later retention check.
    pub fn advance_start_offset(&mut self, disk: &mut dyn Disk, offset: i64) -> Result<()> {
        let offset = offset.min(self.high_watermark);
        if offset > self.start_offset {
            self.start_offset = offset;
            self.epochs.truncate_from_start(offset);
        }
        self.epochs.save(disk, &self.dir)
    }

    pub fn file_removal_due(&self) -> Option<i64> {
        self.pending_deletes.front().map(|file| file.due)
    }

    pub fn remove_deleted_files(&mut self, disk: &mut dyn Disk, now: i64) {
        let due = self.pending_deletes.iter().take_while(|file| file.due <= now).count();
        for file in self.pending_deletes.drain(..due) {
            disk.delete(&file.path);
        }
    }
}
