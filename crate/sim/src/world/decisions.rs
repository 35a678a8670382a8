//! Telling of what a controller has decided, once the quorum has committed it. The controller may be gone by then.

use std::rc::Rc;

use logarium_node::event::{LeaderChoice, PartitionCause};
use logarium_node::{Decision, Event, NodeId, TopicPartition};

use super::World;
use crate::entry::Happening;

/// An election that waits to be committed. It outlasts a reload, unlike other events, since a loss will name it as
/// its cause.
pub(crate) struct PendingElection {
    pub controller: Rc<str>,
    pub quorum_epoch: i32,
    pub until_offset: i64,
    pub partition: TopicPartition,
    pub leader: Option<(NodeId, LeaderChoice)>,
    pub leader_epoch: i32,
    pub cause: PartitionCause,
}

impl World {
    /// A batch of the metadata log is committed. Each decision in its place is either that batch, or was overwritten.
    pub(super) fn tell_decisions(&mut self, end_offset: i64, epoch: i32) {
        while let Some(at) = self.decisions.iter().position(|(_, decision)| decision.until_offset <= end_offset) {
            let (controller, decision) = self.decisions.remove(at);
            if decision.epoch == epoch {
                decision.events.into_iter().for_each(|event| self.tell(controller, Happening::Event(event)));
            }
        }
    }

    pub(crate) fn pending_elections(&self) -> Vec<PendingElection> {
        let mut elections = Vec::new();
        for (controller, decision) in &self.decisions {
            for event in &decision.events {
                let Event::LeaderChanged { partition, leader, epoch, cause } = event.clone() else { continue };
                elections.push(PendingElection {
                    controller: self.processes[*controller].name.clone(),
                    quorum_epoch: decision.epoch,
                    until_offset: decision.until_offset,
                    partition,
                    leader,
                    leader_epoch: epoch,
                    cause,
                });
            }
        }
        elections
    }

    pub(crate) fn await_election(&mut self, election: PendingElection) {
        let PendingElection { controller, quorum_epoch, until_offset, partition, leader, leader_epoch, cause } =
            election;
        let events = vec![Event::LeaderChanged { partition, leader, epoch: leader_epoch, cause }];
        let decision = Decision { epoch: quorum_epoch, until_offset, events };
        self.decisions.extend(self.pid_named(&controller).map(|pid| (pid, decision)));
    }
}
