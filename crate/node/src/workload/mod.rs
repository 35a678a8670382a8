//! The applications that a script runs. Each uses a client through the calls that Java's has, such as `send` and `poll`.
//! The clients know nothing of them.

mod consumer;
mod job;
mod processor;
mod processor_output;
mod producer;

pub use consumer::{ConsumerApp, ConsumerProgram};
pub use job::{Job, JobProgress, Payload, Time, Trial, Workload};
pub use processor::{Guarantee, Processor, ProcessorApp, RoundStep};
pub use producer::{ProducerApp, ProducerProgram};
