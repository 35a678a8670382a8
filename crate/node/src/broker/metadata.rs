//! Metadata and FindCoordinator: telling clients where to go. Any broker answers, from its own copy of the metadata,
//! which may be out of date.

use kafka_protocol::messages::create_topics_request::{CreatableTopic, CreatableTopicConfig};
use kafka_protocol::messages::metadata_response::{
    MetadataResponseBroker, MetadataResponsePartition, MetadataResponseTopic,
};
use kafka_protocol::messages::*;

use super::Broker;
use crate::controller::check_topic_name;
use crate::coordinator::partition_for_key;
use crate::message::{GROUP_KEY, TRANSACTION_KEY, code, text};
use crate::metadata::{OFFSETS_TOPIC, PORT, TRANSACTION_TOPIC, is_internal};
use crate::{Caller, Context, KafkaError, NodeId, base64_id};

/// The client asks again for the others.
const MAX_CREATED_AT_ONCE: usize = 100;

impl Broker {
    pub(super) fn on_metadata(&mut self, ctx: &mut Context, caller: Caller, request: &MetadataRequest) {
        if request.allow_auto_topic_creation && self.settings.broker.auto_create_topics {
            self.create_missing_topics(ctx, request);
        }
        ctx.reply(caller, self.metadata_response(request));
    }

    pub(super) fn metadata_response(&self, request: &MetadataRequest) -> MetadataResponse {
        let topics = match &request.topics {
            Some(topics) => topics.iter().map(|asked| self.describe_asked_topic(asked)).collect(),
            None => self.image.topics.keys().map(|name| self.describe_topic(text(name))).collect(),
        };
        let brokers = self.image.brokers.values().filter(|broker| !broker.fenced).map(|broker| {
            MetadataResponseBroker::default()
                .with_node_id(broker.id.into())
                .with_rack(broker.rack.as_deref().map(text))
                .with_host(text(&broker.id.to_string()))
                .with_port(PORT.into())
        });
        MetadataResponse::default()
            .with_cluster_id(Some(text(&base64_id(self.cluster_id))))
            .with_brokers(brokers.collect())
            .with_controller_id(self.id.into()) // clients never talk to controllers, and any broker forwards
            .with_topics(topics)
    }

    /// Returns those that it has asked the controller for.
    pub(super) fn create_missing_topics(&mut self, ctx: &Context, request: &MetadataRequest) -> Vec<TopicName> {
        let names = request
            .topics
            .iter()
            .flatten()
            .filter(|topic| topic.topic_id.is_nil())
            .filter_map(|topic| topic.name.clone());
        let is_missing =
            |name: &TopicName| !self.image.topics.contains_key(name.as_str()) && check_topic_name(name).is_ok();
        let missing: Vec<_> = names.filter(is_missing).take(MAX_CREATED_AT_ONCE).collect();
        for name in &missing {
            if [OFFSETS_TOPIC, TRANSACTION_TOPIC].contains(&name.as_str()) {
                self.create_coordinators_topic(ctx, name);
            } else {
                let topic = CreatableTopic::default().with_name(name.clone());
                self.forwarding.create_topic(ctx, topic.with_num_partitions(-1).with_replication_factor(-1));
            }
        }
        missing
    }

    /// A topic's id counts before its name.
    fn describe_asked_topic(&self, asked: &metadata_request::MetadataRequestTopic) -> MetadataResponseTopic {
        let by_id = self.image.topic_names.get(&asked.topic_id).map(|name| text(name));
        match by_id.or(asked.name.clone().filter(|_| asked.topic_id.is_nil())) {
            Some(name) => self.describe_topic(name),
            None => MetadataResponseTopic::default()
                .with_error_code(KafkaError::UnknownTopicId.code())
                .with_topic_id(asked.topic_id),
        }
    }

    fn describe_topic(&self, name: TopicName) -> MetadataResponseTopic {
        let found = self.image.topics.get(name.as_str());
        let error =
            check_topic_name(&name).map_or(KafkaError::InvalidTopicException, |()| KafkaError::UnknownTopicOrPartition);
        let answer = MetadataResponseTopic::default().with_is_internal(is_internal(&name)).with_name(Some(name));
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

    /// The coordinator is whoever leads the key's partition of `__consumer_offsets` or `__transaction_state`.
    pub(super) fn on_find_coordinator(&mut self, ctx: &mut Context, caller: Caller, request: &FindCoordinatorRequest) {
        let topic = match request.key_type {
            GROUP_KEY => OFFSETS_TOPIC,
            TRANSACTION_KEY => TRANSACTION_TOPIC,
            _ => {
                let refusal = FindCoordinatorResponse::default()
                    .with_error_code(KafkaError::InvalidRequest.code())
                    .with_error_message(Some(text("Logarium has coordinators only for groups and transactions.")));
                return ctx.reply(caller, refusal.with_node_id((-1).into()).with_port(-1));
            }
        };
        if !self.image.topics.contains_key(topic) {
            self.create_coordinators_topic(ctx, topic);
        }
        let leader =
            partition_for_key(&self.image, topic, &request.key).and_then(|name| self.image.partition(&name)?.leader);
        let response = FindCoordinatorResponse::default()
            .with_error_code(code(&leader.ok_or(KafkaError::CoordinatorNotAvailable)))
            .with_node_id(NodeId::to_wire(leader))
            .with_host(text(&leader.map(|id| id.to_string()).unwrap_or_default()))
            .with_port(PORT.into());
        ctx.reply(caller, response);
    }

    fn create_coordinators_topic(&mut self, ctx: &Context, name: &str) {
        let settings = &self.settings.broker;
        let config =
            |name, value: &str| CreatableTopicConfig::default().with_name(text(name)).with_value(Some(text(value)));
        let mut configs = vec![config("cleanup.policy", "compact")];
        let (partitions, mut replicas, replicas_setting) = if name == OFFSETS_TOPIC {
            configs.push(config("segment.bytes", &settings.offsets_segment_bytes.to_string()));
            (settings.offsets_partitions, settings.offsets_replication_factor, "offsets.topic.replication.factor")
        } else {
            // To lose a decision here would leave a transaction committed in some partitions and aborted in others.
            configs.extend([
                config("segment.bytes", &settings.transaction_segment_bytes.to_string()),
                config("min.insync.replicas", &settings.transaction_min_isr.to_string()),
                config("unclean.leader.election.enable", "false"),
                config("compression.type", "uncompressed"),
            ]);
            let setting = "transaction.state.log.replication.factor";
            (settings.transaction_partitions, settings.transaction_replication_factor, setting)
        };
        // The controller refuses it while there are too few brokers, and there is no coordinator until then. So that a
        // small cluster works without a setting, the default here is as many replicas as fit.
        if !self.settings.properties.contains_key(replicas_setting) {
            replicas = replicas.min(self.image.brokers.len() as i64);
        }
        let topic = CreatableTopic::default()
            .with_name(text(name))
            .with_num_partitions(partitions as i32)
            .with_replication_factor(replicas.min(i16::MAX.into()) as i16)
            .with_configs(configs);
        self.forwarding.create_topic(ctx, topic);
    }
}
