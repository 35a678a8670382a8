//! The producer: it picks a partition for each record, gathers records into batches, and retries until each batch is
//! acknowledged or out of time. Kafka's counterpart is `KafkaProducer`.
//!
//! Java's has a thread of its own for the network. Here the application lends it a turn, with [`Producer::run_sender`].

mod accumulator;
mod partitioner;
mod send;
mod sender;

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::Compression;
use logarium_log::collections::Map;
use logarium_log::compression::MAX_UNPACKED_BYTES;

pub use accumulator::PendingBatch;
pub use partitioner::Partitioner;
pub use send::{Blocked, TopicSender};

use super::Cluster;
use crate::context::Gate;
use crate::settings::ProducerSettings;
use crate::{Context, Event, KafkaError, NodeId, Request, Response, TopicPartition};
use accumulator::Queue;
use send::Sticky;

/// What became of some records of one batch that were sent with the same callback.
#[derive(Clone)]
pub struct Completion {
    pub callback: u64,
    pub count: u64,
    pub outcome: Result<Delivered, KafkaError>,
}

#[derive(Clone, Copy)]
pub struct Delivered {
    pub partition: i32,
    /// Under `acks=0` it is unknown.
    pub first_offset: Option<i64>,
    /// From `send` until now, summed over the records.
    pub latency_ms: i64,
}

#[derive(Clone)]
pub struct Producer {
    pub settings: ProducerSettings,
    pub partitioner: Partitioner,
    pub cluster: Cluster,
    /// Each topic's `segment.bytes`. A real producer does not know it, but real segments are never smaller than a batch.
    pub batch_limits: Map<Rc<str>, usize>,
    /// For each topic, the share of its size that a batch is expected to keep when compressed, in thousandths.
    compression_estimates: Map<Rc<str>, usize>,
    /// It tells the ledger whose records these are.
    sender: u64,
    queues: Map<TopicPartition, Queue>,
    /// For each broker, the batches of each unanswered request, by partition and first send id.
    in_flight: Map<NodeId, VecDeque<Vec<(TopicPartition, i64)>>>,
    sticky: Map<Rc<str>, Sticky>,
    producer_id: Option<i64>,
    producer_id_gate: Gate,
    completions: Vec<Completion>,
    is_closing: bool,
}

impl Producer {
    pub fn new(settings: ProducerSettings, partitioner: Partitioner, bootstrap: &[NodeId], sender: u64) -> Self {
        Self {
            settings,
            partitioner,
            cluster: Cluster::new(bootstrap),
            batch_limits: Map::new(),
            compression_estimates: Map::new(),
            sender,
            queues: Map::new(),
            in_flight: Map::new(),
            sticky: Map::new(),
            producer_id: None,
            producer_id_gate: Gate::default(),
            completions: Vec::new(),
            is_closing: false,
        }
    }

    /// From now on it sends what it holds without lingering.
    pub fn close(&mut self) {
        self.is_closing = true;
    }

    pub fn is_closing(&self) -> bool {
        self.is_closing
    }

    /// In the order in which Java's would have called back.
    pub fn take_completions(&mut self) -> Vec<Completion> {
        std::mem::take(&mut self.completions)
    }

    /// Sends whatever is ready.
    pub fn run_sender(&mut self, ctx: &mut Context) {
        self.obtain_producer_id(ctx);
        self.send_ready_batches(ctx);
        self.cluster.poll(ctx, self.settings.request_timeout_ms);
    }

    pub fn on_response(&mut self, ctx: &mut Context, from: NodeId, request: &Request, response: Option<Response>) {
        match request {
            Request::Metadata(_) => self.cluster.on_response(ctx, from, response, self.settings.retry_backoff_ms),
            Request::InitProducerId(_) => self.on_producer_id(ctx, from, response),
            _ if !request.expects_response() => self.cluster.on_failure(from),
            _ => self.on_produce_response(ctx, from, response),
        }
    }

    pub fn batches(&self) -> impl Iterator<Item = (&TopicPartition, &PendingBatch)> {
        self.queues.iter().flat_map(|(name, queue)| queue.batches.iter().map(move |batch| (name, batch)))
    }

    /// What counts towards `buffer.memory`.
    pub fn buffered_bytes(&self) -> usize {
        self.queues.values().map(Queue::bytes).sum()
    }

    /// `batch.size` counts compressed bytes, which are known only once a batch is closed, so the producer guesses.
    fn batch_limit(&self, topic: &str) -> usize {
        let limit = self.batch_limits.get(topic).copied().unwrap_or(usize::MAX).min(self.settings.batch_size as usize);
        if self.settings.compression == Compression::None {
            return limit;
        }
        let cautious = self.compression_estimates.get(topic).map_or(1000, |estimate| *estimate as u64) * 105 / 100;
        (limit as u64 * 1000 / cautious.max(1)).min(self.settings.buffer_memory as u64).min(MAX_UNPACKED_BYTES as u64)
            as usize
    }

    /// `callbacks` says how many of the records were sent with each. `limit` is the setting that they ran into.
    fn fail(
        &mut self,
        ctx: &mut Context,
        topic: &Rc<str>,
        callbacks: &[(u64, u64)],
        error: KafkaError,
        limit: Option<&'static str>,
    ) {
        self.completions.extend(callbacks.iter().map(|&(callback, count)| Completion {
            callback,
            count,
            outcome: Err(error),
        }));
        let count = callbacks.iter().map(|(_, count)| count).sum();
        ctx.emit(Event::SendFailed { topic: topic.clone(), count, error, limit });
    }
}
