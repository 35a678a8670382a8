//! A consumer group in `__consumer_offsets`: two records for the group, and three for each member. So one member's
//! step is one small write, however large the group is (KIP-848).

use std::rc::Rc;

use bytes::Bytes;
use logarium_log::Result;

use super::ConsumerGroup;
use super::classic_members::ClassicSide;
use super::consumer::ConsumerMember;
use super::member::MEMBER_HOST;
use super::records::*;
use crate::TopicPartition;
use crate::coordinator::{CoordinatorRecord, Operation};
use crate::metadata::Image;
use crate::schema::{Decoder, Encoder};

const VERSION: i16 = 0;
/// What a struct that may be null starts with, if it is not.
const PRESENT: i8 = 1;

// A member's states.
const STABLE: i8 = 0;
const UNREVOKED_PARTITIONS: i8 = 1;
const UNRELEASED_PARTITIONS: i8 = 2;

impl ConsumerGroup {
    /// The target is computed at once, so its epoch is always the group's.
    pub(super) fn epoch_records(&self) -> [CoordinatorRecord; 2] {
        [(TARGET_EPOCH, self.changed_at), (GROUP_EPOCH, self.metadata_hash)].map(|(kind, tagged)| {
            let value =
                Encoder::flexible().i16(VERSION).i32(self.epoch).tags(&[Some(tagged.to_be_bytes().into())]).finish();
            (start_key(kind, &self.id).finish(), Some(value))
        })
    }

    pub(super) fn write_all(&self, operation: &mut Operation) {
        let image = operation.image;
        for id in self.members.keys() {
            operation.records.extend([
                self.member_record(id),
                self.target_record(image, id),
                self.progress_record(image, id),
            ]);
        }
        operation.records.extend(self.epoch_records());
    }

    /// Removes all of the group but its offsets.
    pub(super) fn write_tombstones(&self, operation: &mut Operation) {
        operation.records.extend(self.members.keys().flat_map(|id| self.member_tombstones(id)));
        operation.records.extend(self.matches.keys().map(|pattern| self.pattern_tombstone(pattern)));
        operation.records.extend([TARGET_EPOCH, GROUP_EPOCH].map(|kind| (start_key(kind, &self.id).finish(), None)));
    }

    pub(super) fn pattern_record(&self, pattern: &str, topics: &[Rc<str>], now: i64) -> CoordinatorRecord {
        // Kafka has the offset of the metadata here, to know when to match again. That is done at every heartbeat here.
        let metadata_version = 0;
        let mut out = Encoder::flexible();
        out.i16(VERSION).array(topics, |out, topic| out.string(topic)).i64(metadata_version).i64(now);
        (self.pattern_tombstone(pattern).0, Some(out.tags(&[]).finish()))
    }

    pub(super) fn pattern_tombstone(&self, pattern: &str) -> CoordinatorRecord {
        (start_key(PATTERN, &self.id).string(pattern).finish(), None)
    }

    fn about_member(&self, kind: i16, id: &str, write: &dyn Fn(&mut Encoder, &ConsumerMember)) -> CoordinatorRecord {
        let mut out = Encoder::flexible();
        write(out.i16(VERSION), &self.members[id]);
        (start_key(kind, &self.id).string(id).finish(), Some(out.finish()))
    }

    pub(super) fn member_record(&self, id: &str) -> CoordinatorRecord {
        self.about_member(
            MEMBER,
            id,
            &|out, ConsumerMember { common, named_topics, pattern, assignor, classic, .. }| {
                let rack = None;
                out.nullable_string(common.instance_id.as_deref()).nullable_string(rack);
                out.string(&common.client_id).string(MEMBER_HOST);
                out.array(named_topics, |out, topic| out.string(topic)).nullable_string(pattern.as_deref());
                out.i32(common.rebalance_timeout_ms).nullable_string(assignor.as_deref());
                out.tags(&[classic.as_ref().map(|classic| classic_side(classic, common.session_timeout_ms))]);
            },
        )
    }

    pub(super) fn target_record(&self, image: &Image, id: &str) -> CoordinatorRecord {
        self.about_member(MEMBER_TARGET, id, &|out, member| {
            write_partitions(out, image, &member.common.assigned);
            out.tags(&[]);
        })
    }

    pub(super) fn progress_record(&self, image: &Image, id: &str) -> CoordinatorRecord {
        self.about_member(MEMBER_PROGRESS, id, &|out, ConsumerMember { common, progress, .. }| {
            let state = if !progress.revoking.is_empty() {
                UNREVOKED_PARTITIONS
            } else if progress.granted.len() < common.assigned.len() {
                UNRELEASED_PARTITIONS
            } else {
                STABLE
            };
            out.i32(progress.epoch).i32(progress.previous_epoch).i8(state);
            write_partitions(out, image, &progress.granted);
            write_partitions(out, image, &progress.revoking);
            out.tags(&[]);
        })
    }

    pub(super) fn member_tombstones(&self, id: &str) -> [CoordinatorRecord; 3] {
        [MEMBER_PROGRESS, MEMBER_TARGET, MEMBER].map(|kind| (start_key(kind, &self.id).string(id).finish(), None))
    }

    pub(super) fn replay(&mut self, image: &Image, mut key: RecordKey, value: &[u8]) -> Result<()> {
        let from = &mut Decoder::flexible(value);
        expect_version(from, VERSION)?;
        match key.kind {
            GROUP_EPOCH | TARGET_EPOCH => {
                self.epoch = from.reader.i32()?;
                let tagged = if key.kind == GROUP_EPOCH { &mut self.metadata_hash } else { &mut self.changed_at };
                from.tags(|_, field| field.reader.i64().map(|number| *tagged = number))
            }
            MEMBER | MEMBER_TARGET | MEMBER_PROGRESS => {
                replay_member(self.members.entry(key.rest.string()?).or_default(), image, key.kind, from)
            }
            PATTERN => {
                self.matches.insert(key.rest.string()?, from.array(|from| from.string().map(Into::into))?);
                Ok(())
            }
            _ => Err(UNKNOWN_RECORD),
        }
    }
}

fn replay_member(member: &mut ConsumerMember, image: &Image, kind: i16, from: &mut Decoder) -> Result<()> {
    let ConsumerMember { common, named_topics, pattern, assignor, classic, progress, .. } = member;
    match kind {
        MEMBER => {
            common.instance_id = from.nullable_string()?;
            let _rack = from.string()?;
            common.client_id = from.string()?.into();
            let _host = from.string()?;
            *named_topics = from.array(|from| from.string().map(Into::into))?;
            *pattern = from.nullable_string()?.filter(|pattern| !pattern.is_empty());
            common.rebalance_timeout_ms = from.reader.i32()?;
            *assignor = from.nullable_string()?;
            *classic = None;
            from.tags(|_, field| {
                if field.reader.i8()? == PRESENT {
                    common.session_timeout_ms = field.reader.i32()?;
                    *classic = Some(ClassicSide { offers: field.array(read_offer)?, must_ask_by: None });
                }
                Ok(())
            })?;
        }
        MEMBER_TARGET => common.assigned = read_partitions(from, image)?,
        _ => {
            progress.epoch = from.reader.i32()?;
            progress.previous_epoch = from.reader.i32()?;
            let _state = from.reader.i8()?;
            progress.granted = read_partitions(from, image)?;
            progress.revoking = read_partitions(from, image)?;
            common.owned = [&progress.granted[..], &progress.revoking].concat();
        }
    }
    Ok(())
}

fn classic_side(classic: &ClassicSide, session_timeout_ms: i32) -> Vec<u8> {
    let mut out = Encoder::flexible();
    out.i8(PRESENT).i32(session_timeout_ms);
    out.array(&classic.offers, |out, (assignor, subscription)| out.string(assignor).blob(subscription).tags(&[]));
    out.tags(&[]).finish()
}

fn read_offer(from: &mut Decoder) -> Result<(String, Bytes)> {
    let offer = (from.string()?, Bytes::copy_from_slice(from.blob()?));
    from.skip_tags()?;
    Ok(offer)
}

fn write_partitions(out: &mut Encoder, image: &Image, names: &[TopicPartition]) {
    out.array(&image.by_id(names), |out, (id, indexes)| {
        out.uuid(*id).array(indexes, |out, index| out.i32(*index)).tags(&[])
    });
}

fn read_partitions(from: &mut Decoder, image: &Image) -> Result<Vec<TopicPartition>> {
    let topics = from.array(|from| {
        let topic = (from.uuid()?, from.array(|from| from.reader.i32())?);
        from.skip_tags()?;
        Ok(topic)
    })?;
    Ok(image.by_name(topics.iter().map(|(id, indexes)| (*id, indexes))))
}
