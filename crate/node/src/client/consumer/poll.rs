//! `poll`, and what a consumer does between polls.

use logarium_log::collections::sorted_by;

use super::{Consumer, Cursor, Fetched, Membership, Position};
use crate::message::NO_OFFSET_FOR_PARTITION;
use crate::settings::OffsetReset;
use crate::{Bug, Context, Exit, KafkaError, TopicPartition};

/// Some of the records that a poll returns.
pub type Polled = (TopicPartition, Fetched);

/// Which partitions it fetches from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fetching {
    Always,
    /// As after Java's `pause`. It still looks up positions.
    Paused,
    /// Those whose last fetch brought something.
    UntilEnd,
}

impl Consumer {
    /// Commits, takes part in any rebalance, and returns what has been fetched. Unlike Java's, it never waits.
    pub fn poll(&mut self, ctx: &mut Context, max_records: usize) -> Vec<Polled> {
        self.is_polling = true;
        self.overdue_since = None;
        self.poll_coordinator(ctx);
        self.polled_at = ctx.now.calendar;
        let may_read = self.membership.as_ref().is_none_or(Membership::may_read) && self.closing.is_none();
        if may_read && !self.is_blocked() { self.take(ctx, max_records) } else { Vec::new() }
    }

    /// For either of these, Java's `poll` throws before it returns the records of any partition.
    fn is_blocked(&self) -> bool {
        self.cursors.values().any(|cursor| cursor.holds_corrupt_batch || cursor.error == Some(NO_OFFSET_FOR_PARTITION))
    }

    /// Whether it knows its partitions, and where it is in each or that it cannot know.
    pub fn has_positions(&self) -> bool {
        let is_known =
            |cursor: &Cursor| matches!(cursor.position, Position::At(_) | Position::Reset(OffsetReset::None));
        self.is_assigned() && self.cursors.values().all(is_known)
    }

    /// For a turn in which the application is at work and does not poll. Java has a thread for this (KIP-62).
    pub fn heartbeat(&mut self, ctx: &mut Context) {
        self.is_polling = false;
        self.poll_coordinator(ctx);
    }

    /// For the end of every turn: fetches ahead, and keeps the metadata fresh. A consumer that has closed exits here.
    pub fn prefetch(&mut self, ctx: &mut Context) {
        self.send_fetches(ctx);
        self.cluster.refresh_periodically(ctx, self.settings.metadata_max_age_ms);
        if self.topics.iter().any(|topic| !self.cluster.topics.contains_key(topic)) {
            self.cluster.refresh();
        }
        self.cluster.poll(ctx, self.settings.request_timeout_ms);
        if self.cluster.is_refreshing() {
            ctx.waiting(self.cluster.longest_useful_wait_ms(self.settings.request_timeout_ms));
        }
        if let Some(deadline) = self.closing {
            ctx.busy();
            if self.membership.as_ref().is_none_or(Membership::has_said_goodbye) || ctx.due(deadline) {
                ctx.exit(Exit::Clean);
            }
        }
    }

    /// The positions move now, before anything is processed.
    fn take(&mut self, ctx: &Context, mut max: usize) -> Vec<Polled> {
        let mut taken = Vec::new();
        let buffered = self.cursors.iter_mut().filter(|(_, cursor)| !cursor.buffer.is_empty());
        // In the order of their arrival, or one busy partition would starve the others.
        for (name, cursor) in sorted_by(buffered, |(_, cursor)| cursor.fetched_at.0) {
            while let Some(first) = cursor.buffer.front_mut().filter(|_| max > 0) {
                let Some(run) = first.split_front(max).or_else(|| cursor.buffer.pop_front()) else { break };
                self.moved_at = ctx.now.live;
                cursor.position = Position::At(run.next);
                cursor.last_epoch = run.leader_epoch;
                max -= run.count();
                taken.push((name.clone(), run));
            }
        }
        if ctx.is_bug_planted(Bug::ConsumeOutOfOrder) {
            taken.reverse();
        }
        taken
    }

    /// Moves each position back to the first of these records.
    pub fn give_back(&mut self, records: Vec<Polled>) {
        for (name, run) in records.into_iter().rev() {
            self.cursors.entry(name).and_modify(|cursor| cursor.position = Position::At(run.offsets.start));
        }
    }

    /// A partition that was read to its end may have grown since.
    pub fn look_for_ends(&mut self) {
        self.cursors.values_mut().for_each(|cursor| cursor.at_end = false);
    }

    pub fn has_read_everything(&self) -> bool {
        let is_exhausted = |cursor: &Cursor| cursor.at_end || cursor.position == Position::Reset(OffsetReset::None);
        self.is_assigned() && (self.is_blocked() || self.cursors.values().all(is_exhausted))
    }

    /// Why a poll could not read some partition to its end.
    pub fn poll_error(&self) -> Option<KafkaError> {
        self.cursors.values().find_map(|cursor| cursor.error)
    }

    pub fn drop_prefetched(&mut self) {
        self.cursors.values_mut().for_each(|cursor| cursor.buffer.clear());
    }
}
