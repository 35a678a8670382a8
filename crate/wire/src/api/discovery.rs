//! What a client asks in order to find its way: versions, brokers, leaders and coordinators.

use kafka_protocol::messages::*;
use logarium_node::KafkaError;

use super::authorized::{ON_CLUSTER, ON_TOPIC, if_asked};
use super::distinct::keep_distinct;
use super::{APIS, Call, Next, ask, relay};

/// The broker must answer, so that one that is dead or frozen greets nobody. Which versions there are is known only here.
pub(super) fn api_versions() -> Next {
    ask(ApiVersionsRequest::default(), |call, response| {
        let offers = APIS.iter().map(|api| {
            // Kafka 4 also claims Produce 0, which it does not serve. Without that, librdkafka would not compress.
            let least = if api.key == ApiKey::Produce { 0 } else { *api.versions.start() };
            api_versions_response::ApiVersion::default()
                .with_api_key(api.key as i16)
                .with_min_version(least)
                .with_max_version(*api.versions.end())
        });
        let mut response = response.with_api_keys(offers.collect());
        // A newer client is told so in the oldest form, and asks again.
        if !APIS[0].versions.contains(&call.header.version) {
            call.header.version = 0;
            response.error_code = KafkaError::UnsupportedVersion.code();
        }
        call.reply(&response)
    })
}

pub(super) fn metadata(call: &mut Call, mut request: MetadataRequest) -> Next {
    // Version 0 has no null, so there an empty list asks for all topics.
    request.topics = request.topics.take().filter(|topics| call.header.version > 0 || !topics.is_empty());
    if let Some(topics) = &mut request.topics {
        keep_distinct(topics, |topic| (topic.topic_id, topic.name.clone().filter(|_| topic.topic_id.is_nil())));
    }
    let on_cluster = if_asked(request.include_cluster_authorized_operations, ON_CLUSTER);
    let on_topic = if_asked(request.include_topic_authorized_operations, ON_TOPIC);
    relay(request, move |call, response| {
        for broker in &mut response.brokers {
            (broker.host, broker.port) = call.addresses.of(broker.node_id);
        }
        response.cluster_authorized_operations = on_cluster;
        response.topics.iter_mut().for_each(|topic| topic.topic_authorized_operations = on_topic);
    })
}

pub(super) fn describe_cluster(_: &mut Call, request: DescribeClusterRequest) -> Next {
    let on_cluster = if_asked(request.include_cluster_authorized_operations, ON_CLUSTER);
    relay(request, move |call, response| {
        response.cluster_authorized_operations = on_cluster;
        for broker in &mut response.brokers {
            (broker.host, broker.port) = call.addresses.of(broker.broker_id);
        }
    })
}

pub(super) fn find_coordinator(_: &mut Call, request: FindCoordinatorRequest) -> Next {
    relay(request, |call, response| (response.host, response.port) = call.addresses.of(response.node_id))
}

pub(super) fn describe_quorum(_: &mut Call, mut request: DescribeQuorumRequest) -> Next {
    keep_distinct(&mut request.topics, |topic| topic.topic_name.clone());
    for topic in &mut request.topics {
        keep_distinct(&mut topic.partitions, |asked| asked.partition_index);
    }
    relay(request, |call, response| {
        if call.header.version < 2 {
            response.nodes.clear();
        }
    })
}
