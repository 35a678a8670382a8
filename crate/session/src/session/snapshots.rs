//! Every clone of the world that a session keeps, under one budget.
//!
//! A snapshot only saves time, since replaying the script gives the same state. So this is the one owner of snapshots,
//! and the timeline, marks and futures refer to them weakly. When memory is short, any of them may go.

use std::rc::{Rc, Weak};

use super::Position;
use crate::commands::running::Running;
use crate::memory;
use crate::moment::Moment;

/// What snapshots may keep alive, beyond the bytes that the cluster stores and buffers.
pub const SNAPSHOT_BUDGET_BYTES: u64 = 256 << 20;
/// They start to go well before the budget is reached. The allocator cannot use every gap that they leave, and under
/// heavy traffic those gaps come to half of what is allocated.
const EVICT_ABOVE_BYTES: u64 = SNAPSHOT_BUDGET_BYTES / 2;

pub(super) struct Snapshot {
    pub moment: Moment,
    /// A step is never left running: it is in the script as far as it had come.
    pub running: Option<Running>,
}

impl Snapshot {
    pub fn position(&self) -> Position {
        Position::of(&self.moment, self.running.as_ref())
    }
}

#[derive(Default)]
pub(super) struct Snapshots {
    /// Taken on the way, to seek from. Oldest first.
    checkpoints: Vec<Rc<Snapshot>>,
    /// Where a mark, a future or the state before the running script ends. Oldest first.
    branch_ends: Vec<Rc<Snapshot>>,
}

impl Snapshots {
    pub fn keep_checkpoint(&mut self, snapshot: Snapshot) -> Weak<Snapshot> {
        keep_in(&mut self.checkpoints, snapshot)
    }

    pub fn keep_branch_end(&mut self, moment: Moment) -> Weak<Snapshot> {
        keep_in(&mut self.branch_ends, Snapshot { moment, running: None })
    }

    pub fn drop_unreferenced(&mut self) {
        self.checkpoints.retain(|snapshot| Rc::weak_count(snapshot) > 0);
        self.branch_ends.retain(|snapshot| Rc::weak_count(snapshot) > 0);
    }

    /// `own_bytes` is what the cluster stores and buffers, and `current` lists the checkpoints of the present's branch.
    ///
    /// The checkpoints of other branches go first, then those of this one, and last the ends of branches.
    pub fn keep_within_budget(&mut self, own_bytes: impl FnOnce() -> u64, current: &[Weak<Snapshot>]) {
        if memory::in_use() <= EVICT_ABOVE_BYTES {
            return;
        }
        let allowed = own_bytes() + EVICT_ABOVE_BYTES;
        while memory::in_use() > allowed {
            let is_current = |snapshot: &Rc<Snapshot>| current.iter().any(|weak| weak.as_ptr() == Rc::as_ptr(snapshot));
            if let Some(index) = self.checkpoints.iter().position(|snapshot| !is_current(snapshot)) {
                self.checkpoints.remove(index);
            } else if let Some(index) = least_missed(current) {
                self.checkpoints.retain(|snapshot| Rc::as_ptr(snapshot) != current[index].as_ptr());
            } else if !self.branch_ends.is_empty() {
                self.branch_ends.remove(0);
            } else {
                break;
            }
        }
    }
}

fn keep_in(list: &mut Vec<Rc<Snapshot>>, snapshot: Snapshot) -> Weak<Snapshot> {
    let snapshot = Rc::new(snapshot);
    let weak = Rc::downgrade(&snapshot);
    list.push(snapshot);
    weak
}

/// The checkpoint whose loss leaves the shortest stretch to replay, so that the others stay evenly spread.
pub(super) fn least_missed(checkpoints: &[Weak<Snapshot>]) -> Option<usize> {
    let alive: Vec<(usize, u64)> = checkpoints
        .iter()
        .enumerate()
        .filter_map(|(index, weak)| Some((index, weak.upgrade()?.moment.events)))
        .collect();
    let stretch_without = |place: usize| {
        let from = place.checked_sub(1).map_or(0, |before| alive[before].1);
        // The run goes on after the newest, so that one goes last.
        let to = alive.get(place + 1).map_or(u64::MAX, |(_, events)| *events);
        to.saturating_sub(from)
    };
    (0..alive.len()).min_by_key(|place| stretch_without(*place)).map(|place| alive[place].0)
}
