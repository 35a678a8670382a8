//! Keeping up with what the quorum has committed, whichever node learns of it first.

use super::{Pid, Program, World};

impl World {
    pub(super) fn follow_metadata(&mut self, pid: Pid) {
        if let Some(store) =
            self.processes[pid].raft().map(|raft| &raft.store).filter(|store| store.applied > self.metadata_offset)
        {
            self.metadata = store.image.clone();
            self.metadata_offset = store.applied;
            self.metadata_epoch = store.applied_epoch;
            self.tell_producers_of_limits();
        }
    }

    /// Producers keep their batches within `segment.bytes`, which real Kafka makes sure of by having a minimum for it.
    pub(super) fn tell_producers_of_limits(&mut self) {
        let limits = self.metadata.topics.keys().filter_map(|name| {
            Some((name.clone(), (self.topic_settings(name)?.segment_bytes / self.settings.broker.scale) as usize))
        });
        let limits: logarium_log::collections::Map<_, _> = limits.collect();
        for process in &mut self.processes {
            let producer = match &mut process.program {
                Program::Producer(producer) => Some(&mut producer.client),
                Program::Consumer(consumer) => {
                    consumer.processor.as_mut().map(|processor| &mut processor.output.producer)
                }
                _ => None,
            };
            if let Some(producer) = producer {
                producer.batch_limits = limits.clone();
            }
        }
    }
}
