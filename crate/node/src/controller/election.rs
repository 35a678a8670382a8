//! From a wish about a partition to its next state: its ISR, its eligible leader replicas and its leader.
//! Kafka's counterpart is `PartitionChangeBuilder`.
//!
//! The controller does not know how long any log is. It goes by the ISR alone, in the order of the assignment.

use crate::NodeId;
use crate::event::LeaderChoice;
use crate::metadata::{Partition, PartitionChange};
use crate::settings::TopicSettings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Election {
    /// Keep the leader if it will do.
    Online,
    /// Go back to the first replica if it is in sync.
    Preferred,
    /// Like `Online`, but take any live replica if need be, whatever the topic allows.
    Unclean,
}

pub(super) struct Wish<'a> {
    /// The current state, with the replicas and ISR that are wanted.
    pub target: Partition,
    pub election: Election,
    /// A broker that has restarted after a crash, and so may have lost records that it once had.
    pub crashed: Option<NodeId>,
    pub may_lead: &'a dyn Fn(NodeId) -> bool,
}

pub(super) fn decide(
    current: &Partition,
    wish: Wish,
    settings: &TopicSettings,
) -> (PartitionChange, Option<LeaderChoice>) {
    let mut next = wish.target;
    finish_reassignment(&mut next);

    // Below min.insync.replicas the high watermark stands still, so whoever leaves the ISR then misses nothing committed.
    if next.isr.len() >= current.min_isr(settings.min_insync_replicas) {
        next.elr.clear();
    } else {
        next.elr.extend(current.isr.iter().filter(|id| !current.elr.contains(id)));
        next.elr.retain(|id| !next.isr.contains(id) && next.replicas.contains(id) && Some(*id) != wish.crashed);
    }

    let unclean = wish.election == Election::Unclean || settings.unclean_election;
    let choice = choose_leader(&next, wish.election == Election::Preferred, unclean, wish.may_lead);
    next.leader = choice.map(|(leader, _)| leader);
    match choice {
        Some((leader, LeaderChoice::Eligible)) => {
            next.isr = vec![leader];
            next.elr.retain(|id| *id != leader);
        }
        Some((leader, LeaderChoice::LastKnown | LeaderChoice::Unclean)) => {
            (next.isr, next.elr) = (vec![leader], Vec::new())
        }
        _ => {}
    }
    match (current.leader, next.leader) {
        (_, Some(_)) => next.last_known_elr.clear(),
        (Some(last), None) => next.last_known_elr = vec![last],
        (None, None) => {}
    }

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
    (change, choice.map(|(_, why)| why))
}

/// The old replicas go once the new ones are in sync.
fn finish_reassignment(next: &mut Partition) {
    let staying = |ids: &[NodeId]| -> Vec<_> { ids.iter().copied().filter(|id| !next.removing.contains(id)).collect() };
    let (replicas, isr) = (staying(&next.replicas), staying(&next.isr));
    let awaited = if next.adding.len() < next.removing.len() { &replicas } else { &next.adding };
    if !isr.is_empty() && awaited.iter().all(|id| isr.contains(id)) {
        (next.replicas, next.isr, next.adding, next.removing) = (replicas, isr, Vec::new(), Vec::new());
    }
}

fn choose_leader(
    next: &Partition,
    preferred: bool,
    unclean: bool,
    may_lead: &dyn Fn(NodeId) -> bool,
) -> Option<(NodeId, LeaderChoice)> {
    let (safe, why) =
        if next.isr.is_empty() { (&next.elr, LeaderChoice::Eligible) } else { (&next.isr, LeaderChoice::InSync) };
    let first_choice = next.replicas.first().copied().filter(|_| preferred);
    let mut candidates = first_choice.into_iter().chain(next.leader).chain(next.replicas.iter().copied());
    if let Some(leader) = candidates.find(|id| safe.contains(id) && may_lead(*id)) {
        let restored = Some(leader) == first_choice && why == LeaderChoice::InSync;
        return Some((leader, if restored { LeaderChoice::Preferred } else { why }));
    }
    // Nobody is known to have everything. The last leader is the best guess, and needs no permission.
    if let ([], [last]) = (&safe[..], &next.last_known_elr[..])
        && may_lead(*last)
    {
        return Some((*last, LeaderChoice::LastKnown));
    }
    next.replicas.iter().find(|id| unclean && may_lead(**id)).map(|id| (*id, LeaderChoice::Unclean))
}
