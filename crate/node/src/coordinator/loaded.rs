//! One partition of an internal topic, such as `__consumer_offsets`, as its coordinator has it in memory, and what waits
//! for that partition's high watermark. Kafka's counterpart is `CoordinatorContext`.

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::{BatchBuilder, Marker, ProducerStamp, Record};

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
    pub(super) has_load_failed: bool,
    /// An append failed after the state in memory had changed. Kafka reverts to a snapshot. Here the log is read again.
    pub(super) needs_reload: bool,
    /// Oldest first.
    deferred_replies: VecDeque<DeferredReply>,
    /// Requests to other nodes, such as a transaction coordinator's markers.
    deferred_sends: Vec<DeferredSend>,
    /// Requests that have been sent and not answered.
    in_flight: Vec<Rc<Request>>,
}

#[derive(Clone)]
struct DeferredReply {
    required_high_watermark: i64,
    deadline: Liveness,
    caller: Caller,
    response: Box<Response>,
}

#[derive(Clone)]
struct DeferredSend {
    required_high_watermark: i64,
    to: NodeId,
    request: Rc<Request>,
}

impl<S: Shard> Loaded<S> {
    /// It reads to the log's end, past the high watermark: that part is committed in time, or the shard is unloaded.
    pub(super) fn load(ctx: &mut Context, partition: &dyn PartitionWriter, operation: &Operation) -> Self {
        let mut shard = S::new(ctx, partition.leader_epoch());
        let log = partition.log();
        let outcome = log.scan(ctx.disk, log.start_offset()..log.end_offset(), |batch| {
            if batch.header.is_control() {
                Marker::read(&batch).into_iter().for_each(|marker| shard.replay_marker(marker));
                return Ok(());
            }
            let producer_id = batch.header.is_transactional().then_some(batch.header.producer.id);
            batch.each_record(|record| shard.replay(operation.image, &record, producer_id))
        });
        shard.on_loaded(ctx, operation.settings, partition.name(), outcome);
        Self {
            shard,
            leader_epoch: partition.leader_epoch(),
            has_load_failed: outcome.is_err(),
            needs_reload: false,
            deferred_replies: VecDeque::new(),
            deferred_sends: Vec::new(),
            in_flight: Vec::new(),
        }
    }

    /// Ends an operation that a request or a response began. If its append fails, its clients get an error.
    pub fn finish(
        &mut self,
        ctx: &mut Context,
        partition: &mut dyn PartitionWriter,
        operation: Operation,
    ) -> Result<(), KafkaError> {
        let outcome = self.write(ctx, partition, operation);
        self.needs_reload |= outcome.is_err();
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
        let bytes = || match operation.transaction {
            Some(producer) => batch.build_transactional(producer),
            None => batch.build(ProducerStamp::NONE),
        };
        if batch.count() > 0 && partition.append(ctx, &bytes()).is_err() {
            outcome = Err(KafkaError::UnknownServerError);
        }
        let required_high_watermark = partition.log().end_offset();
        let deadline = ctx.now.live + operation.settings.offsets_commit_timeout_ms;
        for action in operation.after_commit {
            match (action, outcome) {
                (AfterCommit::Reply(caller, response), Ok(())) => {
                    self.deferred_replies.push_back(DeferredReply {
                        required_high_watermark,
                        deadline,
                        caller,
                        response,
                    });
                }
                (AfterCommit::Reply(caller, response), Err(error)) => {
                    ctx.reply(caller, S::error_response(*response, error))
                }
                (AfterCommit::Send(to, request), Ok(())) => {
                    self.deferred_sends.push(DeferredSend { required_high_watermark, to, request });
                }
                (AfterCommit::Send(..), Err(_)) => {}
            }
        }
        outcome
    }

    pub(super) fn poll(&mut self, ctx: &mut Context, partition: &mut dyn PartitionWriter, mut operation: Operation) {
        if !self.has_load_failed {
            self.shard.poll(ctx, &mut operation);
        }
        // If this append fails, a reload would only make the same timers fire again. So the state stays ahead of the
        // log, and the next coordinator reaches it again by its own timers.
        self.write(ctx, partition, operation).ok();
        let high_watermark = partition.log().high_watermark();
        self.release_replies(ctx, high_watermark);
        for held in self.deferred_sends.extract_if(.., |held| held.required_high_watermark <= high_watermark) {
            self.in_flight.push(held.request.clone());
            ctx.send_shared(held.to, Lane::Coordinator, held.request, REQUEST_TIMEOUT_MS);
        }
    }

    fn release_replies(&mut self, ctx: &mut Context, high_watermark: i64) {
        while let Some(held) = self.deferred_replies.pop_front() {
            if held.required_high_watermark <= high_watermark {
                ctx.reply(held.caller, *held.response);
            } else if ctx.due(held.deadline) {
                // The records stay in the log, and may yet be committed.
                ctx.reply(held.caller, S::error_response(*held.response, KafkaError::CoordinatorNotAvailable));
            } else {
                return self.deferred_replies.push_front(held);
            }
        }
    }

    pub(super) fn has_in_flight(&self, request: &Request) -> bool {
        self.in_flight.iter().any(|sent| std::ptr::eq(&**sent, request))
    }

    /// For a request that [`super::Runtime::sender_of`] has traced to this shard. `None` is a timeout or a lost
    /// connection. End it with [`Self::finish`].
    pub fn on_response(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        request: &Request,
        response: Option<Response>,
    ) {
        self.in_flight.retain(|sent| !std::ptr::eq(&**sent, request));
        self.shard.on_response(ctx, operation, request, response);
    }

    pub(super) fn unload(&mut self, ctx: &mut Context) {
        self.shard.on_unloaded(ctx);
        for held in self.deferred_replies.drain(..) {
            ctx.reply(held.caller, S::error_response(*held.response, KafkaError::NotCoordinator));
        }
    }
}
