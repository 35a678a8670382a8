//! A batch in any of Kafka's three formats, for reading files that other brokers wrote.
//! All three start with an offset and a length, and have the magic byte in the same place.

use crate::batch::{HEADER_SIZE, MAX_OFFSET, PREFIX_SIZE};
use crate::codec::Reader;
use crate::legacy::{MAGIC_AT, Message};
use crate::{Batch, BatchBuilder, BatchHeader, Error, ProducerStamp, Record, Result};

/// Far beyond any that a cluster here hands out. Added to a real id, it leaves that id's digits readable.
const FIRST_FOREIGN_PRODUCER_ID: i64 = 1_000_000_000_000;

#[derive(Clone, Copy, Debug)]
pub enum AnyBatch<'a> {
    Current(Batch<'a>),
    Legacy(Message<'a>),
}

impl<'a> AnyBatch<'a> {
    /// How many bytes `claimed_size` needs.
    pub const PEEK: usize = MAGIC_AT + 1;

    /// The size of the batch that starts here, if these bytes could start one.
    pub fn claimed_size(start: &[u8]) -> Result<u64> {
        let mut reader = Reader::new(start);
        let (offset, length, _, magic) = (reader.i64()?, reader.i32()?, reader.i32()?, reader.i8()?);
        let least = *[14, 22, HEADER_SIZE - PREFIX_SIZE]
            .get(magic as usize)
            .ok_or(Error::Corrupt("the magic byte is not 0, 1 or 2"))?;
        if length < least as i32 {
            return Err(Error::Corrupt("the batch claims to be shorter than its own header"));
        }
        if !(0..MAX_OFFSET).contains(&offset) {
            return Err(Error::Corrupt("the batch's offsets are impossible"));
        }
        Ok(PREFIX_SIZE as u64 + length as u64)
    }

    /// `bytes` is exactly one batch.
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        if Self::claimed_size(bytes)? != bytes.len() as u64 {
            return Err(Error::Corrupt("the batch is incomplete"));
        }
        match bytes[MAGIC_AT] {
            2 => BatchHeader::read(bytes).map(|header| Self::Current(Batch { header, bytes })),
            _ => Message::read(bytes).map(Self::Legacy),
        }
    }

    pub fn has_valid_checksum(&self) -> bool {
        match self {
            Self::Current(batch) => batch.computed_crc() == batch.header.crc,
            Self::Legacy(message) => message.computed_crc() == message.crc,
        }
    }

    pub fn last_offset(&self) -> i64 {
        match self {
            Self::Current(batch) => batch.header.last_offset(),
            Self::Legacy(message) => message.offset,
        }
    }

    pub fn max_timestamp(&self) -> i64 {
        match self {
            Self::Current(batch) => batch.header.max_timestamp,
            Self::Legacy(message) => message.timestamp,
        }
    }

    pub fn is_control(&self) -> bool {
        matches!(self, Self::Current(batch) if batch.header.is_control())
    }

    pub fn each_record(&self, visit: &mut dyn FnMut(Record) -> Result<()>) -> Result<()> {
        let batch = match self {
            Self::Current(batch) => batch,
            Self::Legacy(message) => return message.each_record(visit),
        };
        let (header, mut count) = (batch.header, 0);
        batch.each_record(|record| {
            count += 1;
            match (header.base_offset..header.next_offset()).contains(&record.offset) {
                true => visit(record),
                false => Err(Error::Corrupt("a record's offset lies outside its batch")),
            }
        })?;
        if count == header.record_count { Ok(()) } else { Err(Error::Corrupt("the batch's record count is wrong")) }
    }

    /// The same records at the same offsets, as a leader in `epoch` would hold them. Another cluster's producer ids
    /// would clash with this one's, so they are left out. A transaction needs its own, which is moved out of the way.
    pub fn adopted(&self, epoch: i32) -> Result<Vec<u8>> {
        if let Self::Current(Batch { header, bytes }) = self {
            let id = FIRST_FOREIGN_PRODUCER_ID + header.producer.id.rem_euclid(FIRST_FOREIGN_PRODUCER_ID);
            let producer =
                if header.is_transactional() { ProducerStamp { id, ..header.producer } } else { ProducerStamp::NONE };
            let mut bytes = bytes.to_vec();
            BatchHeader { leader_epoch: epoch, producer, ..*header }.seal(&mut bytes);
            return Ok(bytes);
        }
        let mut copy: Option<BatchBuilder> = None;
        self.each_record(&mut |record| {
            let builder = copy.get_or_insert_with(|| BatchBuilder::spanning(record.offset, self.last_offset(), epoch));
            builder.write(&record, record.offset);
            Ok(())
        })?;
        Ok(copy.map(|copy| copy.finish()).unwrap_or_default())
    }
}
