//! Names every byte of a `.log` or index file, for the inspector. Damage is described, never fatal.

use std::fmt::Display;
use std::ops::Range;

use crate::batch::{CODEC_MASK, CONTROL, HEADER_SIZE, LOG_APPEND_TIME, TRANSACTIONAL};
use crate::codec::Reader;
use crate::index::{Entry, OffsetEntry, TimeEntry};
use crate::units::{Count, Date, Literal};
use crate::{Batch, Result};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub value: String,
    pub meaning: &'static str,
    /// Positions in the file.
    pub range: Range<u64>,
    pub damaged: bool,
    pub children: Vec<Field>,
}

/// Reads fields one after another, noting where each lies.
struct Walk<'a> {
    reader: Reader<'a>,
    origin: u64,
    fields: Vec<Field>,
}

impl<'a> Walk<'a> {
    fn new(bytes: &'a [u8], origin: u64) -> Self {
        Self { reader: Reader::new(bytes), origin, fields: Vec::new() }
    }

    fn position(&self) -> u64 {
        self.origin + self.reader.position() as u64
    }

    /// Names the bytes read since the previous field.
    fn name(&mut self, name: &'static str, value: &dyn Display, meaning: &'static str) -> &mut Field {
        let range = self.fields.last().map_or(self.origin, |last| last.range.end)..self.position();
        self.fields.push(Field { name, value: value.to_string(), meaning, range, ..Field::default() });
        let last = self.fields.len() - 1;
        &mut self.fields[last]
    }

    fn number<T: Into<i64>>(
        &mut self,
        name: &'static str,
        read: fn(&mut Reader<'a>) -> Result<T>,
        meaning: &'static str,
    ) -> Result<i64> {
        let number = read(&mut self.reader)?.into();
        self.name(name, &number, meaning);
        Ok(number)
    }

    fn timestamp(&mut self, name: &'static str, meaning: &'static str) -> Result<()> {
        let ms = self.reader.i64()?;
        self.name(name, &format_args!("{ms} ({})", Date(ms)), meaning);
        Ok(())
    }

    fn bytes(&mut self, [length_name, name]: [&'static str; 2], meaning: &'static str) -> Result<String> {
        let length = self.number(length_name, Reader::varint, "A zigzag varint. -1 stands for null, 0 for empty.")?;
        let bytes = self.reader.nullable(length)?;
        let mut shown = Literal(bytes).to_string();
        if let Some((cut, _)) = shown.char_indices().nth(200) {
            shown.replace_range(cut.., "…");
        }
        if length > 0 {
            self.name(name, &shown, meaning);
        }
        Ok(shown)
    }

    /// Gives any bytes that are left a name too.
    fn finish(mut self, problem: &dyn Display) -> Vec<Field> {
        let named = self.fields.last().map_or(self.origin, |last| last.range.end);
        if self.reader.take(self.reader.remaining()).is_ok() && named < self.position() {
            self.name("unreadable", problem, "These bytes do not follow the format.").damaged = true;
        }
        self.fields
    }
}

/// `bytes` starts at a batch, at position `origin` of its file.
pub fn log_file(bytes: &[u8], origin: u64) -> Vec<Field> {
    let mut walk = Walk::new(bytes, origin);
    for batch in Batch::all(bytes) {
        let batch = match batch {
            Ok(batch) => batch,
            Err(error) => return walk.finish(&error),
        };
        let mut inner = Walk::new(batch.bytes, walk.position());
        let children = match batch_header(&mut inner, batch).and_then(|()| records(&mut inner, batch)) {
            Ok(()) => inner.fields,
            Err(error) => inner.finish(&error),
        };
        let header = batch.header;
        let (first, last) = (header.base_offset, header.last_offset());
        let offsets = if first == last { format!("offset {first}") } else { format!("offsets {first} to {last}") };
        walk.reader.take(header.size).ok();
        let summary = format!("{offsets}, {}", Count(header.size as i64, "byte"));
        let field = walk.name("batch", &summary, "Records that are sent, stored and checksummed together.");
        field.damaged = children.iter().any(|child| child.damaged);
        field.children = children;
    }
    walk.finish(&"the file ends in the middle of a batch")
}

fn batch_header(walk: &mut Walk, batch: Batch) -> Result<()> {
    walk.number("baseOffset", Reader::i64, "The first record's offset. The leader fills it in.")?;
    walk.number("batchLength", Reader::i32, "How many bytes of the batch follow this field.")?;
    walk.number("partitionLeaderEpoch", Reader::i32, "The epoch of the leader that appended the batch.")?;
    walk.number("magic", Reader::i8, "The format's version.")?;
    let (stored, computed) = (walk.reader.u32()?, batch.computed_crc());
    let verdict = if stored == computed { "valid".into() } else { format!("but the bytes give {computed:#010x}") };
    walk.name(
        "crc",
        &format_args!("{stored:#010x}, {verdict}"),
        "CRC-32C of all the batch's bytes after this field.",
    )
    .damaged = stored != computed;
    let attributes = walk.reader.i16()?;
    walk.name(
        "attributes",
        &attribute_names(attributes),
        "Bits for the codec, the kind of timestamp and the batch's role.",
    );
    walk.number("lastOffsetDelta", Reader::i32, "The last record's offset, less the base offset.")?;
    walk.timestamp("baseTimestamp", "The first record's timestamp. The others count from it.")?;
    walk.timestamp("maxTimestamp", "The greatest timestamp in the batch. Rolling and retention go by it.")?;
    walk.number("producerId", Reader::i64, "Names an idempotent producer, or is -1.")?;
    walk.number("producerEpoch", Reader::i16, "Rises when the producer starts its sequence numbers again.")?;
    walk.number("baseSequence", Reader::i32, "The first record's number in the producer's count. It exposes retries.")?;
    walk.number("recordCount", Reader::i32, "How many records follow.")?;
    debug_assert_eq!(walk.reader.position(), HEADER_SIZE);
    Ok(())
}

fn attribute_names(attributes: i16) -> String {
    let codecs = ["uncompressed", "gzip", "snappy", "lz4", "zstd"];
    let mut names = vec![*codecs.get((attributes & CODEC_MASK) as usize).unwrap_or(&"unknown codec")];
    names.push(if attributes & LOG_APPEND_TIME == 0 { "CreateTime" } else { "LogAppendTime" });
    let flags = [(TRANSACTIONAL, "transactional"), (CONTROL, "control")];
    names.extend(flags.iter().filter(|(bit, _)| attributes & bit != 0).map(|(_, name)| name));
    format!("{attributes} ({})", names.join(", "))
}

fn records(walk: &mut Walk, batch: Batch) -> Result<()> {
    if batch.header.compression()? != crate::Compression::None {
        let size = batch.unpack()?.len();
        walk.reader.take(walk.reader.remaining())?;
        walk.name("records", &format_args!("{size} bytes when unpacked"), "The records, compressed together.");
        return Ok(());
    }
    batch.each_record(|record| {
        let offset = record.offset;
        let mut inner = Walk::new(&batch.bytes[walk.reader.position()..], walk.position());
        inner.number("length", Reader::varint, "How many bytes of the record follow, as a zigzag varint.")?;
        inner.number("attributes", Reader::i8, "Unused, and always 0.")?;
        inner.number("timestampDelta", Reader::varint, "Milliseconds after the batch's base timestamp.")?;
        inner.number("offsetDelta", Reader::varint, "Added to the base offset, it gives this record's offset.")?;
        let key = inner.bytes(["keyLength", "key"], "Records with the same key go to the same partition.")?;
        let value = inner.bytes(["valueLength", "value"], "The message itself. To Kafka it is only bytes.")?;
        for _ in 0..inner.number("headerCount", Reader::varint, "How many headers follow.")? {
            inner.bytes(["headerKeyLength", "headerKey"], "A header's name.")?;
            inner.bytes(["headerValueLength", "headerValue"], "A header's value.")?;
        }
        walk.reader.take(inner.reader.position())?;
        let summary = format!("offset {offset}, key {key}, value {value}");
        walk.name("record", &summary, "One message.").children = inner.fields;
        Ok(())
    })
}

pub fn offset_index(bytes: &[u8], origin: u64, base_offset: i64) -> Vec<Field> {
    entries(bytes, origin, |entry: OffsetEntry, walk| {
        walk.number("relativeOffset", Reader::u32, "A batch's last offset, less the segment's base offset.")?;
        walk.number("position", Reader::u32, "Where that batch starts in the .log file.")?;
        Ok(format!("offset {} is at byte {}", base_offset + i64::from(entry.relative_offset), entry.position))
    })
}

pub fn time_index(bytes: &[u8], origin: u64, base_offset: i64) -> Vec<Field> {
    entries(bytes, origin, |entry: TimeEntry, walk| {
        walk.timestamp("timestamp", "The greatest timestamp in the segment so far.")?;
        walk.number("relativeOffset", Reader::u32, "The last offset of the batch that has it, less the base offset.")?;
        Ok(format!("{} is at offset {}", Date(entry.timestamp), base_offset + i64::from(entry.relative_offset)))
    })
}

fn entries<E: Entry>(bytes: &[u8], origin: u64, describe: impl Fn(E, &mut Walk) -> Result<String>) -> Vec<Field> {
    let mut walk = Walk::new(bytes, origin);
    loop {
        let start = walk.position();
        let Ok(entry) = walk.reader.take(E::SIZE) else { return walk.finish(&"the file ends inside an entry") };
        let mut inner = Walk::new(entry, start);
        let summary = describe(E::read(entry), &mut inner).unwrap_or_default();
        walk.name("entry", &summary, "A signpost. A lookup scans on from the nearest one.").children = inner.fields;
    }
}
