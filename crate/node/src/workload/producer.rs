//! The application in front of a producer: it sends each job's records when they are due, and counts the outcomes.

use std::collections::VecDeque;

use logarium_log::{Header, Record, TransactionResult};

use super::{Job, JobProgress, Trial};
use crate::client::Producer;
use crate::client::producer::{
    Blocked, Completion, Delivered, FailureCause, Partitioner, SendFailure, TransactionHandover, TransactionStage,
};
use crate::settings::{Overrides, ProducerSettings};
use crate::{Context, Event, Exit, Lane, Liveness, Machine, NodeId, Request, Response};

/// A job of fewer records says little about speed.
const LEAST_TRIAL: u64 = 100;
const KEPT_TRIALS: usize = 8;
/// How long a producer that is closing tries to end its transaction.
const CLOSE_TIMEOUT_MS: i64 = 30_000;

/// What outlives a producer's process: its configuration, its work and its score.
#[derive(Clone, Debug, Default)]
pub struct ProducerApp {
    pub settings: Overrides,
    pub partitioner: Partitioner,
    pub jobs: Vec<Job>,
    pub sent: u64,
    pub acked: u64,
    pub failed: u64,
    pub last_error: Option<i16>,
    /// Only in a saved cluster. The process that starts from this takes it.
    pub handover: Option<TransactionHandover>,
}

#[derive(Clone)]
pub struct ProducerProgram {
    pub app: ProducerApp,
    pub client: Producer,
    /// A job that is kept when it ends, for whoever is waiting on it.
    pub awaited: Option<u64>,
    /// The latest, oldest first.
    pub trials: VecDeque<Trial>,
    /// The application will commit or abort as soon as it has returned from `send`.
    pub wanted_end: Option<TransactionResult>,
    close_by: Option<Liveness>,
}

impl ProducerProgram {
    pub fn new(app: ProducerApp, bootstrap: &[NodeId], sender: u64) -> Self {
        let settings =
            ProducerSettings::checked(&app.settings).unwrap_or_else(|_| ProducerSettings::from(&Overrides::new()));
        Self {
            client: Producer::new(settings, app.partitioner, bootstrap, sender),
            app,
            awaited: None,
            trials: VecDeque::new(),
            wanted_end: None,
            close_by: None,
        }
    }

    /// For a process that is starting. Without a handover, a transactional producer fences the one before it.
    pub fn started(mut self) -> Self {
        if let Some(handover) = self.app.handover.take() {
            self.client.take_over_transaction(handover);
        }
        self
    }

    /// Java's producer would have to be made anew. This one keeps its batches.
    pub fn reconfigure(&mut self, settings: Overrides, partitioner: Partitioner) -> Result<(), String> {
        self.client.settings = ProducerSettings::checked(&settings)?;
        self.client.partitioner = partitioner;
        self.app.settings = settings;
        self.app.partitioner = partitioner;
        Ok(())
    }

    /// It exits when all that it has sent is answered.
    pub fn stop(&mut self) {
        self.client.close();
    }

    /// The process has died, and with it the records that it held. They count as failed, though some may be stored.
    pub fn abandon(&mut self) {
        self.app.failed += self.pending();
        for job in &mut self.app.jobs {
            job.progress = JobProgress::default();
        }
    }

    /// Records that it has sent and that are not answered yet.
    pub fn pending(&self) -> u64 {
        self.app.jobs.iter().map(|job| job.progress.unanswered).sum()
    }

    /// With a transactional id, jobs wait while there is no transaction to send in.
    fn may_start_burst(&self) -> bool {
        self.wanted_end.is_none() && self.client.transaction_stage().is_none_or(|stage| stage == TransactionStage::Open)
    }

    /// Once a transaction has failed, Java's `send` throws. A job that is waited for ends there, and the others wait.
    fn stop_sending_after_error(&mut self) {
        let Some(error) = self.client.transaction_stage().and_then(TransactionStage::error) else { return };
        self.app.last_error = Some(error.code());
        for job in &mut self.app.jobs {
            job.progress.owed = 0;
            if Some(job.id) == self.awaited && job.remaining() > 0 {
                let (topic, cause) = (job.workload.topic.clone(), FailureCause::TransactionFailed);
                job.progress.failure.get_or_insert(SendFailure { topic, error, cause });
                job.cancel();
            }
        }
    }

    /// A producer that is closing waits for the end of its transaction, but not for ever.
    fn may_exit(&mut self, ctx: &mut Context) -> bool {
        if !matches!(self.client.transaction_stage(), Some(TransactionStage::Ending(_))) {
            return true;
        }
        ctx.busy();
        ctx.due(*self.close_by.get_or_insert(ctx.now.live + CLOSE_TIMEOUT_MS))
    }

    fn run_job(&mut self, ctx: &mut Context, index: usize) {
        self.stop_sending_after_error();
        let may_start = self.may_start_burst();
        let job = &mut self.app.jobs[index];
        if may_start && job.progress.owed == 0 && job.remaining() > 0 && job.is_burst_due(ctx) {
            job.progress.owed = job.workload.burst.min(job.remaining());
            job.progress.blocked_since = ctx.now.calendar;
        }
        if job.progress.owed == 0 {
            return;
        }
        let outcome = self.send_burst(ctx, index);
        self.take_completions(ctx);
        let job = &self.app.jobs[index];
        match outcome {
            // This pass may be the last of the turn, so it must ask to be woken for the next burst.
            Ok(()) if may_start && job.workload.every_ms.is_some() && job.remaining() > 0 => {
                ctx.due_on(job.next_burst_at);
            }
            Ok(()) => {}
            Err(blocked) => self.wait_in_send(ctx, index, blocked),
        }
    }

    /// Sends what is left of a job's burst, until `send` would block.
    fn send_burst(&mut self, ctx: &mut Context, index: usize) -> Result<(), Blocked> {
        let Job { id, workload, sent, progress, .. } = &mut self.app.jobs[index];
        let mut sender = self.client.sender_to(ctx, &workload.topic, workload.partition, progress.blocked_since)?;
        let headers =
            workload.headers.iter().map(|(key, value)| Header { key: key.as_bytes(), value: value.as_deref() });
        let headers: Vec<_> = headers.collect();
        let timestamp = workload.timestamp.resolve(ctx.now.calendar);
        let (mut key, mut value) = (Vec::new(), Vec::new());
        while progress.owed > 0 {
            let key = workload.key.bytes(*sent, self.app.sent, &mut key);
            let value = workload.value.bytes(*sent, self.app.sent, &mut value);
            sender.send(ctx, &Record { offset: 0, timestamp, key, value, headers: headers.clone() }, *id)?;
            *sent += 1;
            self.app.sent += 1;
            progress.owed -= 1;
            progress.unanswered += 1;
            progress.blocked_since = ctx.now.calendar;
            progress.started_at.get_or_insert(ctx.now.calendar);
        }
        Ok(())
    }

    /// `send` blocks for `max.block.ms` at most. When it gives up, the application drops the rest of its burst.
    fn wait_in_send(&mut self, ctx: &mut Context, index: usize, blocked: Blocked) {
        let settings = &self.client.settings;
        ctx.waiting(self.client.cluster.longest_useful_wait_ms(settings.request_timeout_ms));
        let job = &mut self.app.jobs[index];
        let Some(error) = blocked.error_on_timeout() else { return };
        if ctx.due_on(job.progress.blocked_since + settings.max_block_ms) {
            let count = std::mem::take(&mut job.progress.owed);
            job.sent += count;
            job.progress.unanswered += count;
            let failure =
                SendFailure { topic: job.workload.topic.clone(), error, cause: FailureCause::Blocked(blocked) };
            ctx.emit(Event::SendFailed { count, failure: failure.clone() });
            self.on_failed(index, count, failure);
            self.client.on_send_error(ctx, error);
        }
    }

    /// What Java's callbacks would do.
    fn take_completions(&mut self, ctx: &Context) {
        for Completion { callback, count, outcome } in self.client.take_completions() {
            let Some(index) = self.app.jobs.iter().position(|job| job.id == callback) else { continue };
            match outcome {
                Ok(delivered) => self.on_delivered(ctx, index, count, delivered),
                Err(failure) => self.on_failed(index, count, failure),
            }
        }
    }

    fn on_failed(&mut self, index: usize, count: u64, failure: SendFailure) {
        let progress = &mut self.app.jobs[index].progress;
        progress.unanswered -= count;
        progress.failed += count;
        self.app.failed += count;
        self.app.last_error = Some(failure.error.code());
        progress.failure = Some(failure);
    }

    fn on_delivered(&mut self, ctx: &Context, index: usize, count: u64, delivered: Delivered) {
        let job = &mut self.app.jobs[index];
        let progress = &mut job.progress;
        progress.unanswered -= count;
        progress.succeeded += count;
        progress.first.get_or_insert((delivered.partition, delivered.first_offset.unwrap_or(-1)));
        progress.last_offset = Some(delivered.first_offset.map_or(-1, |first| first + count as i64 - 1));
        progress.batches += 1;
        progress.latency_ms += delivered.latency_ms;
        if delivered.first_offset.is_some() {
            self.app.acked += count;
        }
        if job.is_done() && job.progress.succeeded >= LEAST_TRIAL {
            let JobProgress { succeeded: records, batches, latency_ms, started_at, .. } = job.progress;
            let elapsed_ms = started_at.map_or(0, |start| ctx.now.calendar - start) + 1;
            self.trials.push_back(Trial {
                settings: self.client.settings.clone(),
                records,
                batches,
                elapsed_ms,
                latency_ms,
            });
            if self.trials.len() > KEPT_TRIALS {
                self.trials.pop_front();
            }
        }
    }
}

impl Machine for ProducerProgram {
    fn on_response(&mut self, ctx: &mut Context, from: NodeId, request: &Request, response: Option<Response>) {
        self.client.on_response(ctx, from, request, response);
        self.take_completions(ctx);
    }

    fn on_disconnect(&mut self, ctx: &mut Context, from: NodeId, lane: Lane) {
        self.client.on_disconnect(ctx, from, lane);
    }

    fn poll(&mut self, ctx: &mut Context) {
        // A batch that expires makes room for new records.
        self.client.expire_batches(ctx);
        self.take_completions(ctx);
        if !self.client.is_closing() {
            for index in 0..self.app.jobs.len() {
                self.run_job(ctx, index);
            }
        }
        let is_in_send = self.app.jobs.iter().any(|job| job.progress.owed > 0) && !self.client.is_closing();
        if let Some(result) = self.wanted_end.take_if(|_| !is_in_send) {
            self.client.end_transaction(result);
        }
        self.client.run_sender(ctx);
        self.take_completions(ctx);
        self.stop_sending_after_error();
        self.app.jobs.retain(|job| !job.is_done() || Some(job.id) == self.awaited);
        if self.pending() > 0 {
            ctx.waiting(self.client.cluster.longest_useful_wait_ms(self.client.settings.request_timeout_ms));
        } else if self.client.is_closing() && self.may_exit(ctx) {
            ctx.exit(Exit::Clean);
        }
    }
}
