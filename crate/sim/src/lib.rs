//! The world around the nodes.
//!
//! A [`World`] holds machines, their disks, the network and the clocks. It is plain data: the same seed and the same
//! calls give the same bytes, and a clone is a snapshot. Its [`ledger`] follows every record from outside the nodes.

mod entry;
pub mod ledger;
mod limits;
pub mod world;

pub use entry::{Entry, Happening};
pub use limits::{DEFAULT_PRODUCER, MAX_CLIENTS, MAX_DURATION_MS, MAX_STORED_BYTES, is_reserved};
pub use world::{Saved, World};

/// Names the engine's behaviour: it is the checksum of the files that `tests/scenarios/same-bytes.scenario` leaves,
/// and a test keeps it so. A script from another version still runs, but its timing may differ.
pub const ENGINE_VERSION: &str = "251dd91c";
