//! The world around the nodes, and the language for running it.
//!
//! A [`World`] holds machines, their disks, the network and the clocks. It is plain data: the same seed and commands
//! give the same bytes, and a clone is a snapshot. A [`Session`] runs scripts against a world and keeps its history.

pub mod history;
pub mod inspector;
mod lag;
pub mod language;
pub mod ledger;
pub mod link;
pub mod memory;
pub mod session;
#[cfg(feature = "simulation")]
pub mod simulation;
mod traffic;
pub mod view;
pub mod why;
pub mod world;

pub use logarium_node::TopicPartition;
pub use session::{Failure, FailureKind, Outcome, Session};
pub use world::{Saved, World};

/// Names the engine's behaviour: it is the checksum of the files that `tests/scenarios/same-bytes.scenario` leaves,
/// and a test keeps it so. A script from another version still runs, but its timing may differ.
pub const ENGINE_VERSION: &str = "251dd91c";
