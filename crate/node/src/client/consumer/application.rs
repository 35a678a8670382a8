//! The application in front of a consumer: it polls, works through what it got, and polls again.
//!
//! Heartbeats go on meanwhile, but commits and rebalances happen only inside a poll. That is why a slow application holds
//! up its group, and why an automatic commit covers only records that were processed.

use logarium_log::collections::sorted_by;

use super::{Consumer, Cursor, Fetched, Membership, Position};
use crate::settings::OffsetReset;
use crate::{Bug, Context, Event, KafkaError, Observation, TopicPartition};

fn count<'a>(runs: impl IntoIterator<Item = &'a (TopicPartition, Fetched)>) -> usize {
    runs.into_iter().map(|(_, run)| run.count()).sum()
}

impl Consumer {
    /// How many records it has polled and not processed yet.
    pub fn unprocessed(&self) -> usize {
        count(&self.working)
    }

    /// The next offset that the application will process. It trails the position by what was polled and is waiting.
    pub fn processed_up_to(&self, name: &TopicPartition) -> Option<i64> {
        self.working.iter().find(|(from, _)| from == name).map(|(_, run)| run.offsets.start).or(self.position(name))
    }

    pub(super) fn process(&mut self, ctx: &mut Context) {
        if !self.working.is_empty() && ctx.due_on(self.next_done_at) {
            let (name, first) = &mut self.working[0];
            let done: Vec<_> = match self.app.process_ms {
                0 => self.working.drain(..).collect(),
                _ => Vec::from_iter(
                    first.split_front(1).map(|one| (name.clone(), one)).or_else(|| self.working.pop_front()),
                ),
            };
            self.finish(ctx, &done);
            self.next_done_at = ctx.now.calendar + self.app.process_ms;
        }
    }

    pub(super) fn poll_for_records(&mut self, ctx: &mut Context) {
        self.polled_at = ctx.now.calendar;
        let may_read = self.membership.as_ref().is_none_or(Membership::may_read);
        if !may_read || self.closing.is_some() {
            return;
        }
        if let Some((max, mut taken)) = self.manual_poll.take() {
            let more = self.take(ctx, max - count(&taken));
            self.finish(ctx, &more);
            taken.extend(more);
            self.manual_poll = Some((max, taken));
        } else if !self.app.manual {
            self.working = self.take(ctx, self.settings.max_poll_records as usize).into();
            self.next_done_at = ctx.now.calendar + self.app.process_ms;
            if !self.working.is_empty() {
                ctx.due_on(self.next_done_at);
            }
        }
    }

    /// What one `poll()` returns. The positions move now, before anything is processed.
    fn take(&mut self, ctx: &Context, mut max: usize) -> Vec<(TopicPartition, Fetched)> {
        let mut taken = Vec::new();
        let buffered = self.cursors.iter_mut().filter(|(_, cursor)| !cursor.buffer.is_empty());
        // In the order of their arrival, or one busy partition would starve the others.
        for (name, cursor) in sorted_by(buffered, |(_, cursor)| cursor.fetched_at.0) {
            while let Some(first) = cursor.buffer.front_mut().filter(|_| max > 0) {
                let Some(run) = first.split_front(max).or_else(|| cursor.buffer.pop_front()) else { break };
                (cursor.position, cursor.last_epoch) = (Position::At(run.next), run.leader_epoch);
                max -= run.count();
                taken.push((name.clone(), run));
            }
        }
        if ctx.planted(Bug::ConsumeOutOfOrder) {
            taken.reverse();
        }
        taken
    }

    fn finish(&mut self, ctx: &mut Context, records: &[(TopicPartition, Fetched)]) {
        self.app.received += count(records) as u64;
        for runs in records.chunk_by(|(a, first), (b, next)| {
            a == b && (first.leader_epoch, first.offsets.end) == (next.leader_epoch, next.offsets.start)
        }) {
            let (partition, first) = &runs[0];
            let (offsets, group) = (first.offsets.start..runs[runs.len() - 1].1.offsets.end, self.app.group.clone());
            ctx.emit(Event::Processed { partition: partition.clone(), offsets: offsets.clone() });
            ctx.observe(Observation::Consumed {
                partition: partition.clone(),
                group,
                epoch: first.leader_epoch,
                offsets,
            });
        }
    }

    /// Starts a poll by hand. It reads until it has `max` records or has reached the end of every partition.
    pub fn begin_poll(&mut self, max: Option<usize>) {
        self.cursors.values_mut().for_each(|cursor| cursor.at_end = false);
        self.manual_poll = Some((max.unwrap_or(self.settings.max_poll_records as usize), Vec::new()));
    }

    pub fn is_poll_complete(&self) -> bool {
        let exhausted = |cursor: &Cursor| cursor.at_end || cursor.position == Position::Reset(OffsetReset::None);
        self.manual_poll.as_ref().is_none_or(|(max, taken)| {
            count(taken) >= *max || (self.is_assigned() && self.cursors.values().all(exhausted))
        })
    }

    /// Why a poll could not read some partition to its end.
    pub fn poll_error(&self) -> Option<KafkaError> {
        self.cursors.values().find_map(|cursor| cursor.error)
    }

    pub fn end_poll(&mut self) -> Vec<(TopicPartition, Fetched)> {
        self.cursors.values_mut().for_each(|cursor| cursor.buffer.clear());
        self.manual_poll.take().map(|(_, taken)| taken).unwrap_or_default()
    }
}
