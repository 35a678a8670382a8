//! DescribeProducers: what a replica remembers of each producer (KIP-664). A tool finds a hanging transaction by
//! holding this against what the coordinators know.

use kafka_protocol::messages::describe_producers_response::{PartitionResponse, ProducerState, TopicResponse};
use kafka_protocol::messages::{DescribeProducersRequest, DescribeProducersResponse};

use crate::TopicPartition;
use crate::broker::{Broker, missing_replica_error};

impl Broker {
    pub(super) fn describe_producers(&self, request: &DescribeProducersRequest) -> DescribeProducersResponse {
        let topics = request.topics.iter().map(|topic| {
            let names = topic.partition_indexes.iter().map(|index| TopicPartition::new(&topic.name, *index));
            let partitions = names.map(|name| self.producers_of(&name));
            TopicResponse::default().with_name(topic.name.clone()).with_partitions(partitions.collect())
        });
        DescribeProducersResponse::default().with_topics(topics.collect())
    }

    /// A follower answers too.
    fn producers_of(&self, name: &TopicPartition) -> PartitionResponse {
        let answer = PartitionResponse::default().with_partition_index(name.partition);
        let Some(replica) = self.replicas.get(name) else {
            return answer.with_error_code(missing_replica_error(&self.image, name).code());
        };
        let producers = replica.log.producers().map(|(id, producer)| {
            ProducerState::default()
                .with_producer_id((*id).into())
                .with_producer_epoch(producer.epoch.into())
                .with_last_sequence(producer.last_sequence().unwrap_or(-1))
                .with_last_timestamp(producer.last_timestamp)
                .with_coordinator_epoch(producer.coordinator_epoch)
                .with_current_txn_start_offset(producer.open_since.unwrap_or(-1))
        });
        answer.with_active_producers(producers.collect())
    }
}
