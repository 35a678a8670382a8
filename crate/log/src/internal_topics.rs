//! The topics that Kafka keeps for its own use.

pub const METADATA_TOPIC: &str = "__cluster_metadata";
pub const OFFSETS_TOPIC: &str = "__consumer_offsets";
pub const TRANSACTION_TOPIC: &str = "__transaction_state";

pub fn is_internal(topic: &str) -> bool {
    [OFFSETS_TOPIC, TRANSACTION_TOPIC, METADATA_TOPIC].contains(&topic)
}
