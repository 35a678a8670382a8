//! The building blocks of Kafka's record schemas, for the records that brokers and controllers write for themselves.
//!
//! A *flexible* schema writes lengths as varints, plus one so that 0 is null, and ends each struct with tagged fields.

use bytes::BufMut;
use logarium_log::codec::{Reader, put_unsigned_varint};
use logarium_log::{Error, Result};
use uuid::Uuid;

use crate::NodeId;

pub(crate) struct Encoder {
    pub bytes: Vec<u8>,
    flexible: bool,
}

impl Encoder {
    pub fn classic() -> Self {
        Self { bytes: Vec::new(), flexible: false }
    }

    pub fn flexible() -> Self {
        Self { bytes: Vec::new(), flexible: true }
    }

    pub fn finish(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.put_slice(bytes);
        self
    }

    pub fn varint(&mut self, value: usize) -> &mut Self {
        put_unsigned_varint(&mut self.bytes, value as u64);
        self
    }

    pub fn i8(&mut self, value: i8) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    pub fn i16(&mut self, value: i16) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    pub fn i32(&mut self, value: i32) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    pub fn i64(&mut self, value: i64) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    pub fn uuid(&mut self, value: Uuid) -> &mut Self {
        self.raw(value.as_bytes())
    }

    pub fn nullable_string(&mut self, text: Option<&str>) -> &mut Self {
        let length = text.map(str::len);
        if self.flexible {
            self.varint(length.map_or(0, |length| length + 1));
        } else {
            self.i16(length.map_or(-1, |length| length as i16));
        }
        self.raw(text.unwrap_or_default().as_bytes())
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        self.nullable_string(Some(text))
    }

    pub fn count(&mut self, count: usize) -> &mut Self {
        if self.flexible { self.varint(count + 1) } else { self.i32(count as i32) }
    }

    pub fn blob(&mut self, bytes: &[u8]) -> &mut Self {
        self.count(bytes.len()).raw(bytes)
    }

    pub fn array<T>(&mut self, items: &[T], write: impl for<'e> Fn(&'e mut Self, &T) -> &'e mut Self) -> &mut Self {
        items.iter().fold(self.count(items.len()), write)
    }

    pub fn nodes(&mut self, ids: &[NodeId]) -> &mut Self {
        self.array(ids, |out, id| out.i32(id.0))
    }

    /// Ends a flexible struct. A field's tag is its place in `fields`, and those that are `None` are left out.
    pub fn tags(&mut self, fields: &[Option<Vec<u8>>]) -> &mut Self {
        self.varint(fields.iter().flatten().count());
        for (tag, field) in fields.iter().enumerate() {
            if let Some(bytes) = field {
                self.varint(tag).varint(bytes.len()).raw(bytes);
            }
        }
        self
    }
}

pub(crate) struct Decoder<'a> {
    pub reader: Reader<'a>,
    pub flexible: bool,
}

impl<'a> Decoder<'a> {
    pub fn classic(bytes: &'a [u8]) -> Self {
        Self { reader: Reader::new(bytes), flexible: false }
    }

    pub fn flexible(bytes: &'a [u8]) -> Self {
        Self { reader: Reader::new(bytes), flexible: true }
    }

    pub fn uuid(&mut self) -> Result<Uuid> {
        self.reader.array().map(Uuid::from_bytes)
    }

    fn count(&mut self) -> Result<i64> {
        Ok(if self.flexible {
            (self.reader.unsigned_varint()? as i64).wrapping_sub(1)
        } else {
            self.reader.i32()?.into()
        })
    }

    pub fn nullable_string(&mut self) -> Result<Option<String>> {
        let length = if self.flexible { self.count()? } else { self.reader.i16()?.into() };
        let text = self.reader.nullable(length)?.map(std::str::from_utf8).transpose();
        Ok(text.map_err(|_| Error::Corrupt("a string is not UTF-8"))?.map(String::from))
    }

    pub fn string(&mut self) -> Result<String> {
        self.nullable_string().map(Option::unwrap_or_default)
    }

    pub fn blob(&mut self) -> Result<&'a [u8]> {
        let length = self.count()?;
        self.reader.nullable(length).map(Option::unwrap_or_default)
    }

    /// Grows with the items that are really there, whatever the count claims.
    pub fn array<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| read(self)).collect()
    }

    pub fn nodes(&mut self) -> Result<Vec<NodeId>> {
        self.array(|from| from.reader.i32().map(NodeId))
    }

    pub fn tags(&mut self, mut read: impl FnMut(u64, &mut Decoder) -> Result<()>) -> Result<()> {
        for _ in 0..self.reader.unsigned_varint()? {
            let (tag, size) = (self.reader.unsigned_varint()?, self.reader.unsigned_varint()?);
            read(tag, &mut Decoder::flexible(self.reader.take(usize::try_from(size).unwrap_or(usize::MAX))?))?;
        }
        Ok(())
    }

    pub fn skip_tags(&mut self) -> Result<()> {
        self.tags(|_, _| Ok(()))
    }
}
