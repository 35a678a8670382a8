//! Names for nodes, partitions and topics.

use std::cmp::Ordering;
use std::fmt::{self, Display};
use std::rc::Rc;

use kafka_protocol::messages::BrokerId;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Kafka's `node.id`. Brokers and controllers share one range of ids: `broker-1` is 1 and `controller-1` is 1001.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId(pub i32);

const CONTROLLER_BASE: i32 = 1000;

impl NodeId {
    pub fn controller(number: i32) -> Self {
        Self(CONTROLLER_BASE + number)
    }

    pub fn is_controller(self) -> bool {
        self.0 > CONTROLLER_BASE
    }

    /// On the wire and on disk, -1 stands for nobody.
    pub fn from_wire(id: i32) -> Option<Self> {
        (id >= 0).then_some(Self(id))
    }

    pub fn to_wire(id: Option<Self>) -> BrokerId {
        BrokerId(id.map_or(-1, |id| id.0))
    }

    /// As in `1,2,3`.
    pub fn list(ids: &[Self]) -> String {
        let numbers: Vec<_> = ids.iter().map(|id| id.0.to_string()).collect();
        if ids.is_empty() { "none".into() } else { numbers.join(",") }
    }
}

impl From<NodeId> for BrokerId {
    fn from(id: NodeId) -> Self {
        Self(id.0)
    }
}

impl From<BrokerId> for NodeId {
    fn from(id: BrokerId) -> Self {
        Self(id.0)
    }
}

impl Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_controller() {
            write!(f, "controller-{}", self.0 - CONTROLLER_BASE)
        } else {
            write!(f, "broker-{}", self.0)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TopicPartition {
    pub topic: Rc<str>,
    pub partition: i32,
}

/// By topic, then partition. Nearly every lookup comes here, and in wasm a call to compare bytes is slow.
impl Ord for TopicPartition {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let by_topic = if Rc::ptr_eq(&self.topic, &other.topic) {
            Ordering::Equal
        } else {
            self.topic.bytes().cmp(other.topic.bytes())
        };
        by_topic.then(self.partition.cmp(&other.partition))
    }
}

impl PartialOrd for TopicPartition {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl TopicPartition {
    pub fn new(topic: &str, partition: i32) -> Self {
        Self { topic: topic.into(), partition }
    }

    /// From a folder's name, such as `order-events-0`.
    pub fn parse(name: &str) -> Option<Self> {
        let (topic, number) = name.rsplit_once('-').filter(|(topic, _)| !topic.is_empty())?;
        Some(Self::new(topic, number.parse().ok()?))
    }
}

impl From<TopicPartition> for String {
    fn from(name: TopicPartition) -> Self {
        name.to_string()
    }
}

impl TryFrom<String> for TopicPartition {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        Self::parse(&name).ok_or("not a partition's name")
    }
}

impl Display for TopicPartition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.topic, self.partition)
    }
}

pub fn base64_id(id: Uuid) -> String {
    logarium_log::units::base64_id(id.as_u128())
}

/// Java's `String.hashCode`.
pub(crate) fn java_hash(text: &str) -> i32 {
    text.encode_utf16().fold(0, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_metadata_topic_id_is_spelled_as_kafka_spells_it() {
        assert_eq!(base64_id(Uuid::from_u128(1)), "AAAAAAAAAAAAAAAAAAAAAQ");
    }
}
