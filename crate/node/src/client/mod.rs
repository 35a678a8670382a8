//! Producers and consumers that behave as Kafka's Java clients do. What drives them is in [`crate::workload`].

mod cluster;
pub mod consumer;
pub mod producer;

pub use cluster::{Cluster, Route};
pub use consumer::Consumer;
pub use producer::Producer;
