//! The settings of replication throttles (KIP-73). A topic says which replicas are throttled, and a broker how fast
//! all its throttled replicas together may be copied. Each is set for the leader's side and for the follower's.

use super::setting::long;
use super::{Kind, Overrides, Scope, Setting};
use crate::NodeId;

/// In each pair of things about throttles, the places of the two sides.
pub const LEADER_SIDE: usize = 0;
pub const FOLLOWER_SIDE: usize = 1;

const fn replicas(name: &'static str) -> Setting {
    Setting { name, scope: Scope::Topic, kind: Kind::Replicas, default: "", broker_name: "" }
}

const fn rate(name: &'static str) -> Setting {
    Setting {
        name,
        scope: Scope::Broker,
        kind: Kind::Bytes(long(0)),
        default: "9223372036854775807",
        broker_name: name,
    }
}

pub static THROTTLED_REPLICAS: [Setting; 2] =
    [replicas("leader.replication.throttled.replicas"), replicas("follower.replication.throttled.replicas")];

/// In bytes a second. Kafka takes them only through the admin API.
pub static THROTTLE_RATES: [Setting; 2] =
    [rate("leader.replication.throttled.rate"), rate("follower.replication.throttled.rate")];

/// One of a list such as `0:1,0:2`: a partition, and the broker that has the replica.
pub fn throttled_replica(entry: &str) -> Option<(i32, NodeId)> {
    let (partition, broker) = entry.trim_ascii().split_once(':')?;
    Some((partition.parse().ok()?, NodeId(broker.parse().ok()?)))
}

/// `topic` is the topic's own settings.
pub fn is_throttled(topic: &Overrides, side: usize, partition: i32, broker: NodeId) -> bool {
    topic.get(THROTTLED_REPLICAS[side].name).is_some_and(|list| {
        list.trim_ascii() == "*" || list.split(',').any(|entry| throttled_replica(entry) == Some((partition, broker)))
    })
}

/// `defaults` is a broker's dynamic settings.
pub fn throttle_rate(defaults: &Overrides, side: usize) -> Option<i64> {
    defaults.get(THROTTLE_RATES[side].name)?.trim_ascii().parse().ok()
}
