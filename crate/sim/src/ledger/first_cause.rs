//! Why a new leader lacks records. Its election only makes a loss final. The first cause lies earlier: either the
//! records never reached that replica, or something took them from it.

use std::ops::Range;
use std::rc::Rc;

use super::partition::{Cause, PartitionLedger};
use super::run::Run;

/// For each partition. A loss is nearly always put down to one of the latest.
const KEPT_SHORTENINGS: usize = 16;

/// What can take records from the end of a replica's log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    PowerLoss,
    Damage,
    Wipe,
}

#[derive(Clone, Debug)]
pub(crate) struct Shortening {
    pub node: Rc<str>,
    pub offsets: Range<i64>,
    /// The partition's, at the time. Records of a later epoch at these offsets are other records.
    pub leader_epoch: i32,
    pub mishap: Mishap,
}

impl Shortening {
    fn took(&self, run: &Run) -> bool {
        run.epoch <= self.leader_epoch && self.offsets.contains(&run.offset)
    }

    fn sentence(&self) -> String {
        let node = &self.node;
        match self.mishap {
            Mishap::PowerLoss => format!(
                "{node} had them only in its page cache, and lost power: they were never synced. Kafka relies on replicas for that, unless flush.messages is set."
            ),
            Mishap::Damage => format!("{node} had them, but its file was damaged, and recovery cut them off."),
            Mishap::Wipe => format!("{node} had them, but its disk was wiped."),
        }
    }
}

impl PartitionLedger {
    pub fn on_shortened(&mut self, node: &Rc<str>, offsets: Range<i64>, mishap: Mishap) {
        if self.shortenings.len() == KEPT_SHORTENINGS {
            self.shortenings.remove(0);
        }
        self.shortenings.push(Shortening { node: node.clone(), offsets, leader_epoch: self.leader_epoch, mishap });
    }

    /// `leader` has taken over without `run`. Its parts may have different causes.
    pub(super) fn mark_lacking(&mut self, leader: &str, mut run: Run) {
        while run.count > 0 {
            let own = self.shortenings.iter().rfind(|shortening| &*shortening.node == leader && shortening.took(&run));
            let (part, rest) = run.split(own.map_or(run.end(), |shortening| shortening.offsets.end));
            let first_cause = own.map_or_else(|| self.never_copied(leader, &part), Shortening::sentence);
            self.mark_gone(part, &first_cause);
            run = rest;
        }
    }

    fn never_copied(&self, leader: &str, run: &Run) -> String {
        let by_all = self.acked_by_all.get(&run.sender).is_some_and(|acked| acked.overlap(&run.ids()) > 0);
        let reason = if by_all {
            format!("acks=all waits only for the ISR, which min.insync.replicas allowed to shrink without {leader}.")
        } else {
            format!("With acks=1 the leader alone acknowledged them, and {leader} had not copied them.")
        };
        let elsewhere = self.shortenings.iter().rfind(|shortening| shortening.took(run));
        elsewhere.map_or(reason.clone(), |shortening| format!("{reason} {}", shortening.sentence()))
    }

    /// `leader` has been replaced and does not know it, so it writes to a log that no longer counts.
    pub(super) fn mark_deposed(&mut self, leader: &str, run: Run) {
        self.mark_gone(
            run,
            &format!("With acks=1, {leader} acknowledged them alone, not knowing that it had been replaced."),
        );
    }

    fn mark_gone(&mut self, run: Run, first_cause: &str) {
        let cause = self
            .last_election
            .as_ref()
            .map(|election| Cause { text: format!("{first_cause} {}", election.text).into(), ..election.clone() });
        if !self.gone.last_mut().is_some_and(|(last, last_cause)| *last_cause == cause && last.absorb(&run)) {
            self.gone.push((run, cause));
        }
    }
}
