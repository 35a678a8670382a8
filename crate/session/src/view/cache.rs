//! A client's cached metadata, beside the truth.

use logarium_node::TopicPartition;
use logarium_node::client::Cluster;
use logarium_sim::world::World;

use crate::plain_data::views;

const MAX_ROUTES: usize = 12;

views! {
    pub struct CacheView {
        pub age_ms: i64,
        pub is_refreshing: bool,
        pub is_stale: bool,
        /// The wrong ones come first.
        pub routes: Vec<RouteView>,
    }

    pub struct RouteView {
        pub partition: String,
        /// Who the client believes leads it, and who does.
        pub cached: Option<String>,
        pub actual: Option<String>,
    }
}

impl CacheView {
    /// A real client's cannot be seen.
    pub(super) const UNKNOWN: Self = Self { age_ms: 0, is_refreshing: false, is_stale: false, routes: Vec::new() };
}

pub(super) fn cache(world: &World, cluster: &Cluster, now: i64) -> CacheView {
    let leaders = |name: TopicPartition| {
        let cached = cluster.route(&name).and_then(|route| route.leader);
        (cached, world.metadata.partition(&name).and_then(|state| state.leader), name)
    };
    let all = cluster.topics.keys().flat_map(|topic| world.partitions_of(topic)).map(leaders);
    let (wrong, right): (Vec<_>, Vec<_>) = all.partition(|(cached, actual, _)| cached != actual);
    let routes = wrong.iter().chain(&right).take(MAX_ROUTES).map(|(cached, actual, name)| RouteView {
        partition: name.to_string(),
        cached: cached.map(|id| id.to_string()),
        actual: actual.map(|id| id.to_string()),
    });
    CacheView {
        age_ms: now - cluster.refreshed_at,
        is_refreshing: cluster.is_refreshing(),
        is_stale: !wrong.is_empty(),
        routes: routes.collect(),
    }
}
