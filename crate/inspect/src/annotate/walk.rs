//! Reading fields one after another, noting where each lies.

use std::fmt::Display;
use std::ops::Range;

use logarium_log::codec::Reader;
use logarium_log::units::{Count, Date, Literal};
use logarium_log::{Error, Result};

use super::{EVERYWHERE, Field};

/// This many items on each side of the focus are listed one by one.
const NEIGHBOURS: usize = 12;
const MAX_LISTED: usize = 200_000;
const SHOWN_BYTES: usize = 200;

pub(super) struct Walk<'a> {
    pub reader: Reader<'a>,
    pub fields: Vec<Field>,
    /// If these are the fields of a record, its offset.
    pub offset: Option<i64>,
    bytes: &'a [u8],
    origin: u64,
}

/// A key or value, cut short if it is long.
pub(super) fn shown(bytes: Option<&[u8]>) -> String {
    let Some(long) = bytes.filter(|bytes| bytes.len() > SHOWN_BYTES) else { return Literal(bytes).to_string() };
    let cut = (SHOWN_BYTES - 3..=SHOWN_BYTES).rfind(|at| long[*at] & 0xc0 != 0x80).unwrap_or(SHOWN_BYTES);
    format!("{}… ({} bytes)", Literal(Some(&long[..cut])), long.len())
}

pub(super) fn dated(ms: i64) -> String {
    if ms < 0 { format!("{ms} (none)") } else { format!("{ms} ({})", Date(ms)) }
}

impl<'a> Walk<'a> {
    pub fn new(bytes: &'a [u8], origin: u64) -> Self {
        Self { reader: Reader::new(bytes), fields: Vec::new(), offset: None, bytes, origin }
    }

    pub fn position(&self) -> u64 {
        self.origin + self.reader.position() as u64
    }

    pub fn end(&self) -> u64 {
        self.origin + self.bytes.len() as u64
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.reader.position()..]
    }

    fn named_to(&self) -> u64 {
        self.fields.last().map_or(self.origin, |last| last.range.end)
    }

    /// Names the bytes read since the previous field.
    pub fn name(&mut self, name: &'static str, value: &dyn Display, meaning: &'static str) -> &mut Field {
        self.fields.push(Field::plain(name, value.to_string(), meaning, self.named_to()..self.position()));
        self.last()
    }

    pub fn last(&mut self) -> &mut Field {
        let last = self.fields.len() - 1;
        &mut self.fields[last]
    }

    /// A big-endian signed integer of `size` bytes.
    pub fn number(&mut self, name: &'static str, size: usize, meaning: &'static str) -> Result<i64> {
        let bytes = self.reader.take(size)?;
        let number = bytes[1..].iter().fold(i64::from(bytes[0] as i8), |number, byte| number << 8 | i64::from(*byte));
        self.name(name, &number, meaning);
        Ok(number)
    }

    pub fn timestamp(&mut self, name: &'static str, meaning: &'static str) -> Result<i64> {
        let ms = self.reader.i64()?;
        self.name(name, &dated(ms), meaning);
        Ok(ms)
    }

    pub fn unsigned_varint(&mut self, name: &'static str, meaning: &'static str) -> Result<u64> {
        let start = self.reader.position();
        let number = self.reader.unsigned_varint()?;
        let groups: Vec<_> =
            self.bytes[start..self.reader.position()].iter().rev().map(|byte| format!("{:07b}", byte & 0x7f)).collect();
        self.name(name, &number, meaning).working =
            format!("A varint. The low 7 bits of each byte, last byte first: {} = {number}.", groups.join(" "));
        Ok(number)
    }

    pub fn varint(&mut self, name: &'static str, meaning: &'static str) -> Result<i64> {
        let number = self.reader.clone().varint()?;
        self.unsigned_varint(name, meaning)?;
        let field = self.last();
        field.value = number.to_string();
        field.working += &format!(" Zigzag makes that {number}.");
        Ok(number)
    }

    /// Follows a length. Null and empty have no bytes, so the length says which it is.
    pub fn payload(&mut self, name: &'static str, length: i64, meaning: &'static str) -> Result<Option<&'a [u8]>> {
        let bytes = self.reader.nullable(length)?;
        match length {
            ..0 => self.last().value += " (null)",
            0 => self.last().value += " (empty)",
            _ => drop(self.name(name, &shown(bytes), meaning)),
        }
        Ok(bytes)
    }

    pub fn checksum(&mut self, computed: u32, covers: Range<u64>, meaning: &'static str) -> Result<()> {
        let stored = self.reader.u32()?;
        let verdict = if stored == computed { "valid".into() } else { format!("but the bytes give {computed:#010x}") };
        let field = self.name("crc", &format_args!("{stored:#010x}, {verdict}"), meaning);
        field.working = format!(
            "Stored {stored:#010x}. Computed {computed:#010x} from bytes {} to {}.",
            covers.start,
            covers.end.saturating_sub(1)
        );
        field.damaged = stored != computed;
        field.covers = Some(covers);
        Ok(())
    }

    /// A field made of the fields that `read` finds. `read` returns its value.
    pub fn group(
        &mut self,
        name: &'static str,
        meaning: &'static str,
        read: &mut dyn FnMut(&mut Walk<'a>) -> Result<String>,
    ) -> Result<String> {
        let mut inner = Walk::new(self.rest(), self.position());
        let value = read(&mut inner)?;
        if !self.reader.take(inner.reader.position())?.is_empty() {
            self.name(name, &value, meaning).children = inner.fields;
        }
        Ok(value)
    }

    /// The rest of the bytes, as items one after another. `size` tells how long the next is. `read` is given a walk
    /// over just that item, and returns its value.
    pub fn items(
        &mut self,
        [name, meaning]: [&'static str; 2],
        focus: u64,
        size: fn(&[u8]) -> Result<usize>,
        read: &mut dyn FnMut(&mut Walk<'a>) -> Result<String>,
    ) -> Result<()> {
        let (mut ahead, mut before_focus) = (self.reader.clone(), 0);
        while focus != EVERYWHERE
            && size(&self.bytes[ahead.position()..]).and_then(|size| ahead.take(size)).is_ok()
            && self.origin + ahead.position() as u64 <= focus
            && ahead.remaining() > 0
        {
            before_focus += 1;
        }
        self.fold(name, before_focus - before_focus.min(NEIGHBOURS), size);
        for _ in 0..if focus == EVERYWHERE { MAX_LISTED } else { 2 * NEIGHBOURS + 1 } {
            if self.reader.remaining() == 0 {
                return Ok(());
            }
            let start = self.position();
            let mut inner = Walk::new(self.reader.take(size(self.rest())?)?, start);
            let outcome = read(&mut inner);
            let field = self.name(name, &outcome.clone().unwrap_or_else(|error| error.to_string()), meaning);
            field.offset = inner.offset;
            let children = inner.finish(outcome.as_ref().err().copied());
            field.damaged = outcome.is_err() || children.iter().any(Field::has_damage);
            if field.range.contains(&focus) {
                field.children = children;
            }
        }
        self.fold(name, usize::MAX, size);
        Ok(())
    }

    fn fold(&mut self, noun: &'static str, most: usize, size: fn(&[u8]) -> Result<usize>) {
        let mut count = 0;
        while count < most
            && self.reader.remaining() > 0
            && size(self.rest()).and_then(|size| self.reader.take(size)).is_ok()
        {
            count += 1;
        }
        if count > 0 {
            self.name("…", &Count(count as i64, noun), "Choose this to see them.").folded = true;
        }
    }

    /// Gives any bytes that are left a name too.
    pub fn finish(mut self, problem: Option<Error>) -> Vec<Field> {
        if self.reader.take(self.reader.remaining()).is_ok() && self.named_to() < self.position() {
            let problem = problem.unwrap_or(Error::Corrupt("the format has no place for these bytes"));
            self.name("unreadable", &problem, "These bytes do not follow the format.").damaged = true;
        } else if let Some(last) = self.fields.last_mut().filter(|_| problem.is_some()) {
            last.damaged = true;
        }
        self.fields
    }
}
