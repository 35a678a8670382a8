//! The records of `__consumer_offsets`, and the two blobs that consumers pass each other through the coordinator.

use std::collections::BTreeMap;
use std::rc::Rc;

use bytes::Bytes;
use logarium_log::{Error, Record, Result};

use super::Member;
use super::offsets::Committed;
use crate::message::by_topic;
use crate::schema::{Decoder, Encoder};
use crate::{TopicPartition, Uuid};

// Each key's type, and the version of its value that is written.
const OFFSET_COMMIT: (i16, i16) = (1, 4);
const GROUP_METADATA: (i16, i16) = (2, 3);

#[derive(Clone, Debug)]
pub enum GroupRecord {
    /// Without `committed` it is a tombstone.
    Offset {
        group: Rc<str>,
        partition: TopicPartition,
        committed: Option<Committed>,
    },
    Metadata(GroupMetadata),
}

#[derive(Clone, Debug)]
pub struct GroupMetadata {
    pub group: Rc<str>,
    pub generation: i32,
    pub protocol: Option<String>,
    pub leader: Option<String>,
    pub members: BTreeMap<String, Member>,
}

impl GroupRecord {
    pub fn group(&self) -> &str {
        match self {
            Self::Offset { group, .. } | Self::Metadata(GroupMetadata { group, .. }) => group,
        }
    }

    /// A key and a value.
    pub(super) fn encode(&self, now: i64) -> (Vec<u8>, Option<Vec<u8>>) {
        match self {
            Self::Offset { group, partition, committed } => {
                let key = Encoder::classic()
                    .i16(OFFSET_COMMIT.0)
                    .string(group)
                    .string(&partition.topic)
                    .i32(partition.partition)
                    .finish();
                let value = committed.map(|committed| {
                    let mut out = Encoder::flexible();
                    out.i16(OFFSET_COMMIT.1).i64(committed.offset).i32(committed.leader_epoch).string("").i64(now);
                    out.tags(&[Some(committed.topic_id.as_bytes().into())]).finish()
                });
                (key, value)
            }
            Self::Metadata(group) => {
                let mut out = Encoder::classic();
                out.i16(GROUP_METADATA.1).string("consumer").i32(group.generation);
                out.nullable_string(group.protocol.as_deref()).nullable_string(group.leader.as_deref()).i64(now);
                out.count(group.members.len());
                for (id, member) in &group.members {
                    let subscription = group.protocol.as_ref().and_then(|protocol| member.subscription(protocol));
                    out.string(id)
                        .nullable_string(None)
                        .string(&member.client_id)
                        .string(&format!("/{}", member.client_id));
                    out.i32(member.rebalance_timeout_ms).i32(member.session_timeout_ms);
                    out.blob(subscription.map_or(&[], |bytes| bytes)).blob(&member.assignment);
                }
                (Encoder::classic().i16(GROUP_METADATA.0).string(&group.group).finish(), Some(out.finish()))
            }
        }
    }

    pub fn decode(record: &Record) -> Result<Self> {
        let mut key = Decoder::classic(record.key.unwrap_or_default());
        let (kind, group) = (key.reader.i16()?, key.string()?.into());
        let mut value = Decoder::classic(record.value.unwrap_or_default());
        let version = if record.value.is_some() { value.reader.i16()? } else { OFFSET_COMMIT.1 };
        match (kind, version) {
            OFFSET_COMMIT => {
                let partition = TopicPartition::new(&key.string()?, key.reader.i32()?);
                Ok(Self::Offset {
                    group,
                    partition,
                    committed: record.value.map(|_| committed(&mut value)).transpose()?,
                })
            }
            GROUP_METADATA => group_metadata(group, &mut value).map(Self::Metadata),
            _ => Err(Error::Corrupt("a group record has an unknown type or version")),
        }
    }
}

fn committed(from: &mut Decoder) -> Result<Committed> {
    from.flexible = true;
    let mut committed =
        Committed { offset: from.reader.i64()?, leader_epoch: from.reader.i32()?, topic_id: Uuid::nil() };
    let (_metadata, _commit_time) = (from.string()?, from.reader.i64()?);
    from.tags(|_, field| field.uuid().map(|id| committed.topic_id = id))?;
    Ok(committed)
}

fn group_metadata(group: Rc<str>, from: &mut Decoder) -> Result<GroupMetadata> {
    let (_protocol_type, generation) = (from.string()?, from.reader.i32()?);
    let (protocol, leader, _state_time) = (from.nullable_string()?, from.nullable_string()?, from.reader.i64()?);
    let members = from.array(|from| {
        let (id, _instance_id, client_id, _host) =
            (from.string()?, from.nullable_string()?, from.string()?, from.string()?);
        let member = Member {
            client_id: client_id.into(),
            rebalance_timeout_ms: from.reader.i32()?,
            session_timeout_ms: from.reader.i32()?,
            protocols: vec![(protocol.clone().unwrap_or_default(), Bytes::copy_from_slice(from.blob()?))],
            assignment: Bytes::copy_from_slice(from.blob()?),
            ..Member::default()
        };
        Ok((id, member))
    })?;
    Ok(GroupMetadata { group, generation, protocol, leader, members: members.into_iter().collect() })
}

// Both blobs are written at version 0. Later versions only add fields at the end, so any version can be read.

pub(crate) fn encode_subscription(topics: &[Rc<str>]) -> Bytes {
    Encoder::classic().i16(0).array(topics, |out, topic| out.string(topic)).i32(-1).finish().into()
}

pub(crate) fn decode_subscription(bytes: &[u8]) -> Vec<String> {
    Decoder::classic(bytes.get(2..).unwrap_or_default()).array(Decoder::string).unwrap_or_default()
}

pub(crate) fn encode_assignment(partitions: &[TopicPartition]) -> Bytes {
    let topics: Vec<_> = by_topic(partitions.iter().map(|name| (&name.topic, name.partition))).collect();
    let mut out = Encoder::classic();
    out.i16(0).array(&topics, |out, (topic, indexes)| out.string(topic).array(indexes, |out, index| out.i32(*index)));
    out.i32(-1).finish().into()
}

pub fn decode_assignment(bytes: &[u8]) -> Vec<TopicPartition> {
    let topics = Decoder::classic(bytes.get(2..).unwrap_or_default()).array(|from| {
        let topic = from.string()?;
        from.array(|from| Ok(TopicPartition::new(&topic, from.reader.i32()?)))
    });
    topics.unwrap_or_default().concat()
}
