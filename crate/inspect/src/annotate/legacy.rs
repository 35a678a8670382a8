//! The fields of a message of magic 0 or 1.

use logarium_log::batch::CODEC_MASK;
use logarium_log::legacy::{MAGIC_AT, Message};
use logarium_log::{Compression, Record, Result};

use super::batch::{LENGTH, attributes, key_and_value, open, record_summary};
use super::walk::Walk;
use super::{Focus, Topic};

pub(super) const MEANING: &str = "A record in a format from before Kafka 0.11, with a checksum of its own.";

pub(super) fn summary(message: &Message) -> String {
    match Compression::numbered(message.attributes & CODEC_MASK) {
        Ok(Compression::None) | Err(_) => format!("offset {}, magic {}", message.offset, message.magic),
        Ok(codec) => format!("up to offset {}, magic {}, {}", message.offset, message.magic, codec.name()),
    }
}

pub(super) fn size(bytes: &[u8]) -> Result<usize> {
    Message::read(bytes).map(|message| message.bytes.len())
}

pub(super) fn fields(walk: &mut Walk, message: &Message, focus: Focus, topic: Topic) -> Result<()> {
    let is_wrapper = message.attributes & CODEC_MASK != 0;
    flat(walk, message, if is_wrapper { Topic::Plain } else { topic })?;
    let Some(unpacked) = message.unpack()? else { return Ok(()) };
    let base = message.inner_base(&unpacked).unwrap_or(0);
    let list = |walk: &mut Walk| {
        walk.items(["message", MEANING], focus.inner.unwrap_or(0), size, &mut |walk| {
            let inner = Message::read(walk.rest())?;
            flat(walk, &inner, topic)?;
            Ok(record_summary(&Record { offset: base + inner.offset, ..inner.to_record() }, topic))
        })
    };
    walk.last().meaning = "More messages, compressed together.";
    open(walk.last(), Compression::numbered(message.attributes & CODEC_MASK)?, unpacked, &list);
    Ok(())
}

fn flat(walk: &mut Walk, message: &Message, topic: Topic) -> Result<()> {
    let covered = walk.position() + MAGIC_AT as u64..walk.end();
    walk.number(
        "offset",
        8,
        "Its offset: for a compressed message that of the last inside, which under magic 1 count from 0.",
    )?;
    walk.number("size", 4, "How many bytes of the message follow this field.")?;
    walk.checksum(
        message.computed_crc(),
        covered,
        "CRC-32, not CRC-32C, of all the message's bytes after this field.",
    )?;
    walk.number("magic", 1, "The format's version.")?;
    attributes(walk, 1, &[])?;
    if message.magic == 1 {
        walk.timestamp("timestamp", "When it was created or appended, as the attributes say.")?;
    }
    key_and_value(walk, Some(&message.to_record()), topic, |walk, name| walk.number(name, 4, LENGTH))
}
