//! What a survey notes of the transactions in one segment.
//!
//! A segment may hold millions. Most begin and end between two signposts, and can be found again by reading that
//! stretch. Only the others are kept.

use logarium_log::collections::{Map, Set};
use logarium_log::{Batch, BatchHeader, Marker, TransactionResult};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BatchPlace {
    pub position: u64,
    pub offset: i64,
}

/// As much of one transaction as lies in one segment.
#[derive(Clone, Debug)]
pub(super) struct TransactionPart {
    pub producer_id: i64,
    pub first: BatchPlace,
    /// This is its marker, if it has one. Other producers' batches may lie between the two.
    pub last: BatchPlace,
    pub records: i64,
    /// That of its latest batch of records.
    pub timestamp: i64,
    /// `None` without a marker.
    pub result: Option<TransactionResult>,
}

#[derive(Clone, Copy)]
pub(super) struct TransactionalBatch {
    header: BatchHeader,
    /// Only a marker has one.
    result: Option<TransactionResult>,
}

impl TransactionalBatch {
    /// A batch that the cleaner has emptied neither begins nor ends a transaction.
    pub fn of(batch: &Batch) -> Option<Self> {
        let header = batch.header;
        let result = Marker::read(batch).map(|marker| marker.result);
        let counts = header.is_transactional() && header.record_count > 0 && header.is_control() == result.is_some();
        counts.then_some(Self { header, result })
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct SurveyedTransactions {
    /// By producer id.
    pub open: Map<i64, TransactionPart>,
    /// Each producer's first, which may have begun in an earlier segment, and those that pass a signpost.
    ended: Vec<TransactionPart>,
    pub producers_with_marker: Set<i64>,
}

impl SurveyedTransactions {
    /// A transaction that ends here is kept if it has begun before the position `keep_before`.
    pub fn take_in(&mut self, batch: TransactionalBatch, position: u64, keep_before: u64) {
        let TransactionalBatch { header, result } = batch;
        let place = BatchPlace { position, offset: header.base_offset };
        let producer_id = header.producer.id;
        let part = self.open.entry(producer_id).or_insert(TransactionPart {
            producer_id,
            first: place,
            last: place,
            records: 0,
            timestamp: -1,
            result: None,
        });
        part.last = place;
        part.result = result;
        if result.is_none() {
            part.records += i64::from(header.record_count);
            part.timestamp = header.max_timestamp;
            return;
        }
        let is_first = !self.producers_with_marker.contains(&producer_id);
        self.producers_with_marker.insert(producer_id);
        self.ended.extend(self.open.remove(&producer_id).filter(|part| is_first || part.first.position < keep_before));
    }

    /// Those that are kept, in order.
    pub fn of_producer(&self, producer_id: i64) -> impl Iterator<Item = &TransactionPart> {
        self.ended.iter().filter(move |part| part.producer_id == producer_id).chain(self.open.get(&producer_id))
    }

    pub fn holding(&self, batch: &BatchHeader) -> Option<TransactionPart> {
        let holds = |part: &&TransactionPart| (part.first.offset..=part.last.offset).contains(&batch.base_offset);
        self.of_producer(batch.producer.id).find(holds).cloned()
    }
}
