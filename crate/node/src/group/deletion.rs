//! DeleteGroups and OffsetDelete (KIP-229 and KIP-496). Neither takes away what a member may still need.

use kafka_protocol::messages::offset_delete_response::{OffsetDeleteResponsePartition, OffsetDeleteResponseTopic};
use kafka_protocol::messages::{OffsetDeleteRequest, OffsetDeleteResponse};
use logarium_log::collections::Set;

use super::classic::CONSUMERS;
use super::{Group, GroupCoordinator};
use crate::coordinator::{Operation, PartitionWriter};
use crate::message::code;
use crate::{Context, KafkaError, TopicPartition};

impl GroupCoordinator {
    pub(crate) fn delete_group(
        &mut self,
        ctx: &mut Context,
        partition: &mut dyn PartitionWriter,
        mut operation: Operation,
        id: &str,
    ) -> Result<(), KafkaError> {
        let loaded = self.ready(partition, true)?;
        loaded.shard.groups.get_mut(id).ok_or(KafkaError::GroupIdNotFound)?.delete(ctx, &mut operation)?;
        loaded.finish(ctx, partition, operation)
    }
}

impl Group {
    fn delete(&mut self, ctx: &mut Context, operation: &mut Operation) -> Result<(), KafkaError> {
        if !self.is_empty() {
            return Err(KafkaError::NonEmptyGroup);
        }
        let pending = self.pending_offsets.iter().map(|pending| &pending.partition);
        for name in Set::from_iter(self.offsets.keys().chain(pending).cloned()).into_vec() {
            self.write_offset(operation, name, None);
        }
        self.forget_protocol(ctx, operation);
        Ok(())
    }

    pub(super) fn delete_offsets(
        &mut self,
        operation: &mut Operation,
        request: &OffsetDeleteRequest,
    ) -> Result<OffsetDeleteResponse, KafkaError> {
        if self.is_dead() {
            return Err(KafkaError::GroupIdNotFound);
        }
        // Of other members than consumers, the coordinator cannot tell what they read.
        if !self.is_empty() && self.protocol_type() != CONSUMERS {
            return Err(KafkaError::NonEmptyGroup);
        }
        let topics = request.topics.iter().map(|topic| {
            let partitions = topic.partitions.iter().map(|asked| {
                let outcome = self.delete_offset(operation, TopicPartition::new(&topic.name, asked.partition_index));
                let answer = OffsetDeleteResponsePartition::default().with_partition_index(asked.partition_index);
                answer.with_error_code(code(&outcome))
            });
            OffsetDeleteResponseTopic::default().with_name(topic.name.clone()).with_partitions(partitions.collect())
        });
        Ok(OffsetDeleteResponse::default().with_topics(topics.collect()))
    }

    fn delete_offset(&mut self, operation: &mut Operation, name: TopicPartition) -> Result<(), KafkaError> {
        operation.image.partition(&name).ok_or(KafkaError::UnknownTopicOrPartition)?;
        if self.members().any(|member| member.topics.contains(&name.topic)) {
            return Err(KafkaError::GroupSubscribedToTopic);
        }
        if self.offsets.contains_key(&name) || self.has_pending_offset(&name) {
            self.write_offset(operation, name, None);
        }
        Ok(())
    }
}
