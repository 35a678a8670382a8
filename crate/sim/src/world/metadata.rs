//! Keeping up with what the quorum has committed, whichever node learns of it first.

use logarium_node::Decision;

use super::{Pid, Program, World};
use crate::history::Happening;

impl World {
    pub(super) fn follow_metadata(&mut self, pid: Pid) {
        if let Some(store) =
            self.processes[pid].raft().map(|raft| &raft.store).filter(|store| store.applied > self.metadata_offset)
        {
            (self.metadata, self.metadata_offset, self.metadata_epoch) =
                (store.image.clone(), store.applied, store.applied_epoch);
            self.tell_producers_of_limits();
        }
    }

    /// The first node to have a decision's place committed knows whether the decision is what stands there.
    pub(super) fn tell_decisions(&mut self, pid: Pid) {
        while let Some(store) = self.processes[pid].raft().map(|raft| &raft.store)
            && let Some(at) = self.decisions.iter().position(|(_, decision)| decision.until_offset <= store.applied)
        {
            let (controller, Decision { epoch, until_offset, events }) = self.decisions.remove(at);
            if store.applied_epoch == epoch || store.log.epochs().epoch_at(until_offset - 1) == Some(epoch) {
                self.stir();
                events.into_iter().for_each(|event| self.tell(controller, Happening::Event(event)));
            }
        }
    }

    /// Producers keep their batches within `segment.bytes`, which real Kafka makes sure of by having a minimum for it.
    pub(super) fn tell_producers_of_limits(&mut self) {
        let limits = self.metadata.topics.keys().filter_map(|name| {
            Some((name.clone(), (self.topic_settings(name)?.segment_bytes / self.settings.broker.scale) as usize))
        });
        let limits: logarium_log::collections::Map<_, _> = limits.collect();
        for process in &mut self.processes {
            if let Program::Producer(producer) = &mut process.program {
                producer.batch_limits = limits.clone();
            }
        }
    }
}
