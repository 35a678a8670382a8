//! The record batch, magic 2: the unit that is sent, stored, replicated and checksummed.
//! Kafka's counterpart is `DefaultRecordBatch`.
//!
//! The checksum covers everything from the attributes on. It leaves out the base offset and the leader epoch, so a
//! broker can stamp those without computing it again.

use std::borrow::Cow;

use bytes::BufMut;

use crate::codec::Reader;
use crate::{Compression, Error, Record, Result};

pub const HEADER_SIZE: usize = 61;
/// The base offset and the length, which the length does not count.
pub(crate) const PREFIX_SIZE: usize = 12;
pub const CHECKSUMMED_FROM: usize = 21;
const MAGIC: i8 = 2;
/// Beyond any real log, and small enough to be exact as a JavaScript number.
pub const MAX_OFFSET: i64 = 1 << 52;

pub const CODEC_MASK: i16 = 0x07;
pub const LOG_APPEND_TIME: i16 = 0x08;
pub const TRANSACTIONAL: i16 = 0x10;
pub const CONTROL: i16 = 0x20;
pub const DELETE_HORIZON: i16 = 0x40;

/// The producer of a batch, and the batch's first sequence number. A broker recognises a retry by these fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProducerStamp {
    pub id: i64,
    pub epoch: i16,
    pub base_sequence: i32,
}

impl ProducerStamp {
    pub const NONE: Self = Self { id: -1, epoch: -1, base_sequence: -1 };
}

/// Sequence numbers wrap round to 0 after the greatest i32.
pub fn sequence_after(sequence: i32, records: i32) -> i32 {
    sequence.wrapping_add(records) & i32::MAX
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchHeader {
    pub base_offset: i64,
    /// The bytes of the whole batch, header included.
    pub size: usize,
    pub leader_epoch: i32,
    pub crc: u32,
    pub attributes: i16,
    pub last_offset_delta: i32,
    pub base_timestamp: i64,
    pub max_timestamp: i64,
    pub producer: ProducerStamp,
    pub record_count: i32,
}

impl BatchHeader {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new(bytes);
        let base_offset = reader.i64()?;
        let length = reader.i32()?;
        let leader_epoch = reader.i32()?;
        if reader.i8()? != MAGIC {
            return Err(Error::Corrupt("the magic byte is not 2"));
        }
        let header = Self {
            base_offset,
            size: PREFIX_SIZE + usize::try_from(length).unwrap_or(0),
            leader_epoch,
            crc: reader.u32()?,
            attributes: reader.i16()?,
            last_offset_delta: reader.i32()?,
            base_timestamp: reader.i64()?,
            max_timestamp: reader.i64()?,
            producer: ProducerStamp { id: reader.i64()?, epoch: reader.i16()?, base_sequence: reader.i32()? },
            record_count: reader.i32()?,
        };
        if header.size < HEADER_SIZE {
            return Err(Error::Corrupt("the batch claims to be shorter than its own header"));
        }
        if !(0..MAX_OFFSET).contains(&base_offset) || header.last_offset_delta < 0 {
            return Err(Error::Corrupt("the batch's offsets are impossible"));
        }
        Ok(header)
    }

    /// Overwrites the start of a batch.
    pub(crate) fn write(&self, mut out: &mut [u8]) {
        out.put_i64(self.base_offset);
        out.put_i32((self.size - PREFIX_SIZE) as i32);
        out.put_i32(self.leader_epoch);
        out.put_i8(MAGIC);
        out.put_u32(self.crc);
        out.put_i16(self.attributes);
        out.put_i32(self.last_offset_delta);
        out.put_i64(self.base_timestamp);
        out.put_i64(self.max_timestamp);
        out.put_i64(self.producer.id);
        out.put_i16(self.producer.epoch);
        out.put_i32(self.producer.base_sequence);
        out.put_i32(self.record_count);
    }

    /// Like `write`, after a change to something that the checksum covers.
    pub(crate) fn seal(&mut self, batch: &mut [u8]) {
        self.write(batch);
        self.crc = crate::checksum::crc32c(&batch[CHECKSUMMED_FROM..]);
        self.write(batch);
    }

    pub fn last_offset(&self) -> i64 {
        self.base_offset + i64::from(self.last_offset_delta)
    }

    pub fn next_offset(&self) -> i64 {
        self.last_offset() + 1
    }

    pub fn has_log_append_time(&self) -> bool {
        self.attributes & LOG_APPEND_TIME != 0
    }

    pub fn compression(&self) -> Result<Compression> {
        Compression::numbered(self.attributes & CODEC_MASK)
    }

    /// From when the cleaner may drop the batch's tombstones. The horizon takes the place of the base timestamp.
    pub fn delete_horizon(&self) -> Option<i64> {
        (self.attributes & DELETE_HORIZON != 0).then_some(self.base_timestamp)
    }

    pub fn is_control(&self) -> bool {
        self.attributes & CONTROL != 0
    }

    /// It holds records of a transaction, or the marker that ends one.
    pub fn is_transactional(&self) -> bool {
        self.attributes & TRANSACTIONAL != 0 && self.producer.id >= 0
    }

    /// The metadata log has control batches too, but those belong to no transaction.
    pub fn is_marker(&self) -> bool {
        self.is_control() && self.is_transactional()
    }
}

/// A whole batch, borrowed from a file or a message.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub header: BatchHeader,
    pub bytes: &'a [u8],
}

impl<'a> Batch<'a> {
    /// The whole batches at the start of `bytes`, ending after the first error. A fetch may be cut anywhere, so part
    /// of a batch at the end is no error.
    pub fn all(mut bytes: &'a [u8]) -> impl Iterator<Item = Result<Self>> {
        std::iter::from_fn(move || {
            let rest = std::mem::take(&mut bytes);
            match BatchHeader::read(rest.get(..HEADER_SIZE)?) {
                Ok(header) => {
                    let (batch, after) = rest.split_at_checked(header.size)?;
                    bytes = after;
                    Some(Ok(Self { header, bytes: batch }))
                }
                Err(error) => Some(Err(error)),
            }
        })
    }

    pub fn computed_crc(&self) -> u32 {
        crate::checksum::crc32c(&self.bytes[CHECKSUMMED_FROM..])
    }

    pub fn verified(self) -> Result<Self> {
        if self.computed_crc() == self.header.crc { Ok(self) } else { Err(Error::Corrupt("the checksum is wrong")) }
    }

    /// The bytes of its records, decompressed if need be.
    pub fn unpack(&self) -> Result<Cow<'a, [u8]>> {
        let stored = &self.bytes[HEADER_SIZE..];
        match self.header.compression()? {
            Compression::None => Ok(Cow::Borrowed(stored)),
            codec => codec.unpack(stored).map(Cow::Owned),
        }
    }

    /// Hands over its records in order, up to the first that cannot be read.
    pub fn each_record(&self, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        // Through `dyn`, all callers share one copy of the loop.
        self.each_record_inlined(&mut visit as &mut dyn FnMut(Record) -> Result<()>)
    }

    /// The same, for the callers that every record passes.
    #[inline]
    pub fn each_record_inlined(&self, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let plain = self.unpack()?;
        let mut reader = Reader::new(&plain);
        while reader.remaining() > 0 {
            visit(Record::read(&mut reader, &self.header)?)?;
        }
        Ok(())
    }
}
