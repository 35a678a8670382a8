//! The producer: it picks a partition for each record, gathers records into batches, and retries until each batch is
//! acknowledged or out of time. Kafka's counterpart is `KafkaProducer`.

mod accumulator;
mod application;
mod job;
mod partitioner;
mod sender;

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::Compression;
use logarium_log::collections::Map;
use logarium_log::compression::MAX_UNPACKED_BYTES;
use serde::{Deserialize, Serialize};

pub use accumulator::PendingBatch;
pub use job::{Job, JobProgress, Payload, Time, Trial, Workload};
pub use partitioner::Partitioner;

use super::{Cluster, patience};
use crate::context::Gate;
use crate::settings::{Overrides, ProducerSettings};
use crate::{Context, Event, Exit, KafkaError, Machine, NodeId, Request, Response, TopicPartition};
use accumulator::Queue;

/// Where a topic's keyless records go, and how many bytes have gone there.
type Sticky = (i32, i64);

/// What outlives a producer's process: its configuration, its work and its score.
/// Part of a stored format: see docs/storage.md.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProducerApp {
    pub settings: Overrides,
    pub partitioner: Partitioner,
    pub jobs: Vec<Job>,
    pub sent: u64,
    pub acked: u64,
    pub failed: u64,
    pub last_error: Option<i16>,
}

#[derive(Clone)]
pub struct Producer {
    pub app: ProducerApp,
    pub settings: ProducerSettings,
    pub cluster: Cluster,
    /// A job that is kept when it ends, for whoever is waiting on it.
    pub awaited: Option<u64>,
    /// Each topic's `segment.bytes`. A real producer does not know it, but real segments are never smaller than a batch.
    pub batch_limits: Map<Rc<str>, usize>,
    /// The latest, oldest first.
    pub trials: VecDeque<Trial>,
    /// For each topic, the share of its size that a batch is expected to keep when compressed, in thousandths.
    compression_estimates: Map<Rc<str>, usize>,
    sender: u64,
    queues: Map<TopicPartition, Queue>,
    /// For each broker, the batches of each unanswered request, by partition and first send id.
    in_flight: Map<NodeId, VecDeque<Vec<(TopicPartition, i64)>>>,
    sticky: Map<Rc<str>, Sticky>,
    producer_id: Option<i64>,
    producer_id_gate: Gate,
    closing: bool,
}

impl Producer {
    pub fn new(app: ProducerApp, bootstrap: &[NodeId], sender: u64) -> Self {
        Self {
            settings: ProducerSettings::checked(&app.settings)
                .unwrap_or_else(|_| ProducerSettings::from(&Overrides::new())),
            app,
            cluster: Cluster::new(bootstrap),
            awaited: None,
            batch_limits: Map::new(),
            trials: VecDeque::new(),
            compression_estimates: Map::new(),
            sender,
            queues: Map::new(),
            in_flight: Map::new(),
            sticky: Map::new(),
            producer_id: None,
            producer_id_gate: Gate::default(),
            closing: false,
        }
    }

    /// Sends what it holds without lingering, and exits when all is answered.
    pub fn stop(&mut self) {
        self.closing = true;
    }

    /// The process has died, and with it the records that it held. They count as failed, though some may be stored.
    pub fn abandon(&mut self) {
        self.app.failed += self.pending();
        self.app.jobs.iter_mut().for_each(|job| job.progress = JobProgress::default());
    }

    /// Records that it has taken and that are not answered yet.
    pub fn pending(&self) -> u64 {
        self.app.jobs.iter().map(|job| job.progress.unanswered).sum()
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

    /// `shares` says how many of the records came from each job.
    fn fail(
        &mut self,
        ctx: &mut Context,
        topic: &Rc<str>,
        shares: &[(u64, u64)],
        error: KafkaError,
        limit: Option<&'static str>,
    ) {
        for (id, count) in shares {
            if let Some(job) = self.app.jobs.iter_mut().find(|job| job.id == *id) {
                let progress = &mut job.progress;
                (progress.unanswered, progress.failed, progress.error) =
                    (progress.unanswered - count, progress.failed + count, Some(error));
            }
        }
        let count = shares.iter().map(|(_, count)| count).sum();
        (self.app.failed, self.app.last_error) = (self.app.failed + count, Some(error.code()));
        ctx.emit(Event::SendFailed { topic: topic.clone(), count, error, limit });
    }
}

impl Machine for Producer {
    fn on_response(&mut self, ctx: &mut Context, from: NodeId, request: &Request, response: Option<Response>) {
        match request {
            Request::Metadata(_) => self.cluster.on_response(ctx, from, response, self.settings.retry_backoff_ms),
            Request::InitProducerId(_) => self.on_producer_id(ctx, from, response),
            _ if !request.expects_response() => self.cluster.on_failure(from),
            _ => self.on_produce_response(ctx, from, response),
        }
    }

    fn poll(&mut self, ctx: &mut Context) {
        self.expire_batches(ctx);
        if !self.closing {
            (0..self.app.jobs.len()).for_each(|index| self.run_job(ctx, index));
        }
        self.obtain_producer_id(ctx);
        self.send_ready_batches(ctx);
        self.cluster.poll(ctx, self.settings.request_timeout_ms);
        self.app.jobs.retain(|job| !job.is_done() || Some(job.id) == self.awaited);
        if self.pending() > 0 {
            ctx.waiting(patience(self.settings.request_timeout_ms));
        } else if self.closing {
            ctx.exit(Exit::Clean);
        }
    }
}
