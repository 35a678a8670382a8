//! Producers and consumers that behave as Kafka's Java clients do. What drives them is in [`crate::workload`].

mod cluster;
pub mod consumer;
pub mod producer;

pub use cluster::{Cluster, Route};
pub use consumer::Consumer;
pub use producer::Producer;

/// How long a client waits or retries in exact time before it is taken to be only repeating itself: long enough for
/// its slowest request to time out twice.
pub(crate) fn longest_useful_wait_ms(slowest_request_ms: i64) -> i64 {
    2 * slowest_request_ms + 5000
}
