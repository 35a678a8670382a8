//! Making a branch the present: for `rewind`, to return to a future, or to undo a script that was refused.
//!
//! If the branch's snapshot is gone, its end is rebuilt on the side, in slices. Until that is done the present stays as
//! it is, so cancelling changes nothing.

use logarium_log::units::Date;

use super::branch::{Branch, Rebuild};
use super::futures::{Future, MAX_FUTURES};
use super::timeline::Timeline;
use super::{Marks, Position, Progress, Session};
use crate::language::Line;
use crate::outcome::{Refusal, Report};

const MAX_MARKS: usize = 200;

pub(super) struct Switch {
    pub rebuild: Rebuild,
    purpose: Purpose,
}

pub(super) enum Purpose {
    Rewind { line: Box<Line>, mark: String },
    ReturnToFuture(u32),
    Undo(Undo),
}

/// The session as it was before a script.
pub(super) struct Undo {
    present: Branch,
    /// The moment of the past that was being looked at.
    position: Option<Position>,
    futures: Vec<Future>,
    marks: Marks,
}

impl Switch {
    pub fn to(branch: &Branch, purpose: Purpose) -> Self {
        Self { rebuild: branch.rebuild(), purpose }
    }
}

impl Session {
    pub(super) fn mark(&mut self, name: &str) -> Result<Report, Refusal> {
        if self.marks.len() >= MAX_MARKS && !self.marks.contains_key(name) {
            return Err(format!("There can be at most {MAX_MARKS} marks."));
        }
        let (moment, checkpoints) = self.cut_here();
        self.marks.insert(name.into(), Branch::new(moment, checkpoints, &mut self.snapshots));
        Ok(Report::say(format!("This moment is {name}.")))
    }

    pub(super) fn start_rewind(&mut self, line: &Line, mark: &str) -> Result<(), Refusal> {
        let branch = self.marks.get(mark).ok_or("There is no such mark.")?;
        self.switch = Some(Switch::to(branch, Purpose::Rewind { line: Box::new(line.clone()), mark: mark.into() }));
        Ok(())
    }

    pub(super) fn prepare_undo(&mut self) {
        let present = Branch::new(self.present().clone(), self.timeline.checkpoints.clone(), &mut self.snapshots);
        let position = self.is_in_past().then(|| self.position());
        self.undo = Some(Undo { present, position, futures: self.futures.clone(), marks: self.marks.clone() });
    }

    pub(super) fn start_undo(&mut self) {
        let Some(undo) = self.undo.take() else { return };
        if self.is_in_past() {
            // The script has only looked, and perhaps made a mark.
            self.marks = undo.marks;
        } else {
            self.switch = Some(Switch { rebuild: undo.present.rebuild(), purpose: Purpose::Undo(undo) });
        }
    }

    pub(super) fn go_on_switching(&mut self, budget: &mut u64, progress: &mut Progress) {
        let Some(Switch { rebuild, purpose }) = self.switch.take_if(|switch| switch.rebuild.advance(budget)) else {
            return;
        };
        let timeline = Timeline::with_checkpoints(rebuild.checkpoints);
        progress.is_rewind = true;
        match purpose {
            Purpose::Rewind { line, mark } => {
                self.leave_present_for(rebuild.moment, timeline);
                let now = self.world().now.calendar;
                let mut text = format!("Back at {mark}, {}.", Date(now));
                if self.futures.len() == MAX_FUTURES {
                    text += &format!(" {MAX_FUTURES} futures are kept. The next one takes the place of the oldest.");
                }
                self.finish(&line, now, true, Report::say(text), progress);
            }
            Purpose::ReturnToFuture(id) => {
                self.forget_future(id);
                self.leave_present_for(rebuild.moment, timeline);
            }
            Purpose::Undo(undo) => {
                self.now = rebuild.moment;
                self.timeline = timeline;
                self.futures = undo.futures;
                self.marks = undo.marks;
                self.revision += 1;
                if let Some(position) = undo.position {
                    self.seek(position);
                }
            }
        }
    }
}
