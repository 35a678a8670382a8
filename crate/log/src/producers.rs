//! What a partition remembers of each idempotent producer, and of its open transaction. Kafka's counterpart is
//! `ProducerStateManager`.
//!
//! This state can be rebuilt from the log. The `.snapshot` files only spare reading the whole log.

use std::collections::VecDeque;

use bytes::BufMut;

use crate::batch::sequence_after;
use crate::codec::Reader;
use crate::collections::{Map, sorted_by};
use crate::{AbortedTransaction, BatchHeader, Error, Marker, Result, TransactionResult};

/// This is why an idempotent producer may have at most five requests in flight.
const REMEMBERED_BATCHES: usize = 5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SeenBatch {
    last_sequence: i32,
    pub last_offset: i64,
    pub offset_delta: i32,
    pub timestamp: i64,
}

impl SeenBatch {
    /// What a snapshot has for a producer that has only a marker in its epoch.
    const NONE: Self = Self { last_sequence: -1, last_offset: -1, offset_delta: 0, timestamp: -1 };
}

#[derive(Clone, Debug)]
pub struct ProducerState {
    pub epoch: i16,
    /// That of its latest marker, or -1.
    pub coordinator_epoch: i32,
    /// That of its latest batch or marker.
    pub last_timestamp: i64,
    /// The first offset of its open transaction.
    pub open_since: Option<i64>,
    /// Those of its current epoch.
    batches: VecDeque<SeenBatch>,
}

impl ProducerState {
    pub fn last_sequence(&self) -> Option<i32> {
        self.batches.back().map(|last| last.last_sequence)
    }
}

/// A transaction that holds the last stable offset back: it has no marker yet, or its marker is not committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnstableTransaction {
    pub producer_id: i64,
    pub first_offset: i64,
    pub marker_offset: Option<i64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Producers {
    pub states: Map<i64, ProducerState>,
    /// In the order of their first offsets.
    pub unstable: Vec<UnstableTransaction>,
}

impl Producers {
    /// Admits a producer's next batch. For a retry, returns the batch that it repeats.
    pub fn check(&self, header: &BatchHeader) -> Result<Option<SeenBatch>> {
        let stamp = header.producer;
        // An unknown producer may start at any sequence, since its earlier state may have expired.
        let Some(known) = self.states.get(&stamp.id) else { return Ok(None) };
        // A newer epoch fences the older, and starts again at sequence 0.
        if stamp.epoch < known.epoch {
            return Err(Error::InvalidProducerEpoch);
        }
        let mut expected = 0;
        if stamp.epoch == known.epoch {
            let last_sequence = sequence_after(stamp.base_sequence, header.last_offset_delta);
            let is_same_batch = |seen: &&SeenBatch| {
                seen.last_sequence == last_sequence && seen.offset_delta == header.last_offset_delta
            };
            if let Some(seen) = known.batches.iter().find(is_same_batch) {
                return Ok(Some(*seen));
            }
            expected = known.last_sequence().map_or(0, |last| sequence_after(last, 1));
        }
        // A gap means that an earlier batch is missing. Accepting this batch would reorder the producer's records.
        if stamp.base_sequence != expected {
            return Err(Error::OutOfOrderSequence);
        }
        // A consumer takes all of a producer's records up to its next marker for one transaction.
        if known.open_since.is_some() && !header.is_transactional() {
            return Err(Error::InvalidTransactionState);
        }
        Ok(None)
    }

    /// `bumps_epoch` says that the marker ends a transaction of version 2.
    pub fn check_marker(&self, marker: Marker, bumps_epoch: bool) -> Result<()> {
        let Some(known) = self.states.get(&marker.producer_id) else { return Ok(()) };
        // Such a marker has a higher epoch than the records that it ends. One with the epoch of the open transaction
        // is a late copy of the marker before, and would end the wrong transaction (KIP-1228).
        let is_late_copy =
            bumps_epoch && marker.producer_epoch == known.epoch && known.open_since.is_some() && known.epoch < i16::MAX;
        if marker.producer_epoch < known.epoch || is_late_copy {
            return Err(Error::InvalidProducerEpoch);
        }
        if marker.coordinator_epoch < known.coordinator_epoch { Err(Error::CoordinatorFenced) } else { Ok(()) }
    }

    /// The state of a batch's producer, brought to that batch's epoch and time.
    fn advance(&mut self, header: &BatchHeader) -> &mut ProducerState {
        let epoch = header.producer.epoch;
        let producer = self.states.entry(header.producer.id).or_insert_with(|| ProducerState {
            epoch,
            coordinator_epoch: -1,
            last_timestamp: -1,
            open_since: None,
            batches: VecDeque::new(),
        });
        if producer.epoch != epoch {
            producer.epoch = epoch;
            producer.batches.clear();
        }
        producer.last_timestamp = header.max_timestamp;
        producer
    }

    /// For a batch of data.
    pub fn note(&mut self, header: &BatchHeader) {
        let stamp = header.producer;
        if stamp.id < 0 || header.is_control() {
            return;
        }
        let producer = self.advance(header);
        if producer.batches.len() == REMEMBERED_BATCHES {
            producer.batches.pop_front();
        }
        producer.batches.push_back(SeenBatch {
            last_sequence: sequence_after(stamp.base_sequence, header.last_offset_delta),
            last_offset: header.last_offset(),
            offset_delta: header.last_offset_delta,
            timestamp: header.max_timestamp,
        });
        // Nothing marks the start of a transaction. It begins with the producer's first batch after a marker.
        if header.is_transactional() && producer.open_since.is_none() {
            let first_offset = header.base_offset;
            producer.open_since = Some(first_offset);
            self.unstable.push(UnstableTransaction { producer_id: stamp.id, first_offset, marker_offset: None });
        }
    }

    /// Returns the entry for the `.txnindex`, if the marker aborts any records.
    pub fn note_marker(&mut self, header: &BatchHeader, marker: Marker) -> Option<AbortedTransaction> {
        let producer = self.advance(header);
        producer.coordinator_epoch = marker.coordinator_epoch;
        let first_offset = producer.open_since.take()?;
        let last_offset = header.base_offset;
        let ended = self.unstable.iter_mut().rfind(|unstable| unstable.producer_id == marker.producer_id)?;
        ended.marker_offset = Some(last_offset);
        if marker.result == TransactionResult::Commit {
            return None;
        }
        let oldest_open = self.unstable.iter().find(|unstable| unstable.marker_offset.is_none());
        let last_stable_offset = oldest_open.map_or(last_offset + 1, |open| open.first_offset);
        Some(AbortedTransaction { producer_id: marker.producer_id, first_offset, last_offset, last_stable_offset })
    }

    /// Until its marker is committed, a transaction might lose that marker to a new leader.
    pub fn on_high_watermark(&mut self, high_watermark: i64) {
        self.unstable.retain(|unstable| unstable.marker_offset.is_none_or(|marker| marker >= high_watermark));
    }

    /// Whether this batch is all that the log has to say of its producer's epoch and sequence number.
    pub fn is_last_batch(&self, header: &BatchHeader) -> bool {
        self.states.get(&header.producer.id).is_some_and(|producer| match producer.batches.back() {
            Some(last) => last.last_offset == header.last_offset(),
            None => header.is_control() && header.producer.epoch == producer.epoch,
        })
    }

    /// The oldest of the timestamps of the producers that may expire.
    pub fn longest_idle_since(&self) -> Option<i64> {
        let without_transaction = self.states.values().filter(|producer| producer.open_since.is_none());
        without_transaction.map(|producer| producer.last_timestamp).min()
    }

    /// A producer with an open transaction is never forgotten.
    pub fn forget_idle_since(&mut self, timestamp: i64) {
        self.states.retain(|_, producer| producer.open_since.is_some() || producer.last_timestamp > timestamp);
    }

    /// A snapshot keeps only each producer's last batch.
    pub fn to_snapshot(&self) -> Vec<u8> {
        let mut body = Vec::new();
        body.put_i32(self.states.len() as i32);
        for (id, producer) in &self.states {
            let last = producer.batches.back().unwrap_or(&SeenBatch::NONE);
            body.put_i64(*id);
            body.put_i16(producer.epoch);
            body.put_i32(last.last_sequence);
            body.put_i64(last.last_offset);
            body.put_i32(last.offset_delta);
            body.put_i64(producer.last_timestamp);
            body.put_i32(producer.coordinator_epoch);
            body.put_i64(producer.open_since.unwrap_or(-1));
        }
        [&1i16.to_be_bytes()[..], &crate::checksum::crc32c(&body).to_be_bytes(), &body].concat()
    }

    pub fn from_snapshot(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new(bytes);
        if reader.i16()? != 1 || reader.u32()? != crate::checksum::crc32c(&bytes[reader.position()..]) {
            return Err(Error::Corrupt("the producer snapshot is damaged"));
        }
        let mut states = Map::new();
        let mut open = Vec::new();
        for _ in 0..reader.i32()? {
            let producer_id = reader.i64()?;
            let epoch = reader.i16()?;
            let last = SeenBatch {
                last_sequence: reader.i32()?,
                last_offset: reader.i64()?,
                offset_delta: reader.i32()?,
                timestamp: reader.i64()?,
            };
            let producer = ProducerState {
                epoch,
                coordinator_epoch: reader.i32()?,
                last_timestamp: last.timestamp,
                open_since: Some(reader.i64()?).filter(|offset| *offset >= 0),
                batches: (last.last_offset >= 0).then_some(last).into_iter().collect(),
            };
            if let Some(first_offset) = producer.open_since {
                open.push(UnstableTransaction { producer_id, first_offset, marker_offset: None });
            }
            states.insert(producer_id, producer);
        }
        Ok(Self { states, unstable: sorted_by(open, |open| open.first_offset) })
    }
}
