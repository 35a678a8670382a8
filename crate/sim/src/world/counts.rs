//! What has been counted since the cluster started, for its metrics. As in Kafka, nothing of it is stored.

use logarium_node::event::{LeaderChoice, PartitionCause};
use logarium_node::{Event, Meters};

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub meters: Meters,
    /// Only those that a leader has asked for. Kafka does not count it when the controller takes a fenced broker out.
    pub isr_shrinks: i64,
    pub isr_expansions: i64,
    pub elections: i64,
    pub unclean_elections: i64,
    pub rebalances: i64,
    /// Faults, and changes of membership or metadata.
    pub upsets: u64,
}

impl Counts {
    pub(super) fn count(&mut self, event: &Event) {
        match event {
            Event::IsrChanged { from, to, cause: PartitionCause::LeaderAsked, .. } => {
                if to.iter().all(|id| from.contains(id)) {
                    self.isr_shrinks += 1;
                } else {
                    self.isr_expansions += 1;
                }
            }
            Event::LeaderChanged { leader: Some((_, choice)), .. } => {
                self.elections += 1;
                self.unclean_elections += i64::from(matches!(choice, LeaderChoice::Unclean | LeaderChoice::LastKnown));
            }
            Event::GroupSettled { members: 1.., .. } => self.rebalances += 1,
            _ => {}
        }
    }
}
