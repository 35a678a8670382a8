//! The world around the nodes.
//!
//! A [`World`] holds machines, their disks, the network and the clocks. It is plain data: the same seed and the same
//! calls give the same bytes, and a clone is a snapshot. Its [`ledger`] follows every record from outside the nodes.

mod entry;
pub mod ledger;
mod limits;
mod stored;
pub mod world;

pub use entry::{Entry, Happening};
pub use limits::{DEFAULT_PRODUCER, MAX_CLIENTS, MAX_DURATION_MS, MAX_STORED_BYTES, is_reserved};
pub use stored::{Mismatch, Saved, from_json};
pub use world::World;

/// The checksum of the files that `tests/scenarios/same-bytes.scenario` leaves, which a test keeps true. Format 1 of the
/// manifest and of links has a place for it. It misses many changes of behaviour, so it decides only one thing: whether
/// a link that has no digest gets a notice.
pub const ENGINE_VERSION: &str = "9c8395dd";
