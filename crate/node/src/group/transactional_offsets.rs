//! TxnOffsetCommit: offsets that count only if their producer's transaction commits.
//!
//! They are written to `__consumer_offsets` as that producer's records, and the transaction's marker decides them with
//! its other records. That is all there is to exactly-once: output and input offsets share one outcome.

use kafka_protocol::messages::txn_offset_commit_response::{
    TxnOffsetCommitResponsePartition, TxnOffsetCommitResponseTopic,
};
use kafka_protocol::messages::{TxnOffsetCommitRequest, TxnOffsetCommitResponse};
use logarium_log::{Marker, ProducerStamp, TransactionResult};

use super::Group;
use super::offsets::Committed;
use crate::coordinator::Operation;
use crate::message::code;
use crate::{Caller, Context, KafkaError, TopicPartition};

#[derive(Clone, Debug)]
pub struct PendingOffset {
    pub producer_id: i64,
    pub partition: TopicPartition,
    /// `None` once a later record has committed another offset. Compaction would keep that one, so it wins.
    pub committed: Option<Committed>,
}

pub(super) fn txn_commit_response(request: &TxnOffsetCommitRequest) -> TxnOffsetCommitResponse {
    let topics = request.topics.iter().map(|topic| {
        let partitions = topic
            .partitions
            .iter()
            .map(|asked| TxnOffsetCommitResponsePartition::default().with_partition_index(asked.partition_index));
        TxnOffsetCommitResponseTopic::default().with_name(topic.name.clone()).with_partitions(partitions.collect())
    });
    TxnOffsetCommitResponse::default().with_topics(topics.collect())
}

impl Group {
    pub(super) fn commit_in_transaction(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        caller: &Caller,
        request: &TxnOffsetCommitRequest,
    ) -> Result<(), KafkaError> {
        self.check_transactional_committer(ctx, request)?;
        let mut response = txn_commit_response(request);
        for (topic, answers) in request.topics.iter().zip(&mut response.topics) {
            for (asked, answer) in topic.partitions.iter().zip(&mut answers.partitions) {
                let name = TopicPartition::new(&topic.name, asked.partition_index);
                let position = (asked.committed_offset, asked.committed_leader_epoch);
                let checked =
                    Committed::checked(ctx, operation.image, &name, position, asked.committed_metadata.as_deref());
                answer.error_code = code(&checked);
                if let Ok(committed) = checked {
                    operation.records.push(self.offset_record(&name, Some(&committed)));
                    self.add_pending_offset(request.producer_id.0, name, committed);
                }
            }
        }
        operation.transaction =
            Some(ProducerStamp { id: request.producer_id.0, epoch: request.producer_epoch, base_sequence: 0 });
        operation.reply_after_commit(caller.clone(), response);
        Ok(())
    }

    /// The producer passes on its consumer's generation. A member that has been expelled is refused here, and must
    /// abort. That is how a zombie is fenced when each instance has a transactional id of its own (KIP-447).
    fn check_transactional_committer(
        &mut self,
        ctx: &Context,
        request: &TxnOffsetCommitRequest,
    ) -> Result<(), KafkaError> {
        let generation = request.generation_id;
        let instance_id = request.group_instance_id.as_deref();
        // Clients from before that KIP say nothing of their consumer.
        let names_no_member = request.member_id.is_empty() && instance_id.is_none();
        if generation < 0 && (names_no_member || self.is_empty()) {
            return Ok(());
        }
        if self.is_dead() {
            return Err(KafkaError::IllegalGeneration);
        }
        let names = request.topics.iter().flat_map(|topic| {
            topic.partitions.iter().map(|asked| TopicPartition::new(&topic.name, asked.partition_index))
        });
        match self.committer(ctx, (&request.member_id, instance_id), generation, &names.collect::<Vec<_>>()) {
            // A producer does not know this error.
            Err(KafkaError::StaleMemberEpoch) => Err(KafkaError::IllegalGeneration),
            outcome => outcome.map(drop),
        }
    }

    pub(super) fn add_pending_offset(&mut self, producer_id: i64, partition: TopicPartition, committed: Committed) {
        self.pending_offsets.retain(|earlier| earlier.producer_id != producer_id || earlier.partition != partition);
        self.pending_offsets.push(PendingOffset { producer_id, partition, committed: Some(committed) });
    }

    pub fn has_pending_offset(&self, name: &TopicPartition) -> bool {
        self.pending_offsets.iter().any(|pending| pending.partition == *name)
    }

    /// For an offset whose record came after the first `count` pending ones.
    pub(super) fn supersede_pending(&mut self, name: &TopicPartition, count: usize) {
        for earlier in self.pending_offsets[..count].iter_mut().filter(|earlier| earlier.partition == *name) {
            earlier.committed = None;
        }
    }

    /// Returns the offsets that the marker has committed.
    pub(super) fn end_transaction(&mut self, marker: Marker) -> Vec<(TopicPartition, i64)> {
        let mut newly_committed = Vec::new();
        while let Some(at) = self.pending_offsets.iter().position(|pending| pending.producer_id == marker.producer_id) {
            let PendingOffset { partition, committed, .. } = self.pending_offsets.remove(at);
            if let Some(committed) = committed.filter(|_| marker.result == TransactionResult::Commit) {
                self.supersede_pending(&partition, at);
                newly_committed.push((partition.clone(), committed.offset));
                self.offsets.insert(partition, committed);
            }
        }
        newly_committed
    }
}
