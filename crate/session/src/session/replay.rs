//! Running a script again from a snapshot. A run is a function of its script, so that gives exactly the state that the
//! first pass had.

use std::rc::Rc;

use logarium_sim::world::{Act, Deed};

use super::own_line;
use crate::commands;
use crate::commands::running::{Driven, Running};
use crate::commands::task::{Status, Task};
use crate::moment::Moment;

/// A time, and how many commands have begun by then. Several may be given in one millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub at: i64,
    pub acts: usize,
}

impl Position {
    pub(super) const END: Self = Self { at: i64::MAX, acts: usize::MAX };

    pub(super) fn of(moment: &Moment, running: Option<&Running>) -> Self {
        Self { at: moment.world.now.calendar, acts: moment.world.script.len() + usize::from(running.is_some()) }
    }
}

pub(super) struct Replay {
    pub script: Rc<[Act]>,
    /// The command that is under way where the replay has come to.
    pub running: Option<Running>,
}

impl Replay {
    /// Moves `moment` on for about `budget` events. Returns whether it has reached `goal`, or the script's end.
    pub fn advance(&mut self, moment: &mut Moment, goal: Position, budget: &mut u64) -> bool {
        while *budget > 0 {
            *budget -= 1;
            let has_arrived = self.replay_act(moment, goal, budget).is_none();
            moment.take_news();
            if has_arrived {
                return true;
            }
        }
        false
    }

    /// Replays the next act, or a part of it. `None` once the goal is reached.
    fn replay_act(&mut self, moment: &mut Moment, goal: Position, budget: &mut u64) -> Option<()> {
        let now = moment.world.now.calendar;
        let begun = moment.world.script.len();
        // The last step so far may be the start of a longer one.
        // Any other command is over, even if the build that saved the script took longer for it.
        let goes_on = |act: &Act| act.is_step() && act.until > now;
        let resumes_step = self.running.is_none() && begun > 0 && goes_on(self.script.get(begun - 1)?);
        let index = begun - usize::from(resumes_step);
        let act = self.script.get(index)?;
        if index >= goal.acts || act.at > goal.at || (resumes_step && now >= goal.at) {
            return None;
        }
        let mut running = match (self.running.take(), &act.deed) {
            // It may have been cut short after the snapshot was taken.
            (Some(running), _) => Running { line: own_line(&act.to_string())?, ..running },
            (None, Deed::Step { exact }) => {
                Running::new(own_line("step 0")?, Task::step(act.until, *exact), &moment.world)
            }
            (None, _) => {
                let line = own_line(&act.to_string())?;
                match commands::start(moment, &line.command).ok()? {
                    Status::Running(task) => Running::new(line, task, &moment.world),
                    Status::Done(report) => {
                        moment.remember(&report, act.at);
                        moment.world.script.push(act.clone());
                        return Some(());
                    }
                }
            }
        };
        match running.drive(moment, budget, goal.at, None).ok()? {
            Driven::Done(report) => moment.remember(&report, act.at),
            Driven::Late => running.task.abandon(&mut moment.world),
            Driven::Paused if act.is_step() => {}
            Driven::Paused => {
                self.running = Some(running);
                return (moment.world.now.calendar < goal.at).then_some(());
            }
        }
        let world = &mut moment.world;
        world.script.truncate(index);
        world.script.push(Act { until: world.now.calendar, ..act.clone() });
        Some(())
    }
}
