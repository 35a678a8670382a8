//! The loops that `npm run bench` times: 128-byte records in 16 KiB batches.

use std::hint::black_box;

use logarium_log::{
    Batch, BatchBuilder, Checkpointed, Disk, Log, LogConfig, MemoryDisk, ProducerStamp, ReadLimit, Record,
};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Bench {
    batch: Vec<u8>,
    disk: MemoryDisk,
    log: Log,
}

#[wasm_bindgen]
impl Bench {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Result<Self, JsError> {
        let (mut batch, mut disk) = (BatchBuilder::default(), MemoryDisk::default());
        let record = Record { value: Some(&[b'x'; 128]), ..Record::default() };
        while batch.size_with(&record) <= 16 << 10 {
            batch.push(&record);
        }
        let log = Log::open(&mut disk, "bench-0", LogConfig::default(), Checkpointed::default(), 0)?;
        Ok(Self { batch: batch.build(ProducerStamp::NONE), disk, log })
    }

    /// The floor: each batch is checksummed and copied to memory of its own. Each loop returns its bytes.
    pub fn floor(&self, batches: u32) -> f64 {
        let copy = |_| (logarium_log::checksum::crc32c(black_box(&self.batch)), self.batch.clone());
        black_box((0..batches).map(copy).collect::<Vec<_>>()).len() as f64 * self.batch.len() as f64
    }

    pub fn append(&mut self, batches: u32) -> Result<f64, JsError> {
        for _ in 0..batches {
            self.log.append_as_leader(&mut self.disk, &self.batch, 0, 0)?;
        }
        Ok(self.disk.size(&self.log.active().path).unwrap_or(0) as f64)
    }

    pub fn read(&self) -> Result<f64, JsError> {
        let limit = ReadLimit { end_offset: self.log.end_offset(), max_bytes: 1 << 20, at_least_one_batch: true };
        let (mut offset, mut bytes) = (0, 0);
        while offset < limit.end_offset {
            for batch in Batch::all(&self.log.read(&self.disk, offset, limit)?) {
                let header = batch?.verified()?.header;
                offset = header.next_offset();
                bytes += header.size;
            }
        }
        Ok(bytes as f64)
    }
}
