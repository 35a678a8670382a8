//! What a partition remembers of each idempotent producer. Kafka's counterpart is `ProducerStateManager`.
//!
//! This state can be rebuilt from the log. The `.snapshot` files only spare reading the whole log.

use std::collections::VecDeque;

use bytes::BufMut;

use crate::batch::sequence_after;
use crate::codec::Reader;
use crate::collections::Map;
use crate::{BatchHeader, Error, Result};

/// This is why an idempotent producer may have at most five requests in flight.
const REMEMBERED_BATCHES: usize = 5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SeenBatch {
    last_sequence: i32,
    pub last_offset: i64,
    pub offset_delta: i32,
    pub timestamp: i64,
}

#[derive(Clone, Debug, Default)]
struct Producer {
    epoch: i16,
    batches: VecDeque<SeenBatch>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Producers(Map<i64, Producer>);

impl Producers {
    /// Admits a producer's next batch. For a retry, returns the batch that it repeats.
    pub fn check(&self, header: &BatchHeader) -> Result<Option<SeenBatch>> {
        let stamp = header.producer;
        // An unknown producer may start at any sequence, since its earlier state may have expired.
        let Some(known) = self.0.get(&stamp.id) else { return Ok(None) };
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
            expected = known.batches.back().map_or(0, |last| sequence_after(last.last_sequence, 1));
        }
        // A gap means that an earlier batch is missing. Accepting this batch would reorder the producer's records.
        if stamp.base_sequence == expected { Ok(None) } else { Err(Error::OutOfOrderSequence) }
    }

    pub fn note(&mut self, header: &BatchHeader) {
        let stamp = header.producer;
        if stamp.id < 0 {
            return;
        }
        let producer = self.0.entry(stamp.id).or_default();
        if producer.epoch != stamp.epoch {
            *producer = Producer { epoch: stamp.epoch, batches: VecDeque::new() };
        }
        if producer.batches.len() == REMEMBERED_BATCHES {
            producer.batches.pop_front();
        }
        producer.batches.push_back(SeenBatch {
            last_sequence: sequence_after(stamp.base_sequence, header.last_offset_delta),
            last_offset: header.last_offset(),
            offset_delta: header.last_offset_delta,
            timestamp: header.max_timestamp,
        });
    }

    pub fn is_last_batch(&self, header: &BatchHeader) -> bool {
        let last = self.0.get(&header.producer.id).and_then(|producer| producer.batches.back());
        last.is_some_and(|last| last.last_offset == header.last_offset())
    }

    /// The oldest of the timestamps of the producers' last batches.
    pub fn longest_idle_since(&self) -> Option<i64> {
        self.0.values().filter_map(|producer| Some(producer.batches.back()?.timestamp)).min()
    }

    pub fn forget_idle_since(&mut self, timestamp: i64) {
        self.0.retain(|_, producer| producer.batches.back().is_some_and(|last| last.timestamp > timestamp));
    }

    /// A snapshot keeps only each producer's last batch.
    pub fn to_snapshot(&self) -> Vec<u8> {
        let mut body = Vec::new();
        body.put_i32(self.0.len() as i32);
        for (id, producer) in &self.0 {
            let Some(last) = producer.batches.back() else { continue };
            body.put_i64(*id);
            body.put_i16(producer.epoch);
            body.put_i32(last.last_sequence);
            body.put_i64(last.last_offset);
            body.put_i32(last.offset_delta);
            body.put_i64(last.timestamp);
            body.put_i32(-1); // transaction coordinator epoch
            body.put_i64(-1); // first offset of an open transaction
        }
        [&1i16.to_be_bytes()[..], &crate::checksum::crc32c(&body).to_be_bytes(), &body].concat()
    }

    pub fn from_snapshot(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new(bytes);
        if reader.i16()? != 1 || reader.u32()? != crate::checksum::crc32c(&bytes[reader.position()..]) {
            return Err(Error::Corrupt("the producer snapshot is damaged"));
        }
        let mut producers = Map::new();
        for _ in 0..reader.i32()? {
            let id = reader.i64()?;
            let epoch = reader.i16()?;
            let last = SeenBatch {
                last_sequence: reader.i32()?,
                last_offset: reader.i64()?,
                offset_delta: reader.i32()?,
                timestamp: reader.i64()?,
            };
            let _transaction_state = reader.take(12)?;
            producers.insert(id, Producer { epoch, batches: [last].into() });
        }
        Ok(Self(producers))
    }
}
