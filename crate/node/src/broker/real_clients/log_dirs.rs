//! DescribeLogDirs: how large each of a broker's replicas is (KIP-113).

use kafka_protocol::messages::describe_log_dirs_response::{
    DescribeLogDirsPartition, DescribeLogDirsResult, DescribeLogDirsTopic,
};
use kafka_protocol::messages::{DescribeLogDirsRequest, DescribeLogDirsResponse};

use crate::TopicPartition;
use crate::broker::Broker;
use crate::message::{by_topic, text};

impl Broker {
    pub(super) fn describe_log_dirs(&self, request: &DescribeLogDirsRequest) -> DescribeLogDirsResponse {
        let is_asked = |name: &TopicPartition| {
            let Some(topics) = &request.topics else { return true };
            topics
                .iter()
                .any(|asked| *asked.topic.as_str() == *name.topic && asked.partitions.contains(&name.partition))
        };
        let partitions = self.replicas.values().filter(|replica| is_asked(&replica.name)).map(|replica| {
            let described = DescribeLogDirsPartition::default()
                .with_partition_index(replica.name.partition)
                .with_partition_size(replica.log.size() as i64);
            (&replica.name.topic, described)
        });
        let topics = by_topic(partitions).map(|(topic, partitions)| {
            DescribeLogDirsTopic::default().with_name(text(topic)).with_partitions(partitions)
        });
        // A broker has one log directory. The volume's size is left at -1, which means unknown.
        let log_dir = DescribeLogDirsResult::default().with_log_dir(text(&format!("/{}", self.id)));
        DescribeLogDirsResponse::default().with_results(vec![log_dir.with_topics(topics.collect())])
    }
}
