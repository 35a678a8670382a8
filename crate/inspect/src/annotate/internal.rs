//! The records that Kafka writes for itself: groups and offsets, transactions, metadata, and control records.

use logarium_log::codec::Reader;
use logarium_log::{Error, Record, Result};

use super::layouts::{
    CONTROL, GROUPS, METADATA, SHARE_STATE, SHARE_STATE_KEY, TRANSACTION_KEY, TRANSACTIONS, Type, group_key,
};
use super::schema::{Format, read_struct};
use super::walk::{Walk, shown};
use super::{Field, meanings, schema_registry};

/// Larger keys and values are shown raw.
const MAX_DECODED_BYTES: usize = 256 << 10;

/// What a file's records are taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Plain,
    ConsumerOffsets,
    ShareGroupState,
    TransactionState,
    ClusterMetadata,
    Control,
    /// The file came without its folder. A record is decoded only if it fits a known type to the last byte.
    Unknown,
}

const UNKNOWN: Error = Error::InvalidRecord("its type or version is unknown");

fn find(types: &[Type], number: i64) -> Result<Type> {
    types.iter().find(|(known, ..)| *known == number).copied().ok_or(UNKNOWN)
}

/// Reads the key or the value of an internal record, and returns it in one line.
fn read(walk: &mut Walk, record: &Record, topic: Topic, is_value: bool) -> Result<String> {
    const TYPE: &str = "Which kind of record this is.";
    let (mut key, version_meaning) = (Reader::new(record.key.unwrap_or_default()), meanings::of("version"));
    let named = |walk: &mut Walk, (_, name, ..): Type| {
        walk.last().value += &format!(" ({name})");
        name
    };
    let body =
        |walk: &mut Walk, (.., greatest, schema): Type, version, flexible| match (0..=greatest).contains(&version) {
            true => read_struct(walk, schema, Format { version, flexible }),
            false => Err(UNKNOWN),
        };
    let coordinator_types = match topic {
        Topic::ShareGroupState => SHARE_STATE,
        Topic::TransactionState => TRANSACTIONS,
        _ => GROUPS,
    };
    match (topic, is_value) {
        (Topic::ClusterMetadata, true) => {
            let frame = walk.unsigned_varint("frameVersion", "The format of these three numbers.")?;
            let kind = find(if frame == 1 { METADATA } else { &[] }, walk.unsigned_varint("type", TYPE)? as i64)?;
            let (name, version) = (named(walk, kind), walk.unsigned_varint("version", version_meaning)? as i64);
            Ok(format!("{name} {}", body(walk, kind, version, true)?))
        }
        (Topic::ConsumerOffsets | Topic::ShareGroupState | Topic::TransactionState, false) => {
            let kind = find(coordinator_types, walk.number("type", 2, TYPE)?)?;
            let schema = match topic {
                Topic::ShareGroupState => SHARE_STATE_KEY,
                Topic::TransactionState => TRANSACTION_KEY,
                _ => group_key(kind.0),
            };
            Ok(format!("{} {}", named(walk, kind), read_struct(walk, schema, Format { version: 0, flexible: false })?))
        }
        (Topic::ConsumerOffsets | Topic::ShareGroupState | Topic::TransactionState, true) => {
            let kind = find(coordinator_types, key.i16()?.into())?;
            let version = walk.number("version", 2, version_meaning)?;
            // Only transactions, offset commits and classic groups are older than flexible versions.
            let first_flexible = match topic {
                Topic::TransactionState => 1,
                Topic::ConsumerOffsets if kind.0 <= 2 => 4,
                _ => 0,
            };
            body(walk, kind, version, version >= first_flexible)
        }
        (Topic::Control, false) => {
            walk.number("version", 2, version_meaning)?;
            find(CONTROL, walk.number("type", 2, TYPE)?).map(|kind| named(walk, kind).into())
        }
        (Topic::Control, true) => {
            let (kind, version) = (find(CONTROL, key.i32()?.into())?, walk.number("version", 2, version_meaning)?);
            body(walk, kind, version, kind.0 > 1)
        }
        _ => Err(UNKNOWN),
    }
}

/// The line and the fields of a key or value whose first byte is at `origin`.
fn decode(record: &Record, topic: Topic, is_value: bool, origin: u64) -> Result<(String, Vec<Field>)> {
    let Some(bytes) = (if is_value { record.value } else { record.key }) else { return Ok(Default::default()) };
    if bytes.len() > MAX_DECODED_BYTES {
        return Err(Error::InvalidRecord("it is too large to decode"));
    }
    let mut walk = Walk::new(bytes, origin);
    let line = read(&mut walk, record, topic, is_value)?;
    if walk.reader.remaining() > 0 { Err(UNKNOWN) } else { Ok((line.trim_end().into(), walk.fields)) }
}

/// `None` for a record that is not one of Kafka's own.
fn settle(record: &Record, topic: Topic) -> Option<Topic> {
    let guesses: &[Topic] = match (topic, record.key, record.value) {
        (Topic::Unknown, Some([0, ..]), _) => {
            &[Topic::ConsumerOffsets, Topic::ShareGroupState, Topic::TransactionState]
        }
        (Topic::Unknown, None, Some([1, ..])) => &[Topic::ClusterMetadata],
        (Topic::Plain | Topic::Unknown, ..) => return None,
        _ => return Some(topic),
    };
    let fits = |guess: &Topic| decode(record, *guess, false, 0).is_ok() && decode(record, *guess, true, 0).is_ok();
    guesses.iter().copied().find(fits)
}

/// One of Kafka's own records in a line.
pub fn describe(record: &Record, topic: Topic) -> Option<String> {
    let topic = settle(record, topic)?;
    let parts =
        [(false, "key", record.key), (true, "value", record.value)].map(|(is_value, part, bytes)| {
            match decode(record, topic, is_value, 0) {
                Ok(_) if is_value && bytes.is_none() => "(a tombstone)".into(),
                Ok((line, _)) => line,
                Err(why) => format!("unknown {part} {} ({why})", shown(bytes)),
            }
        });
    Some(parts.join(" ").trim().into())
}

/// Opens the field of such a record's key or value to the fields inside it.
pub(super) fn explain(field: &mut Field, record: &Record, topic: Topic, is_value: bool) {
    let Some(topic) = settle(record, topic) else {
        return schema_registry::explain(field, if is_value { record.value } else { record.key });
    };
    field.meaning = if is_value { "What Kafka has recorded." } else { "What the record is about." };
    match decode(record, topic, is_value, field.range.start) {
        Ok(decoded) => (field.value, field.children) = decoded,
        Err(why) => field.value = format!("{}, shown raw as unknown: {why}", field.value),
    }
}
