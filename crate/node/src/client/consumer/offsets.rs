//! Committing positions, and reading the committed ones back after an assignment.

use kafka_protocol::messages::offset_commit_request::{OffsetCommitRequestPartition, OffsetCommitRequestTopic};
use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestTopic;
use kafka_protocol::messages::{OffsetCommitRequest, OffsetCommitResponse, OffsetFetchRequest, OffsetFetchResponse};

use super::{Consumer, Cursor, Errand, Membership, Position};
use crate::message::{by_topic, check, text};
use crate::time::next_run;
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

impl Consumer {
    /// Unlike Java's, an automatic commit is skipped when no position has moved.
    fn wants_auto_commit(&self, ctx: &mut Context, group: &mut Membership) -> bool {
        if !self.settings.auto_commit
            || group.generation < 0
            || self.cursors.values().all(|cursor| cursor.uncommitted_position().is_none())
        {
            group.auto_commit_at = None;
            return false;
        }
        let next = next_run(group.first_auto_commit, self.settings.auto_commit_interval_ms, ctx.now.calendar + 1);
        let time = *group.auto_commit_at.get_or_insert(next);

        match group.commit_retry_at {
            _ if !self.is_polling => false,
            _ if self.is_letting_go(group) => !std::mem::replace(&mut group.made_last_commit, true),
            Some(retry_at) => ctx.due(retry_at),
            None => ctx.due_on(time),
        }
    }

    pub(super) fn commit_request(&self, ctx: &mut Context, group: &mut Membership) -> Option<Request> {
        // In the middle of a rebalance the coordinator would refuse it.
        if group.is_mid_rebalance() {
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
        group.auto_commit_at = None;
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
        (!topics.is_empty())
            .then(|| OffsetFetchRequest::default().with_group_id(text(&group.group)).with_topics(Some(topics)).into())
    }

    pub(super) fn on_committed_offsets(
        &mut self,
        ctx: &mut Context,
        response: &OffsetFetchResponse,
    ) -> Result<(), KafkaError> {
        check(response.error_code)?;
        for topic in &response.topics {
            for answer in &topic.partitions {
                let name = TopicPartition::new(&topic.name, answer.partition_index);
                let Some(cursor) = self.cursors.get_mut(&name).filter(|cursor| cursor.position == Position::Committed)
                else {
                    continue;
                };
                cursor.committed = Some(answer.committed_offset).filter(|offset| *offset >= 0);
                let position = cursor.committed.map_or(Position::Reset(self.settings.offset_reset), Position::At);
                self.seek(ctx, &name, position);
                self.cursors.entry(name.clone()).and_modify(|cursor| cursor.last_epoch = answer.committed_leader_epoch);
                self.resume(ctx, &name);
            }
        }
        Ok(())
    }
}
