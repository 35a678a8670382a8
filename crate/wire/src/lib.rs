//! Lets real clients in. It turns frames of Kafka's protocol into the values that the brokers take, and back.
//!
//! It has no sockets and no clock of its own: its host hands it frames and elapsed time. A request goes through the
//! simulated network like any other, so every fault reaches real clients too. Only the build for Node has this crate.

mod api;
mod frame;
mod guard;
mod identity;
mod memory;
mod mirror;
mod refusals;
mod server;
mod stand_ins;
mod tally;

pub use api::{APIS, Api};
pub use frame::MAX_FRAME_BYTES;
pub use memory::{Held, Unread};
pub use mirror::FileChange;
pub use server::{Reply, Server};
