//! A partition's next state: its ISR, its eligible leader replicas (ELR) and its leader.
//! Kafka's counterpart is `PartitionChangeBuilder`.
//!
//! The controller does not know how long any log is. Every member of the ISR or ELR holds all committed records, so
//! any member will do, and the order of the assignment decides.

use crate::NodeId;
use crate::event::LeaderChoice;
use crate::metadata::{Partition, PartitionChange};
use crate::settings::TopicSettings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Election {
    /// Keep the current leader if it is still in sync and active. It is unclean if need be, where the topic allows that.
    Online,
    /// Like `Online`, but never unclean.
    Clean,
    /// Go back to the first replica if it is in sync. It is never unclean.
    Preferred,
    /// Like `Online`, but take any live replica if need be, whatever the topic allows.
    Unclean,
}

pub(super) struct Desired<'a> {
    /// The current state, with the replicas and ISR that are wanted.
    pub target: Partition,
    pub election: Election,
    /// A broker that has restarted after a crash, and so may have lost records that it once had.
    pub crashed: Option<NodeId>,
    pub may_lead: &'a dyn Fn(NodeId) -> bool,
}

pub(super) struct Outcome {
    pub change: PartitionChange,
    /// Why the leader was chosen, if there is a leader.
    pub choice: Option<LeaderChoice>,
}

pub(super) fn decide(current: &Partition, desired: Desired, settings: &TopicSettings) -> Outcome {
    let mut next = desired.target;
    finish_reassignment(&mut next);

    // ELR (KIP-966): below min.insync.replicas the high watermark is frozen, so a replica that leaves the ISR then
    // misses no committed record. Once the ISR is large enough again, the high watermark moves on without the ELR.
    if next.isr.len() >= current.min_isr(settings.min_insync_replicas) {
        next.elr.clear();
    } else {
        next.elr.extend(current.isr.iter().filter(|id| !current.elr.contains(id)));
        next.elr.retain(|id| {
            let is_out_of_sync_replica = next.replicas.contains(id) && !next.isr.contains(id);
            is_out_of_sync_replica && Some(*id) != desired.crashed
        });
    }

    let unclean = match desired.election {
        Election::Online => settings.unclean_election,
        Election::Clean | Election::Preferred => false,
        Election::Unclean => true,
    };
    let choice = choose_leader(&next, desired.election == Election::Preferred, unclean, desired.may_lead);
    next.leader = choice.map(|(leader, _)| leader);
    match choice {
        Some((leader, LeaderChoice::Eligible)) => {
            next.isr = vec![leader];
            next.elr.retain(|id| *id != leader);
        }
        Some((leader, LeaderChoice::LastKnown | LeaderChoice::Unclean)) => {
            // The new leader's log now defines the partition, and no other replica is known to match that log.
            next.isr = vec![leader];
            next.elr.clear();
        }
        _ => {}
    }
    match (current.leader, next.leader) {
        (_, Some(_)) => next.last_known_elr.clear(),
        (Some(last), None) => next.last_known_elr = vec![last],
        (None, None) => {}
    }

    // Removing a replica starts a new leader epoch even under the same leader, which fences that replica's fetches.
    let removes_replicas = current.replicas.iter().any(|id| !next.replicas.contains(id));
    let changed = |old: &Vec<NodeId>, new: Vec<NodeId>| (*old != new).then_some(new);
    let change = PartitionChange {
        leader: (next.leader != current.leader || removes_replicas).then_some(next.leader),
        replicas: changed(&current.replicas, next.replicas),
        isr: changed(&current.isr, next.isr),
        elr: changed(&current.elr, next.elr),
        last_known_elr: changed(&current.last_known_elr, next.last_known_elr),
        adding: changed(&current.adding, next.adding),
        removing: changed(&current.removing, next.removing),
    };
    Outcome { change, choice: choice.map(|(_, why)| why) }
}

/// The old replicas go only once the new replicas are in sync, so that a move does not cost redundancy (KIP-455).
fn finish_reassignment(next: &mut Partition) {
    let staying = |ids: &[NodeId]| -> Vec<_> { ids.iter().copied().filter(|id| !next.removing.contains(id)).collect() };
    let replicas = staying(&next.replicas);
    let isr = staying(&next.isr);
    if !isr.is_empty() && next.reassignment_awaits().iter().all(|id| isr.contains(id)) {
        next.replicas = replicas;
        next.isr = isr;
        next.adding.clear();
        next.removing.clear();
    }
}

fn choose_leader(
    next: &Partition,
    preferred: bool,
    unclean: bool,
    may_lead: &dyn Fn(NodeId) -> bool,
) -> Option<(NodeId, LeaderChoice)> {
    // A clean election takes a replica with every committed record: from the ISR, or from the ELR if the ISR is empty.
    let (safe, why) =
        if next.isr.is_empty() { (&next.elr, LeaderChoice::Eligible) } else { (&next.isr, LeaderChoice::InSync) };
    let first_choice = next.replicas.first().copied().filter(|_| preferred);
    // The current leader comes before the other replicas, since each change of leader interrupts clients.
    let mut candidates = first_choice.into_iter().chain(next.leader).chain(next.replicas.iter().copied());
    if let Some(leader) = candidates.find(|id| safe.contains(id) && may_lead(*id)) {
        let restored = Some(leader) == first_choice && why == LeaderChoice::InSync;
        return Some((leader, if restored { LeaderChoice::Preferred } else { why }));
    }
    // The ISR and ELR are empty, so no replica is known to be complete. The last leader is the best guess. This counts
    // as unclean, but does not need `unclean.leader.election.enable` (KIP-966).
    if let ([], [last]) = (&safe[..], &next.last_known_elr[..])
        && may_lead(*last)
    {
        return Some((*last, LeaderChoice::LastKnown));
    }
    // An unclean election gives up committed records for availability, so it must be asked for.
    next.replicas.iter().find(|id| unclean && may_lead(**id)).map(|id| (*id, LeaderChoice::Unclean))
}
