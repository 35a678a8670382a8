//! The producer: it picks a partition for each record, gathers records into batches, and retries until each batch is
//! acknowledged or out of time. Kafka's counterpart is `KafkaProducer`.

mod accumulator;
mod job;
mod partitioner;
mod sender;

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_log::compression::MAX_UNPACKED_BYTES;
use logarium_log::{BatchBuilder, Compression, Header, Record};
use serde::{Deserialize, Serialize};

pub use accumulator::PendingBatch;
pub use job::{Job, JobProgress, Payload, Time, Trial, Workload};
pub use partitioner::Partitioner;
pub(crate) use partitioner::java_hash;

use super::{Cluster, patience};
use crate::context::Gate;
use crate::settings::{Overrides, ProducerSettings};
use crate::{Context, Event, Exit, KafkaError, Machine, NodeId, Purpose, Request, Response, TopicPartition};
use accumulator::Queue;

const REFRESH_WAIT_MS: i64 = 100;

/// Where a topic's keyless records go, and how many bytes have gone there.
type Sticky = (i32, i64);

/// What outlives a producer's process: its configuration, its work and its score.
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

    fn run_job(&mut self, ctx: &mut Context, index: usize) {
        let (job, now) = (&mut self.app.jobs[index], ctx.now.calendar);
        if job.progress.owed == 0 && job.remaining() > 0 {
            match job.workload.every_ms {
                // An application that was paused goes on from now. It does not make up for lost time.
                Some(every) if ctx.due_on(job.next_burst_at) => {
                    job.next_burst_at =
                        Some(job.next_burst_at + every).filter(|next| *next > now).unwrap_or(now + every);
                }
                None if job.progress.unanswered == 0 && ctx.due_on(job.next_burst_at) => job.next_burst_at = now + 1,
                _ => return,
            }
            (job.progress.owed, job.progress.blocked_since) = (job.workload.burst.min(job.remaining()), now);
        }
        if job.progress.owed > 0 {
            self.hand_over(ctx, index);
        }
    }

    /// `send` blocks while the partition is unknown or the buffer is full, for `max.block.ms` at most.
    fn hand_over(&mut self, ctx: &mut Context, index: usize) {
        let Job { workload, progress, id, .. } = self.app.jobs[index].clone();
        self.cluster.watch(&workload.topic);
        // A real producer refreshes in the background. This one sleeps, and so allows a moment for it on waking.
        let is_stale = self.cluster.refresh_if_older(ctx, self.settings.metadata_max_age_ms);
        let give_up_at = progress.blocked_since + REFRESH_WAIT_MS;
        if is_stale && ctx.now.calendar < give_up_at {
            ctx.due_on(give_up_at);
            return ctx.waiting(patience(self.settings.request_timeout_ms));
        }
        let partitions = self.cluster.partition_count(&workload.topic);
        let is_known = partitions > workload.partition.unwrap_or(0) as usize;
        let mut buffered: usize = self.queues.values().map(Queue::bytes).sum();
        let headers =
            workload.headers.iter().map(|(key, value)| Header { key: key.as_bytes(), value: value.as_deref() });
        let (headers, timestamp) = (headers.collect::<Vec<_>>(), workload.timestamp.resolve(ctx.now.calendar));
        let (limit, mut key, mut value) = (self.batch_limit(&workload.topic), Vec::new(), Vec::new());
        let mut name = TopicPartition { topic: workload.topic.clone(), partition: 0 };
        let mut sticky = self.sticky.get(&workload.topic).copied().filter(|(at, _)| (*at as usize) < partitions);
        while is_known && self.app.jobs[index].progress.owed > 0 && buffered < self.settings.buffer_memory as usize {
            let key = workload.key.bytes(self.app.jobs[index].sent, &mut key);
            let value = workload.value.bytes(self.app.sent, &mut value);
            let record = Record { offset: 0, timestamp, key, value, headers: headers.clone() };
            if !self.accept(ctx, index, &record) {
                continue;
            }
            let chosen = workload.partition.or_else(|| self.app.partitioner.partition(key, partitions));
            name.partition = chosen.unwrap_or_else(|| self.keyless_partition(ctx, &workload.topic, &mut sticky));
            let queue = self.queues.entry(name.clone()).or_default();
            let added = queue.push(ctx.now, &record, id, limit, self.settings.compression);
            buffered += added;
            if let (None, Some((_, bytes))) = (chosen, &mut sticky) {
                *bytes += added as i64;
            }
        }
        self.sticky.extend(sticky.map(|sticky| (name.topic, sticky)));
        let job = &mut self.app.jobs[index];
        if job.progress.owed == 0 {
            // This pass may be the last of the turn, so it must ask to be woken for the next burst.
            if job.workload.every_ms.is_some() && job.remaining() > 0 {
                ctx.due_on(job.next_burst_at);
            }
            return;
        }
        ctx.waiting(patience(self.settings.request_timeout_ms));
        if !is_known {
            self.cluster.refresh();
        }
        if ctx.due_on(job.progress.blocked_since + self.settings.max_block_ms) {
            let count = std::mem::take(&mut job.progress.owed);
            (job.sent, job.progress.unanswered) = (job.sent + count, job.progress.unanswered + count);
            let error =
                if is_known || is_stale { KafkaError::RequestTimedOut } else { KafkaError::UnknownTopicOrPartition };
            self.fail(ctx, &workload.topic, &[(id, count)], error, Some("max.block.ms"));
        }
    }

    /// Counts one of a job's records as sent. If it is too large for any request, it fails here.
    fn accept(&mut self, ctx: &mut Context, index: usize, record: &Record) -> bool {
        let job = &mut self.app.jobs[index];
        (job.sent, self.app.sent) = (job.sent + 1, self.app.sent + 1);
        (job.progress.owed, job.progress.blocked_since) = (job.progress.owed - 1, ctx.now.calendar);
        job.progress.unanswered += 1;
        job.progress.started_at.get_or_insert(ctx.now.calendar);
        let fits =
            BatchBuilder::size_of_one(record) as i64 <= self.settings.max_request_size.min(self.settings.buffer_memory);
        if !fits {
            let (topic, id) = (job.workload.topic.clone(), job.id);
            self.fail(ctx, &topic, &[(id, 1)], KafkaError::MessageTooLarge, Some("max.request.size"));
        }
        fits
    }

    /// Keyless records stay with one partition for `batch.size` bytes, which makes for fuller batches than dealing them out.
    fn keyless_partition(&self, ctx: &mut Context, topic: &str, sticky: &mut Option<Sticky>) -> i32 {
        let led = || (0..).zip(&self.cluster.topics[topic]).filter_map(|(index, route)| route.leader.and(Some(index)));
        let next = match (self.app.partitioner, *sticky) {
            (Partitioner::RoundRobin, current) => {
                led().find(|index| current.is_none_or(|(last, _)| *index > last)).or_else(|| led().next())
            }
            (_, Some((partition, bytes))) if bytes < self.settings.batch_size => return partition,
            _ => ctx.random.of(Purpose::Placement).pick(&led().collect::<Vec<_>>()).copied(),
        };
        sticky.insert((next.unwrap_or(0), 0)).0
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
