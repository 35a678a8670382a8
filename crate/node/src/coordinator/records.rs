//! A group as records of `__consumer_offsets`, and back. Each record is the latest state of one thing, under a key
//! that names it, so the topic can be compacted. A null value removes the thing.

use std::rc::Rc;

use bytes::Bytes;
use logarium_log::{Error, Result};

use super::offsets::Committed;
use super::{Group, GroupState, Member, decode_assignment, decode_subscription};
use crate::metadata::Image;
use crate::schema::{Decoder, Encoder};
use crate::settings::BrokerSettings;
use crate::{Liveness, TopicPartition, Uuid};

// The type that starts each key.
const OFFSET_COMMIT: i16 = 1;
const CLASSIC_GROUP: i16 = 2;
const GROUP_EPOCH: i16 = 3;
const MEMBER: i16 = 5;
const TARGET_EPOCH: i16 = 6;
const MEMBER_TARGET: i16 = 7;
const MEMBER_PROGRESS: i16 = 8;

/// A key and a value.
pub(super) type GroupRecord = (Vec<u8>, Option<Vec<u8>>);

/// A broker here does not know where a client is.
pub const MEMBER_HOST: &str = "/127.0.0.1";

fn write_partitions<'e>(out: &'e mut Encoder, image: &Image, names: &[TopicPartition]) -> &'e mut Encoder {
    out.array(&image.by_id(names), |out, (id, indexes)| {
        out.uuid(*id).array(indexes, |out, index| out.i32(*index)).tags(&[])
    })
}

fn read_partitions(from: &mut Decoder, image: &Image) -> Result<Vec<TopicPartition>> {
    let topics = from.array(|from| Ok((from.uuid()?, from.array(|from| from.reader.i32())?, from.skip_tags()?)))?;
    Ok(image.by_name(topics.iter().map(|(id, indexes, ())| (*id, indexes))))
}

impl Group {
    fn key(&self, kind: i16) -> Encoder {
        let mut key = Encoder::classic();
        key.i16(kind).string(&self.id);
        key
    }

    pub(super) fn offset_record(&self, name: &TopicPartition) -> GroupRecord {
        let value = self.offsets.get(name).map(|committed| {
            let mut out = Encoder::flexible();
            out.i16(4).i64(committed.offset).i32(committed.leader_epoch).string(&committed.metadata).i64(committed.at);
            out.tags(&[Some(committed.topic_id.as_bytes().into())]).finish()
        });
        (self.key(OFFSET_COMMIT).string(&name.topic).i32(name.partition).finish(), value)
    }

    pub(super) fn classic_record(&self, exists: bool) -> GroupRecord {
        let mut out = Encoder::classic();
        out.i16(3).string("consumer").i32(self.generation);
        out.nullable_string(self.protocol.as_deref()).nullable_string(self.leader.as_deref()).i64(self.changed_at);
        out.count(self.members.len());
        for (id, member) in &self.members {
            let subscription = self.protocol.as_ref().and_then(|protocol| member.subscription(protocol));
            out.string(id).nullable_string(member.instance_id.as_deref()).string(&member.client_id).string(MEMBER_HOST);
            out.i32(member.rebalance_timeout_ms).i32(member.session_timeout_ms);
            out.blob(subscription.map_or(&[], |bytes| bytes)).blob(&member.assignment);
        }
        (self.key(CLASSIC_GROUP).finish(), exists.then(|| out.finish()))
    }

    /// The target is computed at once, so its epoch is always the group's.
    pub(super) fn epoch_records(&self, exists: bool) -> [GroupRecord; 2] {
        let hash = if let GroupState::ConsumerProtocol { metadata_hash } = self.state { metadata_hash } else { 0 };
        [(TARGET_EPOCH, self.changed_at), (GROUP_EPOCH, hash)].map(|(kind, tagged)| {
            let value =
                Encoder::flexible().i16(0).i32(self.generation).tags(&[Some(tagged.to_be_bytes().into())]).finish();
            (self.key(kind).finish(), exists.then_some(value))
        })
    }

    fn about_member(&self, kind: i16, id: &str, write: &dyn Fn(&mut Encoder, &Member)) -> GroupRecord {
        let value = self.members.get(id).map(|member| {
            let mut out = Encoder::flexible();
            write(out.i16(0), member);
            out.tags(&[]).finish()
        });
        (self.key(kind).string(id).finish(), value)
    }

    pub(super) fn member_record(&self, id: &str) -> GroupRecord {
        self.about_member(MEMBER, id, &|out, member| {
            let (rack, regex) = (None, None);
            out.nullable_string(member.instance_id.as_deref()).nullable_string(rack);
            out.string(&member.client_id).string(MEMBER_HOST);
            out.array(&member.topics, |out, topic| out.string(topic)).nullable_string(regex);
            out.i32(member.rebalance_timeout_ms).nullable_string(member.reconciliation.assignor.as_deref());
        })
    }

    pub(super) fn target_record(&self, image: &Image, id: &str) -> GroupRecord {
        self.about_member(MEMBER_TARGET, id, &|out, member| {
            write_partitions(out, image, &member.assigned);
        })
    }

    pub(super) fn progress_record(&self, image: &Image, id: &str) -> GroupRecord {
        self.about_member(MEMBER_PROGRESS, id, &|out, member| {
            let own = &member.reconciliation;
            // Kafka's STABLE, UNREVOKED_PARTITIONS and UNRELEASED_PARTITIONS.
            let state =
                if own.revoking.is_empty() { 2 * i8::from(own.granted.len() < member.assigned.len()) } else { 1 };
            write_partitions(out.i32(own.epoch).i32(own.previous_epoch).i8(state), image, &own.granted);
            write_partitions(out, image, &own.revoking);
        })
    }

    pub(super) fn tombstones(&self, member_id: &str) -> [GroupRecord; 3] {
        [MEMBER_PROGRESS, MEMBER_TARGET, MEMBER].map(|kind| (self.key(kind).string(member_id).finish(), None))
    }

    /// The type of a record and its group. The decoder is left at the rest of the key.
    pub(super) fn read_key(key: &[u8]) -> Result<(i16, Rc<str>, Decoder<'_>)> {
        let mut key = Decoder::classic(key);
        Ok((key.reader.i16()?, key.string()?.into(), key))
    }

    pub(super) fn replay(&mut self, image: &Image, kind: i16, key: &mut Decoder, value: Option<&[u8]>) -> Result<()> {
        let Some(value) = value else {
            match kind {
                OFFSET_COMMIT => drop(self.offsets.remove(&TopicPartition::new(&key.string()?, key.reader.i32()?))),
                MEMBER | MEMBER_TARGET | MEMBER_PROGRESS => drop(self.members.remove(&key.string()?)),

                _ => *self = Self { offsets: std::mem::take(&mut self.offsets), ..Self::new(self.id.clone()) },
            }
            return Ok(());
        };
        let from = &mut Decoder::flexible(value);
        match (kind, from.reader.i16()?) {
            (OFFSET_COMMIT, 4) => {
                drop(self.offsets.insert(TopicPartition::new(&key.string()?, key.reader.i32()?), read_offset(from)?))
            }
            (CLASSIC_GROUP, 3) => self.replay_classic(&mut Decoder::classic(&value[2..]))?,
            (GROUP_EPOCH | TARGET_EPOCH, 0) => {
                let mut tagged = 0;
                self.generation = from.reader.i32()?;
                from.tags(|_, field| field.reader.i64().map(|number| tagged = number))?;
                match kind {
                    GROUP_EPOCH => self.state = GroupState::ConsumerProtocol { metadata_hash: tagged },
                    _ => self.changed_at = tagged,
                }
            }
            (MEMBER | MEMBER_TARGET | MEMBER_PROGRESS, 0) => {
                replay_member(self.members.entry(key.string()?).or_default(), image, kind, from)?
            }
            _ => return Err(Error::Corrupt("a group record has an unknown type or version")),
        }
        Ok(())
    }

    fn replay_classic(&mut self, from: &mut Decoder) -> Result<()> {
        let _protocol_type = from.string()?;
        (self.generation, self.protocol, self.leader) =
            (from.reader.i32()?, from.nullable_string()?, from.nullable_string()?);
        self.changed_at = from.reader.i64()?;
        let members = from.array(|from| {
            let (id, instance_id, client_id, _host) =
                (from.string()?, from.nullable_string()?, from.string()?.into(), from.string()?);
            let (rebalance_timeout_ms, session_timeout_ms) = (from.reader.i32()?, from.reader.i32()?);
            let (subscription, assignment) =
                (Bytes::copy_from_slice(from.blob()?), Bytes::copy_from_slice(from.blob()?));
            let (topics, assigned) = (decode_subscription(&subscription).topics, decode_assignment(&assignment));
            let protocols = vec![(self.protocol.clone().unwrap_or_default(), subscription)];
            let owned = assigned.clone();
            Ok((
                id,
                Member {
                    client_id,
                    instance_id,
                    session_timeout_ms,
                    rebalance_timeout_ms,
                    topics,
                    assigned,
                    owned,
                    protocols,
                    assignment,
                    ..Member::default()
                },
            ))
        })?;
        self.state = if members.is_empty() { GroupState::Empty } else { GroupState::Stable };
        self.members = members.into_iter().collect();
        Ok(())
    }

    /// Timers are not in the log, so a new coordinator starts them afresh.
    pub(super) fn finish_loading(&mut self, now: Liveness, settings: &BrokerSettings) {
        let is_classic = !self.uses_consumer_protocol();
        for member in self.members.values_mut() {
            (member.last_heard, member.reconciliation.revoke_by) = (now, now + member.rebalance_timeout_ms.into());
            if !is_classic {
                member.session_timeout_ms = settings.consumer_session_timeout_ms as i32;
            }
        }
        if !is_classic {
            self.protocol = Some(self.server_assignor().into());
        }
    }
}

fn read_offset(from: &mut Decoder) -> Result<Committed> {
    let (offset, leader_epoch, metadata, at) =
        (from.reader.i64()?, from.reader.i32()?, from.string()?, from.reader.i64()?);
    let mut topic_id = Uuid::nil();
    from.tags(|_, field| field.uuid().map(|id| topic_id = id))?;
    Ok(Committed { offset, leader_epoch, metadata, at, topic_id })
}

fn replay_member(member: &mut Member, image: &Image, kind: i16, from: &mut Decoder) -> Result<()> {
    let own = &mut member.reconciliation;
    match kind {
        MEMBER => {
            (member.instance_id, _, member.client_id, _) =
                (from.nullable_string()?, from.string()?, from.string()?.into(), from.string()?);
            (member.topics, _) = (from.array(|from| from.string().map(Into::into))?, from.string()?);
            (member.rebalance_timeout_ms, own.assignor) = (from.reader.i32()?, from.nullable_string()?);
        }
        MEMBER_TARGET => member.assigned = read_partitions(from, image)?,
        _ => {
            (own.epoch, own.previous_epoch, _) = (from.reader.i32()?, from.reader.i32()?, from.reader.i8()?);
            (own.granted, own.revoking) = (read_partitions(from, image)?, read_partitions(from, image)?);
            member.owned = [&own.granted[..], &own.revoking].concat();
        }
    }
    Ok(())
}
