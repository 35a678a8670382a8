//! The roles that a node takes in the quorum. Each holds only its own data.
//! Kafka's counterpart is `QuorumState`.
//!
//! ```text
//! Unattached or Follower ── timeout ──▶ Prospective ── majority ──▶ Candidate ── majority ──▶ Leader
//! Prospective ── timeout or defeat ──▶ Follower if it knows a leader, else Unattached
//! Candidate ── timeout ──▶ Prospective
//! Unattached, Prospective or Candidate ── hears from the leader ──▶ Follower
//! Follower, if it is no voter ── timeout ──▶ Unattached
//! Unattached or Prospective ── grants a vote ──▶ Unattached
//! Leader ── no majority is fetching, or shutdown ──▶ Resigned ── timeout ──▶ Unattached, in the next epoch
//! any ── hears of a higher epoch ──▶ Follower or Unattached
//! any ── learns that it led this epoch before a restart ──▶ Resigned
//! ```

use logarium_log::collections::Map;

use super::SnapshotId;
use crate::{Liveness, NodeId};

#[derive(Clone, Debug)]
pub enum Role {
    /// Knows no leader for its epoch.
    Unattached {
        timeout: Liveness,
    },
    Follower {
        leader: NodeId,
        timeout: Liveness,
        /// Whether a fetch from this leader has succeeded. If so, the follower rejects pre-votes.
        has_fetched: bool,
        wanted_snapshot: Option<SnapshotId>,
    },
    /// Asks for pre-votes before raising its epoch, so that a cut-off voter cannot depose a leader (KIP-996).
    Prospective {
        leader: Option<NodeId>,
        ballot: Ballot,
    },
    Candidate(Ballot),
    Leader(Leadership),
    /// Led this epoch, and asks the others to elect a successor now. The best placed come first in `successors`.
    Resigned {
        timeout: Liveness,
        successors: Vec<NodeId>,
        /// The voters that have yet to answer EndQuorumEpoch.
        unacknowledged: Vec<NodeId>,
    },
}

#[derive(Clone, Debug)]
pub struct Ballot {
    pub timeout: Liveness,
    /// Who has answered, and whether they granted their vote.
    pub answers: Map<NodeId, bool>,
}

impl Ballot {
    pub fn voters(&self, granted: bool) -> Vec<NodeId> {
        self.answers.iter().filter(|(_, answer)| **answer == granted).map(|(voter, _)| *voter).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Leadership {
    /// The offset of this epoch's first record.
    pub epoch_start: i64,
    /// The other voters.
    pub followers: Map<NodeId, Progress>,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub end_offset: i64,
    pub last_fetch: Liveness,
    /// When to send this voter BeginQuorumEpoch again, unless the voter fetches first.
    pub begin_epoch_at: Liveness,
}

impl Role {
    /// The diagram in this module's header. Debug builds check every change of role against the diagram.
    pub(super) fn may_become(&self, next: &Self, epoch_increase: i32) -> bool {
        use Role::*;
        match (self, next, epoch_increase) {
            (Unattached { .. } | Follower { .. } | Candidate(_), Prospective { .. }, 0) => true,
            (Prospective { .. }, Candidate(_), 1) | (Candidate(_), Leader(_), 0) => true,
            (Leader(_) | Resigned { .. }, Unattached { .. } | Follower { .. }, 0) => false,
            (_, Unattached { .. } | Follower { .. } | Resigned { .. }, 0..) => true,
            _ => false,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Unattached { .. } => "unattached",
            Self::Follower { .. } => "follower",
            Self::Prospective { .. } => "prospective",
            Self::Candidate(_) => "candidate",
            Self::Leader(_) => "leader",
            Self::Resigned { .. } => "resigned",
        }
    }

    pub fn ballot(&self) -> Option<&Ballot> {
        match self {
            Self::Prospective { ballot, .. } | Self::Candidate(ballot) => Some(ballot),
            _ => None,
        }
    }
}
