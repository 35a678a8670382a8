//! A command that is under way.
//!
//! It is only ever paused at the end of a millisecond. A run that is saved, cancelled or rewound there can be written
//! down exactly, as `within` so many milliseconds.

use logarium_sim::world::{Deed, Replayability, World};

use super::limits::Limits;
use super::task::Task;
use crate::language::{Command, Line};
use crate::moment::Moment;
use crate::outcome::{Refusal, Report};

/// The world's news is handed on at least this often.
const MAX_EVENTS_AT_ONCE: u64 = 1024;
const EVENTS_PER_DISK_CHECK: u64 = 16;

#[derive(Clone)]
pub(crate) struct Running {
    pub line: Line,
    pub task: Task,
    pub started_at: i64,
}

pub(crate) enum Driven {
    Done(Report),
    /// Its `within` has run out.
    Late,
    Paused,
}

/// How a line goes into the script.
pub(crate) fn deed(line: &Line, is_whole: bool) -> Deed {
    match line.command {
        Command::Step { exact, .. } => Deed::Step { exact },
        Command::StepNext => Deed::Step { exact: false },
        _ if is_whole => Deed::Line(line.text.clone()),
        _ => Deed::Unfinished(line.text[line.verb_at..].into()),
    }
}

impl Running {
    pub fn new(line: Line, task: Task, world: &World) -> Self {
        Self { line, task, started_at: world.now.calendar }
    }

    /// Ends it here, and notes that in the script.
    pub fn cut(&self, world: &mut World) {
        self.task.abandon(world);
        world.note(deed(&self.line, false), self.started_at);
    }

    /// Goes on until it is done, the budget is spent or the calendar reaches `pause_at`.
    /// A replay has no `limits`: what ran once must run again.
    pub fn drive(
        &mut self,
        now: &mut Moment,
        budget: &mut u64,
        pause_at: i64,
        limits: Option<&Limits>,
    ) -> Result<Driven, Refusal> {
        let world = &mut now.world;
        let deadline = self.line.within_ms.map_or(i64::MAX, |ms| self.started_at + ms);
        let batches_before = world.produced_batches;
        let check_disks = |world: &World, task: &Task| {
            limits.map_or(Ok(()), |limits| limits.check_disks(world, task, world.produced_batches > batches_before))
        };
        let mut stop_at = deadline.min(pause_at);
        let mut has_stopped = false;
        for events in 0.. {
            if let Some(report) = self.task.check(world)? {
                return Ok(Driven::Done(report));
            }
            if has_stopped {
                break;
            }
            // One event runs on any budget, or the smallest slices would never get on.
            let is_spent = *budget == 0 && events > 0;
            let is_full = events % EVENTS_PER_DISK_CHECK == 0 && check_disks(world, &self.task).is_err();
            if is_spent || is_full || events == MAX_EVENTS_AT_ONCE {
                stop_at = world.now.calendar;
            }
            has_stopped = !self.task.advance(world, stop_at);
            now.history.sample(world);
            now.events += 1;
            *budget = budget.saturating_sub(1);
            if let Some(Err(refusal)) = limits.map(Limits::check_memory) {
                // The rest of this millisecond might not fit, and no script can stop in the middle of one.
                world.replayability = Replayability::None;
                return Err(refusal);
            }
        }
        check_disks(world, &self.task)?;
        Ok(if world.now.calendar >= deadline { Driven::Late } else { Driven::Paused })
    }
}
