//! Committing positions, and reading the committed ones back after an assignment.

use kafka_protocol::messages::offset_commit_request::{OffsetCommitRequestPartition, OffsetCommitRequestTopic};
use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestTopic;
use kafka_protocol::messages::{OffsetCommitRequest, OffsetCommitResponse, OffsetFetchRequest, OffsetFetchResponse};

use super::{Consumer, Cursor, Errand, Membership, Position};
use crate::message::{by_topic, check, text};
use crate::{Bug, Context, KafkaError, Request, TopicPartition};

impl Cursor {
    pub(super) fn uncommitted_position(&self) -> Option<i64> {
        if let Position::At(offset) = self.position {
            Some(offset).filter(|_| self.committed != Some(offset))
        } else {
            None
        }
    }
}

/// A commit that changes nothing is a keep-alive. It is written while time runs exactly, and skipped in a jump.
fn is_keep_alive_due(ctx: &mut Context, next: &mut i64, interval_ms: i64) -> bool {
    let now = ctx.now.calendar;
    let mut is_due = false;
    if *next <= now {
        let latest = now - (now - *next) % interval_ms;
        is_due = ctx.exact_since.is_some_and(|since| latest >= since);
        *next = latest + interval_ms;
    }
    // A timer on the calendar would stop every jump.
    ctx.reached(ctx.now.live + (*next - now));
    is_due
}

impl Consumer {
    pub(super) fn has_uncommitted_move(&self) -> bool {
        self.settings.auto_commit && self.cursors.values().any(|cursor| cursor.uncommitted_position().is_some())
    }

    /// Java commits inside `poll`: every `auto.commit.interval.ms`, and before it rejoins or closes.
    fn wants_auto_commit(&self, ctx: &mut Context, group: &mut Membership) -> bool {
        let has_position = self.cursors.values().any(|cursor| matches!(cursor.position, Position::At(_)));
        if !self.settings.auto_commit || !self.is_polling || group.generation < 0 || !has_position {
            return false;
        }
        if self.is_letting_go(group) {
            return !std::mem::replace(&mut group.made_last_commit, true);
        }
        let interval_ms = self.settings.auto_commit_interval_ms.max(1);
        if !self.has_uncommitted_move() {
            return is_keep_alive_due(ctx, &mut group.next_auto_commit, interval_ms);
        }
        if let Some(retry_at) = group.commit_retry_at {
            return ctx.due(retry_at);
        }
        let is_due = ctx.due_on(group.next_auto_commit);
        if is_due {
            group.next_auto_commit = ctx.now.calendar + interval_ms;
        }
        is_due
    }

    pub(super) fn commit_request(&self, ctx: &mut Context, group: &mut Membership) -> Option<Request> {
        // In the middle of a rebalance the coordinator would refuse it.
        if group.is_mid_rebalance() {
            return None;
        }
        // It has left its group. An empty group would take the commit for a tool's, so Java does not send it.
        if group.generation < 0 && !self.is_polling && matches!(group.errand, Some(Errand::Commit(_))) {
            group.errand = None;
            group.outcome = Some(Err(KafkaError::UnknownMemberId));
            return None;
        }
        let ahead = i64::from(ctx.is_bug_planted(Bug::CommitTooFar));
        let positions = self.cursors.keys().filter_map(|name| Some((name.clone(), self.position(name)? + ahead)));
        let offsets: Vec<_> = match group.errand.clone() {
            Some(Errand::Commit(Some(only))) => vec![only],
            Some(Errand::Commit(None)) => positions.chain(group.released.clone()).collect(),
            _ if self.wants_auto_commit(ctx, group) => positions.collect(),
            _ => return None,
        };
        let partitions = offsets.iter().map(|(name, offset)| {
            let cursor = self.cursors.get(name).filter(|cursor| cursor.position == Position::At(*offset));
            let partition = OffsetCommitRequestPartition::default()
                .with_partition_index(name.partition)
                .with_committed_offset(*offset);
            (&name.topic, partition.with_committed_leader_epoch(cursor.map_or(-1, |cursor| cursor.last_epoch)))
        });
        let topics = by_topic(partitions)
            .map(|(name, list)| OffsetCommitRequestTopic::default().with_name(text(name)).with_partitions(list));
        let request = OffsetCommitRequest::default()
            .with_group_id(text(&group.group))
            .with_member_id(text(&group.member_id))
            .with_generation_id_or_member_epoch(group.generation)
            .with_group_instance_id(group.instance_id.as_deref().map(text))
            .with_topics(topics.collect());
        Some(request.into())
    }

    pub(super) fn on_commit_response(
        &mut self,
        request: &OffsetCommitRequest,
        response: &OffsetCommitResponse,
    ) -> Result<(), KafkaError> {
        let mut outcome = Ok(());
        for (topic, answers) in request.topics.iter().zip(&response.topics) {
            for (asked, answer) in topic.partitions.iter().zip(&answers.partitions) {
                let cursor = self.cursors.get_mut(&TopicPartition::new(&topic.name, asked.partition_index));
                if let (Ok(()), Some(cursor)) = (check(answer.error_code), cursor) {
                    cursor.committed = Some(asked.committed_offset);
                }
                outcome = outcome.and(check(answer.error_code));
            }
        }
        outcome
    }

    pub(super) fn offset_fetch_request(&self, group: &Membership) -> Option<Request> {
        let unknown = self.cursors.iter().filter(|(_, cursor)| cursor.position == Position::Committed);
        let topics = by_topic(unknown.map(|(name, _)| (&name.topic, name.partition)));
        let topics: Vec<_> = topics
            .map(|(name, list)| OffsetFetchRequestTopic::default().with_name(text(name)).with_partition_indexes(list))
            .collect();
        // Whatever its isolation level, Java's consumer waits for offsets that a transaction has yet to decide.
        let request = OffsetFetchRequest::default().with_require_stable(true);
        (!topics.is_empty()).then(|| request.with_group_id(text(&group.group)).with_topics(Some(topics)).into())
    }

    pub(super) fn on_committed_offsets(
        &mut self,
        ctx: &mut Context,
        response: &OffsetFetchResponse,
    ) -> Result<(), KafkaError> {
        check(response.error_code)?;
        let mut outcome = Ok(());
        for topic in &response.topics {
            for answer in &topic.partitions {
                let name = TopicPartition::new(&topic.name, answer.partition_index);
                let Some(cursor) = self.cursors.get_mut(&name).filter(|cursor| cursor.position == Position::Committed)
                else {
                    continue;
                };
                cursor.error = check(answer.error_code).err();
                if let Some(error) = cursor.error {
                    outcome = Err(error);
                    continue;
                }
                cursor.committed = Some(answer.committed_offset).filter(|offset| *offset >= 0);
                let position = cursor.committed.map_or(Position::Reset(self.settings.offset_reset), Position::At);
                self.seek(ctx, &name, position);
                self.cursors.entry(name.clone()).and_modify(|cursor| cursor.last_epoch = answer.committed_leader_epoch);
                self.cluster.note_leader_epoch(&name, answer.committed_leader_epoch);
                self.resume(ctx, &name);
            }
        }
        outcome
    }

    /// The positions that differ from the committed offsets, each with the epoch of the last record before it.
    pub fn uncommitted_positions(&self) -> Vec<(TopicPartition, i64, i32)> {
        let moved = self.cursors.iter().filter_map(|(name, cursor)| {
            Some((name.clone(), cursor.uncommitted_position().filter(|offset| *offset > 0)?, cursor.last_epoch))
        });
        moved.collect()
    }

    /// Goes back to the group's committed offsets, so that all that was read since is read again.
    pub fn seek_to_committed(&mut self, ctx: &mut Context) {
        for name in self.cursors.keys().cloned().collect::<Vec<_>>() {
            self.seek(ctx, &name, Position::Committed);
        }
    }
}
