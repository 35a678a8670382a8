//! Loading records from a real broker's files into the cluster.

use logarium_node::TopicPartition;
use logarium_sim::MAX_STORED_BYTES;
use logarium_sim::world::{Program, Replayability};

use super::Session;
use crate::commands::limits::DISKS_ARE_FULL;
use crate::language::Target;
use crate::names;
use crate::outcome::Refusal;

impl Session {
    /// Puts batches from elsewhere into the first partition of a new topic, at their own offsets.
    pub fn import(&mut self, topic: &str, batches: &[u8]) -> Result<(), Refusal> {
        let (world, name) = (&mut self.now.world, TopicPartition::new(topic, 0));
        if world.stored_bytes() + batches.len() as u64 > MAX_STORED_BYTES {
            return Err(DISKS_ARE_FULL.into());
        }
        let (leader, mut outcome) =
            (names::target(world, &Target::Leader(name.clone()))?, Err(logarium_log::Error::OffsetOutOfRange));
        world.turn(leader, |program, ctx| {
            if let Program::Broker(broker) = program {
                outcome = broker.replicas.get_mut(&name).map_or(outcome, |replica| replica.import(ctx, batches));
            }
        });
        world.replayability = Replayability::None;
        self.revision += 1;
        // No checkpoint leads to these records.
        self.timeline = Default::default();
        outcome.map_err(|why| format!("{name} cannot take the records: {why}."))
    }
}
