//! The two blobs that classic consumers pass each other through the coordinator: a subscription and an assignment.
//! Later versions only add fields at the end, so any version can be read.

use bytes::Bytes;
use logarium_log::Result;

use crate::TopicPartition;
use crate::assignor::Subscription;
use crate::message::by_topic;
use crate::schema::{Decoder, Encoder};

const VERSION: i16 = 3;
const NO_USER_DATA: i32 = -1;

fn write_partitions<'e>(out: &'e mut Encoder, names: &[TopicPartition]) -> &'e mut Encoder {
    let topics: Vec<_> = by_topic(names.iter().map(|name| (&name.topic, name.partition))).collect();
    out.array(&topics, |out, (topic, indexes)| out.string(topic).array(indexes, |out, index| out.i32(*index)))
}

fn read_partitions(from: &mut Decoder) -> Result<Vec<TopicPartition>> {
    let topics = from.array(|from| {
        let topic: std::rc::Rc<str> = from.string()?.into();
        from.array(|from| Ok(TopicPartition { topic: topic.clone(), partition: from.reader.i32()? }))
    });
    topics.map(|topics| topics.concat())
}

pub(crate) fn encode_subscription(subscription: &Subscription) -> Bytes {
    let mut out = Encoder::classic();
    out.i16(VERSION).array(&subscription.topics, |out, topic| out.string(topic)).i32(NO_USER_DATA);
    write_partitions(&mut out, &subscription.owned).i32(subscription.generation).nullable_string(None).finish().into()
}

/// What an older version lacks is left empty.
pub(crate) fn decode_subscription(bytes: &[u8]) -> Subscription {
    let from = &mut Decoder::classic(bytes.get(2..).unwrap_or_default());
    Subscription {
        topics: from.array(|from| from.string().map(Into::into)).unwrap_or_default(),
        owned: from.blob().and_then(|_user_data| read_partitions(from)).unwrap_or_default(),
        generation: from.reader.i32().unwrap_or(-1),
    }
}

pub(crate) fn encode_assignment(names: &[TopicPartition]) -> Bytes {
    write_partitions(Encoder::classic().i16(VERSION), names).i32(NO_USER_DATA).finish().into()
}

/// In the version of the member's own subscription, which is the latest that it can be trusted to read.
pub(super) fn encode_assignment_for(subscription: &[u8], names: &[TopicPartition]) -> Bytes {
    let version = Decoder::classic(subscription).reader.i16().unwrap_or(0).min(VERSION);
    write_partitions(Encoder::classic().i16(version), names).i32(NO_USER_DATA).finish().into()
}

/// Whether an assignor has put anything of its own beside the partitions.
pub(super) fn has_user_data(assignment: &[u8]) -> bool {
    let from = &mut Decoder::classic(assignment.get(2..).unwrap_or_default());
    read_partitions(from).and_then(|_| from.blob()).is_ok_and(|user_data| !user_data.is_empty())
}

pub(crate) fn decode_assignment(bytes: &[u8]) -> Vec<TopicPartition> {
    read_partitions(&mut Decoder::classic(bytes.get(2..).unwrap_or_default())).unwrap_or_default()
}
