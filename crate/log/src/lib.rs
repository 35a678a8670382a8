//! One partition's log, stored as Apache Kafka stores it.
//!
//! A [`Log`] is a folder of [`Segment`]s on a [`Disk`]. It knows no network and no clock: the time is an argument.
//! Kafka's counterpart is its `storage` module.

mod any_batch;
pub mod batch;
mod builder;
pub mod checkpoint;
pub mod checksum;
pub mod codec;
pub mod collections;
pub mod compression;
mod config;
pub mod disk;
mod epochs;
mod error;
mod gzip;
mod index;
pub mod internal_topics;
pub mod layout;
pub mod legacy;
mod log;
mod marker;
mod producers;
mod record;
mod segment;
mod txn_index;
pub mod units;

pub use any_batch::AnyBatch;
pub use batch::{Batch, BatchHeader, MAX_OFFSET, ProducerStamp};
pub use builder::BatchBuilder;
pub use compression::Compression;
pub use config::LogConfig;
pub use disk::{Disk, MemoryDisk};
pub use epochs::{EpochEntry, LeaderEpochs};
pub use error::{Error, Result};
pub use log::{
    Appended, Arrival, CLOCK_LAG_FILE, Checkpointed, Cleaning, CleaningPlan, ClockLag, DeleteReason, Fate, KeepReason,
    Log, LogEvent, NoCleaning, ReadLimit, Stamps, Tally,
};
pub use marker::{Marker, TransactionResult};
pub use producers::{ProducerState, UnstableTransaction};
pub use record::{Header, Record};
pub use segment::{PlannedAppend, RollReason, Segment};
pub use txn_index::{AbortedSet, AbortedTransaction};
