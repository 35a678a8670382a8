//! The fields of a batch and of its records.

use logarium_log::batch::{
    CHECKSUMMED_FROM, CODEC_MASK, CONTROL, DELETE_HORIZON, HEADER_SIZE, LOG_APPEND_TIME, MAX_OFFSET, TRANSACTIONAL,
};
use logarium_log::codec::Reader;
use logarium_log::units::{Count, Date};
use logarium_log::{AnyBatch, Batch, BatchHeader, Compression, Error, Record, Result};

use super::internal::{self, Topic};
use super::walk::{Walk, shown};
use super::{Field, Focus, legacy};

const MAX_HEADERS_LISTED: i64 = 50;

/// A batch that starts at position `origin`. It is spelled out only if the focus is in it.
pub fn batch(any: AnyBatch, origin: u64, focus: Focus, topic: Topic) -> Field {
    let (bytes, mut summary) = match any {
        AnyBatch::Current(batch) => (batch.bytes, summary(&batch.header)),
        AnyBatch::Legacy(message) => (message.bytes, legacy::summary(&message)),
    };
    summary += &format!(", {}", Count(bytes.len() as i64, "byte"));
    let range = origin..origin + bytes.len() as u64;
    let mut field = match any {
        AnyBatch::Current(_) => {
            Field::plain("batch", summary, "Records that are sent, stored and checksummed together.", range)
        }
        AnyBatch::Legacy(_) => Field::plain("message", summary, legacy::MEANING, range),
    };
    if field.range.contains(&focus.position) {
        let mut walk = Walk::new(bytes, origin);
        let outcome = match any {
            AnyBatch::Current(batch) => header(&mut walk, batch).and_then(|()| records(&mut walk, batch, focus, topic)),
            AnyBatch::Legacy(message) => legacy::fields(&mut walk, &message, focus, topic),
        };
        field.children = walk.finish(outcome.err());
        field.damaged = field.has_damage();
    }
    field
}

/// The first record that passes a test: its offset, where it is, and how deep it lies among the batch's fields.
pub fn find_record(any: AnyBatch, origin: u64, test: &dyn Fn(&Record) -> bool) -> Option<(i64, Focus, usize)> {
    let (mut found, mut before) = (None, 0);
    // What comes before any damage can still be found.
    let _ = any.each_record(&mut |record| {
        found = found.or(test(&record).then_some(record.offset));
        before += usize::from(found.is_none());
        Ok(())
    });
    let offset = found?;
    let skip = |bytes: &[u8], size: fn(&[u8]) -> Result<usize>| {
        (0..before).fold(0, |at, _| at + size(&bytes[at..]).unwrap_or(0)) as u64
    };
    let (position, inner, depth) = match any {
        AnyBatch::Current(batch) if batch.header.attributes & CODEC_MASK == 0 => {
            (HEADER_SIZE as u64 + skip(&batch.bytes[HEADER_SIZE..], record_size), None, 1)
        }
        AnyBatch::Current(batch) => (HEADER_SIZE as u64, Some(skip(&batch.unpack().ok()?, record_size)), 2),
        AnyBatch::Legacy(message) => match message.unpack().ok()? {
            Some(unpacked) => (message.bytes.len() as u64 - 1, Some(skip(&unpacked, legacy::size)), 2),
            None => (0, None, 0),
        },
    };
    Some((offset, Focus { position: origin + position, inner }, depth))
}

fn summary(header: &BatchHeader) -> String {
    let (first, last) = (header.base_offset, header.last_offset());
    let mut text = if first == last { format!("offset {first}") } else { format!("offsets {first} to {last}") };
    if i64::from(header.record_count) != last - first + 1 {
        text += &format!(", compacted to {}", Count(header.record_count.into(), "record"));
    }
    let codec = header.compression().ok().filter(|codec| *codec != Compression::None).map(Compression::name);
    let role = if header.is_control() {
        Some("control")
    } else {
        (header.attributes & TRANSACTIONAL != 0).then_some("transactional")
    };
    codec.into_iter().chain(role).fold(text, |text, word| text + ", " + word)
}

fn header(walk: &mut Walk, batch: Batch) -> Result<()> {
    let covered = walk.position() + CHECKSUMMED_FROM as u64..walk.end();
    walk.number("baseOffset", 8, "The first record's offset, which the leader fills in.")?;
    walk.number("batchLength", 4, "How many bytes of the batch follow this field.")?;
    walk.number("partitionLeaderEpoch", 4, "The epoch of the leader that appended the batch.")?;
    walk.number("magic", 1, "The format's version.")?;
    walk.checksum(batch.computed_crc(), covered, "CRC-32C of all the batch's bytes after this field.")?;
    attributes(walk, 2, &[(TRANSACTIONAL, "transactional"), (CONTROL, "control"), (DELETE_HORIZON, "delete horizon")])?;
    walk.number("lastOffsetDelta", 4, "The last offset that the batch was given, less the base offset.")?;
    walk.timestamp(
        "baseTimestamp",
        match batch.header.delete_horizon() {
            Some(_) => "Here the delete horizon: from then on, compaction may drop the batch's tombstones.",
            None => "The first record's timestamp, which the others count from.",
        },
    )?;
    walk.timestamp("maxTimestamp", "The greatest timestamp in the batch, which rolling and retention go by.")?;
    walk.number("producerId", 8, "Names an idempotent or transactional producer, or is -1.")?;
    walk.number(
        "producerEpoch",
        2,
        "Rises when the producer starts its sequence numbers again. A lower one is then refused.",
    )?;
    walk.number("baseSequence", 4, "The first record's number in the producer's count, which exposes retries.")?;
    walk.number("recordCount", 4, "How many records follow.").map(drop)
}

/// The three formats agree on the low four bits.
pub(super) fn attributes(walk: &mut Walk, size: usize, flags: &[(i16, &str)]) -> Result<()> {
    let bits =
        walk.number("attributes", size, "Bits for the codec, the kind of timestamp and the batch's role.")? as i16;
    let codec = Compression::numbered(bits & CODEC_MASK).map_or("unknown", Compression::name);
    let stamp = if bits & LOG_APPEND_TIME == 0 { "CreateTime" } else { "LogAppendTime" };
    let field = walk.last();
    field.value = format!("{bits} (codec {codec}, {stamp}");
    field.working = format!("Binary {bits:08b}. From the right, bits 0 to 2: codec {codec}. Bit 3: {stamp}.");
    for (bit, name) in flags {
        let is_set = bits & bit != 0;
        field.working += &format!(" Bit {}, {name}: {}.", bit.trailing_zeros(), if is_set { "yes" } else { "no" });
        if is_set {
            field.value += &format!(", {name}");
        }
    }
    field.value += ")";
    Ok(())
}

fn record_size(bytes: &[u8]) -> Result<usize> {
    let mut reader = Reader::new(bytes);
    reader.varint_bytes()?.ok_or(Error::Corrupt("a record has a negative length")).map(|_| reader.position())
}

fn records(walk: &mut Walk, batch: Batch, focus: Focus, topic: Topic) -> Result<()> {
    let (header, codec) = (batch.header, batch.header.compression()?);
    let topic = if header.is_control() { Topic::Control } else { topic };
    let list = |walk: &mut Walk, focus| {
        walk.items(["record", "One message."], focus, record_size, &mut |walk| record(walk, &header, topic))
    };
    if codec == Compression::None {
        return list(walk, focus.position);
    }
    let unpacked = batch.unpack()?.into_owned();
    walk.reader.take(walk.reader.remaining())?;
    let field = walk.name("records", &"", "The batch's records, compressed together.");
    open(field, codec, unpacked, &|walk| list(walk, focus.inner.unwrap_or(0)));
    Ok(())
}

/// Gives a field of compressed bytes the fields that they unpack to.
pub(super) fn open(field: &mut Field, codec: Compression, unpacked: Vec<u8>, list: &dyn Fn(&mut Walk) -> Result<()>) {
    let mut inner = Walk::new(&unpacked, 0);
    let outcome = list(&mut inner);
    field.children = inner.finish(outcome.err());
    field.value =
        format!("{} bytes of {} that unpack to {}", field.range.end - field.range.start, codec.name(), unpacked.len());
    field.unpacked = Some(unpacked);
}

pub(super) fn record_summary(record: &Record, topic: Topic) -> String {
    let content = internal::describe(record, topic)
        .unwrap_or_else(|| format!("key {}, value {}", shown(record.key), shown(record.value)));
    format!("offset {}, {content}", record.offset)
}

fn record(walk: &mut Walk, header: &BatchHeader, topic: Topic) -> Result<String> {
    let whole = Record::read(&mut walk.reader.clone(), header);
    walk.varint("length", "How many bytes of the record follow.")?;
    walk.number("attributes", 1, "Unused, and always 0.")?;
    let delta = walk.varint("timestampDelta", "Milliseconds after the batch's base timestamp.")?;
    walk.last().value += &format!(" ({})", Date(header.base_timestamp.wrapping_add(delta)));
    let delta = walk.varint("offsetDelta", "Added to the base offset, it gives this record's offset.")?;
    walk.last().value += &format!(" (offset {})", header.base_offset.wrapping_add(delta));
    key_and_value(walk, whole.as_ref().ok(), topic, |walk, name| walk.varint(name, LENGTH))?;
    let count = walk.varint("headerCount", "How many headers follow.")?;
    for _ in 0..count.min(MAX_HEADERS_LISTED) {
        let length = walk.varint("headerKeyLength", LENGTH)?;
        walk.payload("headerKey", length, "A header's name.")?;
        let length = walk.varint("headerValueLength", LENGTH)?;
        walk.payload("headerValue", length, "A header's value.")?;
    }
    let record = whole?;
    // A damaged delta can give any number.
    walk.offset = Some(record.offset).filter(|offset| (0..MAX_OFFSET).contains(offset));
    if count > MAX_HEADERS_LISTED {
        walk.reader.take(walk.reader.remaining())?;
        walk.name("headers", &format_args!("{} more", count - MAX_HEADERS_LISTED), "Too many to list.");
    }
    Ok(record_summary(&record, topic))
}

pub(super) const LENGTH: &str = "How many bytes follow, where -1 stands for null and 0 for empty.";

pub(super) fn key_and_value(
    walk: &mut Walk,
    record: Option<&Record>,
    topic: Topic,
    length: fn(&mut Walk, &'static str) -> Result<i64>,
) -> Result<()> {
    let parts = [
        ("keyLength", "key", "Records with the same key go to the same partition."),
        ("valueLength", "value", "The message itself, which to Kafka is only bytes."),
    ];
    for (is_value, (length_name, name, meaning)) in [false, true].into_iter().zip(parts) {
        let length = length(walk, length_name)?;
        walk.payload(name, length, meaning)?;
        if let Some(record) = record.filter(|_| length > 0) {
            internal::explain(walk.last(), record, topic, is_value);
        }
    }
    Ok(())
}
