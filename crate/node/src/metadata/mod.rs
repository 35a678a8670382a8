//! The cluster's metadata: the records of `__cluster_metadata`, and the image that replaying them builds.

mod codec;
mod image;
mod record;

pub(crate) use codec::PORT;
pub use image::{Image, Topic};
pub use record::{BrokerRegistration, ConfigResource, MetadataRecord, Partition, PartitionChange};

pub const METADATA_TOPIC: &str = "__cluster_metadata";
pub const OFFSETS_TOPIC: &str = "__consumer_offsets";
pub const TRANSACTION_TOPIC: &str = "__transaction_state";

/// Whether Kafka keeps this topic for its own use.
pub fn is_internal(topic: &str) -> bool {
    [OFFSETS_TOPIC, TRANSACTION_TOPIC, METADATA_TOPIC].contains(&topic)
}
