//! A processor's writing half: it turns each record's value to upper case, and sends it on with its key and headers.
//!
//! Its producer shares a process with a consumer, so it has connections of its own, and must tell its responses from
//! the consumer's.

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::{Batch, Record};

use super::ProcessorApp;
use crate::client::Producer;
use crate::client::consumer::Polled;
use crate::client::producer::{Blocked, Partitioner};
use crate::settings::ProducerSettings;
use crate::{Context, KafkaError, Lane, NodeId, Output, Request, Response, Source, TopicPartition};

#[derive(Clone)]
pub struct ProcessorOutput {
    pub producer: Producer,
    /// The error of the round's first record that has failed.
    pub(super) failure: Option<KafkaError>,
    topic: Rc<str>,
    group: Rc<str>,
    /// Processed, and not taken by the producer yet.
    unsent: VecDeque<Polled>,
    blocked_since: i64,
    /// For the ledger: each record of the round by its partition and its number there, and what it was made from.
    sources: Vec<((TopicPartition, i64), Source)>,
    /// The producer's requests that have no answer yet.
    in_flight: Vec<Rc<Request>>,
}

impl ProcessorOutput {
    pub(super) fn new(app: &ProcessorApp, group: Rc<str>, bootstrap: &[NodeId], sender: u64) -> Self {
        let settings =
            ProducerSettings::checked(&app.settings).unwrap_or_else(|_| ProducerSettings::from(&app.settings));
        Self {
            producer: Producer::new(settings, Partitioner::default(), bootstrap, sender),
            failure: None,
            topic: app.to.clone(),
            group,
            unsent: VecDeque::new(),
            blocked_since: 0,
            sources: Vec::new(),
            in_flight: Vec::new(),
        }
    }

    pub(super) fn write(&mut self, ctx: &Context, records: Vec<Polled>) {
        if self.unsent.is_empty() {
            self.blocked_since = ctx.now.calendar;
        }
        self.unsent.extend(records);
    }

    pub(super) fn has_sent_all(&self) -> bool {
        self.unsent.is_empty()
    }

    /// Every record has been acknowledged, or has failed.
    pub(super) fn is_flushed(&self) -> bool {
        self.has_sent_all() && self.producer.batches().next().is_none()
    }

    pub(super) fn drop_unsent(&mut self) {
        self.unsent.clear();
    }

    pub(super) fn forget_round(&mut self) {
        self.failure = None;
        self.sources.clear();
    }

    /// Gives the producer its part of the turn.
    pub(super) fn run(&mut self, ctx: &mut Context) {
        let first_output = ctx.outputs.len();
        self.producer.expire_batches(ctx);
        if let Err(blocked) = self.send_unsent(ctx) {
            let deadline = self.blocked_since + self.producer.settings.max_block_ms;
            self.failure = self.failure.or(blocked.error_on_timeout().filter(|_| ctx.due_on(deadline)));
        }
        self.producer.run_sender(ctx);
        for completion in self.producer.take_completions() {
            self.failure = self.failure.or(completion.outcome.err().map(|failure| failure.error));
        }
        if !self.is_flushed() {
            ctx.waiting(self.producer.cluster.longest_useful_wait_ms(self.producer.settings.request_timeout_ms));
        }
        self.adopt_requests(&mut ctx.outputs[first_output..]);
    }

    fn send_unsent(&mut self, ctx: &mut Context) -> Result<(), Blocked> {
        while let Some((input, run)) = self.unsent.front_mut() {
            let mut sender = self.producer.sender_to(ctx, &self.topic, None, self.blocked_since)?;
            let mut outcome = Ok(());
            let mut send = |record: Record| {
                if outcome.is_err() || !run.offsets.contains(&record.offset) {
                    return Ok(());
                }
                let (offset, value) = (record.offset, record.value.map(<[u8]>::to_ascii_uppercase));
                let result = Record { timestamp: ctx.now.calendar, value: value.as_deref(), ..record };
                outcome = sender.send(ctx, &result, 0);
                if outcome.is_ok() {
                    run.offsets.start = offset + 1;
                    self.blocked_since = ctx.now.calendar;
                    let source =
                        Source { group: self.group.clone(), partition: input.clone(), offsets: offset..offset + 1 };
                    self.sources.push((sender.last_sent(), source));
                }
                Ok(())
            };
            // The consumer has read these records once already, so any error lies beyond them.
            let _ = Batch::all(&run.batch).try_for_each(|batch| batch?.each_record(&mut send));
            outcome?;
            self.unsent.pop_front();
        }
        Ok(())
    }

    /// Moves the requests that the producer has just put out to its own connections, and says what their records were
    /// made from.
    fn adopt_requests(&mut self, outputs: &mut [Output]) {
        for output in outputs {
            let Output::Send(outgoing) = output else { continue };
            outgoing.lane = match outgoing.lane {
                Lane::Data => Lane::OutputData,
                Lane::Metadata => Lane::OutputMetadata,
                _ => Lane::OutputCoordinator,
            };
            self.in_flight.push(outgoing.request.clone());
            for sent in &mut outgoing.sends {
                let in_batch =
                    self.sources.iter().filter(|((name, id), _)| sent.ids.contains(id) && *name == sent.partition);
                sent.sources = in_batch.map(|(_, source)| source.clone()).collect();
            }
        }
    }

    pub(super) fn has_sent(&self, request: &Request) -> bool {
        self.in_flight.iter().any(|sent| std::ptr::eq(&**sent, request))
    }

    pub(super) fn on_response(
        &mut self,
        ctx: &mut Context,
        from: NodeId,
        request: &Request,
        response: Option<Response>,
    ) {
        self.in_flight.retain(|sent| !std::ptr::eq(&**sent, request));
        self.producer.on_response(ctx, from, request, response);
    }
}
