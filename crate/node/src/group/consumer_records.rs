//! A consumer group in `__consumer_offsets`: two records for the group, and three for each member. So one member's
//! step is one small write, however large the group is (KIP-848).

use logarium_log::Result;

use super::ConsumerGroup;
use super::consumer::ConsumerMember;
use super::member::MEMBER_HOST;
use super::records::*;
use crate::TopicPartition;
use crate::coordinator::CoordinatorRecord;
use crate::metadata::Image;
use crate::schema::{Decoder, Encoder};

const VERSION: i16 = 0;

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

    pub(super) fn epoch_tombstones(&self) -> [CoordinatorRecord; 2] {
        [TARGET_EPOCH, GROUP_EPOCH].map(|kind| (start_key(kind, &self.id).finish(), None))
    }

    fn about_member(&self, kind: i16, id: &str, write: &dyn Fn(&mut Encoder, &ConsumerMember)) -> CoordinatorRecord {
        let mut out = Encoder::flexible();
        write(out.i16(VERSION), &self.members[id]);
        (start_key(kind, &self.id).string(id).finish(), Some(out.tags(&[]).finish()))
    }

    pub(super) fn member_record(&self, id: &str) -> CoordinatorRecord {
        self.about_member(MEMBER, id, &|out, ConsumerMember { common, assignor, .. }| {
            let (rack, regex) = (None, None);
            out.nullable_string(common.instance_id.as_deref()).nullable_string(rack);
            out.string(&common.client_id).string(MEMBER_HOST);
            out.array(&common.topics, |out, topic| out.string(topic)).nullable_string(regex);
            out.i32(common.rebalance_timeout_ms).nullable_string(assignor.as_deref());
        })
    }

    pub(super) fn target_record(&self, image: &Image, id: &str) -> CoordinatorRecord {
        self.about_member(MEMBER_TARGET, id, &|out, member| write_partitions(out, image, &member.common.assigned))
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
            _ => Err(UNKNOWN_RECORD),
        }
    }
}

fn replay_member(member: &mut ConsumerMember, image: &Image, kind: i16, from: &mut Decoder) -> Result<()> {
    let ConsumerMember { common, assignor, progress, .. } = member;
    match kind {
        MEMBER => {
            common.instance_id = from.nullable_string()?;
            let _rack = from.string()?;
            common.client_id = from.string()?.into();
            let _host = from.string()?;
            common.topics = from.array(|from| from.string().map(Into::into))?;
            let _regex = from.string()?;
            common.rebalance_timeout_ms = from.reader.i32()?;
            *assignor = from.nullable_string()?;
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
