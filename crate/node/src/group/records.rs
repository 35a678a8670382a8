//! The keys of `__consumer_offsets`. Each record is the latest state of one thing, under a key that names it, so the
//! topic can be compacted. A null value removes the thing.

use logarium_log::{Error, Result};

use crate::schema::{Decoder, Encoder};

// The type that starts each key.
pub(super) const OFFSET_COMMIT: i16 = 1;
pub(super) const CLASSIC_GROUP: i16 = 2;
pub(super) const GROUP_EPOCH: i16 = 3;
pub(super) const MEMBER: i16 = 5;
pub(super) const TARGET_EPOCH: i16 = 6;
pub(super) const MEMBER_TARGET: i16 = 7;
pub(super) const MEMBER_PROGRESS: i16 = 8;
pub(super) const PATTERN: i16 = 16;

pub(super) const UNKNOWN_RECORD: Error = Error::Corrupt("a group record has an unknown type or version");

pub(super) struct RecordKey<'a> {
    pub kind: i16,
    pub group: String,
    /// What follows the group, such as a member's id.
    pub rest: Decoder<'a>,
}

impl<'a> RecordKey<'a> {
    pub fn read(key: &'a [u8]) -> Result<Self> {
        let mut rest = Decoder::classic(key);
        Ok(Self { kind: rest.reader.i16()?, group: rest.string()?, rest })
    }
}

pub(super) fn start_key(kind: i16, group: &str) -> Encoder {
    let mut key = Encoder::classic();
    key.i16(kind).string(group);
    key
}

/// Each type is read only in the version that is written here.
pub(super) fn expect_version(value: &mut Decoder, version: i16) -> Result<()> {
    if value.reader.i16()? == version { Ok(()) } else { Err(UNKNOWN_RECORD) }
}
