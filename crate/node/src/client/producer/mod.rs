//! The producer: it picks a partition for each record, gathers records into batches, and retries until each batch is
//! acknowledged or out of time. Kafka's counterpart is `KafkaProducer`.
//!
//! Java's has a thread of its own for the network. Here the application lends it a turn, with [`Producer::run_sender`].

mod accumulator;
mod connection;
mod failure;
mod keyless;
mod partitioner;
mod producer_id;
mod send;
mod sender;
mod transaction_requests;
mod transactions;

use std::rc::Rc;

use logarium_log::Compression;
use logarium_log::collections::{Map, Set};
use logarium_log::compression::MAX_UNPACKED_BYTES;

pub use accumulator::PendingBatch;
pub use failure::{FailureCause, Obstacle, SendFailure};
pub use keyless::Sticky;
pub use partitioner::Partitioner;
pub use send::{Blocked, TopicSender};
pub use transactions::{TransactionHandover, TransactionManager, TransactionStage};

use super::Cluster;
use crate::settings::ProducerSettings;
use crate::{Context, Event, Lane, NodeId, Request, Response, TopicPartition};
use accumulator::Queue;
use connection::Connection;
use producer_id::ProducerId;

/// What became of some records of one batch that were sent with the same callback.
#[derive(Clone)]
pub struct Completion {
    pub callback: u64,
    pub count: u64,
    pub outcome: Result<Delivered, SendFailure>,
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
    /// The queues that may have batches. A turn looks at no other.
    in_use: Set<TopicPartition>,
    connections: Map<NodeId, Connection>,
    pub sticky: Map<Rc<str>, Sticky>,
    producer_id: ProducerId,
    /// Only with a transactional id, which is read once, when the process starts.
    pub transactions: Option<TransactionManager>,
    /// Since the sender last ran, `send` has found no room in `buffer.memory`.
    is_exhausted: bool,
    completions: Vec<Completion>,
    is_closing: bool,
}

impl Producer {
    pub fn new(settings: ProducerSettings, partitioner: Partitioner, bootstrap: &[NodeId], sender: u64) -> Self {
        Self {
            transactions: settings.transactional_id.clone().map(TransactionManager::new),
            settings,
            partitioner,
            cluster: Cluster::new(bootstrap),
            batch_limits: Map::new(),
            compression_estimates: Map::new(),
            sender,
            queues: Map::new(),
            in_use: Set::default(),
            connections: Map::new(),
            sticky: Map::new(),
            producer_id: ProducerId::default(),
            is_exhausted: false,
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
        let is_exhausted = std::mem::take(&mut self.is_exhausted);
        if self.transactions.is_some() {
            self.poll_transaction(ctx);
        }
        if self.awaits_producer_id() {
            self.obtain_producer_id(ctx);
        } else {
            // Nothing lingers when the producer is closing or committing, or when the application is waiting for room.
            let is_committing = matches!(self.transaction_stage(), Some(TransactionStage::Ending(_)));
            self.send_ready_batches(ctx, self.is_closing || is_committing || is_exhausted);
        }
        // With nothing to send, it refreshes old metadata in its next `send`.
        if self.batches().next().is_some() {
            self.cluster.refresh_periodically(ctx, self.settings.metadata_max_age_ms);
        }
        self.cluster.poll(ctx, self.settings.request_timeout_ms);
    }

    pub fn on_response(&mut self, ctx: &mut Context, from: NodeId, request: &Request, response: Option<Response>) {
        match request {
            Request::Metadata(_) => self.cluster.on_response(ctx, from, response, self.settings.retry_backoff_ms),
            Request::InitProducerId(_) if self.transactions.is_none() => self.on_producer_id(ctx, response),
            Request::InitProducerId(_)
            | Request::FindCoordinator(_)
            | Request::TxnOffsetCommit(_)
            | Request::EndTxn(_) => self.on_transaction_response(ctx, request, response),
            Request::ApiVersions(_) if response.is_some() => self.connection(from).on_api_versions(ctx),
            Request::Produce(_) if request.expects_response() => self.on_produce_response(ctx, from, response),
            // `on_disconnect` comes next.
            _ => {}
        }
    }

    pub fn on_disconnect(&mut self, ctx: &Context, from: NodeId, lane: Lane) {
        if lane == Lane::Data {
            self.connection(from).on_closed(ctx);
        }
        self.cluster.on_failure(from);
    }

    fn connection(&mut self, broker: NodeId) -> &mut Connection {
        self.connections.entry(broker).or_default()
    }

    pub fn producer_id(&self) -> Option<i64> {
        self.producer_id.id
    }

    pub fn batches(&self) -> impl Iterator<Item = (&TopicPartition, &PendingBatch)> {
        self.in_use.iter().flat_map(|name| self.queues[name].batches.iter().map(move |batch| (name, batch)))
    }

    /// The memory that its records take here.
    pub fn buffered_bytes(&self) -> usize {
        self.batches().map(|(_, batch)| batch.builder.held_bytes()).sum()
    }

    /// What counts towards `buffer.memory`. Kafka's counterpart is `BufferPool`.
    pub fn allocated_bytes(&self) -> usize {
        self.batches().map(|(_, batch)| batch.allocation).sum()
    }

    fn batch_size(&self, topic: &str) -> usize {
        self.batch_limits.get(topic).copied().unwrap_or(usize::MAX).min(self.settings.batch_size as usize)
    }

    /// `batch.size` counts compressed bytes, which are known only once a batch is closed, so the producer guesses.
    fn batch_limit(&self, topic: &str) -> usize {
        if self.settings.compression == Compression::None {
            return self.batch_size(topic);
        }
        let limit = self.batch_size(topic) as u64 * 1000 / self.kept_by_compression(topic);
        limit.min(self.settings.buffer_memory as u64).min(MAX_UNPACKED_BYTES as u64) as usize
    }

    /// The share of its size that a batch is taken to keep, in thousandths. Java adds a twentieth to its estimate.
    fn kept_by_compression(&self, topic: &str) -> u64 {
        if self.settings.compression == Compression::None {
            return 1000;
        }
        (self.compression_estimates.get(topic).map_or(1000, |estimate| *estimate as u64) * 105 / 100).max(1)
    }

    /// `callbacks` says how many of the records were sent with each.
    fn fail(&mut self, ctx: &mut Context, callbacks: &[(u64, u64)], failure: SendFailure) {
        let error = failure.error;
        for &(callback, count) in callbacks {
            self.completions.push(Completion { callback, count, outcome: Err(failure.clone()) });
        }
        ctx.emit(Event::SendFailed { count: callbacks.iter().map(|(_, count)| count).sum(), failure });
        self.on_send_error(ctx, error);
    }
}
