//! The cluster's metadata: the records of `__cluster_metadata`, and the image that replaying them builds.

mod codec;
mod image;
mod record;

pub(crate) use codec::PORT;
pub use image::{Image, Topic};
pub use logarium_log::internal_topics::{METADATA_TOPIC, OFFSETS_TOPIC, TRANSACTION_TOPIC, is_internal};
pub use record::{BrokerRegistration, ConfigResource, MetadataRecord, Partition, PartitionChange};
