//! An application that reads records, transforms them, and writes the results to another topic.
//!
//! It works in *rounds*: poll, write a record for each that it got, commit the input's offsets. The two guarantees
//! differ only in how a round ends:
//!
//! | Guarantee | End of a round | After a crash in the middle |
//! |---|---|---|
//! | At least once | It waits for the acknowledgements, and then commits | The output stays, and is written again |
//! | Exactly once | Output and offsets are one transaction | The output is aborted, and is written again |

use std::collections::VecDeque;
use std::rc::Rc;

use kafka_protocol::messages::TxnOffsetCommitRequest;
use kafka_protocol::messages::txn_offset_commit_request::{
    TxnOffsetCommitRequestPartition, TxnOffsetCommitRequestTopic,
};
use logarium_log::TransactionResult;

use super::processor_output::ProcessorOutput;
use crate::client::Consumer;
use crate::client::consumer::{Errand, Polled};
use crate::client::producer::TransactionStage;
use crate::message::{by_topic, text};
use crate::settings::Overrides;
use crate::{Bug, Context, Event, Exit, KafkaError, Liveness, NodeId, TopicPartition};

/// After a round that has failed.
const BACKOFF_MS: i64 = 1000;
/// How long a processor that is shutting down tries to finish its round.
const CLOSE_TIMEOUT_MS: i64 = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guarantee {
    AtLeastOnce,
    ExactlyOnce,
}

impl Guarantee {
    pub const NAMES: [(&str, Self); 2] = [("at-least-once", Self::AtLeastOnce), ("exactly-once", Self::ExactlyOnce)];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

/// What outlives a processor's process, beside what its consumer has.
#[derive(Clone, Debug)]
pub struct ProcessorApp {
    pub to: Rc<str>,
    pub guarantee: Guarantee,
    /// Its producer's.
    pub settings: Overrides,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoundStep {
    /// Its producer is getting its epoch, or is ending a round that has failed.
    Preparing,
    /// Only here does it poll. So it never gives up a partition in the middle of a round.
    Polling,
    Writing,
    Committing,
}

#[derive(Clone)]
pub struct Processor {
    pub output: ProcessorOutput,
    pub step: RoundStep,
    guarantee: Guarantee,
    /// The round's offsets, each with its leader epoch.
    offsets: Vec<(TopicPartition, i64, i32)>,
    /// The group, member and generation as they were at the round's poll. By those the coordinator tells whether the
    /// records were still this processor's to read.
    membership: TxnOffsetCommitRequest,
    /// On the calendar.
    next_round_at: i64,
    close_by: Option<Liveness>,
}

impl Processor {
    /// `sender` names this life of it, for the ledger.
    pub(super) fn new(app: &ProcessorApp, group: Rc<str>, bootstrap: &[NodeId], sender: u64) -> Self {
        Self {
            output: ProcessorOutput::new(app, group, bootstrap, sender),
            step: RoundStep::Preparing,
            guarantee: app.guarantee,
            offsets: Vec::new(),
            membership: TxnOffsetCommitRequest::default(),
            next_round_at: 0,
            close_by: None,
        }
    }

    /// Whether a new process may go on from its positions. If not, that must go back to the committed offsets.
    pub(super) fn has_stored_all_output(&self) -> bool {
        self.guarantee == Guarantee::AtLeastOnce && self.output.is_flushed() && self.output.failure.is_none()
    }

    /// It commits what it has processed, and no more.
    pub(super) fn close(&mut self, ctx: &Context, unprocessed: &VecDeque<Polled>) {
        self.close_by.get_or_insert(ctx.now.live + CLOSE_TIMEOUT_MS);
        for (name, offset, _) in &mut self.offsets {
            *offset = unprocessed.iter().find(|(from, _)| from == name).map_or(*offset, |(_, run)| run.offsets.start);
        }
    }

    /// After each poll. A position also moves past markers, and then there are offsets to commit but no records.
    pub(super) fn on_polled(&mut self, consumer: &Consumer, has_records: bool) {
        let Some(group) = consumer.membership.as_ref().filter(|group| has_records || group.is_settled()) else {
            return;
        };
        self.offsets = consumer.uncommitted_positions();
        if !has_records && (self.offsets.is_empty() || self.close_by.is_some()) {
            return;
        }
        self.membership = TxnOffsetCommitRequest::default()
            .with_group_id(text(&group.group))
            .with_member_id(text(&group.member_id))
            .with_group_instance_id(group.instance_id.as_deref().map(text))
            .with_generation_id(group.generation);
        self.output.producer.begin_transaction();
        self.step = RoundStep::Writing;
    }

    /// Takes the round as far as it goes now. Returns the error that has ended it, if one has.
    pub(super) fn advance(
        &mut self,
        ctx: &mut Context,
        consumer: &mut Consumer,
        unprocessed: &mut VecDeque<Polled>,
    ) -> Option<KafkaError> {
        let step_before = self.step;
        self.output.run(ctx);
        let error = self.round_error();
        if let Some(error) = error {
            unprocessed.clear();
            self.fail_round(ctx, consumer, error);
        }
        match self.step {
            RoundStep::Preparing => self.prepare(ctx),
            RoundStep::Writing if unprocessed.is_empty() => self.commit(ctx, consumer),
            RoundStep::Committing => self.await_commit(ctx, consumer),
            RoundStep::Writing | RoundStep::Polling => {}
        }
        self.output.run(ctx);
        // The next step may be due at once, so this turn needs another pass.
        if self.step != step_before {
            ctx.due_on(ctx.now.calendar);
        }
        if let Some(deadline) = self.close_by.filter(|_| !consumer.is_closing()) {
            ctx.busy();
            if self.step == RoundStep::Polling {
                consumer.close(ctx);
            } else if ctx.due(deadline) {
                ctx.exit(Exit::Clean);
            }
        }
        error
    }

    fn round_error(&self) -> Option<KafkaError> {
        let of_transaction = self.output.producer.transaction_stage().and_then(TransactionStage::error);
        match self.step {
            RoundStep::Writing | RoundStep::Committing => self.output.failure.or(of_transaction),
            RoundStep::Preparing => of_transaction.filter(|error| *error == KafkaError::InvalidTransactionTimeout),
            RoundStep::Polling => None,
        }
    }

    /// The round's output is aborted or incomplete, so its input must be read again.
    fn fail_round(&mut self, ctx: &mut Context, consumer: &mut Consumer, error: KafkaError) {
        use KafkaError::*;
        self.step = RoundStep::Preparing;
        self.next_round_at = ctx.now.calendar + BACKOFF_MS;
        self.output.drop_unsent();
        if matches!(error, MessageTooLarge | RecordListTooLarge | InvalidRecord | InvalidTransactionTimeout) {
            ctx.emit(Event::ProcessorGaveUp { error });
            return ctx.exit(Exit::Clean);
        }
        ctx.emit(Event::ProcessorRewound { error });
        if !ctx.is_bug_planted(Bug::GoOnAfterAbort) {
            consumer.seek_to_committed(ctx);
        }
    }

    fn prepare(&mut self, ctx: &mut Context) {
        let is_flushed = self.output.is_flushed();
        let producer = &mut self.output.producer;
        match producer.transaction_stage() {
            Some(TransactionStage::Open | TransactionStage::MustAbort(_)) => {
                producer.end_transaction(TransactionResult::Abort)
            }
            // As Kafka Streams does, it goes on with a new producer. That aborts whatever the old one has left open.
            Some(TransactionStage::Failed(_)) if is_flushed => producer.initialize_again(),
            Some(TransactionStage::Ready) | None if is_flushed && ctx.due_on(self.next_round_at) => self.end_round(),
            _ => {}
        }
    }

    fn commit(&mut self, ctx: &Context, consumer: &mut Consumer) {
        match (self.guarantee, &mut consumer.membership) {
            (Guarantee::ExactlyOnce, _) if self.output.has_sent_all() => {
                if !ctx.is_bug_planted(Bug::CommitOutputWithoutOffsets) {
                    self.output.producer.send_offsets_to_transaction(self.offsets_request());
                }
                self.output.producer.end_transaction(TransactionResult::Commit);
            }
            (Guarantee::AtLeastOnce, Some(group)) if self.output.is_flushed() => {
                group.errand = Some(Errand::Commit(None));
                group.outcome = None;
            }
            _ => return,
        }
        self.step = RoundStep::Committing;
    }

    fn offsets_request(&self) -> TxnOffsetCommitRequest {
        let partitions = self.offsets.iter().map(|(name, offset, leader_epoch)| {
            let partition = TxnOffsetCommitRequestPartition::default()
                .with_partition_index(name.partition)
                .with_committed_offset(*offset)
                .with_committed_leader_epoch(*leader_epoch);
            (&name.topic, partition)
        });
        let topics = by_topic(partitions)
            .map(|(name, list)| TxnOffsetCommitRequestTopic::default().with_name(text(name)).with_partitions(list));
        self.membership.clone().with_topics(topics.collect())
    }

    fn await_commit(&mut self, ctx: &Context, consumer: &mut Consumer) {
        if self.output.producer.transaction_stage() == Some(TransactionStage::Ready) {
            for (name, offset, _) in std::mem::take(&mut self.offsets) {
                consumer.cursors.entry(name).and_modify(|cursor| cursor.committed = Some(offset));
            }
            return self.end_round();
        }
        let Some(group) = consumer.membership.as_mut().filter(|_| self.guarantee == Guarantee::AtLeastOnce) else {
            return;
        };
        // A commit that fails is not tried again. The next one covers these records, or the next owner repeats them.
        if group.errand.is_none() || !group.is_settled() {
            group.errand = None;
            if group.outcome.take() == Some(Ok(())) {
                return self.end_round();
            }
            self.step = RoundStep::Preparing;
            self.next_round_at = ctx.now.calendar + consumer.settings.retry_backoff_ms;
        }
    }

    fn end_round(&mut self) {
        self.output.forget_round();
        self.step = RoundStep::Polling;
    }
}
