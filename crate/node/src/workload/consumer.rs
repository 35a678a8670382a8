//! The application in front of a consumer: it polls, works through what it got, and polls again.
//!
//! Heartbeats go on meanwhile, but commits and rebalances happen only inside a poll. That is why a slow application holds
//! up its group, and why an automatic commit covers only records that were processed.

use std::collections::VecDeque;
use std::rc::Rc;

use super::{Processor, ProcessorApp, RoundStep};
use crate::client::Consumer;
use crate::client::consumer::{Errand, Fetched, Fetching, Handover, Polled};
use crate::settings::{ConsumerSettings, Overrides};
use crate::{Context, Event, Lane, Machine, NodeId, Observation, Request, Response, TopicPartition};

/// What outlives a consumer's process: its configuration and its score.
#[derive(Clone, Debug, Default)]
pub struct ConsumerApp {
    pub topics: Vec<Rc<str>>,
    pub group: Option<Rc<str>>,
    pub settings: Overrides,
    pub process_ms: i64,
    /// After a first poll, which joins its group and takes no record, it polls only when told to.
    pub manual: bool,
    pub received: u64,
    pub last_error: Option<i16>,
    /// With this, it writes each record on to another topic.
    pub processor: Option<ProcessorApp>,
}

#[derive(Clone)]
pub struct ConsumerProgram {
    pub app: ConsumerApp,
    pub client: Consumer,
    pub processor: Option<Box<Processor>>,
    /// Polled and not processed yet. The first record is done at `next_done_at`.
    unprocessed: VecDeque<Polled>,
    next_done_at: i64,
    manual_poll: Option<ManualPoll>,
    has_started: bool,
}

/// The command `poll`, which may take many of the client's.
#[derive(Clone)]
struct ManualPoll {
    max_records: usize,
    taken: Vec<Polled>,
}

fn count<'a>(runs: impl IntoIterator<Item = &'a Polled>) -> usize {
    runs.into_iter().map(|(_, run)| run.count()).sum()
}

impl ConsumerProgram {
    /// `sender` names this life of a processor, for the ledger.
    pub fn new(app: ConsumerApp, bootstrap: &[NodeId], handover: Handover, now: i64, sender: u64) -> Self {
        let settings = ConsumerSettings::from(&app.settings);
        let mut client = Consumer::new(settings, app.topics.clone(), app.group.clone(), bootstrap, handover, now);
        if app.manual {
            client.fetching = Fetching::Paused;
        }
        let processor = app.processor.as_ref().zip(app.group.clone());
        let processor = processor.map(|(app, group)| Box::new(Processor::new(app, group, bootstrap, sender)));
        Self {
            app,
            client,
            processor,
            unprocessed: VecDeque::new(),
            next_done_at: now,
            manual_poll: None,
            has_started: false,
        }
    }

    /// How many records it has polled and not processed yet.
    pub fn unprocessed(&self) -> usize {
        count(&self.unprocessed)
    }

    /// The next offset that it will process. That trails the client's position by what was polled and is waiting.
    pub fn processed_up_to(&self, name: &TopicPartition) -> Option<i64> {
        let waiting = self.unprocessed.iter().find(|(from, _)| from == name);
        waiting.map(|(_, run)| run.offsets.start).or(self.client.position(name))
    }

    pub fn handover(&self) -> Handover {
        let may_go_on = self.processor.as_ref().is_none_or(|processor| processor.has_stored_all_output());
        self.client.handover(|name| self.processed_up_to(name).filter(|_| may_go_on))
    }

    /// What it has not processed is given back first, or the last commit would skip it.
    pub fn stop(&mut self, ctx: &mut Context) {
        match &mut self.processor {
            Some(processor) => processor.close(ctx, &self.unprocessed),
            None => self.client.close(ctx),
        }
        self.client.give_back(std::mem::take(&mut self.unprocessed).into());
    }

    fn process(&mut self, ctx: &mut Context) {
        if self.unprocessed.is_empty() || !ctx.due_on(self.next_done_at) {
            return;
        }
        let done = if self.app.process_ms == 0 {
            self.unprocessed.drain(..).collect()
        } else {
            Vec::from_iter(self.take_one())
        };
        self.note_processed(ctx, &done);
        if let Some(processor) = &mut self.processor {
            processor.output.write(ctx, done);
        }
        self.next_done_at = ctx.now.calendar + self.app.process_ms;
    }

    fn take_one(&mut self) -> Option<Polled> {
        let (name, first) = self.unprocessed.front_mut()?;
        let one = first.split_front(1).map(|one| (name.clone(), one));
        one.or_else(|| self.unprocessed.pop_front())
    }

    /// Whether the application is inside `poll`, or `close`.
    pub fn is_polling(&self) -> bool {
        if let Some(processor) = &self.processor {
            return processor.step == RoundStep::Polling;
        }
        if !self.app.manual {
            return self.unprocessed.is_empty();
        }
        let errand = self.client.membership.as_ref().and_then(|group| group.errand.as_ref());
        let changes_ownership = matches!(errand, Some(Errand::Claim(_) | Errand::Release(_)));
        !self.has_started || self.manual_poll.is_some() || changes_ownership || self.client.is_closing()
    }

    fn poll_for_records(&mut self, ctx: &mut Context) {
        if let Some(mut manual) = self.manual_poll.take() {
            let more = self.client.poll(ctx, manual.max_records - count(&manual.taken));
            self.note_processed(ctx, &more);
            manual.taken.extend(more);
            self.manual_poll = Some(manual);
            return;
        }
        let max_records = if self.app.manual { 0 } else { self.client.settings.max_poll_records as usize };
        self.unprocessed = self.client.poll(ctx, max_records).into();
        if !self.unprocessed.is_empty() {
            self.next_done_at = ctx.now.calendar + self.app.process_ms;
            ctx.due_on(self.next_done_at);
        }
        if let Some(processor) = &mut self.processor {
            processor.on_polled(&self.client, !self.unprocessed.is_empty());
            self.advance_processor(ctx);
        }
    }

    fn advance_processor(&mut self, ctx: &mut Context) {
        if let Some(processor) = &mut self.processor
            && let Some(error) = processor.advance(ctx, &mut self.client, &mut self.unprocessed)
        {
            self.app.last_error = Some(error.code());
        }
    }

    fn note_processed(&mut self, ctx: &mut Context, records: &[Polled]) {
        self.app.received += count(records) as u64;
        let goes_on = |first: &Fetched, next: &Fetched| {
            first.leader_epoch == next.leader_epoch && first.offsets.end == next.offsets.start
        };
        for runs in records.chunk_by(|(a, first), (b, next)| a == b && goes_on(first, next)) {
            let (partition, first) = &runs[0];
            let offsets = first.offsets.start..runs[runs.len() - 1].1.offsets.end;
            ctx.emit(Event::Processed { partition: partition.clone(), offsets: offsets.clone() });
            let group = self.app.group.clone();
            ctx.observe(Observation::Consumed {
                partition: partition.clone(),
                group,
                epoch: first.leader_epoch,
                offsets,
                is_read_committed: self.client.settings.read_committed,
            });
        }
    }

    /// Starts a poll by hand. It reads until it has `max` records or has reached the end of every partition.
    pub fn begin_poll(&mut self, max: Option<usize>) {
        self.client.look_for_ends();
        if self.app.manual {
            self.client.fetching = Fetching::UntilEnd;
        }
        let max_records = max.unwrap_or(self.client.settings.max_poll_records as usize);
        self.manual_poll = Some(ManualPoll { max_records, taken: Vec::new() });
    }

    pub fn is_poll_complete(&self) -> bool {
        self.manual_poll
            .as_ref()
            .is_none_or(|manual| count(&manual.taken) >= manual.max_records || self.client.has_read_everything())
    }

    pub fn end_poll(&mut self) -> Vec<Polled> {
        self.client.drop_prefetched();
        if self.app.manual {
            self.client.fetching = Fetching::Paused;
        }
        self.manual_poll.take().map(|manual| manual.taken).unwrap_or_default()
    }
}

impl Machine for ConsumerProgram {
    fn on_response(&mut self, ctx: &mut Context, from: NodeId, request: &Request, response: Option<Response>) {
        if let Some(processor) = self.processor.as_mut().filter(|processor| processor.output.has_sent(request)) {
            return processor.output.on_response(ctx, from, request, response);
        }
        self.client.on_response(ctx, from, request, response);
        self.app.last_error = self.client.take_error().map(|error| error.code()).or(self.app.last_error);
    }

    fn on_disconnect(&mut self, ctx: &mut Context, from: NodeId, lane: Lane) {
        match (&mut self.processor, lane) {
            (Some(processor), Lane::OutputData) => processor.output.producer.on_disconnect(ctx, from, Lane::Data),
            (Some(processor), Lane::OutputMetadata | Lane::OutputCoordinator) => {
                processor.output.producer.on_disconnect(ctx, from, lane)
            }
            _ => self.client.on_disconnect(from, lane),
        }
    }

    fn poll(&mut self, ctx: &mut Context) {
        self.process(ctx);
        self.advance_processor(ctx);
        if self.is_polling() {
            self.poll_for_records(ctx);
            if self.app.manual && !self.has_started && self.client.has_positions() {
                self.has_started = true;
                self.client.heartbeat(ctx);
            }
        } else {
            self.client.heartbeat(ctx);
        }
        self.client.prefetch(ctx);
        self.app.last_error = self.client.take_error().map(|error| error.code()).or(self.app.last_error);
    }
}
