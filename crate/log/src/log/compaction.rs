//! Compaction keeps the last record of each key. Kafka's counterpart is `Cleaner`.
//!
//! A pass reads the dirty part to learn each key's latest offset, then copies the log from its start without the
//! records that a later one supersedes. Offsets never change, so gaps appear.
//!
//! A *tombstone*, a record with a null value, takes two passes. The first stamps its batch with a *delete horizon*,
//! `delete.retention.ms` ahead (KIP-534). A pass after the horizon drops the tombstone.
//!
//! Aborted records go at the first pass. A transaction's marker must outlast its records, so it gets a delete horizon
//! only from a pass that finds none of them.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::{CleaningPlan, Log, LogEvent};
use crate::collections::Map;
use crate::{AbortedSet, Batch, BatchBuilder, BatchHeader, Compression, Disk, Error, Marker, Record, Result, Segment};

/// How many records of a pass are remembered for showing, and how much of each key.
const SAMPLED_RECORDS: usize = 96;
const SAMPLED_KEY_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Kept,
    /// A tombstone that is kept until its horizon.
    Tombstone {
        horizon: i64,
    },
    Superseded {
        by: i64,
    },
    TombstoneExpired,
    /// The record was written before the topic was compacted. Nothing could ever supersede it, so it is dropped.
    Keyless,
    Aborted,
}

impl Fate {
    pub fn survives(self) -> bool {
        matches!(self, Self::Kept | Self::Tombstone { .. })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub records: u64,
    pub bytes: u64,
    pub segments: u64,
}

/// What a pass did to the part of the log that it covered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cleaning {
    pub at: i64,
    pub before: Tally,
    pub after: Tally,
    /// The last records that the pass judged: offset, key and fate.
    pub sample: VecDeque<(i64, Option<Vec<u8>>, Fate)>,
}

struct Pass<'a> {
    latest: &'a BTreeMap<Vec<u8>, i64>,
    end_offset: i64,
    /// The delete horizon for batches whose tombstones are seen for the first time.
    horizon: i64,
    aborted: AbortedSet,
    /// The producers of which it has met a transactional batch since their last marker.
    in_transaction: Map<i64, ()>,
    report: Cleaning,
}

impl Log {
    pub fn last_cleaning(&self) -> Option<&Cleaning> {
        self.last_cleaning.as_deref()
    }

    /// The first half of a pass: each key's greatest offset in the dirty part.
    pub fn latest_offsets(&self, disk: &dyn Disk, plan: &CleaningPlan) -> Result<BTreeMap<Vec<u8>, i64>> {
        let mut latest = BTreeMap::new();
        let aborted = AbortedSet::new(self.aborted_transactions(disk, plan.dirty.clone()));
        self.scan(disk, plan.dirty.clone(), |batch| {
            // An aborted record supersedes nothing.
            if aborted.find(&batch.header).is_some() {
                return Ok(());
            }
            batch.each_record(|record| {
                if let Some(key) = record.key.filter(|_| !batch.header.is_control()) {
                    latest.insert(key.into(), record.offset);
                }
                Ok(())
            })
        })?;
        Ok(latest)
    }

    /// The second half. Damage ends the pass and is reported as an event; only a full disk is an error.
    pub fn clean(
        &mut self,
        disk: &mut dyn Disk,
        plan: &CleaningPlan,
        latest: Result<BTreeMap<Vec<u8>, i64>>,
        now: i64,
    ) -> Result<()> {
        match latest.and_then(|latest| self.rewrite_up_to(disk, plan.dirty.end, &latest, now)) {
            Ok(report) => {
                let Cleaning { before, after, .. } = report;
                self.events.push(LogEvent::Cleaned {
                    end_offset: plan.dirty.end,
                    before,
                    after,
                    ratio: plan.ratio,
                    is_overdue: plan.is_overdue,
                });
                self.first_dirty_offset = plan.dirty.end;
                self.last_cleaning = Some(Rc::new(report));
            }
            Err(Error::DiskFull) => return Err(Error::DiskFull),
            Err(damage) => {
                super::swap::discard_unfinished(disk, &self.dir);
                self.uncleanable = Some(damage);
                self.events.push(LogEvent::Uncleanable { damage });
            }
        }
        Ok(())
    }

    fn rewrite_up_to(
        &mut self,
        disk: &mut dyn Disk,
        end_offset: i64,
        latest: &BTreeMap<Vec<u8>, i64>,
        now: i64,
    ) -> Result<Cleaning> {
        let horizon = now.saturating_add(self.config.delete_retention_ms);
        let mut pass = Pass {
            latest,
            end_offset,
            horizon,
            aborted: AbortedSet::new(self.aborted_transactions(disk, 0..end_offset)),
            in_transaction: Map::new(),
            report: Cleaning { at: now, ..Cleaning::default() },
        };
        let mut index = 0;
        while self.segments[index].base_offset < end_offset {
            let group = index..index + self.mergeable_from(index, end_offset);
            let mut cleaned = Segment::create(disk, &self.dir, self.segments[index].base_offset, super::swap::CLEANED)?;
            for old in &self.segments[group.clone()] {
                for found in old.headers(disk, 0).collect::<Vec<_>>() {
                    let (position, header) = found?;
                    let bytes = disk.read(&old.path, position, header.size as u64);
                    let batch = Batch { header, bytes: &bytes }.verified()?;
                    // The entry stays as long as any batch of its transaction may, even an empty one.
                    if header.is_marker()
                        && pass.in_transaction.contains_key(&header.producer.id)
                        && let Some(aborted) = pass.aborted.find(&header)
                    {
                        cleaned.txn_index().append(disk, aborted)?;
                    }
                    for kept in Batch::all(&pass.filter(batch, self.producers.is_last_batch(&header))?) {
                        cleaned.append(disk, &self.config, kept?)?;
                    }
                }
                pass.report.before.bytes += old.size;
            }
            pass.report.before.segments += group.len() as u64;
            pass.report.after.segments += 1;
            pass.report.after.bytes += cleaned.size;
            self.swap_in(disk, cleaned, group, now)?;
            index += 1;
        }
        Ok(pass.report)
    }

    /// How many neighbours become one segment, so that cleaning does not leave ever more tiny files. The result must
    /// fit even if no record is dropped, so the sizes *before* cleaning decide, and merging lags a pass behind.
    fn mergeable_from(&self, first: usize, end_offset: i64) -> usize {
        let max_log_bytes = self.config.segment_bytes / self.config.scale;
        let max_index_bytes = self.config.segment_index_bytes;
        let mut log_bytes = 0;
        let mut offset_index_bytes = 0;
        let mut time_index_bytes = 0;
        let fitting = self.segments[first..].iter().take_while(|segment| {
            log_bytes += segment.size;
            offset_index_bytes += segment.offset_index_bytes();
            time_index_bytes += segment.time_index_bytes();
            let indexes_fit = offset_index_bytes <= max_index_bytes && time_index_bytes <= max_index_bytes;
            let files_fit = log_bytes <= max_log_bytes && indexes_fit;
            let is_cleanable = segment.base_offset < end_offset;
            files_fit && is_cleanable && self.segments[first].can_hold(segment.next_offset - 1)
        });
        fitting.count().max(1)
    }
}

impl Pass<'_> {
    fn judge(&self, record: &Record, horizon: Option<i64>) -> Fate {
        let Some(key) = record.key else { return Fate::Keyless };
        match (self.latest.get(key), record.value) {
            (Some(&by), _) if by > record.offset => Fate::Superseded { by },
            (_, Some(_)) => Fate::Kept,
            // A consumer that has read the key's old value needs time to reach the tombstone, or it would keep that
            // value for ever. So the tombstone stays until the delete horizon.
            _ if horizon.is_some_and(|horizon| horizon <= self.report.at) => Fate::TombstoneExpired,
            _ => Fate::Tombstone { horizon: horizon.unwrap_or(self.horizon) },
        }
    }

    /// What is left of a batch, which may be no bytes at all.
    fn filter(&mut self, batch: Batch, is_producers_last: bool) -> Result<Vec<u8>> {
        let header = batch.header;
        if header.is_marker() {
            return self.filter_marker(batch, is_producers_last);
        }
        if header.is_control() {
            return Ok(batch.bytes.into());
        }
        if header.is_transactional() {
            self.in_transaction.insert(header.producer.id, ());
        }
        let is_aborted = self.aborted.find(&header).is_some();
        let mut fates = Vec::new();
        batch.each_record(|record| {
            let fate = if is_aborted { Fate::Aborted } else { self.judge(&record, header.delete_horizon()) };
            if self.report.sample.len() == SAMPLED_RECORDS {
                self.report.sample.pop_front();
            }
            let key = record.key.map(|key| key[..key.len().min(SAMPLED_KEY_BYTES)].into());
            self.report.sample.push_back((record.offset, key, fate));
            fates.push(fate);
            Ok(())
        })?;
        let kept = fates.iter().filter(|fate| fate.survives()).count();
        self.report.before.records += fates.len() as u64;
        self.report.after.records += kept as u64;
        if kept == 0 {
            return Ok(self.without_records(&header, is_producers_last));
        }
        let has_tombstone = fates.iter().any(|fate| matches!(fate, Fate::Tombstone { .. }));
        let horizon = header.delete_horizon().or(has_tombstone.then_some(self.horizon));
        if kept == fates.len() && horizon == header.delete_horizon() {
            return Ok(batch.bytes.into());
        }
        let mut copy = BatchBuilder::like(&header, horizon);
        let mut fates = fates.into_iter();
        batch.each_record(|record| {
            if fates.next().is_some_and(Fate::survives) {
                copy.write(&record, record.offset);
            }
            Ok(())
        })?;
        Ok(copy.finish())
    }

    fn filter_marker(&mut self, batch: Batch, is_producers_last: bool) -> Result<Vec<u8>> {
        let header = batch.header;
        if Marker::read(&batch).is_none() {
            return Ok(self.without_records(&header, is_producers_last));
        }
        let has_records = self.in_transaction.remove(&header.producer.id).is_some();
        match header.delete_horizon() {
            _ if has_records => Ok(batch.bytes.into()),
            Some(horizon) if horizon <= self.report.at => Ok(self.without_records(&header, is_producers_last)),
            Some(_) => Ok(batch.bytes.into()),
            // A reader that has seen the records needs time to reach their marker, as it does for a tombstone.
            None => {
                let mut copy = BatchBuilder::like(&header, Some(self.horizon));
                batch.each_record(|record| {
                    copy.write(&record, record.offset);
                    Ok(())
                })?;
                Ok(copy.finish())
            }
        }
    }

    /// A bare header keeps a producer's epoch and sequence number, or tells readers where the cleaned part ends.
    fn without_records(&self, header: &BatchHeader, is_producers_last: bool) -> Vec<u8> {
        if is_producers_last || header.next_offset() == self.end_offset {
            BatchBuilder::like(header, None).compressed(Compression::None).finish()
        } else {
            Vec::new()
        }
    }
}
