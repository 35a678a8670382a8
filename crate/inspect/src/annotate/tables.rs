//! The files that are tables of fixed-size entries: the three indexes and the producer snapshot.

use logarium_log::units::Date;
use logarium_log::{Error, Result};

use super::walk::Walk;
use super::{Field, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    OffsetIndex,
    TimeIndex,
    TransactionIndex,
}

impl Table {
    pub const ALL: [Self; 3] = [Self::OffsetIndex, Self::TimeIndex, Self::TransactionIndex];

    pub fn extension(self) -> &'static str {
        match self {
            Self::OffsetIndex => ".index",
            Self::TimeIndex => ".timeindex",
            Self::TransactionIndex => ".txnindex",
        }
    }

    /// The bytes of each number in an entry.
    pub fn field_sizes(self) -> &'static [usize] {
        match self {
            Self::OffsetIndex => &[4, 4],
            Self::TimeIndex => &[8, 4],
            Self::TransactionIndex => &[2, 8, 8, 8, 8],
        }
    }

    pub fn entry_size(self) -> u64 {
        match self {
            Self::OffsetIndex => 8,
            Self::TimeIndex => 12,
            Self::TransactionIndex => 34,
        }
    }

    /// `bytes` is one entry, at position `origin`.
    pub fn entry(self, bytes: &[u8], origin: u64, base_offset: i64) -> Field {
        let mut walk = Walk::new(bytes, origin);
        let (range, read) = (origin..walk.end(), self.read(&mut walk, base_offset));
        let meaning = match self {
            Self::TransactionIndex => "An aborted transaction, whose records read_committed consumers drop.",
            _ => "A signpost: a lookup scans on from the nearest one.",
        };
        let (value, leads_to) =
            read.clone().map_or_else(|error| (error.to_string(), None), |(value, place)| (value, Some(place)));
        Field {
            leads_to,
            damaged: read.is_err(),
            children: walk.finish(read.err()),
            ..Field::plain("entry", value, meaning, range)
        }
    }

    fn read(self, walk: &mut Walk, base_offset: i64) -> Result<(String, Place)> {
        Ok(match self {
            Self::OffsetIndex => {
                let offset = base_offset
                    + walk.number("relativeOffset", 4, "A batch's last offset, less the segment's base offset.")?;
                let position = walk.number("position", 4, "Where that batch starts in the .log file.")?;
                (format!("offset {offset} is at byte {position}"), Place::Position(position.max(0) as u64))
            }
            Self::TimeIndex => {
                let timestamp = walk.timestamp("timestamp", "The greatest timestamp in the segment so far.")?;
                let offset = base_offset
                    + walk.number(
                        "relativeOffset",
                        4,
                        "The last offset of the batch that has it, less the base offset.",
                    )?;
                (format!("{} is at offset {offset}", Date(timestamp)), Place::Offset(offset))
            }
            Self::TransactionIndex => {
                walk.number("version", 2, "The entry's format.")?;
                let producer = walk.number("producerId", 8, "Whose transaction it was.")?;
                let first = walk.number("firstOffset", 8, "Its first record in this partition.")?;
                let last = walk.number("lastOffset", 8, "Its abort marker.")?;
                walk.number("lastStableOffset", 8, "Every transaction below this offset had ended by then.")?;
                (format!("producer {producer} aborted offsets {first} to {last}"), Place::Offset(last))
            }
        })
    }
}

/// A whole `.snapshot` file.
pub fn producer_snapshot(bytes: &[u8], focus: u64) -> Vec<Field> {
    const ENTRY_SIZE: usize = 46;
    let mut walk = Walk::new(bytes, 0);
    let mut read = || {
        walk.number("version", 2, "The file's format.")?;
        let computed = logarium_log::checksum::crc32c(bytes.get(6..).unwrap_or_default());
        walk.checksum(computed, 6..bytes.len() as u64, "CRC-32C of all the file's bytes after this field.")?;
        let count = walk.number("count", 4, "How many producers follow.")?;
        let is_miscounted = count * ENTRY_SIZE as i64 != walk.reader.remaining() as i64;
        walk.last().damaged = is_miscounted;
        walk.items(
            ["producer", "What the partition remembers of an idempotent producer."],
            focus,
            |_| Ok::<_, Error>(ENTRY_SIZE),
            &mut |walk| {
                let id = walk.number("producerId", 8, "Names the producer.")?;
                let epoch = walk.number("epoch", 2, "Batches of an older epoch are refused.")?;
                let sequence = walk.number("lastSequence", 4, "Its next batch must go on from this number.")?;
                let offset = walk.number("lastOffset", 8, "Where its last record is.")?;
                walk.number("offsetDelta", 4, "Its last batch's last offset, less the first.")?;
                walk.timestamp("timestamp", "Its last batch's greatest timestamp, by which it expires.")?;
                walk.number(
                    "coordinatorEpoch",
                    4,
                    "The epoch of the transaction coordinator that last wrote a marker for it, or -1.",
                )?;
                walk.number("currentTxnFirstOffset", 8, "Where its open transaction starts, or -1.")?;
                Ok(format!("id {id}, epoch {epoch}, sequence {sequence} at offset {offset}"))
            },
        )
    };
    let outcome = read();
    walk.finish(outcome.err())
}
