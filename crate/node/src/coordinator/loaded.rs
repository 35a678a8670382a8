//! A shard in memory, and what waits for its partition's high watermark.

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::{BatchBuilder, ProducerStamp, Record};

use super::operation::AfterCommit;
use super::{Operation, PartitionWriter, Shard};
use crate::{Caller, Context, KafkaError, Lane, Liveness, NodeId, Request, Response};

/// The default of a broker's `request.timeout.ms`.
const REQUEST_TIMEOUT_MS: i64 = 30_000;

#[derive(Clone)]
pub struct Loaded<S> {
    pub shard: S,
    pub(super) leader_epoch: i32,
    /// The log could not be read, so the state is unknown.
    pub(super) is_unreadable: bool,
    /// The log refused what a request had changed, so the state must be read from it again.
    pub(super) is_ahead_of_log: bool,
    /// Oldest first.
    held_replies: VecDeque<HeldReply>,
    held_requests: Vec<HeldRequest>,
    /// Requests that have been sent and not answered.
    in_flight: Vec<Rc<Request>>,
}

#[derive(Clone)]
struct HeldReply {
    until_offset: i64,
    deadline: Liveness,
    caller: Caller,
    response: Box<Response>,
}

#[derive(Clone)]
struct HeldRequest {
    until_offset: i64,
    to: NodeId,
    request: Rc<Request>,
}

impl<S: Shard> Loaded<S> {
    /// It reads to the log's end, past the high watermark: a leader never truncates, so all of it will be committed.
    pub(super) fn load(ctx: &mut Context, partition: &dyn PartitionWriter, operation: &Operation) -> Self {
        let mut shard = S::new(ctx);
        let log = partition.log();
        let outcome = log.scan(ctx.disk, log.start_offset()..log.end_offset(), |batch| {
            batch.each_record(|record| shard.replay(operation.image, record.key.unwrap_or_default(), record.value))
        });
        shard.on_loaded(ctx, operation.settings, partition.name(), outcome);
        Self {
            shard,
            leader_epoch: partition.leader_epoch(),
            is_unreadable: outcome.is_err(),
            is_ahead_of_log: false,
            held_replies: VecDeque::new(),
            held_requests: Vec::new(),
            in_flight: Vec::new(),
        }
    }

    /// Ends an operation that a request or a response began. If the log refuses it, its callers have been told.
    pub fn finish(
        &mut self,
        ctx: &mut Context,
        partition: &mut dyn PartitionWriter,
        operation: Operation,
    ) -> Result<(), KafkaError> {
        let outcome = self.write(ctx, partition, operation);
        self.is_ahead_of_log |= outcome.is_err();
        outcome
    }

    fn write(
        &mut self,
        ctx: &mut Context,
        partition: &mut dyn PartitionWriter,
        operation: Operation,
    ) -> Result<(), KafkaError> {
        let mut batch = BatchBuilder::default();
        for (key, value) in &operation.records {
            let timestamp = ctx.now.calendar;
            batch.push(&Record { timestamp, key: Some(key), value: value.as_deref(), ..Record::default() });
        }
        let mut outcome = Ok(());
        if batch.count() > 0 && partition.append(ctx, &batch.build(ProducerStamp::NONE)).is_err() {
            outcome = Err(KafkaError::UnknownServerError);
        }
        let until_offset = partition.log().end_offset();
        let deadline = ctx.now.live + operation.settings.offsets_commit_timeout_ms;
        for action in operation.after_commit {
            match (action, outcome) {
                (AfterCommit::Reply(caller, response), Ok(())) => {
                    self.held_replies.push_back(HeldReply { until_offset, deadline, caller, response });
                }
                (AfterCommit::Reply(caller, response), Err(error)) => ctx.reply(caller, S::refusal(*response, error)),
                (AfterCommit::Send(to, request), Ok(())) => {
                    self.held_requests.push(HeldRequest { until_offset, to, request: request.into() });
                }
                (AfterCommit::Send(..), Err(_)) => {}
            }
        }
        outcome
    }

    pub(super) fn poll(&mut self, ctx: &mut Context, partition: &mut dyn PartitionWriter, mut operation: Operation) {
        if !self.is_unreadable {
            self.shard.poll(ctx, &mut operation);
        }
        // If this write fails, the shard is not read again, for the same timers would only fire again.
        self.write(ctx, partition, operation).ok();
        let high_watermark = partition.log().high_watermark();
        self.release_replies(ctx, high_watermark);
        for held in self.held_requests.extract_if(.., |held| held.until_offset <= high_watermark) {
            self.in_flight.push(held.request.clone());
            ctx.send_shared(held.to, Lane::Coordinator, held.request, REQUEST_TIMEOUT_MS);
        }
    }

    fn release_replies(&mut self, ctx: &mut Context, high_watermark: i64) {
        while let Some(held) = self.held_replies.pop_front() {
            if held.until_offset <= high_watermark {
                ctx.reply(held.caller, *held.response);
            } else if ctx.due(held.deadline) {
                // The records stay in the log, and may yet be committed.
                ctx.reply(held.caller, S::refusal(*held.response, KafkaError::CoordinatorNotAvailable));
            } else {
                return self.held_replies.push_front(held);
            }
        }
    }

    pub(super) fn awaits(&self, request: &Request) -> bool {
        self.in_flight.iter().any(|sent| std::ptr::eq(&**sent, request))
    }

    /// For a request that [`super::Runtime::sender_of`] has traced to this shard. End it with [`Self::finish`].
    pub fn on_response(
        &mut self,
        operation: &mut Operation,
        from: NodeId,
        request: &Request,
        response: Option<Response>,
    ) {
        self.in_flight.retain(|sent| !std::ptr::eq(&**sent, request));
        self.shard.on_response(operation, from, request, response);
    }

    pub(super) fn unload(&mut self, ctx: &mut Context) {
        self.shard.on_unloaded(ctx);
        for held in self.held_replies.drain(..) {
            ctx.reply(held.caller, S::refusal(*held.response, KafkaError::NotCoordinator));
        }
    }
}
