//! Reading a file once from end to end, to learn where its batches lie and what is wrong with it.
//!
//! Unlike Kafka's recovery, a survey does not stop at damage. It looks for the next sound batch, byte by byte.

use std::ops::Range;

use logarium_log::batch::{CHECKSUMMED_FROM, HEADER_SIZE};
use logarium_log::codec::Reader;
use logarium_log::collections::Map;
use logarium_log::legacy::Message;
use logarium_log::{AnyBatch, Error};
use logarium_node::transaction::{self, TransactionMetadata};

use super::Step;
use super::kind::Kind;
use super::source::Source;
use super::surveyed_transactions::{SurveyedTransactions, TransactionalBatch};
use crate::annotate::{self, EVERYWHERE, Field, Table, TextKind, Topic};

pub(super) const MAX_BATCH_BYTES: u64 = 32 << 20;
const SIGNPOST_BYTES: u64 = 64 << 10;
const MAX_FLAWS: usize = 10_000;
/// Crafted bytes can look like the start of a batch everywhere. This much is spent on checking false starts.
const MAX_WASTED_BYTES: u64 = 256 << 20;

pub(super) const TORN: Error = Error::Corrupt("the file ends in the middle of a batch");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FlawKind {
    /// Its extent is known, so its fields can still be shown.
    BadBatch,
    Unreadable,
    /// Zeros up to the end of a preallocated file. That is no damage.
    Padding,
}

#[derive(Clone, Debug)]
pub(super) struct Flaw {
    pub range: Range<u64>,
    pub kind: FlawKind,
    pub why: Error,
    /// The offset that was due here, and the first that is readable after it.
    pub expected: Option<i64>,
    pub resumes: Option<i64>,
    pub records_before: u64,
}

/// A place where a batch starts, and the greatest offset and timestamp before it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Signpost {
    pub position: u64,
    pub offset: i64,
    pub timestamp: i64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Survey {
    /// How far it has read.
    pub position: u64,
    pub batches: u64,
    /// Of sound batches. For a table, its entries.
    pub records: u64,
    pub offsets: Option<Range<i64>>,
    pub max_timestamp: i64,
    pub signposts: Vec<Signpost>,
    pub flaws: Vec<Flaw>,
    /// Whether Kafka's recovery would reject the first flaw of a segment too.
    pub fails_recovery: bool,
    /// Of a checkpoint file, the offset of each partition, by the name of its folder.
    pub checkpointed: Map<String, i64>,
    pub transactions: SurveyedTransactions,
    /// That of the last batch of records. A marker's is left out, since it comes from another clock.
    pub last_timestamp: Option<i64>,
    /// Of a segment of `__transaction_state`, each producer id's transactional id and latest state.
    pub coordinated: Map<i64, (String, TransactionMetadata)>,
    /// A flaw whose end is still being looked for.
    open: Option<Flaw>,
    wasted: u64,
}

struct Sound {
    size: u64,
    records: u64,
    offsets: Range<i64>,
    max_timestamp: i64,
    is_control: bool,
    transactional: Option<TransactionalBatch>,
    coordinated: Vec<(String, TransactionMetadata)>,
}

/// What is wrong, and the batch's size if it could be read at all.
type Unsound = (Error, Option<u64>);

fn examine(source: &Source, path: &str, position: u64, topic: Topic) -> Step<Result<Sound, Unsound>> {
    let start = source.read(path, position..position + AnyBatch::PEEK as u64)?;
    let size = match AnyBatch::claimed_size(&start) {
        _ if start.len() < AnyBatch::PEEK => return Ok(Err((TORN, None))),
        Ok(size) if position + size > source.size(path) => return Ok(Err((TORN, None))),
        Ok(size) if size > MAX_BATCH_BYTES => {
            return Ok(Err((Error::Corrupt("the batch claims more than 32 MiB, which is the limit"), None)));
        }
        Ok(size) => size,
        Err(why) => return Ok(Err((why, None))),
    };
    let bytes = source.read(path, position..position + size)?;
    Ok(AnyBatch::read(&bytes).map_err(|why| (why, None)).and_then(|batch| {
        if !batch.has_valid_checksum() {
            return Err((Error::Corrupt("the checksum is wrong"), Some(size)));
        }
        let (mut records, mut first, mut max_timestamp) = (0, None, batch.max_timestamp());
        let mut coordinated = Vec::new();
        let counted = batch.each_record(&mut |record| {
            if topic == Topic::TransactionState
                && let Ok(id) = transaction::read_key(record.key.unwrap_or_default())
                && let Ok(metadata) = transaction::read_value(record.value.unwrap_or_default())
            {
                coordinated.push((id, metadata));
            }
            records += 1;
            first = first.or(Some(record.offset));
            max_timestamp = record.timestamp.max(max_timestamp);
            Ok(())
        });
        let offsets = first.unwrap_or(batch.last_offset())..batch.last_offset() + 1;
        let (is_control, transactional) = match &batch {
            AnyBatch::Current(batch) => (batch.header.is_control(), TransactionalBatch::of(batch)),
            AnyBatch::Legacy(_) => (false, None),
        };
        counted.map_err(|why| (why, Some(size)))?;
        Ok(Sound { size, records, offsets, max_timestamp, is_control, transactional, coordinated })
    }))
}

/// Kafka's recovery checks less than a survey does: a batch's length and checksum, but not its offsets or its records.
fn fails_recovery(source: &Source, path: &str, position: u64) -> Step<bool> {
    let start = source.read(path, position..position + AnyBatch::PEEK as u64)?;
    let mut reader = Reader::new(&start);
    let (Ok(_offset), Ok(length), Ok(_epoch), Ok(magic)) = (reader.i64(), reader.i32(), reader.i32(), reader.i8())
    else {
        return Ok(true);
    };
    let size = 12 + length.max(0) as u64;
    if position + size > source.size(path) {
        return Ok(true);
    }
    if size > MAX_BATCH_BYTES {
        // It is too large to check here, so nothing is promised.
        return Ok(false);
    }
    let bytes = source.read(path, position..position + size)?;
    // Kafka takes every magic above 2 for 2.
    if magic < 2 {
        return Ok(!Message::read(&bytes).is_ok_and(|message| message.computed_crc() == message.crc));
    }
    Ok(bytes.len() < HEADER_SIZE
        || bytes[CHECKSUMMED_FROM - 4..CHECKSUMMED_FROM]
            != logarium_log::checksum::crc32c(&bytes[CHECKSUMMED_FROM..]).to_be_bytes())
}

/// The fields of a file that is read whole.
pub(super) fn small_file(kind: Kind, bytes: &[u8], focus: u64) -> Vec<Field> {
    match kind {
        Kind::Text(kind) => annotate::text_file(kind, bytes, focus),
        _ => annotate::producer_snapshot(bytes, focus),
    }
}

impl Survey {
    /// Below this, every byte is known to be in a batch or in a flaw.
    pub fn settled(&self) -> u64 {
        self.open.as_ref().map_or(self.position, |flaw| flaw.range.start)
    }

    pub fn damage(&self) -> impl Iterator<Item = &Flaw> {
        self.flaws.iter().filter(|flaw| flaw.kind != FlawKind::Padding)
    }

    pub fn is_padded(&self) -> bool {
        self.flaws.last().is_some_and(|flaw| flaw.kind == FlawKind::Padding)
    }

    pub fn flaw_at(&self, position: u64) -> Option<&Flaw> {
        self.flaws
            .get(self.flaws.partition_point(|flaw| flaw.range.end <= position))
            .filter(|flaw| flaw.range.start <= position)
    }

    fn flaw(&self, length: u64, kind: FlawKind, why: Error) -> Flaw {
        let (range, expected) =
            (self.position..self.position + length, self.offsets.as_ref().map(|offsets| offsets.end));
        Flaw { range, kind, why, expected, resumes: None, records_before: self.records }
    }

    /// Reads on a little. If bytes are missing, nothing is lost and it can be called again.
    pub fn advance(&mut self, source: &Source, path: &str, kind: Kind) -> Step<()> {
        let size = source.size(path);
        match kind {
            _ if self.open.is_some() && source.has_only_zeros_from(path, self.position) => self.position = size,
            Kind::Batches(topic) if self.open.is_some() => self.search(source, path, topic)?,
            Kind::Batches(topic) => self.next_batch(source, path, topic)?,
            Kind::Table(table) => self.next_entries(source, path, table)?,
            Kind::Foreign => self.position = size,
            _ => {
                let bytes = source.read(path, 0..size)?;
                let damaged = small_file(kind, &bytes, EVERYWHERE).into_iter().find(Field::has_damage);
                if damaged.is_none() && matches!(kind, Kind::Text(TextKind::OffsetCheckpoint(_))) {
                    self.take_in_checkpoint(&String::from_utf8_lossy(&bytes));
                }
                let flaw = self.flaw(0, FlawKind::Unreadable, Error::Corrupt("a field is wrong"));
                self.flaws.extend(damaged.map(|field| Flaw { range: field.range, ..flaw }));
                self.position = size;
            }
        }
        if self.position >= size {
            self.close_flaw();
        }
        Ok(())
    }

    fn take_in_checkpoint(&mut self, text: &str) {
        for line in text.split('\n') {
            if let [topic, partition, offset] = line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
                self.checkpointed.insert(format!("{topic}-{partition}"), offset.parse().unwrap_or(0));
            }
        }
    }

    fn close_flaw(&mut self) {
        self.flaws.extend(self.open.take().map(|flaw| Flaw { range: flaw.range.start..self.position, ..flaw }));
    }

    fn next_batch(&mut self, source: &Source, path: &str, topic: Topic) -> Step<()> {
        let (why, size) = match examine(source, path, self.position, topic)? {
            Ok(batch) => {
                self.take_in(batch);
                return Ok(());
            }
            Err(unsound) => unsound,
        };
        if self.flaws.is_empty() {
            self.fails_recovery = fails_recovery(source, path, self.position)?;
        }
        if let Some(size) = size.filter(|_| self.flaws.len() < MAX_FLAWS) {
            // Its length can be believed if it leads to another batch, to padding or to the end.
            let after = source.read(path, self.position + size..self.position + size + AnyBatch::PEEK as u64)?;
            if AnyBatch::claimed_size(&after).is_ok() || after.iter().all(|byte| *byte == 0) {
                self.flaws.push(self.flaw(size, FlawKind::BadBatch, why));
                self.position += size;
                return Ok(());
            }
        }
        self.open = Some(self.flaw(0, FlawKind::Padding, why));
        Ok(())
    }

    fn take_in(&mut self, batch: Sound) {
        let known = self.offsets.clone().unwrap_or(batch.offsets.start..batch.offsets.start);
        if self.signposts.last().is_none_or(|last| self.position - last.position >= SIGNPOST_BYTES) {
            self.signposts.push(Signpost {
                position: self.position,
                offset: known.end - 1,
                timestamp: self.max_timestamp,
            });
        }
        for flaw in self.flaws.iter_mut().rev().take_while(|flaw| flaw.resumes.is_none()) {
            flaw.resumes = Some(batch.offsets.start);
        }
        // No checksum covers the base offset.
        if batch.offsets.start < known.end && self.flaws.len() < MAX_FLAWS {
            self.flaws.push(self.flaw(
                batch.size,
                FlawKind::BadBatch,
                Error::Corrupt("its offsets are below those of the batch before"),
            ));
        } else {
            self.batches += 1;
            self.records += batch.records;
            self.last_timestamp = if batch.is_control { self.last_timestamp } else { Some(batch.max_timestamp) };
            if let Some((transactional, signpost)) = batch.transactional.zip(self.signposts.last()) {
                self.transactions.take_in(transactional, self.position, signpost.position);
            }
            for (id, metadata) in batch.coordinated {
                self.coordinated.insert(metadata.producer_id, (id, metadata));
            }
        }
        self.offsets = Some(known.start..batch.offsets.end);
        self.position += batch.size;
        self.max_timestamp = self.max_timestamp.max(batch.max_timestamp);
    }

    fn search(&mut self, source: &Source, path: &str, topic: Topic) -> Step<()> {
        let (from, size) = (self.position, source.size(path));
        let window = source.read(path, from..from + SIGNPOST_BYTES + AnyBatch::PEEK as u64)?;
        let length = window.len().min(SIGNPOST_BYTES as usize);
        let is_blank = window.iter().all(|byte| *byte == 0);
        let Some(start) = self.open.as_mut().map(|flaw| {
            flaw.kind = if is_blank { flaw.kind } else { FlawKind::Unreadable };
            flaw.range.start
        }) else {
            return Ok(());
        };
        for at in (0..if is_blank { 0 } else { length }).filter(|at| from + *at as u64 > start) {
            let position = from + at as u64;
            let claimed = AnyBatch::claimed_size(&window[at..])
                .ok()
                .filter(|claimed| *claimed <= MAX_BATCH_BYTES.min(size - position));
            let Some(claimed) = claimed.filter(|_| {
                self.wasted < MAX_WASTED_BYTES && self.flaws.len() < MAX_FLAWS && is_plausible(&window[at..])
            }) else {
                continue;
            };
            self.position = position;
            if let Ok(batch) = examine(source, path, position, topic)? {
                self.open = self.open.take().map(|flaw| Flaw {
                    why: if flaw.why == TORN { Error::Corrupt("the batch's length is wrong") } else { flaw.why },
                    ..flaw
                });
                self.close_flaw();
                self.take_in(batch);
                return Ok(());
            }
            self.wasted += claimed;
        }
        self.position = from + length as u64;
        Ok(())
    }

    fn next_entries(&mut self, source: &Source, path: &str, table: Table) -> Step<()> {
        let (size, step) = (source.size(path), table.entry_size());
        // Each starts one entry back, to compare with it.
        let from = self.position.saturating_sub(step);
        let window = source.read(path, from..self.position + 4096 * step)?;
        if self.open.is_some() && window.iter().all(|byte| *byte == 0) {
            self.position = from + window.len() as u64;
            return Ok(());
        }
        let mut entries = window.chunks(step as usize);
        let mut previous = if self.position > 0 { entries.next() } else { None };
        for entry in entries {
            let rising = if table == Table::TransactionIndex { 18..26 } else { 0..8 };
            let why = match previous {
                _ if entry.iter().all(|byte| *byte == 0) => None,
                _ if entry.len() < step as usize => Some("the file ends inside an entry"),
                _ if self.open.is_some() => Some("entries follow the zeros"),
                Some(previous) if previous[rising.clone()] >= entry[rising] => Some("the entries are out of order"),
                _ => {
                    self.records += 1;
                    self.position += step;
                    previous = Some(entry);
                    continue;
                }
            };
            let flaw = self.open.take().unwrap_or_else(|| self.flaw(0, FlawKind::Padding, TORN));
            self.position = if why.is_some() { size } else { self.position + entry.len() as u64 };
            self.open = Some(why.map_or(flaw.clone(), |why| Flaw {
                kind: FlawKind::Unreadable,
                why: Error::Corrupt(why),
                ..flaw
            }));
            if why.is_some() {
                break;
            }
        }
        Ok(())
    }
}

/// Runs of small numbers look like the start of a batch. A few more fields rule most of them out cheaply.
fn is_plausible(start: &[u8]) -> bool {
    let attributes_at = if start[AnyBatch::PEEK - 1] == 2 { 21 } else { 17 };
    let checksum = start.get(if attributes_at == 21 { 17..21 } else { 12..16 });
    checksum.is_none_or(|bytes| bytes[..3] != [0; 3]) && start.get(attributes_at).is_none_or(|bits| *bits < 16)
}
