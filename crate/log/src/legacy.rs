//! The message formats from before Kafka 0.11, magic 0 and 1. They are only read. Kafka's counterpart is `LegacyRecord`.
//!
//! Each message has its own offset and its own CRC-32. A compressed message is a *wrapper*: its value unpacks to more
//! messages, and its offset is that of the last of them.

use crate::batch::{CODEC_MASK, LOG_APPEND_TIME, MAX_OFFSET, PREFIX_SIZE};
use crate::codec::Reader;
use crate::{Compression, Error, Record, Result};

/// The checksum covers everything from the magic byte on.
pub const MAGIC_AT: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Message<'a> {
    pub bytes: &'a [u8],
    pub offset: i64,
    pub crc: u32,
    pub magic: i8,
    pub attributes: i16,
    /// -1 under magic 0.
    pub timestamp: i64,
    key: Option<&'a [u8]>,
    value: Option<&'a [u8]>,
}

impl<'a> Message<'a> {
    /// The message at the start of `bytes`.
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut outer = Reader::new(bytes);
        let (offset, size) = (outer.i64()?, outer.u32()? as usize);
        let mut body = Reader::new(outer.take(size)?);
        let (crc, magic, attributes) = (body.u32()?, body.i8()?, body.i8()?.into());
        let timestamp = if magic == 1 { body.i64()? } else { -1 };
        let mut field = || body.i32().and_then(|length| body.nullable(length.into()));
        let (key, value) = (field()?, field()?);
        if body.remaining() > 0 || !(0..2).contains(&magic) || !(0..MAX_OFFSET).contains(&offset) {
            return Err(Error::Corrupt("the message does not follow its format"));
        }
        Ok(Self { bytes: &bytes[..PREFIX_SIZE + size], offset, crc, magic, attributes, timestamp, key, value })
    }

    pub fn computed_crc(&self) -> u32 {
        crate::checksum::crc32(&self.bytes[MAGIC_AT..])
    }

    /// The messages inside a wrapper, or `None` if it is not one.
    pub fn unpack(&self) -> Result<Option<Vec<u8>>> {
        let mut packed = self.value.unwrap_or_default().to_vec();
        match Compression::numbered(self.attributes & CODEC_MASK)? {
            Compression::None => return Ok(None),
            // Under magic 0, Kafka computed the frame header's checksum over the wrong bytes.
            Compression::Lz4 if self.magic == 0 && packed.len() > 6 => {
                packed[6] = (twox_hash::XxHash32::oneshot(0, &packed[4..6]) >> 8) as u8;
                Compression::Lz4.unpack(&packed)
            }
            codec => codec.unpack(&packed),
        }
        .map(Some)
    }

    /// What to add to the offsets of the messages inside. Under magic 1 they count from 0.
    pub fn inner_base(&self, inner: &[u8]) -> Result<i64> {
        let mut last = 0;
        each_message(inner, &mut |message| {
            last = message.offset;
            Ok(())
        })?;
        Ok(if self.magic == 0 { 0 } else { (self.offset - last).max(0) })
    }

    pub fn to_record(self) -> Record<'a> {
        Record { offset: self.offset, timestamp: self.timestamp, key: self.key, value: self.value, headers: Vec::new() }
    }

    pub fn each_record(&self, visit: &mut dyn FnMut(Record) -> Result<()>) -> Result<()> {
        if self.attributes & CODEC_MASK == 0 {
            return visit(self.to_record());
        }
        let inner = self.unpack()?.unwrap_or_default();
        let base = self.inner_base(&inner)?;
        each_message(&inner, &mut |message| {
            if message.computed_crc() != message.crc || message.attributes & CODEC_MASK != 0 {
                return Err(Error::Corrupt("a message inside a compressed one is damaged"));
            }
            let timestamp = if self.attributes & LOG_APPEND_TIME == 0 { message.timestamp } else { self.timestamp };
            visit(Record { offset: base + message.offset, timestamp, ..message.to_record() })
        })
    }
}

fn each_message(mut bytes: &[u8], visit: &mut dyn FnMut(Message) -> Result<()>) -> Result<()> {
    while !bytes.is_empty() {
        let message = Message::read(bytes)?;
        bytes = &bytes[message.bytes.len()..];
        visit(message)?;
    }
    Ok(())
}
