//! A run that is not the present but may become it: a mark, a future that was left, or the state before a script.

use std::rc::{Rc, Weak};

use logarium_sim::world::{Act, Replayability};

use super::replay::{Position, Replay};
use super::snapshots::{Snapshot, Snapshots};
use crate::moment::Moment;

#[derive(Clone)]
pub(super) struct Branch {
    pub script: Rc<[Act]>,
    end: End,
    /// On the way to its end, oldest first.
    checkpoints: Vec<Weak<Snapshot>>,
}

#[derive(Clone)]
enum End {
    /// If the snapshot is gone, the script leads there.
    Replayable(Weak<Snapshot>),
    /// A replay would not lead to this very state, so its snapshot can never go.
    Pinned(Rc<Snapshot>),
}

impl Branch {
    pub fn new(moment: Moment, checkpoints: Vec<Weak<Snapshot>>, snapshots: &mut Snapshots) -> Self {
        let script = moment.world.script.as_slice().into();
        let end = if moment.world.replayability == Replayability::Exact {
            End::Replayable(snapshots.keep_branch_end(moment))
        } else {
            End::Pinned(Rc::new(Snapshot { moment, running: None }))
        };
        Self { script, end, checkpoints }
    }

    /// Starts on the way to its end, from the nearest snapshot that is left.
    pub fn rebuild(&self) -> Rebuild {
        let end = match &self.end {
            End::Replayable(snapshot) => snapshot.upgrade(),
            End::Pinned(snapshot) => Some(snapshot.clone()),
        };
        let checkpoints = self.checkpoints.clone();
        if let Some(end) = end {
            return Rebuild { moment: end.moment.clone(), replay: None, checkpoints };
        }
        let nearest = checkpoints.iter().rev().find_map(Weak::upgrade);
        let moment = nearest.as_ref().map_or_else(Moment::blank, |nearest| nearest.moment.clone());
        let running = nearest.and_then(|nearest| nearest.running.clone());
        Rebuild { moment, replay: Some(Replay { script: self.script.clone(), running }), checkpoints }
    }
}

/// A branch's end in the making. Nearly always it is a snapshot, and there is nothing to replay.
pub(super) struct Rebuild {
    pub moment: Moment,
    pub checkpoints: Vec<Weak<Snapshot>>,
    replay: Option<Replay>,
}

impl Rebuild {
    /// Returns whether `moment` is now the branch's end.
    pub fn advance(&mut self, budget: &mut u64) -> bool {
        self.replay.as_mut().is_none_or(|replay| replay.advance(&mut self.moment, Position::END, budget))
    }
}
