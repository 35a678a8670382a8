//! Going back in time. Nothing is undone: the world is cloned now and then, and the script is replayed from the
//! nearest clone. A run is a function of its script, so that gives exactly the state that the first pass had.

use std::rc::Rc;

use super::running::{Driven, Running};
use super::task::{Status, Task};
use super::{Moment, Session, own_line};
use crate::world::{Act, Deed};

/// When there would be more, every other one goes and the spacing doubles.
const MAX_CHECKPOINTS: usize = 96;
const FIRST_SPACING_EVENTS: u64 = 2000;
/// A checkpoint keeps alive the bytes that were deleted after it. The oldest go when those come to this much.
const MAX_PINNED_BYTES: u64 = 128 << 20;
const MAX_FUTURES: usize = 3;

/// A time, and how many commands have begun by then. Several may be given in one millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub at: i64,
    pub acts: usize,
}

struct Checkpoint {
    moment: Moment,
    /// A step is never left running: it is in the script as far as it had come.
    running: Option<Running>,
}

/// A moment, and the checkpoints on the way to it.
#[derive(Clone)]
pub(super) struct Branch {
    moment: Moment,
    checkpoints: Vec<Rc<Checkpoint>>,
}

#[derive(Clone)]
struct Past {
    present: Rc<Moment>,
    running: Option<Running>,
    /// While it is still being sought.
    goal: Option<Position>,
}

#[derive(Clone, Default)]
pub(super) struct Timeline {
    pub events_since_checkpoint: u64,
    checkpoints: Vec<Rc<Checkpoint>>,
    doublings: u32,
    past: Option<Past>,
    /// The presents that were left behind, oldest first.
    futures: Vec<Rc<Branch>>,
}

impl Timeline {
    pub fn is_seeking(&self) -> bool {
        self.past.as_ref().is_some_and(|past| past.goal.is_some())
    }

    pub fn stop_seeking(&mut self) {
        self.past.iter_mut().for_each(|past| past.goal = None);
    }

    pub fn forget_checkpoints(&mut self) {
        self.checkpoints.clear();
    }
}

fn position(moment: &Moment, running: Option<&Running>) -> Position {
    Position { at: moment.world.now.calendar, acts: moment.world.script.len() + usize::from(running.is_some()) }
}

fn freed_bytes(moment: &Moment) -> u64 {
    moment.world.processes.iter().map(|process| process.disk.freed()).sum()
}

impl Session {
    pub fn present(&self) -> &Moment {
        self.timeline.past.as_ref().map_or(&self.now, |past| &past.present)
    }

    pub fn is_in_past(&self) -> bool {
        self.timeline.past.is_some()
    }

    pub fn position(&self) -> Position {
        position(&self.now, self.timeline.past.as_ref().and_then(|past| past.running.as_ref()))
    }

    /// How far back one can go: to when the cluster was ready, unless the script alone does not lead here.
    pub fn earliest(&self) -> Position {
        let world = &self.present().world;
        match (self.timeline.checkpoints.first(), world.script.first()) {
            (_, Some(first)) if world.is_replayable => Position { at: first.until, acts: 1 },
            (Some(oldest), _) => position(&oldest.moment, oldest.running.as_ref()),
            _ => position(self.present(), None),
        }
    }

    /// The script of each future that was left behind, oldest first.
    pub fn futures(&self) -> impl Iterator<Item = &[Act]> {
        self.timeline.futures.iter().map(|future| &future.moment.world.script[..])
    }

    /// Returns to a future that was left behind. The present takes its place in the list.
    pub fn return_to_future(&mut self, index: usize) {
        if index < self.timeline.futures.len() {
            let future = self.timeline.futures.remove(index);
            self.switch_to(&future);
            self.revision += 1;
        }
    }

    /// The run as it would be if it ended at the moment being looked at.
    pub(super) fn branch_here(&self) -> Branch {
        let (mut moment, mut checkpoints) = (self.now.clone(), self.timeline.checkpoints.clone());
        if let Some(past) = &self.timeline.past {
            past.running.iter().for_each(|running| running.cut(&mut moment.world));
            checkpoints.retain(|checkpoint| checkpoint.moment.world.now.calendar < moment.world.now.calendar);
        }
        Branch { moment, checkpoints }
    }

    /// The commands that lead to the moment being looked at.
    pub fn script(&self) -> String {
        if self.is_in_past() { self.branch_here().moment.world.script_text() } else { self.world().script_text() }
    }

    pub(super) fn switch_to(&mut self, branch: &Branch) {
        let left = Branch {
            moment: self.present().clone(),
            checkpoints: std::mem::replace(&mut self.timeline.checkpoints, branch.checkpoints.clone()),
        };
        let futures = &mut self.timeline.futures;
        futures.extend((left.moment.world.script != branch.moment.world.script).then(|| Rc::new(left)));
        if futures.len() > MAX_FUTURES {
            // Of the older ones, one in which nothing but time passed is missed the least.
            let is_idle = |future: &Rc<Branch>| {
                let mut kept = branch.moment.world.commands();
                future.moment.world.commands().all(|act| kept.next() == Some(act))
            };
            futures.remove(futures[..MAX_FUTURES].iter().position(is_idle).unwrap_or(0));
        }
        (self.now, self.timeline.past) = (branch.moment.clone(), None);
    }

    /// Acting in the past leaves the old future behind.
    pub(super) fn begin_new_future(&mut self) {
        if self.is_in_past() {
            self.switch_to(&self.branch_here());
        }
    }

    pub(super) fn maybe_checkpoint(&mut self) {
        let timeline = &mut self.timeline;
        let is_due = timeline.checkpoints.is_empty()
            || timeline.events_since_checkpoint >= FIRST_SPACING_EVENTS << timeline.doublings;
        if !is_due || timeline.past.is_some() || self.now.world.script.is_empty() {
            return;
        }
        let (mut moment, mut running) = (self.now.clone(), self.running.clone());
        if let Some(step) = running.take_if(|running| matches!(running.task, Task::Step { .. } | Task::StepNext { .. }))
        {
            step.cut(&mut moment.world);
        }
        let freed = freed_bytes(&moment);
        timeline.checkpoints.retain(|old| freed.saturating_sub(freed_bytes(&old.moment)) <= MAX_PINNED_BYTES);
        timeline.checkpoints.push(Rc::new(Checkpoint { moment, running }));
        timeline.events_since_checkpoint = 0;
        if timeline.checkpoints.len() > MAX_CHECKPOINTS {
            timeline.checkpoints = timeline.checkpoints.iter().step_by(2).cloned().collect();
            timeline.doublings += 1;
        }
    }

    /// Starts on the way to a position. Call `resume` until it is done.
    pub fn seek(&mut self, goal: Position) {
        let (goal, here) = (goal.max(self.earliest()), self.position());
        let mut past = self.timeline.past.take().unwrap_or_else(|| Past {
            present: Rc::new(self.now.clone()),
            running: None,
            goal: None,
        });
        if goal >= position(&past.present, None) {
            self.now = Rc::unwrap_or_clone(past.present);
            return;
        }
        let reach = |checkpoint: &Checkpoint| position(&checkpoint.moment, checkpoint.running.as_ref());
        let is_before_goal = |start: Position| start.at <= goal.at && start.acts <= goal.acts;
        match self.timeline.checkpoints.iter().rfind(|checkpoint| is_before_goal(reach(checkpoint))) {
            nearest if is_before_goal(here) && nearest.is_none_or(|nearest| reach(nearest) <= here) => {}
            Some(nearest) => (self.now, past.running) = (nearest.moment.clone(), nearest.running.clone()),
            None => (self.now, past.running) = (Moment::blank(), None),
        }
        self.timeline.past = Some(Past { goal: Some(goal), ..past });
    }

    pub(super) fn replay(&mut self, budget: &mut u64) {
        let Some(mut past) = self.timeline.past.take_if(|past| past.goal.is_some()) else { return };
        while let Some(goal) = past.goal.filter(|_| *budget > 0) {
            *budget -= 1;
            past.goal = self.replay_some(&mut past, goal, budget).map(|()| goal);
            self.now.take_news();
        }
        self.timeline.past = Some(past);
    }

    /// `None` once the goal is reached.
    fn replay_some(&mut self, past: &mut Past, goal: Position, budget: &mut u64) -> Option<()> {
        let (script, mut index, now) =
            (&past.present.world.script, self.world().script.len(), self.world().now.calendar);
        // The last step so far may be the start of a longer one.
        let resumes_step = past.running.is_none() && index > 0 && script.get(index - 1)?.until > now;
        index -= usize::from(resumes_step);
        let act = script
            .get(index)
            .filter(|act| index < goal.acts && act.at <= goal.at && !(resumes_step && now >= goal.at))?;
        let mut running = match (past.running.take(), &act.deed) {
            // It may have been cut short after the checkpoint was taken.
            (Some(running), _) => Running { line: own_line(&act.to_string())?, ..running },
            (None, Deed::Step { exact }) => {
                Running::new(own_line("step 0")?, Task::step(act.until, *exact), self.world())
            }
            (None, _) => {
                let line = own_line(&act.to_string())?;
                match self.start(&line.command).ok()? {
                    Status::Running(task) => Running::new(line, task, self.world()),
                    Status::Done(report) => {
                        self.now.remember(&report);
                        self.now.world.script.push(act.clone());
                        return Some(());
                    }
                }
            }
        };
        match running.drive(&mut self.now, budget, goal.at).ok()? {
            Driven::Done(report) => self.now.remember(&report),
            Driven::Late => running.task.abandon(&mut self.now.world),
            Driven::Paused if matches!(act.deed, Deed::Step { .. }) => {}
            Driven::Paused => {
                past.running = Some(running);
                return (self.world().now.calendar < goal.at).then_some(());
            }
        }
        let world = &mut self.now.world;
        world.script.truncate(index);
        world.script.push(Act { until: world.now.calendar, ..act.clone() });
        Some(())
    }
}
