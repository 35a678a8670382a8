//! A segment's `.txnindex`: the transactions whose abort marker is in that segment. Kafka's counterpart is
//! `TransactionIndex`.
//!
//! Aborted records stay in the log, and look like any others. A `read_committed` fetch comes with the entries that
//! overlap it, and the consumer drops those records itself. A segment with no abort marker has no such file.

use std::ops::Range;

use bytes::{Buf, BufMut};

use crate::{BatchHeader, Disk, Result};

const VERSION: i16 = 0;
const ENTRY_SIZE: usize = 34;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AbortedTransaction {
    pub producer_id: i64,
    pub first_offset: i64,
    /// That of its marker.
    pub last_offset: i64,
    /// No transaction that began below this offset was still open after the abort. A search can stop there.
    pub last_stable_offset: i64,
}

impl AbortedTransaction {
    fn read(mut bytes: &[u8]) -> Self {
        let _version = bytes.get_i16();
        Self {
            producer_id: bytes.get_i64(),
            first_offset: bytes.get_i64(),
            last_offset: bytes.get_i64(),
            last_stable_offset: bytes.get_i64(),
        }
    }

    fn write(self, out: &mut Vec<u8>) {
        out.put_i16(VERSION);
        out.put_i64(self.producer_id);
        out.put_i64(self.first_offset);
        out.put_i64(self.last_offset);
        out.put_i64(self.last_stable_offset);
    }
}

pub(crate) struct TxnIndex {
    pub path: String,
}

impl TxnIndex {
    pub fn append(&self, disk: &mut dyn Disk, aborted: AbortedTransaction) -> Result<()> {
        let mut bytes = Vec::with_capacity(ENTRY_SIZE);
        aborted.write(&mut bytes);
        disk.append(&self.path, &bytes)
    }

    fn entry(&self, disk: &dyn Disk, slot: u64) -> Option<AbortedTransaction> {
        let position = slot * ENTRY_SIZE as u64;
        let file = disk.file(&self.path).filter(|file| position + ENTRY_SIZE as u64 <= file.size())?;
        Some(AbortedTransaction::read(&file.array::<ENTRY_SIZE>(position)))
    }

    /// The slot of the first entry whose marker is at or after `offset`. Entries are in the order of their markers.
    fn first_slot_from(&self, disk: &dyn Disk, offset: i64) -> u64 {
        let mut slots = 0..disk.size(&self.path).unwrap_or(0) / ENTRY_SIZE as u64;
        while !slots.is_empty() {
            let middle = slots.start.midpoint(slots.end);
            if self.entry(disk, middle).is_some_and(|entry| entry.last_offset < offset) {
                slots.start = middle + 1;
            } else {
                slots.end = middle;
            }
        }
        slots.start
    }

    /// Adds the entries that overlap `offsets`. Returns whether later segments can have no more of them.
    pub fn collect(&self, disk: &dyn Disk, offsets: &Range<i64>, found: &mut Vec<AbortedTransaction>) -> bool {
        for entry in (self.first_slot_from(disk, offsets.start)..).map_while(|slot| self.entry(disk, slot)) {
            if entry.first_offset < offsets.end {
                found.push(entry);
            }
            if entry.last_stable_offset >= offsets.end {
                return true;
            }
        }
        false
    }

    /// Drops the entries whose marker is at or after `offset`.
    pub fn truncate_to(&self, disk: &mut dyn Disk, offset: i64) {
        disk.truncate(&self.path, self.first_slot_from(disk, offset) * ENTRY_SIZE as u64);
    }
}

/// Aborted transactions, arranged for asking about one batch after another.
#[derive(Default)]
pub struct AbortedSet(crate::collections::Map<i64, Vec<AbortedTransaction>>);

impl AbortedSet {
    /// `in_log_order` is as [`crate::Log::aborted_transactions`] gives them.
    pub fn new(in_log_order: Vec<AbortedTransaction>) -> Self {
        let mut set = Self::default();
        for aborted in in_log_order {
            set.0.entry(aborted.producer_id).or_default().push(aborted);
        }
        set
    }

    /// The aborted transaction that a batch belongs to, or that a marker ends.
    pub fn find(&self, header: &BatchHeader) -> Option<AbortedTransaction> {
        let of_producer = self.0.get(&header.producer.id).filter(|_| header.is_transactional())?;
        let next = of_producer.get(of_producer.partition_point(|aborted| aborted.last_offset < header.base_offset))?;
        (next.first_offset <= header.last_offset()).then_some(*next)
    }
}
