//! Choosing the brokers for new partitions. Kafka's counterpart is `StripedReplicaPlacer`.
//!
//! The racks take turns, for leaders and for followers alike. So a partition has a second replica in one rack only
//! once every other rack has one (KIP-36), and a small rack's brokers get more than their share. Brokers that have no
//! rack count as one rack.
//!
//! Kafka starts at a random rack and broker. Here the leaders take turns in order, going on from the last topic's, so
//! that a script can name them.

use crate::metadata::Image;
use crate::{NodeId, Random};

struct Rack<'a> {
    name: Option<&'a str>,
    active: Vec<NodeId>,
    /// The active brokers, in the order in which they follow each other.
    ring: Vec<NodeId>,
    /// These get replicas only if their rack has nothing else left.
    fenced: Vec<NodeId>,
}

/// In the order of their first brokers.
fn racks_of(image: &Image) -> Vec<Rack<'_>> {
    let mut racks: Vec<Rack> = Vec::new();
    for broker in image.brokers.values() {
        let name = broker.rack.as_deref();
        let place = racks.iter().position(|rack| rack.name == name).unwrap_or(racks.len());
        if place == racks.len() {
            racks.push(Rack { name, active: Vec::new(), ring: Vec::new(), fenced: Vec::new() });
        }
        let rack = &mut racks[place];
        if broker.is_active() {
            rack.active.push(broker.id);
            rack.ring.push(broker.id);
        } else {
            rack.fenced.push(broker.id);
        }
    }
    racks
}

/// Each partition's replicas. Some broker must be active, and there must be at least `replicas` brokers.
pub(super) fn place(image: &Image, random: &mut Random, count: usize, replicas: usize) -> Vec<Vec<NodeId>> {
    let mut racks = racks_of(image);
    let leading: Vec<_> = (0..racks.len()).filter(|place| !racks[*place].active.is_empty()).collect();
    let active_brokers: usize = racks.iter().map(|rack| rack.active.len()).sum();
    let placed = image.partitions().count();
    let mut assignments = Vec::new();
    for index in 0..count {
        // Otherwise one broker would inherit all the leaderships of a broker that fails.
        if index > 0 && index % active_brokers == 0 {
            racks.iter_mut().for_each(|rack| random.shuffle(&mut rack.ring));
        }
        let turn = placed + index;
        let first_rack = leading[turn % leading.len()];
        let candidates = &racks[first_rack].active;
        let mut chosen = vec![candidates[turn / leading.len() % candidates.len()]];
        for rack in racks.iter().cycle().skip(first_rack + 1) {
            if chosen.len() == replicas {
                break;
            }
            let start = rack.ring.iter().position(|id| *id == chosen[0]).unwrap_or(turn % rack.ring.len().max(1));
            let mut in_order = rack.ring[start..].iter().chain(&rack.ring[..start]).chain(&rack.fenced);
            let next = in_order.find(|id| !chosen.contains(id)).copied();
            chosen.extend(next);
        }
        assignments.push(chosen);
    }
    assignments
}
