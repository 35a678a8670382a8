//! Writing a batch: a new one, as a producer does, or a changed copy, as the cleaner does.
//! Kafka's counterpart is `MemoryRecordsBuilder`.

use crate::batch::{CODEC_MASK, CONTROL, DELETE_HORIZON, HEADER_SIZE};
use crate::{Batch, BatchHeader, Compression, ProducerStamp, Record, Result};

#[derive(Clone, Debug)]
pub struct BatchBuilder {
    header: BatchHeader,
    /// Not compressed yet.
    records: Vec<u8>,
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
        Self { header, records: Vec::new() }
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
        Self { header: BatchHeader { attributes, base_timestamp, record_count: 0, ..*original }, records: Vec::new() }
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
        HEADER_SIZE + self.records.len()
    }

    pub fn shrink_to_fit(&mut self) {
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

    /// The first `count` records, and the rest.
    pub fn split(&self, count: i32) -> Result<[Self; 2]> {
        let plain = self.clone().compressed(Compression::None).finish();
        let codec = self.header.compression()?;
        let mut halves = [(); 2].map(|()| Self::default().compressed(codec));
        Batch { header: BatchHeader::read(&plain)?, bytes: &plain }.each_record(|record| {
            halves[usize::from(record.offset >= count.into())].push(&record);
            Ok(())
        })?;
        Ok(halves)
    }

    /// The bytes that a producer sends.
    pub fn build(&self, producer: ProducerStamp) -> Vec<u8> {
        self.build_at(0, -1, producer)
    }

    pub fn build_at(&self, base_offset: i64, leader_epoch: i32, producer: ProducerStamp) -> Vec<u8> {
        self.seal(BatchHeader { base_offset, leader_epoch, producer, ..self.header })
    }

    pub(crate) fn finish(&self) -> Vec<u8> {
        self.seal(self.header)
    }

    fn seal(&self, header: BatchHeader) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.size());
        bytes.resize(HEADER_SIZE, 0);
        header.compression().unwrap_or_default().pack(&self.records, &mut bytes);
        BatchHeader { size: bytes.len(), ..header }.seal(&mut bytes);
        bytes
    }
}
