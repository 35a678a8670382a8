//! Transactions, as one partition knows them (KIP-98). It knows no transactional id and no other partition: only
//! producer ids, and the markers that end their runs of records.

use std::ops::Range;

use super::{Appended, Log};
use crate::{AbortedTransaction, Batch, BatchHeader, Disk, Marker, ProducerState, Result, UnstableTransaction};

impl Log {
    /// Below it, every transaction has been decided. A `read_committed` consumer reads no further, so one open
    /// transaction holds back all records after its first, whoever wrote them.
    pub fn last_stable_offset(&self) -> i64 {
        let oldest = self.producers.unstable.first();
        oldest.map_or(self.high_watermark, |oldest| oldest.first_offset.max(self.start_offset).min(self.high_watermark))
    }

    /// Oldest first.
    pub fn unstable_transactions(&self) -> &[UnstableTransaction] {
        &self.producers.unstable
    }

    pub fn producer(&self, id: i64) -> Option<&ProducerState> {
        self.producers.states.get(&id)
    }

    /// Each by its id.
    pub fn producers(&self) -> impl Iterator<Item = (&i64, &ProducerState)> {
        self.producers.states.iter()
    }

    /// Those that overlap `offsets`, in the order of their markers. A marker may lie many segments further on.
    pub fn aborted_transactions(&self, disk: &dyn Disk, offsets: Range<i64>) -> Vec<AbortedTransaction> {
        let mut found = Vec::new();
        for segment in &self.segments[self.segment_index(offsets.start)..] {
            if segment.txn_index().collect(disk, &offsets, &mut found) {
                break;
            }
        }
        found
    }

    /// Whether a batch of data belongs to a transaction that has no marker yet.
    pub fn is_in_open_transaction(&self, header: &BatchHeader) -> bool {
        let open_since = self.producer(header.producer.id).and_then(|producer| producer.open_since);
        header.is_transactional() && open_since.is_some_and(|first| first <= header.last_offset())
    }

    /// As the leader in `leader_epoch`. `bumps_epoch` says that the transaction is of version 2.
    pub fn append_marker(
        &mut self,
        disk: &mut dyn Disk,
        marker: Marker,
        bumps_epoch: bool,
        leader_epoch: i32,
        now: i64,
    ) -> Result<Appended> {
        self.producers.check_marker(marker, bumps_epoch)?;
        let bytes = marker.to_batch(now);
        self.append_with_next_offsets(disk, BatchHeader::read(&bytes)?, bytes, leader_epoch, now.into())
    }

    /// For each batch that the active segment has just been given.
    pub(super) fn note_producer(&mut self, disk: &mut dyn Disk, batch: &Batch) -> Result<()> {
        let Some(marker) = Marker::read(batch) else {
            self.producers.note(&batch.header);
            return Ok(());
        };
        match self.producers.note_marker(&batch.header, marker) {
            Some(aborted) => self.active().txn_index().append(disk, aborted),
            None => Ok(()),
        }
    }
}
