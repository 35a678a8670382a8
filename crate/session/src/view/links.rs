//! Who is connected to whom, and what is wrong between them.

use logarium_log::collections::Set;
use logarium_sim::world::{CONSOLE, Pid, World};

use crate::plain_data::views;

views! {
    /// All the connections between two processes. A link that was cut is listed even when it has none left.
    pub struct Link {
        pub ends: [String; 2],
        /// Whether what the first end sends is held back, and what the second does.
        pub is_cut: [bool; 2],
        /// What `slow` adds to each message.
        pub delay_ms: i64,
    }
}

pub(super) fn links(world: &World) -> Vec<Link> {
    let pairs = world.network.established().chain(world.network.cuts.iter().copied());
    let ordered = pairs.map(|(one, other)| (one.min(other), one.max(other)));
    let is_shown = |(first, second): &(Pid, Pid)| {
        let both_run = !world.processes[*first].is_down() && !world.processes[*second].is_down();
        let was_cut = [(*first, *second), (*second, *first)].iter().any(|way| world.network.cuts.contains(way));
        *first != CONSOLE && first != second && (both_run || was_cut)
    };
    let link = |(first, second): (Pid, Pid)| {
        let ends = [&world.processes[first], &world.processes[second]];
        let is_isolated = ends.iter().any(|end| end.conditions.isolated);
        Link {
            ends: ends.map(|end| end.name.to_string()),
            is_cut: [(first, second), (second, first)].map(|way| is_isolated || world.network.cuts.contains(&way)),
            delay_ms: ends.iter().map(|end| end.conditions.network_delay_ms).sum(),
        }
    };
    Set::from_iter(ordered).into_vec().into_iter().filter(is_shown).map(link).collect()
}
