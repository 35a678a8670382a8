//! A walk that holds a frame to its request's layout before the decoder sees it.
//!
//! The decoder reserves memory for whatever length an array claims, so four bytes could end the process. The walk
//! allocates nothing, and passes only a frame that really holds all that it claims.

use logarium_log::layout::{self, Field, Type};

/// In one request, over all its arrays. Each costs far more memory than it has bytes.
const MAX_ELEMENTS: usize = 10_000;
/// Kafka's limit is 32,767. A member's id is made from one of these, and must stay within that too.
pub(crate) const MAX_STRING_BYTES: usize = 32_000;

/// Each step gives `None` if the frame does not fit.
pub(crate) struct Walk<'a> {
    pub rest: &'a [u8],
    pub version: i16,
    /// Lengths are varints, and each struct ends with tagged fields.
    pub is_flexible: bool,
    pub takes_tags: bool,
    pub elements: usize,
}

impl Walk<'_> {
    pub fn take(&mut self, length: usize) -> Option<&[u8]> {
        self.rest.split_off(..length)
    }

    fn varint(&mut self) -> Option<usize> {
        let mut value = 0;
        // Four bytes hold more than any frame has.
        for shift in [0, 7, 14, 21] {
            let byte = self.take(1)?[0];
            value |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    /// A null counts as empty.
    pub fn classic_length(&mut self, size: usize) -> Option<usize> {
        let bytes = self.take(size)?;
        let is_null = bytes.iter().all(|byte| *byte == 0xff);
        let value = bytes.iter().fold(0, |value, byte| value << 8 | usize::from(*byte));
        if is_null { Some(0) } else { (bytes[0] < 0x80).then_some(value) }
    }

    fn length(&mut self, classic_size: usize) -> Option<usize> {
        if self.is_flexible { Some(self.varint()?.saturating_sub(1)) } else { self.classic_length(classic_size) }
    }

    fn count(&mut self, count: usize) -> Option<usize> {
        self.elements = self.elements.checked_add(count).filter(|total| *total <= MAX_ELEMENTS)?;
        Some(count)
    }

    pub fn tags(&mut self) -> Option<()> {
        let count = if self.is_flexible { self.varint().filter(|count| *count == 0 || self.takes_tags)? } else { 0 };
        for _ in 0..self.count(count)? {
            let (_tag, size) = (self.varint()?, self.varint()?);
            self.take(size)?;
        }
        Some(())
    }

    pub fn fields(&mut self, fields: &[Field]) -> Option<()> {
        layout::untagged(fields, self.version).try_for_each(|field| self.value(&field.kind))?;
        self.tags()
    }

    fn value(&mut self, kind: &Type) -> Option<()> {
        let size = match kind {
            Type::Fixed(fixed) => fixed.size(),
            Type::String => self.length(2).filter(|length| *length <= MAX_STRING_BYTES)?,
            Type::Bytes | Type::Subscription | Type::Assignment => self.length(4)?,
            Type::Struct(fields) => return self.fields(fields),
            Type::Array(element) => {
                let count = self.length(4)?;
                return (0..self.count(count)?).try_for_each(|_| self.value(element));
            }
        };
        self.take(size).map(drop)
    }
}
