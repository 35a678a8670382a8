//! Kafka's primitive encodings: big-endian integers and varints.

use crate::{Error, Result};

const TOO_SHORT: Error = Error::Corrupt("the bytes end too early");

/// A cursor over bytes that may be damaged. It checks every claimed length and never panics.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
    length: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, length: bytes.len() }
    }

    pub fn position(&self) -> usize {
        self.length - self.rest.len()
    }

    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..length).ok_or(TOO_SHORT)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N)?);
        Ok(array)
    }

    pub fn i8(&mut self) -> Result<i8> {
        self.array().map(i8::from_be_bytes)
    }

    pub fn i16(&mut self) -> Result<i16> {
        self.array().map(i16::from_be_bytes)
    }

    pub fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn i64(&mut self) -> Result<i64> {
        self.array().map(i64::from_be_bytes)
    }

    /// Seven bits a byte, lowest first. The top bit says that more follow.
    #[inline]
    pub fn unsigned_varint(&mut self) -> Result<u64> {
        let value;
        // Nearly all of a record's take one byte or two.
        (value, self.rest) = match self.rest {
            [only @ ..0x80, rest @ ..] => (u64::from(*only), rest),
            [low, high @ ..0x80, rest @ ..] => (u64::from(low & 0x7f) | u64::from(*high) << 7, rest),
            _ => long_varint(self.rest)?,
        };
        Ok(value)
    }

    /// Zigzag maps 0, -1, 1, -2 … to 0, 1, 2, 3 …, so small negative numbers stay short.
    #[inline]
    pub fn varint(&mut self) -> Result<i64> {
        self.unsigned_varint().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// That many bytes, where a negative length stands for null.
    #[inline]
    pub fn nullable(&mut self, length: i64) -> Result<Option<&'a [u8]>> {
        if length < 0 { Ok(None) } else { self.take(usize::try_from(length).unwrap_or(usize::MAX)).map(Some) }
    }

    #[inline(always)]
    pub fn varint_bytes(&mut self) -> Result<Option<&'a [u8]>> {
        let length = self.varint()?;
        self.nullable(length)
    }
}

/// The value, and the bytes after it.
#[cold]
fn long_varint(bytes: &[u8]) -> Result<(u64, &[u8])> {
    let mut value = 0;
    for at in 0..10 {
        let byte = *bytes.get(at).ok_or(TOO_SHORT)?;
        value |= u64::from(byte & 0x7f) << (7 * at);
        if byte < 0x80 {
            return Ok((value, &bytes[at + 1..]));
        }
    }
    Err(Error::Corrupt("a varint does not end"))
}

#[inline]
pub fn put_unsigned_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

#[inline]
pub(crate) fn put_varint(out: &mut Vec<u8>, value: i64) {
    put_unsigned_varint(out, zigzag(value));
}

#[inline]
pub(crate) fn varint_size(value: i64) -> usize {
    match zigzag(value) {
        ..0x80 => 1,
        0x80..0x4000 => 2,
        long => long.ilog2() as usize / 7 + 1,
    }
}

#[inline]
pub(crate) fn put_varint_bytes(out: &mut Vec<u8>, bytes: Option<&[u8]>) {
    put_varint(out, bytes.map_or(-1, |bytes| bytes.len() as i64));
    if let Some(bytes) = bytes {
        out.extend_from_slice(bytes);
    }
}

#[inline]
pub(crate) fn varint_bytes_size(bytes: Option<&[u8]>) -> usize {
    bytes.map_or(1, |bytes| varint_size(bytes.len() as i64) + bytes.len())
}
