//! The settings that `reassign … throttle=` changes first. Kafka's counterpart is `ReassignPartitionsCommand`.

use logarium_node::settings::Overrides;
use logarium_node::settings::throttles::{THROTTLE_RATES, THROTTLED_REPLICAS, throttled_replica};
use logarium_node::{NodeId, TopicPartition};
use logarium_sim::world::World;

use crate::language::Throttle;

/// For the topic, and for each broker that takes part.
pub(super) struct ThrottleSettings {
    pub of_topic: Overrides,
    pub of_brokers: Overrides,
    pub brokers: Vec<NodeId>,
}

pub(super) fn throttle_settings(
    world: &World,
    name: &TopicPartition,
    wanted: &[NodeId],
    throttle: Throttle,
) -> ThrottleSettings {
    let mut settings = ThrottleSettings { of_topic: Overrides::new(), of_brokers: Overrides::new(), brokers: vec![] };
    let (mut sources, mut destinations) = (Vec::new(), wanted.to_vec());
    if let (Throttle::BytesPerSecond(rate), Some(state)) = (throttle, world.metadata.partition(name)) {
        // Any of the old replicas may come to lead while the new ones copy.
        sources.extend(state.replicas.iter().filter(|id| !state.adding.contains(id)));
        destinations.retain(|id| !sources.contains(id) && world.metadata.brokers.contains_key(id));
        settings.brokers = [&sources[..], &destinations].concat();
        settings.of_brokers.extend(THROTTLE_RATES.iter().map(|setting| (setting.name.into(), rate.to_string())));
    } else {
        destinations.clear();
    }
    let config = &world.metadata.topics[&name.topic].config;
    for (setting, brokers) in THROTTLED_REPLICAS.iter().zip([sources, destinations]) {
        let listed = config.get(setting.name).map_or("", String::as_str).split(',').filter_map(throttled_replica);
        let of_others = listed.filter(|(partition, _)| *partition != name.partition);
        let entries = of_others.chain(brokers.into_iter().map(|id| (name.partition, id)));
        let entries: Vec<_> = entries.map(|(partition, id)| format!("{partition}:{}", id.0)).collect();
        settings.of_topic.insert(setting.name.into(), entries.join(","));
    }
    settings
}
