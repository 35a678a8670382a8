//! Trying something on a copy of a run's present, which leaves the run as it is.

use crate::commands::{self, task::Status};
use crate::language::parse;
use crate::moment::Moment;

pub(super) fn copy_of(now: &Moment) -> Moment {
    let mut copy = now.clone();
    copy.world.recorder = None;
    copy
}

pub(super) fn step(moment: &mut Moment, ms: i64, exact: bool) {
    let until = moment.world.now.calendar + ms;
    while moment.world.advance(until, exact) {
        moment.take_news();
    }
    moment.take_news();
}

/// The report of a command that takes no time. `None` if it is refused.
pub(super) fn at_once(moment: &mut Moment, line: &str) -> Option<crate::outcome::Report> {
    match commands::start(moment, &parse(line).ok()?.pop()?.command).ok()? {
        Status::Done(report) => Some(report),
        Status::Running(_) => None,
    }
}
