//! Metadata and FindCoordinator: telling clients where to go. Any broker answers, from its own copy of the metadata,
//! which may be out of date.

use kafka_protocol::messages::create_topics_request::{CreatableTopic, CreatableTopicConfig};
use kafka_protocol::messages::metadata_response::{
    MetadataResponseBroker, MetadataResponsePartition, MetadataResponseTopic,
};
use kafka_protocol::messages::*;

use super::Broker;
use crate::controller::check_topic_name;
use crate::coordinator::partition_for_group;
use crate::message::{code, text};
use crate::metadata::{OFFSETS_TOPIC, PORT};
use crate::{Caller, Context, KafkaError, NodeId};

/// The client asks again for the others.
const MAX_CREATED_AT_ONCE: usize = 100;

impl Broker {
    pub(super) fn on_metadata(&mut self, ctx: &mut Context, caller: Caller, request: &MetadataRequest) {
        let names: Vec<TopicName> = match &request.topics {
            Some(topics) => topics.iter().filter_map(|topic| topic.name.clone()).collect(),
            None => self.image.topics.keys().map(|name| text(name)).collect(),
        };
        if request.allow_auto_topic_creation && self.settings.broker.auto_create_topics {
            self.create_missing_topics(ctx, &names);
        }
        let brokers = self.image.brokers.values().filter(|broker| !broker.fenced).map(|broker| {
            MetadataResponseBroker::default()
                .with_node_id(broker.id.into())
                .with_host(text(&broker.id.to_string()))
                .with_port(PORT.into())
        });
        let response = MetadataResponse::default()
            .with_brokers(brokers.collect())
            .with_controller_id(self.id.into()) // clients never talk to controllers, and any broker forwards
            .with_topics(names.into_iter().map(|name| self.describe_topic(name)).collect());
        ctx.reply(caller, response);
    }

    pub fn create_missing_topics(&mut self, ctx: &Context, names: &[TopicName]) {
        let missing = names
            .iter()
            .filter(|name| !self.image.topics.contains_key(name.as_str()) && check_topic_name(name).is_ok());
        for name in missing.take(MAX_CREATED_AT_ONCE).cloned().collect::<Vec<_>>() {
            if name.as_str() == OFFSETS_TOPIC {
                self.create_offsets_topic(ctx);
                continue;
            }
            let topic = CreatableTopic::default().with_name(name).with_num_partitions(-1).with_replication_factor(-1);
            self.forwarding.create_topic(ctx, topic);
        }
    }

    fn describe_topic(&self, name: TopicName) -> MetadataResponseTopic {
        let found = self.image.topics.get(name.as_str());
        let error =
            check_topic_name(&name).map_or(KafkaError::InvalidTopicException, |()| KafkaError::UnknownTopicOrPartition);
        let answer =
            MetadataResponseTopic::default().with_is_internal(name.as_str() == OFFSETS_TOPIC).with_name(Some(name));
        let Some(topic) = found else { return answer.with_error_code(error.code()) };
        let wire = |ids: &[NodeId]| ids.iter().map(|id| (*id).into()).collect();
        let is_offline = |id: &NodeId| self.image.brokers.get(id).is_none_or(|broker| broker.fenced);
        let partitions = (0..).zip(&topic.partitions).map(|(index, state)| {
            MetadataResponsePartition::default()
                .with_partition_index(index)
                .with_error_code(code(&state.leader.ok_or(KafkaError::LeaderNotAvailable)))
                .with_leader_id(NodeId::to_wire(state.leader))
                .with_leader_epoch(state.leader_epoch)
                .with_replica_nodes(wire(&state.replicas))
                .with_isr_nodes(wire(&state.isr))
                .with_offline_replicas(
                    state.replicas.iter().filter(|id| is_offline(id)).map(|id| (*id).into()).collect(),
                )
        });
        answer.with_topic_id(topic.id).with_partitions(partitions.collect())
    }

    /// A group's coordinator is whoever leads the group's partition of `__consumer_offsets`.
    pub(super) fn on_find_coordinator(&mut self, ctx: &mut Context, caller: Caller, request: &FindCoordinatorRequest) {
        if !self.image.topics.contains_key(OFFSETS_TOPIC) {
            self.create_offsets_topic(ctx);
        }
        let leader =
            partition_for_group(&self.image, &request.key).and_then(|name| self.image.partition(&name)?.leader);
        let response = FindCoordinatorResponse::default()
            .with_error_code(code(&leader.ok_or(KafkaError::CoordinatorNotAvailable)))
            .with_node_id(NodeId::to_wire(leader))
            .with_host(text(&leader.map(|id| id.to_string()).unwrap_or_default()))
            .with_port(PORT.into());
        ctx.reply(caller, response);
    }

    fn create_offsets_topic(&mut self, ctx: &Context) {
        let settings = &self.settings.broker;
        let config =
            |name, value: &str| CreatableTopicConfig::default().with_name(text(name)).with_value(Some(text(value)));
        // Kafka refuses to make it with too few brokers. Here it gets as many replicas as fit.
        let replicas = settings.offsets_replication_factor.min(self.image.brokers.len() as i64);
        let topic = CreatableTopic::default()
            .with_name(text(OFFSETS_TOPIC))
            .with_num_partitions(settings.offsets_partitions as i32)
            .with_replication_factor(replicas as i16)
            .with_configs(vec![
                config("cleanup.policy", "compact"),
                config("segment.bytes", &settings.offsets_segment_bytes.to_string()),
            ]);
        self.forwarding.create_topic(ctx, topic);
    }
}
