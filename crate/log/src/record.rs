//! One record inside a batch. Kafka's counterpart is `DefaultRecord`.
//!
//! Its offset and timestamp are stored as varint deltas from the batch's, so most take a byte.

use crate::codec::{Reader, put_varint, put_varint_bytes, varint_bytes_size, varint_size};
use crate::{BatchHeader, Error, Result};

/// A header takes two bytes in a file and sixteen times that in memory.
const MAX_HEADERS: usize = 1 << 16;

/// Headers are a list, not a map: order is kept and names may repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header<'a> {
    pub key: &'a [u8],
    pub value: Option<&'a [u8]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record<'a> {
    pub offset: i64,
    pub timestamp: i64,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    pub headers: Vec<Header<'a>>,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn read(reader: &mut Reader<'a>, batch: &BatchHeader) -> Result<Self> {
        let mut body = Reader::new(reader.varint_bytes()?.ok_or(Error::Corrupt("a record has a negative length"))?);
        body.i8()?; // attributes, unused
        let created = batch.base_timestamp.wrapping_add(body.varint()?);
        let offset = batch.base_offset.wrapping_add(body.varint()?);
        let (key, value) = (body.varint_bytes()?, body.varint_bytes()?);
        let headers = match (body.varint()?, body.remaining()) {
            (0, 0) => Vec::new(),
            (count, _) => read_headers(body, count)?,
        };
        let timestamp = if batch.has_log_append_time() { batch.max_timestamp } else { created };
        Ok(Self { offset, timestamp, key, value, headers })
    }

    #[inline]
    fn body_size(&self, timestamp_delta: i64, offset_delta: i64) -> usize {
        let headers = self.headers.iter().map(|h| varint_bytes_size(Some(h.key)) + varint_bytes_size(h.value));
        1 + varint_size(timestamp_delta)
            + varint_size(offset_delta)
            + varint_bytes_size(self.key)
            + varint_bytes_size(self.value)
            + varint_size(self.headers.len() as i64)
            + headers.sum::<usize>()
    }

    pub(crate) fn size(&self, timestamp_delta: i64, offset_delta: i64) -> usize {
        let body = self.body_size(timestamp_delta, offset_delta);
        varint_size(body as i64) + body
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>, timestamp_delta: i64, offset_delta: i64) {
        put_varint(out, self.body_size(timestamp_delta, offset_delta) as i64);
        out.push(0);
        put_varint(out, timestamp_delta);
        put_varint(out, offset_delta);
        put_varint_bytes(out, self.key);
        put_varint_bytes(out, self.value);
        put_varint(out, self.headers.len() as i64);
        for header in &self.headers {
            put_varint_bytes(out, Some(header.key));
            put_varint_bytes(out, header.value);
        }
    }
}

/// They end the record.
fn read_headers(mut body: Reader, count: i64) -> Result<Vec<Header>> {
    let mut headers = Vec::new();
    for _ in 0..count {
        if headers.len() == MAX_HEADERS {
            return Err(Error::InvalidRecord("a record has more than 65,536 headers, which is the limit"));
        }
        let key = body.varint_bytes()?.ok_or(Error::Corrupt("a header has no name"))?;
        headers.push(Header { key, value: body.varint_bytes()? });
    }
    if body.remaining() > 0 { Err(Error::Corrupt("a record is shorter than its length says")) } else { Ok(headers) }
}
