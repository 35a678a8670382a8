//! The records of `__transaction_state`. Each holds the whole state of the transactional id that is its key, so the
//! topic can be compacted. Kafka's counterpart is `TransactionLog`.

use logarium_log::{Error, Result};

use super::metadata::NO_PRODUCER_ID;
use super::{TransactionMetadata, TransactionState, TransactionVersion};
use crate::TopicPartition;
use crate::coordinator::CoordinatorRecord;
use crate::message::by_topic;
use crate::schema::{Decoder, Encoder};

const KEY_TYPE: i16 = 0;
const VALUE_VERSION: i16 = 1;

const UNKNOWN_RECORD: Error = Error::Corrupt("a transaction record has an unknown type, version or state");

/// Without metadata, it is the tombstone of an id that has expired.
pub(super) fn record(transactional_id: &str, metadata: Option<&TransactionMetadata>) -> CoordinatorRecord {
    (Encoder::classic().i16(KEY_TYPE).string(transactional_id).finish(), metadata.map(write_value))
}

fn write_value(metadata: &TransactionMetadata) -> Vec<u8> {
    let status = TransactionState::ALL.iter().position(|state| *state == metadata.state).unwrap_or_default();
    let mut out = Encoder::flexible();
    out.i16(VALUE_VERSION).i64(metadata.producer_id).i16(metadata.epoch).i32(metadata.timeout_ms).i8(status as i8);
    if metadata.state == TransactionState::Empty {
        out.varint(0); // null, where the other states have a list of partitions
    } else {
        let topics: Vec<_> = by_topic(metadata.partitions.iter().map(|name| (&*name.topic, name.partition))).collect();
        out.array(&topics, |out, (topic, partitions)| {
            out.string(topic).array(partitions, |out, partition| out.i32(*partition)).tags(&[])
        });
    }
    out.i64(metadata.updated_at).i64(metadata.started_at);
    // A tagged field is left out if it has its default.
    let unless_none = |id: i64| (id != NO_PRODUCER_ID).then(|| id.to_be_bytes().into());
    let version = (metadata.version == TransactionVersion::Two).then(|| (metadata.version as i16).to_be_bytes().into());
    out.tags(&[unless_none(metadata.previous_producer_id), unless_none(metadata.next_producer_id), version]).finish()
}

/// The transactional id.
pub fn read_key(key: &[u8]) -> Result<String> {
    let mut from = Decoder::classic(key);
    if from.reader.i16()? == KEY_TYPE { from.string() } else { Err(UNKNOWN_RECORD) }
}

/// Version 0 is what Kafka writes at `transaction.version` 0. It has the same fields, but for the tagged ones.
pub fn read_value(value: &[u8]) -> Result<TransactionMetadata> {
    let mut from = Decoder::classic(value);
    from.flexible = match from.reader.i16()? {
        0 => false,
        VALUE_VERSION => true,
        _ => return Err(UNKNOWN_RECORD),
    };
    let mut metadata = TransactionMetadata::new(from.reader.i64()?);
    metadata.epoch = from.reader.i16()?;
    metadata.timeout_ms = from.reader.i32()?;
    metadata.state = *TransactionState::ALL.get(from.reader.i8()? as usize).ok_or(UNKNOWN_RECORD)?;
    from.array(|from| {
        let topic = from.string()?;
        for partition in from.array(|from| from.reader.i32())? {
            metadata.partitions.insert(TopicPartition::new(&topic, partition));
        }
        if from.flexible { from.skip_tags() } else { Ok(()) }
    })?;
    metadata.updated_at = from.reader.i64()?;
    metadata.started_at = from.reader.i64()?;
    if !from.flexible {
        return Ok(metadata);
    }
    from.tags(|tag, field| {
        match tag {
            0 => metadata.previous_producer_id = field.reader.i64()?,
            1 => metadata.next_producer_id = field.reader.i64()?,
            2 if field.reader.i16()? == TransactionVersion::Two as i16 => metadata.version = TransactionVersion::Two,
            _ => {}
        }
        Ok(())
    })?;
    Ok(metadata)
}
