//! Checks a sound segment's three indexes against its batches, in one pass over all four files.
//!
//! A broker trusts its indexes and they have no checksums, so only the segment can show that an entry is wrong. The
//! rules accept any entry that leads a lookup to the right record, since Kafka's versions choose different ones.

use logarium_log::batch::TRANSACTIONAL;
use logarium_log::codec::Reader;
use logarium_log::collections::Map;
use logarium_log::{AnyBatch, Batch};

use super::annotate::Table::{self, OffsetIndex, TimeIndex, TransactionIndex};
use super::kind::{index_path, named_offset};
use super::{Inspector, SLICE_BYTES, Step, Wait};

const ABORT_MARKER_KEY: &[u8] = &[0; 4];

/// The first wrong entry of an index, or the place where an entry is missing.
#[derive(Clone, Copy)]
pub(super) struct IndexFault {
    pub position: u64,
    pub why: &'static str,
}

#[derive(Default)]
struct IndexCursor {
    path: String,
    /// How many entries the index has, and how many of them were found to be right.
    entries: u64,
    checked: u64,
    fault: Option<&'static str>,
}

#[derive(Clone, Copy, Default)]
struct TransactionalProducer {
    /// Its open transaction has a record at this offset, and may have had earlier ones that are gone.
    first_open_offset: Option<i64>,
    /// The offset after its last commit or abort marker.
    after_last_marker: i64,
}

/// How far one segment has been checked. After appends, the check goes on from here.
#[derive(Default)]
pub(super) struct IndexCheck {
    base_offset: i64,
    position: u64,
    /// Of the batches before `position`.
    next_offset: i64,
    max_timestamp: i64,
    /// In the last right entry of the offset index, and of the time index.
    indexed_offset: i64,
    indexed_timestamp: i64,
    /// One for each [`Table`].
    cursors: [IndexCursor; 3],
    producers: Map<i64, TransactionalProducer>,
}

impl IndexCheck {
    fn cursor(&mut self, table: Table) -> &mut IndexCursor {
        &mut self.cursors[table as usize]
    }

    /// The numbers in the first entry that has not been checked.
    fn next_entry(&self, inspector: &Inspector, table: Table) -> Step<Option<[i64; 5]>> {
        let cursor = &self.cursors[table as usize];
        if cursor.fault.is_some() || cursor.checked >= cursor.entries {
            return Ok(None);
        }
        inspector.entry_numbers(&cursor.path, table, cursor.checked).map(Some)
    }

    fn judge_entry(&mut self, table: Table, is_right: bool, otherwise: &'static str) {
        let cursor = self.cursor(table);
        if is_right { cursor.checked += 1 } else { cursor.fault = Some(otherwise) }
    }

    /// Of the entries whose offsets have been passed, or that point below `batch_end`.
    fn check_offset_entries(&mut self, inspector: &Inspector, batch_end: u64) -> Step<()> {
        while let Some([relative_offset, position, ..]) = self.next_entry(inspector, OffsetIndex)? {
            let offset = self.base_offset + relative_offset;
            if offset < self.next_offset {
                // A lookup scans only forwards, so it would miss an offset that lies in an earlier batch.
                self.cursor(OffsetIndex).fault = Some("the entry points past its offset");
            } else if position < batch_end as i64 {
                self.indexed_offset = offset;
                self.judge_entry(
                    OffsetIndex,
                    position == self.position as i64,
                    "no batch starts where the entry points",
                );
            } else {
                break;
            }
        }
        Ok(())
    }

    /// Of the entries whose offsets have been passed. Each holds the greatest timestamp up to its offset (KIP-33).
    fn check_time_entries(&mut self, inspector: &Inspector) -> Step<()> {
        while let Some([timestamp, relative_offset, ..]) = self.next_entry(inspector, TimeIndex)? {
            if self.base_offset + relative_offset >= self.next_offset {
                break;
            }
            self.indexed_timestamp = timestamp;
            self.judge_entry(TimeIndex, timestamp == self.max_timestamp, "the segment has another time at that offset");
        }
        Ok(())
    }

    /// An abort marker has an entry, unless its transaction has no records in this partition (KIP-98).
    fn check_transaction(&mut self, inspector: &Inspector, batch: Batch) -> Step<()> {
        let header = batch.header;
        let offset = header.base_offset;
        let entry = self.next_entry(inspector, TransactionIndex)?;
        let producer = self.producers.entry(header.producer.id).or_default();
        if !header.is_control() {
            if header.record_count > 0 {
                producer.first_open_offset.get_or_insert(offset);
            }
            return Ok(());
        }
        let ended = *producer;
        *producer = TransactionalProducer { first_open_offset: None, after_last_marker: offset + 1 };
        let mut is_abort = false;
        // The survey has found the batch to be sound.
        let _ = AnyBatch::Current(batch).each_record(&mut |marker| {
            is_abort = marker.key == Some(ABORT_MARKER_KEY);
            Ok(())
        });
        match entry {
            Some([version, producer_id, first, last, last_stable]) if last <= offset => {
                let possible_firsts = ended.after_last_marker..=ended.first_open_offset.unwrap_or(offset);
                let is_this_marker = is_abort && last == offset && producer_id == header.producer.id;
                let is_possible = version == 0 && possible_firsts.contains(&first) && last_stable <= offset + 1;
                self.judge_entry(TransactionIndex, is_this_marker && is_possible, "no such transaction was aborted");
            }
            _ if is_abort && ended.first_open_offset.is_some() => {
                self.cursor(TransactionIndex).fault.get_or_insert("an aborted transaction has no entry");
            }
            _ => {}
        }
        Ok(())
    }

    /// A wait loses nothing: each entry and each batch is taken in whole, or not at all.
    fn advance(&mut self, inspector: &Inspector, segment: &str) -> Step<()> {
        let limit = self.position + SLICE_BYTES;
        loop {
            self.check_time_entries(inspector)?;
            self.check_offset_entries(inspector, self.position)?;
            if self.position >= inspector.source.size(segment) {
                return Ok(());
            }
            if self.position >= limit {
                return Err(Wait::Busy);
            }
            let unit = inspector.unit_at(segment, self.position)?;
            if !unit.is_batch() {
                return Ok(());
            }
            self.check_offset_entries(inspector, unit.range.end)?;
            let bytes = inspector.source.read(segment, unit.range.clone())?;
            let Ok(any) = AnyBatch::read(&bytes) else { return Ok(()) };
            if let AnyBatch::Current(batch) = any
                && batch.header.attributes & TRANSACTIONAL != 0
            {
                self.check_transaction(inspector, batch)?;
            }
            self.position = unit.range.end;
            self.next_offset = any.last_offset() + 1;
            self.max_timestamp = self.max_timestamp.max(any.max_timestamp());
        }
    }
}

impl Inspector {
    /// The signed numbers that an entry consists of, and then zeros.
    pub(super) fn entry_numbers(&self, index: &str, table: Table, slot: u64) -> Step<[i64; 5]> {
        let bytes = self.source.read(index, slot * table.entry_size()..(slot + 1) * table.entry_size())?;
        let mut reader = Reader::new(&bytes);
        let mut numbers = [0; 5];
        for (number, size) in numbers.iter_mut().zip(table.field_sizes()) {
            let field = reader.take(*size).unwrap_or(&[0]);
            *number = field[1..].iter().fold(i64::from(field[0] as i8), |high, byte| high << 8 | i64::from(*byte));
        }
        Ok(numbers)
    }

    /// For a segment that has been surveyed and is sound. A transaction may have begun in the `previous` segment.
    pub(super) fn check_indexes(&mut self, segment: &str, previous: &str) -> Step<()> {
        if !Table::ALL.iter().any(|table| self.source.files.contains_key(&index_path(segment, *table))) {
            return Ok(());
        }
        let mut check = self.index_checks.remove(segment).unwrap_or_else(|| {
            let base_offset = named_offset(segment).unwrap_or(0);
            let producers = self.index_checks.get_mut(previous).map(|check| std::mem::take(&mut check.producers));
            IndexCheck {
                base_offset,
                next_offset: base_offset,
                max_timestamp: -1,
                indexed_offset: -1,
                producers: producers.unwrap_or_default(),
                ..IndexCheck::default()
            }
        });
        let outcome = self.count_entries(segment, &mut check).and_then(|()| check.advance(self, segment));
        self.index_checks.insert(segment.into(), check);
        outcome
    }

    fn count_entries(&mut self, segment: &str, check: &mut IndexCheck) -> Step<()> {
        for table in Table::ALL {
            let cursor = check.cursor(table);
            cursor.path = index_path(segment, table);
            if self.source.files.contains_key(&cursor.path) {
                self.survey_until(&cursor.path, &|_| false)?;
                cursor.entries = self.survey(&cursor.path).records;
            }
        }
        Ok(())
    }

    /// What the finished check found. A segment `has_rolled` if a later one follows it.
    pub(super) fn index_fault(&self, segment: &str, table: Table, has_rolled: bool) -> Option<IndexFault> {
        let check = self.index_checks.get(segment)?;
        let cursor = &check.cursors[table as usize];
        let known = |table: Table| self.known.get(&check.cursors[table as usize].path);
        let is_padded = |table| known(table).is_some_and(|index| index.survey.is_padded());
        // A running broker may add entries between the copying of a segment and that of its indexes.
        let is_in_use = !has_rolled && (is_padded(OffsetIndex) || is_padded(TimeIndex));
        let at = |slot: u64, why| Some(IndexFault { position: slot * table.entry_size(), why });
        const PAST_THE_END: &str = "the entry points past the segment's end, so the segment may have lost batches";
        match cursor.fault {
            // Without an .index this is a copy without indexes, and a broker would build all three.
            _ if known(table).is_none() && known(OffsetIndex).is_none() => None,
            Some(why) => at(cursor.checked, why),
            None if is_in_use => None,
            None if cursor.checked < cursor.entries => at(cursor.checked, PAST_THE_END),
            None if table == OffsetIndex && check.indexed_offset >= check.next_offset => {
                at(cursor.checked - 1, PAST_THE_END)
            }
            // A broker reads a rolled segment's newest time from the last 12 bytes of this file, be they zeros.
            None if table == TimeIndex && has_rolled => {
                let is_short = cursor.entries > 0 && check.indexed_timestamp != check.max_timestamp;
                at(cursor.checked, "the file does not end with the segment's newest time")
                    .filter(|_| is_short || is_padded(TimeIndex))
            }
            None => None,
        }
    }
}
