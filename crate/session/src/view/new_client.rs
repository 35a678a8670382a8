//! What a form for adding a producer or a consumer offers.

use logarium_node::settings::Scope;
use logarium_sim::World;

use crate::plain_data::views;

/// How a group rebalances, and the setting that chooses it. The default needs none.
const REBALANCING: [(&str, &str); 4] = [
    ("range", ""),
    ("round-robin", "partition.assignment.strategy=roundrobin"),
    ("cooperative-sticky", "partition.assignment.strategy=cooperative-sticky"),
    ("by the coordinator (KIP-848)", "group.protocol=consumer"),
];

views! {
    pub struct NewClientOffer {
        /// Names that no process has.
        pub producer_name: String,
        pub consumer_name: String,
        pub codecs: Vec<&'static str>,
        pub rebalancing: Vec<(&'static str, &'static str)>,
    }
}

pub fn new_client_offer(world: &World) -> NewClientOffer {
    let unused =
        |letter: char| (1..).map(|number| format!("{letter}{number}")).find(|name| world.pid_named(name).is_none());
    let compression = Scope::Producer.table().iter().find(|setting| setting.name == "compression.type");
    NewClientOffer {
        producer_name: unused('p').unwrap_or_default(),
        consumer_name: unused('c').unwrap_or_default(),
        codecs: compression.map(|setting| setting.choices().to_vec()).unwrap_or_default(),
        rebalancing: REBALANCING.to_vec(),
    }
}
