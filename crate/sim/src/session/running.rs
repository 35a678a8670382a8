//! A command that is under way.
//!
//! It is only ever paused at the end of a millisecond. A run that is saved, cancelled or rewound there can be written
//! down exactly, as `within` so many milliseconds.

use super::outcome::Report;
use super::task::Task;
use super::{Moment, Refusal};
use crate::language::{Command, Line};
use crate::world::{Deed, World};

/// Over all disks. A WebAssembly instance has 4 GiB at most, and often less.
pub const MAX_STORED_BYTES: u64 = 1 << 30;
pub(super) const DISKS_ARE_FULL: &str =
    "The disks together hold 1 GiB, which is the limit. Delete a topic, or have producers cancel.";
/// The world's news is handed on at least this often.
const MAX_EVENTS_AT_ONCE: u64 = 1024;

#[derive(Clone)]
pub(super) struct Running {
    pub line: Line,
    pub task: Task,
    pub started_at: i64,
}

pub(super) enum Driven {
    Done(Report),
    /// Its `within` has run out.
    Late,
    Paused,
}

/// How a line goes into the script.
pub(super) fn deed(line: &Line, is_whole: bool) -> Deed {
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
    pub fn drive(&mut self, now: &mut Moment, budget: &mut u64, pause_at: i64) -> Result<Driven, Refusal> {
        let (world, deadline) = (&mut now.world, self.line.within_ms.map_or(i64::MAX, |ms| self.started_at + ms));
        let (most_stored, mut limit, mut has_reached_limit) =
            (MAX_STORED_BYTES.max(world.stored_bytes()), deadline.min(pause_at), false);
        for events in 0.. {
            if let Some(report) = self.task.check(world)? {
                return Ok(Driven::Done(report));
            }
            if has_reached_limit {
                break;
            }
            // One event runs on any budget, or the smallest slices would never get on.
            let is_spent = *budget == 0 && events > 0;
            if is_spent || events == MAX_EVENTS_AT_ONCE || (events % 16 == 0 && world.stored_bytes() > most_stored) {
                limit = world.now.calendar;
            }
            has_reached_limit = !self.task.advance(world, limit);
            now.history.lag.sample(world);
            *budget = budget.saturating_sub(1);
        }
        if world.stored_bytes() > most_stored {
            return Err(DISKS_ARE_FULL.into());
        }
        Ok(if world.now.calendar >= deadline { Driven::Late } else { Driven::Paused })
    }
}
