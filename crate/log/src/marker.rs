//! The control record that ends a transaction in one partition. Kafka's counterpart is `EndTransactionMarker`.
//!
//! A marker is a batch of its own, and takes an offset. Nothing in a transaction's own records changes when it ends.

use crate::codec::Reader;
use crate::{Batch, BatchBuilder, ProducerStamp, Record};

const VERSION: i16 = 0;

/// Each has the number of its control record's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransactionResult {
    Abort = 0,
    Commit = 1,
}

impl TransactionResult {
    /// From the flag that EndTxn and WriteTxnMarkers carry.
    pub fn from_committed(is_committed: bool) -> Self {
        if is_committed { Self::Commit } else { Self::Abort }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Abort => "abort",
            Self::Commit => "commit",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    pub producer_id: i64,
    pub producer_epoch: i16,
    pub result: TransactionResult,
    /// The leader epoch of the coordinator's partition. By it a leader refuses a coordinator that has been replaced.
    pub coordinator_epoch: i32,
}

impl Marker {
    /// `None` for any other batch, and for a marker's batch that the cleaner has emptied.
    pub fn read(batch: &Batch) -> Option<Self> {
        if !batch.header.is_marker() {
            return None;
        }
        let mut marker = None;
        let read = batch.each_record(|record| {
            let mut key = Reader::new(record.key.unwrap_or_default());
            let mut value = Reader::new(record.value.unwrap_or_default());
            let _versions = (key.i16()?, value.i16()?);
            let result = match key.i16()? {
                0 => TransactionResult::Abort,
                1 => TransactionResult::Commit,
                _ => return Ok(()),
            };
            let ProducerStamp { id: producer_id, epoch: producer_epoch, .. } = batch.header.producer;
            marker = Some(Self { producer_id, producer_epoch, result, coordinator_epoch: value.i32()? });
            Ok(())
        });
        read.ok().and(marker)
    }

    pub(crate) fn to_batch(self, timestamp: i64) -> Vec<u8> {
        let key = [VERSION.to_be_bytes(), (self.result as i16).to_be_bytes()].concat();
        let value = [&VERSION.to_be_bytes()[..], &self.coordinator_epoch.to_be_bytes()].concat();
        let mut batch = BatchBuilder::control();
        batch.push(&Record { timestamp, key: Some(&key), value: Some(&value), ..Record::default() });
        // A marker has no sequence number. The coordinator sends it, and not the producer.
        batch.build_transactional(ProducerStamp { id: self.producer_id, epoch: self.producer_epoch, base_sequence: -1 })
    }
}
