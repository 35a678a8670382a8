//! Writing a batch: a new one, as a producer does, or a changed copy, as the cleaner does.
//! Kafka's counterpart is `MemoryRecordsBuilder`.

use crate::batch::{CODEC_MASK, CONTROL, DELETE_HORIZON, HEADER_SIZE, TRANSACTIONAL};
use crate::{Batch, BatchHeader, Compression, ProducerStamp, Record, Result};

#[derive(Clone, Debug)]
pub struct BatchBuilder {
    header: BatchHeader,
    /// Not compressed, until the batch is closed.
    records: Vec<u8>,
    /// Once `records` are compressed, their size before that.
    plain_size: Option<usize>,
}

impl Default for BatchBuilder {
    fn default() -> Self {
        let header = BatchHeader {
            base_offset: 0,
            size: HEADER_SIZE,
            leader_epoch: -1,
            crc: 0,
            attributes: 0,
            last_offset_delta: -1,
            base_timestamp: -1,
            max_timestamp: -1,
            producer: ProducerStamp::NONE,
            record_count: 0,
        };
        Self { header, records: Vec::new(), plain_size: None }
    }
}

impl BatchBuilder {
    /// For records that Kafka writes for itself, such as a change of Raft leader.
    pub fn control() -> Self {
        let mut builder = Self::default();
        builder.header.attributes = CONTROL;
        builder
    }

    /// An empty batch that stands where `original` does: the same offsets, producer, epoch and codec.
    pub(crate) fn like(original: &BatchHeader, delete_horizon: Option<i64>) -> Self {
        let attributes = original.attributes & !DELETE_HORIZON | delete_horizon.map_or(0, |_| DELETE_HORIZON);
        let base_timestamp = delete_horizon.unwrap_or(-1);
        Self { header: BatchHeader { attributes, base_timestamp, record_count: 0, ..*original }, ..Self::default() }
    }

    pub(crate) fn spanning(base_offset: i64, last_offset: i64, leader_epoch: i32) -> Self {
        let last_offset_delta = (last_offset - base_offset).clamp(0, i32::MAX.into()) as i32;
        Self::like(&BatchHeader { base_offset, last_offset_delta, leader_epoch, ..Self::default().header }, None)
    }

    pub fn compressed(mut self, codec: Compression) -> Self {
        self.header.attributes = self.header.attributes & !CODEC_MASK | codec as i16;
        self
    }

    pub fn count(&self) -> i32 {
        self.header.record_count
    }

    /// Before compression.
    pub fn size(&self) -> usize {
        HEADER_SIZE + self.plain_size.unwrap_or(self.records.len())
    }

    /// After compression, if it is closed.
    pub fn held_bytes(&self) -> usize {
        HEADER_SIZE + self.records.len()
    }

    /// It takes no more records, so it can be compressed and give up its spare room.
    pub fn close(&mut self) {
        let codec = self.header.compression().unwrap_or_default();
        if codec != Compression::None && self.plain_size.is_none() {
            let plain = std::mem::take(&mut self.records);
            codec.pack(&plain, &mut self.records);
            self.plain_size = Some(plain.len());
        }
        self.records.shrink_to_fit();
    }

    /// Of a batch that holds this record alone.
    pub fn size_of_one(record: &Record) -> usize {
        HEADER_SIZE + record.size(0, 0)
    }

    pub fn size_with(&self, record: &Record) -> usize {
        let timestamp_delta = if self.count() == 0 { 0 } else { record.timestamp - self.header.base_timestamp };
        self.size() + record.size(timestamp_delta, self.count().into())
    }

    /// The record's own offset is ignored: it takes the next place.
    pub fn push(&mut self, record: &Record) {
        self.header.last_offset_delta += 1;
        self.write(record, self.header.last_offset());
    }

    pub(crate) fn write(&mut self, record: &Record, offset: i64) {
        let header = &mut self.header;
        if header.record_count == 0 {
            header.base_timestamp = header.delete_horizon().unwrap_or(record.timestamp);
            header.max_timestamp = -1;
        }
        let timestamp_delta = record.timestamp.wrapping_sub(header.base_timestamp);
        record.write(&mut self.records, timestamp_delta, offset.wrapping_sub(header.base_offset));
        header.max_timestamp = header.max_timestamp.max(record.timestamp);
        header.record_count += 1;
    }

    /// The same records in batches of at most `limit` bytes before compression, or of the size that the largest record
    /// has alone, if that is more.
    pub fn split(&self, mut limit: usize) -> Result<Vec<Self>> {
        let bytes = self.finish();
        let whole = Batch { header: BatchHeader::read(&bytes)?, bytes: &bytes };
        whole.each_record(|record| {
            limit = limit.max(Self::size_of_one(&record));
            Ok(())
        })?;
        let empty = Self::default().compressed(self.header.compression()?);
        let (mut parts, mut part) = (Vec::new(), empty.clone());
        whole.each_record(|record| {
            if part.size_with(&record) > limit {
                parts.push(std::mem::replace(&mut part, empty.clone()));
            }
            part.push(&record);
            Ok(())
        })?;
        parts.push(part);
        Ok(parts)
    }

    /// The bytes that a producer sends.
    pub fn build(&self, producer: ProducerStamp) -> Vec<u8> {
        self.build_at(0, -1, producer)
    }

    /// The same, inside a transaction.
    pub fn build_transactional(&self, producer: ProducerStamp) -> Vec<u8> {
        self.seal(BatchHeader { attributes: self.header.attributes | TRANSACTIONAL, producer, ..self.header })
    }

    pub fn build_at(&self, base_offset: i64, leader_epoch: i32, producer: ProducerStamp) -> Vec<u8> {
        self.seal(BatchHeader { base_offset, leader_epoch, producer, ..self.header })
    }

    pub(crate) fn finish(&self) -> Vec<u8> {
        self.seal(self.header)
    }

    fn seal(&self, header: BatchHeader) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.held_bytes());
        bytes.resize(HEADER_SIZE, 0);
        match self.plain_size {
            Some(_) => bytes.extend_from_slice(&self.records),
            None => header.compression().unwrap_or_default().pack(&self.records, &mut bytes),
        }
        BatchHeader { size: bytes.len(), ..header }.seal(&mut bytes);
        bytes
    }
}
