//! The runs that were left behind, by acting in the past, rewinding or starting afresh. Each can be had back.

use super::branch::Branch;
use super::switching::{Purpose, Switch};
use super::timeline::Timeline;
use super::{Session, Summary};
use crate::moment::Moment;

/// The page keeps fewer, and tells before one goes. Only a script that rewinds this often gets here.
pub(super) const MAX_FUTURES: usize = 200;

#[derive(Clone)]
pub struct Future {
    /// No two futures of a session share one, even if they are the same run, left twice.
    pub id: u32,
    pub summary: Summary,
    branch: Branch,
}

impl Session {
    /// Oldest first.
    pub fn futures(&self) -> &[Future] {
        &self.futures
    }

    /// The present takes its place in the list. Call `resume` until it is done.
    pub fn return_to_future(&mut self, id: u32) {
        self.switch = self.future(id).map(|future| Switch::to(&future.branch, Purpose::ReturnToFuture(id)));
    }

    /// A future as a session of its own, as for saving it. Call `resume` on that until it is done.
    pub fn open_future(&self, id: u32) -> Option<Self> {
        let switch = Switch::to(&self.future(id)?.branch, Purpose::ReturnToFuture(id));
        Some(Self { switch: Some(switch), ..Self::new(None) })
    }

    pub fn forget_future(&mut self, id: u32) {
        self.futures.retain(|future| future.id != id);
        self.snapshots.drop_unreferenced();
    }

    /// Goes on with another session's present, such as a future that was saved. This one's becomes a future.
    pub fn adopt(&mut self, other: Self) {
        self.leave_present_for(other.now, Timeline::default());
    }

    fn future(&self, id: u32) -> Option<&Future> {
        self.futures.iter().find(|future| future.id == id)
    }

    /// Acting in the past leaves the old future behind.
    pub(super) fn begin_new_future(&mut self) {
        if self.is_in_past() {
            let (moment, checkpoints) = self.cut_here();
            self.leave_present_for(moment, Timeline::with_checkpoints(checkpoints));
        }
    }

    pub(super) fn leave_present_for(&mut self, moment: Moment, timeline: Timeline) {
        let looked_at = std::mem::replace(&mut self.now, moment);
        let left_timeline = std::mem::replace(&mut self.timeline, timeline);
        let left = left_timeline.past.map_or(looked_at, |past| past.present);
        self.revision += 1;
        let is_same_run = left.world.script == self.now.world.script;
        if is_same_run || !left.world.has_cluster() {
            return;
        }
        if self.futures.len() == MAX_FUTURES {
            self.futures.remove(0);
        }
        self.last_future_id += 1;
        let summary = Summary::of(&left.world);
        let branch = Branch::new(left, left_timeline.checkpoints, &mut self.snapshots);
        self.futures.push(Future { id: self.last_future_id, summary, branch });
    }
}
