//! What a client asks in order to find its way: versions, brokers, leaders and coordinators.

use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::*;
use logarium_node::message::text;
use logarium_node::{KafkaError, base64_id};
use logarium_sim::world::Program;

use super::{APIS, Call, Next, distinct, look, once_reached, relay};

const GROUP: i8 = 0;

pub(super) fn api_versions() -> Next {
    once_reached(|call| {
        let offers = APIS.iter().map(|api| {
            // Kafka 4 also claims Produce 0, which it does not serve. Without that, librdkafka would not compress.
            let least = if api.key == ApiKey::Produce { 0 } else { *api.versions.start() };
            api_versions_response::ApiVersion::default()
                .with_api_key(api.key as i16)
                .with_min_version(least)
                .with_max_version(*api.versions.end())
        });
        let mut response = ApiVersionsResponse::default().with_api_keys(offers.collect());
        // A newer client is told so in the oldest form, and asks again.
        if !APIS[0].versions.contains(&call.header.version) {
            (call.header.version, response.error_code) = (0, KafkaError::UnsupportedVersion.code());
        }
        call.reply(&response)
    })
}

pub(super) fn metadata(call: &mut Call, mut request: MetadataRequest) -> Next {
    let topics = request.topics.take().filter(|topics| call.header.version > 0 || !topics.is_empty());
    let name_of = |topic: &MetadataRequestTopic| {
        let by_id = call.world.metadata.topic_names.get(&topic.topic_id).map(|name| text(name));
        by_id.or(topic.name.clone().filter(|_| topic.topic_id.is_nil()))
    };
    let unknown_ids = distinct(
        topics.iter().flatten().filter(|topic| name_of(topic).is_none()).map(|topic| topic.topic_id).collect(),
    );
    let names: Option<Vec<TopicName>> = topics.map(|topics| distinct(topics.iter().filter_map(name_of).collect()));
    request.topics = names
        .clone()
        .map(|names| names.into_iter().map(|name| MetadataRequestTopic::default().with_name(Some(name))).collect());
    once_reached(move |call| {
        if request.allow_auto_topic_creation {
            create_missing(call, names.unwrap_or_default());
        }
        relay(request, |call, response| {
            response.cluster_id = Some(text(&base64_id(call.world.cluster_id())));
            response
                .brokers
                .iter_mut()
                .for_each(|broker| (broker.host, broker.port) = call.addresses.of(broker.node_id));
            let unknown =
                metadata_response::MetadataResponseTopic::default().with_error_code(KafkaError::UnknownTopicId.code());
            response.topics.extend(unknown_ids.into_iter().map(|id| unknown.clone().with_topic_id(id)));
        })
    })
}

/// Real clients get Kafka's default for `auto.create.topics.enable`. The topic is there before they are answered.
fn create_missing(call: &mut Call, names: Vec<TopicName>) {
    let is_allowed =
        call.world.settings.properties.get("auto.create.topics.enable").is_none_or(|value| value == "true");
    let Some(pid) = call.world.pid_of(call.broker).filter(|_| is_allowed) else { return };
    call.world.turn(pid, |program, ctx| {
        if let Program::Broker(broker) = program {
            broker.create_missing_topics(ctx, &names);
        }
    });
    call.world.settle();
}

pub(super) fn describe_cluster(_: &mut Call, _: DescribeClusterRequest) -> Next {
    look(|call, broker| {
        let brokers = broker.image().brokers.values().filter(|broker| !broker.fenced).map(|broker| {
            let (host, port) = call.addresses.of(broker.id.into());
            describe_cluster_response::DescribeClusterBroker::default()
                .with_broker_id(broker.id.into())
                .with_host(host)
                .with_port(port)
        });
        DescribeClusterResponse::default()
            .with_cluster_id(text(&base64_id(call.world.cluster_id())))
            .with_controller_id(call.broker.into())
            .with_brokers(brokers.collect())
    })
}

pub(super) fn find_coordinator(call: &mut Call, request: FindCoordinatorRequest) -> Next {
    if request.key_type != GROUP {
        let refusal = FindCoordinatorResponse::default()
            .with_error_code(KafkaError::InvalidRequest.code())
            .with_error_message(Some(text("Logarium has no transactions. Leave transactional.id unset.")));
        return call.reply(&refusal.with_node_id((-1).into()).with_port(-1));
    }
    relay(request, |call, response| (response.host, response.port) = call.addresses.of(response.node_id))
}
