//! The group coordinator. Kafka's counterpart is `GroupCoordinatorService`.
//!
//! Groups live in the partitions of `__consumer_offsets`, and the broker that leads a partition coordinates its groups.
//! Loading them, writing their records and waiting for commits is the work of [`crate::coordinator`].

mod blobs;
mod classic;
mod classic_members;
mod classic_records;
mod consumer;
mod consumer_records;
mod deletion;
#[cfg(feature = "real-clients")]
mod describe;
mod member;
mod migration;
#[cfg(feature = "real-clients")]
mod offset_deletion;
mod offsets;
mod ownership;
mod patterns;
mod records;
mod requests;
mod shard;
mod state;
mod transactional_offsets;

pub(crate) use blobs::{decode_assignment, decode_subscription, encode_assignment, encode_subscription};
pub use classic::{ClassicGroup, ClassicState};
pub use consumer::ConsumerGroup;
pub(crate) use consumer::{AUTO_COMMIT_TAG, BACK_SOON, JOINING, LEAVING};
pub use member::Member;
pub use ownership::NOT_THE_OWNER;
pub(crate) use ownership::{CLAIM_TAG, RELEASE_TAG};
pub(crate) use requests::{group_id, refuse};
pub use shard::{GroupCoordinator, GroupShard, partition_for_group};
pub use state::{Group, Protocol};
pub use transactional_offsets::PendingOffset;
