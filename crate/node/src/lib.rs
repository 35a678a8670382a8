//! Kafka's brokers, controllers and clients, each a synchronous [`Machine`].
//!
//! A machine is lent a [`Context`] for one turn: the time, its disk, random numbers and an outbox. It knows other
//! machines only through Kafka's own requests and responses. So it can be cloned, and it always does the same thing
//! in the same situation.

pub mod assignor;
pub mod broker;
pub mod client;
mod context;
pub mod controller;
pub mod coordinator;
pub mod event;
mod fetch_session_handler;
pub mod group;
mod host;
mod ids;
pub mod message;
pub mod metadata;
mod meters;
mod observation;
mod partition_metadata;
pub mod raft;
mod random;
mod schema;
pub mod settings;
mod time;
pub mod transaction;
pub mod workload;

pub use context::{Bug, Caller, Context, Decision, Exit, Lane, Machine, Outgoing, Output, Wake};
pub use event::Event;
pub use fetch_session_handler::INITIAL_EPOCH;
pub use host::{Host, ReplyRoom};
pub use ids::{NodeId, TopicPartition, base64_id};
pub use message::{Envelope, KafkaError, Request, Response};
pub use meters::Meters;
pub use observation::{Observation, SendIds, Source};
pub use random::{Purpose, Random, Streams};
pub use time::{Liveness, Now, earlier, whole_periods_ms};
pub use uuid::Uuid;

/// False in the page's engine. The compiler then leaves out whatever this guards.
pub const SERVES_REAL_CLIENTS: bool = cfg!(feature = "real-clients");
