//! OffsetDelete (KIP-496). It takes away no offset that a member may still need.

use kafka_protocol::messages::offset_delete_response::{OffsetDeleteResponsePartition, OffsetDeleteResponseTopic};
use kafka_protocol::messages::{OffsetDeleteRequest, OffsetDeleteResponse};

use super::Group;
use super::classic::CONSUMERS;
use crate::coordinator::Operation;
use crate::message::code;
use crate::{KafkaError, TopicPartition};

impl Group {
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
