//! The transaction coordinator (KIP-98). Kafka's counterpart is `TransactionCoordinator`.
//!
//! Each `transactional.id` belongs to one partition of `__transaction_state`, whose leader coordinates it. A transaction
//! ends in two phases:
//!
//! 1. The coordinator logs its decision, as `PrepareCommit` or `PrepareAbort`. Once that record is committed the outcome
//!    cannot change, and the producer is told.
//! 2. It has a marker written to each of the transaction's partitions, and then logs `CompleteCommit` or
//!    `CompleteAbort`. A coordinator that takes over in between sends the markers again.
//!
//! There are two versions of the protocol. In version 2 (KIP-890), a leader adds its partition to the transaction when
//! the first batch comes, and every transaction raises the producer's epoch. In the older one, the producer adds each
//! partition itself and keeps its epoch. A request's version says which of the two its producer speaks.

#[cfg(feature = "real-clients")]
mod describe;
mod markers;
mod metadata;
mod records;
mod requests;
mod shard;
mod state;

pub(crate) use markers::BUMPS_EPOCH_TAG;
pub use metadata::TransactionMetadata;
pub use records::{read_key, read_value};
pub(crate) use requests::transactional_id;
pub use shard::{TransactionCoordinator, TransactionShard, partition_for_transaction};
pub use state::{TransactionState, TransactionVersion};
