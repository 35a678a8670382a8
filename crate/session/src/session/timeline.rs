//! Looking at the past. Nothing is undone: the world is cloned now and then, and the script is replayed from the
//! nearest of those *checkpoints*.

use std::rc::{Rc, Weak};

use super::Session;
use super::replay::{Position, Replay};
use super::snapshots::{Snapshot, least_missed};
use crate::commands::task::Task;
use crate::digest::Digest;
use crate::moment::Moment;

const MAX_CHECKPOINTS: usize = 96;
const MIN_EVENTS_BETWEEN_CHECKPOINTS: u64 = 2000;
/// Cloning a partition's replicas costs about as much as two events, and that should be a small part of a run.
const MIN_EVENTS_PER_PARTITION: u64 = 30;

/// While the past is being looked at, the present waits here.
pub(super) struct Past {
    pub present: Moment,
    replay: Replay,
    /// While it is still being sought.
    goal: Option<Position>,
}

#[derive(Default)]
pub(super) struct Timeline {
    /// On the way to the present, oldest first.
    pub checkpoints: Vec<Weak<Snapshot>>,
    pub past: Option<Past>,
    /// [`Moment::events`] at the latest checkpoint, even if that is gone.
    checkpointed_at: Option<u64>,
}

impl Timeline {
    pub fn with_checkpoints(checkpoints: Vec<Weak<Snapshot>>) -> Self {
        let checkpointed_at = checkpoints.iter().rev().find_map(Weak::upgrade).map(|latest| latest.moment.events);
        Self { checkpoints, past: None, checkpointed_at }
    }

    pub fn is_seeking(&self) -> bool {
        self.past.as_ref().is_some_and(|past| past.goal.is_some())
    }

    pub fn stop_seeking(&mut self) {
        if let Some(past) = &mut self.past {
            past.goal = None;
        }
    }

    fn snapshots(&self) -> impl DoubleEndedIterator<Item = Rc<Snapshot>> {
        self.checkpoints.iter().filter_map(Weak::upgrade)
    }
}

impl Session {
    pub fn present(&self) -> &Moment {
        self.timeline.past.as_ref().map_or(&self.now, |past| &past.present)
    }

    pub fn is_in_past(&self) -> bool {
        self.timeline.past.is_some()
    }

    pub fn position(&self) -> Position {
        Position::of(&self.now, self.timeline.past.as_ref().and_then(|past| past.replay.running.as_ref()))
    }

    /// How far back one can go: to when the cluster was ready, unless the script alone does not lead here.
    pub fn earliest(&self) -> Position {
        let world = &self.present().world;
        match (self.timeline.snapshots().next(), world.script.first()) {
            (_, Some(first)) if world.replayability.stands_for_run() => Position { at: first.until, acts: 1 },
            (Some(oldest), _) => oldest.position(),
            _ => Position::of(self.present(), None),
        }
    }

    /// The run as it would be if it ended at the moment being looked at, and the checkpoints on the way there.
    pub(super) fn cut_here(&self) -> (Moment, Vec<Weak<Snapshot>>) {
        let mut moment = self.now.clone();
        let Some(past) = &self.timeline.past else { return (moment, self.timeline.checkpoints.clone()) };
        if let Some(running) = &past.replay.running {
            running.cut(&mut moment.world);
        }
        let now = moment.world.now.calendar;
        let earlier = self.timeline.snapshots().filter(|checkpoint| checkpoint.moment.world.now.calendar < now);
        (moment, earlier.map(|checkpoint| Rc::downgrade(&checkpoint)).collect())
    }

    /// The commands that lead to the moment being looked at.
    pub fn script(&self) -> String {
        if self.is_in_past() { self.cut_here().0.world.script_text() } else { self.world().script_text() }
    }

    /// Of the moment being looked at.
    pub fn digest(&self) -> Digest {
        Digest::of(self.world())
    }

    /// The longer the run and the larger the cluster, the wider the spacing.
    pub(super) fn checkpoint_if_due(&mut self) {
        let partitions: usize = self.world().metadata.topics.values().map(|topic| topic.partitions.len()).sum();
        let least = MIN_EVENTS_BETWEEN_CHECKPOINTS.max(partitions as u64 * MIN_EVENTS_PER_PARTITION);
        let spacing = least.max(self.now.events / MAX_CHECKPOINTS as u64);
        let is_due = self.timeline.checkpointed_at.is_none_or(|events| self.now.events >= events + spacing);
        if !is_due || self.is_in_past() || self.now.world.script.is_empty() {
            return;
        }
        let mut snapshot = Snapshot { moment: self.now.clone(), running: self.running.clone() };
        let is_step = |task: &Task| matches!(task, Task::Step { .. } | Task::StepNext { .. });
        if let Some(step) = snapshot.running.take_if(|running| is_step(&running.task)) {
            step.cut(&mut snapshot.moment.world);
        }
        self.timeline.checkpointed_at = Some(self.now.events);
        let checkpoints = &mut self.timeline.checkpoints;
        checkpoints.retain(|checkpoint| checkpoint.strong_count() > 0);
        checkpoints.push(self.snapshots.keep_checkpoint(snapshot));
        if checkpoints.len() > MAX_CHECKPOINTS
            && let Some(index) = least_missed(checkpoints)
        {
            checkpoints.remove(index);
            self.snapshots.drop_unreferenced();
        }
    }

    /// Starts on the way to a position. Call `resume` until it is done.
    pub fn seek(&mut self, goal: Position) {
        let goal = goal.max(self.earliest());
        let here = self.position();
        if goal >= Position::of(self.present(), None) {
            if let Some(past) = self.timeline.past.take() {
                self.now = past.present;
            }
            return;
        }
        let mut past = self.timeline.past.take().unwrap_or_else(|| {
            let replay = Replay { script: self.now.world.script.as_slice().into(), running: None };
            Past { present: self.now.clone(), replay, goal: None }
        });
        let is_before_goal = |start: Position| start.at <= goal.at && start.acts <= goal.acts;
        let nearest = self.timeline.snapshots().rfind(|checkpoint| is_before_goal(checkpoint.position()));
        let is_nearest_here = is_before_goal(here) && nearest.as_ref().is_none_or(|nearest| nearest.position() <= here);
        if !is_nearest_here {
            self.now = nearest.as_ref().map_or_else(Moment::blank, |nearest| nearest.moment.clone());
            past.replay.running = nearest.and_then(|nearest| nearest.running.clone());
        }
        past.goal = Some(goal);
        self.timeline.past = Some(past);
    }

    pub(super) fn go_on_seeking(&mut self, budget: &mut u64) {
        if let Some(past) = &mut self.timeline.past
            && let Some(goal) = past.goal
            && past.replay.advance(&mut self.now, goal, budget)
        {
            past.goal = None;
        }
    }
}
