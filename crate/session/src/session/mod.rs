//! Running scripts against a world.
//!
//! A command either is done at once or becomes a [`Task`], which runs the clock until it has its answer. The caller
//! drives the work in slices, so a page stays responsive and can cancel. Bad input changes nothing: what reading and
//! checking a script cannot catch is undone by going back to a clone.

mod branch;
mod charts;
mod comparison;
mod futures;
mod import;
mod live;
mod replay;
mod snapshots;
mod stops;
mod summary;
mod switching;
mod timeline;
mod tools;

use std::collections::VecDeque;

use logarium_log::collections::Map;
use logarium_sim::Saved;
use logarium_sim::world::World;

use crate::commands::limits::Limits;
use crate::commands::running::{self, Driven, Running};
use crate::commands::task::{Status, Task};
use crate::commands::{self, producers};
use crate::language::{self, Command, Line, Play};
use crate::moment::Moment;
use crate::names;
use crate::outcome::{Detail, Failure, FailureKind, Outcome, Refusal, Report};
use branch::Branch;
use snapshots::Snapshots;
use switching::{Switch, Undo};
use timeline::Timeline;

pub use charts::{MetricsView, charts};
pub use futures::Future;
pub use replay::Position;
pub use snapshots::SNAPSHOT_BUDGET_BYTES;
pub use stops::{FutureView, Stop, TimelineView, futures, timeline};
pub use summary::Summary;

type Marks = Map<String, Branch>;

/// What came of working on a line.
enum Worked {
    /// `is_whole` is false if it was not waited for to its end.
    Ended {
        report: Report,
        started_at: i64,
        is_whole: bool,
    },
    Paused,
}

pub struct Session {
    /// What is being looked at, which may be the past.
    pub now: Moment,
    /// Rises whenever the present may have changed, so that a store knows when to save.
    pub revision: u64,
    /// Outranks the seed on a `cluster` line.
    seed: Option<u64>,
    /// On the real clock, how far real time has come on the calendar.
    horizon: Option<i64>,
    /// On the real clock, the host's own time. It is behind the horizon by all that `step` has skipped.
    host_time: i64,
    marks: Marks,
    timeline: Timeline,
    queue: VecDeque<Line>,
    running: Option<Running>,
    limits: Limits,
    /// For the script that is running, in case a line of it is refused.
    undo: Option<Undo>,
    /// It is reported once the script has been undone.
    failure: Option<Failure>,
    switch: Option<Switch>,
    futures: Vec<Future>,
    last_future_id: u32,
    snapshots: Snapshots,
    comparison: Option<Box<comparison::Comparison>>,
}

#[derive(Debug, Default, serde::Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Progress {
    pub outcomes: Vec<Outcome>,
    pub failure: Option<Failure>,
    pub done: bool,
    /// The slice went to another branch, as `rewind` does. No event in it is news.
    pub is_rewind: bool,
}

/// A line that the session adds by itself. It has no number, and gives no outcome.
fn own_line(text: &str) -> Option<Line> {
    language::parse(text).ok()?.pop().map(|line| Line { number: 0, ..line })
}

impl Session {
    pub fn new(seed: Option<u64>) -> Self {
        Self {
            now: Moment::blank(),
            revision: 0,
            seed,
            horizon: None,
            host_time: 0,
            marks: Marks::new(),
            timeline: Timeline::default(),
            queue: VecDeque::new(),
            running: None,
            limits: Limits::default(),
            undo: None,
            failure: None,
            switch: None,
            futures: Vec::new(),
            last_future_id: 0,
            snapshots: Snapshots::default(),
            comparison: None,
        }
    }

    /// A reload is `restart all`. The cluster has yet to settle: call `resume` until it is done.
    pub fn restore(saved: &Saved) -> Result<Self, String> {
        let mut session = Self { now: Moment::of(World::restore(saved)?), ..Self::new(None) };
        session.limits = Limits::for_script_on(session.world());
        let line = own_line("restart all").filter(|_| session.world().has_cluster());
        session.running = line.map(|line| Running::new(line, Task::ready(session.world()), session.world()));
        Ok(session)
    }

    /// The present, whatever is being looked at. A command that is under way is saved as cut short here.
    pub fn save(&self) -> Saved {
        let mut world = self.present().world.clone();
        if let Some(running) = &self.running {
            running.cut(&mut world);
        }
        world.save()
    }

    pub fn world(&self) -> &World {
        &self.now.world
    }

    /// Runs a whole script.
    pub fn run(&mut self, script: &str) -> Result<Vec<Outcome>, Failure> {
        self.submit(script, false)?;
        let mut all = Vec::new();
        loop {
            let Progress { outcomes, failure, done, .. } = self.resume(u64::MAX);
            all.extend(outcomes);
            if done {
                return failure.map_or(Ok(all), Err);
            }
        }
    }

    /// Checks a script and queues it. With `until_pause`, returns what follows its first `pause` instead of queueing that.
    pub fn submit(&mut self, script: &str, until_pause: bool) -> Result<Option<String>, Failure> {
        let (lines, rest) = self.check(script, self.world(), until_pause)?;
        // A playing page steps many times a second, and a lone step needs no undoing.
        let is_plain_step =
            matches!(&lines[..], [Line { command: Command::Step { .. }, .. }]) && self.world().has_cluster();
        if !is_plain_step && self.horizon.is_none() {
            self.prepare_undo();
        }
        self.enqueue(lines);
        Ok(rest)
    }

    /// Like `submit`, for a script that runs on a cluster of its own. The present becomes a future. If a line is
    /// refused, it is the present again.
    pub fn submit_afresh(&mut self, script: &str, until_pause: bool) -> Result<Option<String>, Failure> {
        let blank = Moment::blank();
        let (lines, rest) = self.check(script, &blank.world, until_pause)?;
        self.prepare_undo();
        self.leave_present_for(blank, Timeline::default());
        self.enqueue(lines);
        Ok(rest)
    }

    /// The lines to run now, and the text of those after a pause.
    fn check(&self, script: &str, world: &World, until_pause: bool) -> Result<(Vec<Line>, Option<String>), Failure> {
        let mut lines = language::parse(script)?;
        names::check(&lines, world, self.marks.keys())?;
        let pause = lines.iter().position(|line| until_pause && matches!(line.command, Command::Pause));
        let rest = pause.map(|at| {
            let rest = lines.split_off(at + 1);
            language::as_sequel(&lines, &rest)
        });
        Ok((lines, rest))
    }

    fn enqueue(&mut self, lines: Vec<Line>) {
        self.limits = Limits::for_script_on(self.world());
        self.queue.extend(lines);
    }

    /// Stops where it is. What has run stays done, and is in the script.
    pub fn cancel(&mut self) {
        self.queue.clear();
        self.timeline.stop_seeking();
        self.switch = None;
        self.failure = None;
        if let Some(running) = self.running.take() {
            running.cut(&mut self.now.world);
            // Otherwise `cancel` would fall on an earlier job.
            if let Task::Produce { pid, job } = running.task
                && producers::has_more_to_send(self.world(), pid, job)
            {
                self.queue.extend(own_line(&format!("cancel {}", self.world().processes[pid].name)));
                self.resume(2);
            }
        }
        self.undo = None;
        self.snapshots.drop_unreferenced();
    }

    /// Works for about `budget` events.
    pub fn resume(&mut self, mut budget: u64) -> Progress {
        let mut progress = Progress::default();
        self.go_on_seeking(&mut budget);
        self.work_on_queue(&mut budget, &mut progress);
        self.go_on_switching(&mut budget, &mut progress);
        self.keep_snapshots_within_budget();
        let has_work = self.running.is_some() || !self.queue.is_empty() || progress.awaits_tool();
        if !has_work && self.switch.is_none() && !self.timeline.is_seeking() {
            progress.failure = self.failure.take();
            progress.done = true;
            self.cancel();
        }
        progress
    }

    fn work_on_queue(&mut self, budget: &mut u64, progress: &mut Progress) {
        let whole_budget = *budget;
        while *budget > 0 && self.switch.is_none() && !progress.awaits_tool() {
            // A rewind takes the events' ids back, so it has a slice to itself.
            let is_rewind_next =
                self.running.is_none() && matches!(self.queue.front(), Some(Line { command: Command::Rewind(_), .. }));
            if is_rewind_next && *budget < whole_budget {
                break;
            }
            *budget -= 1;
            let Some((line, outcome)) = self.work(budget) else { break };
            self.now.take_news();
            match outcome {
                Ok(Worked::Ended { report, started_at, is_whole }) => {
                    self.finish(&line, started_at, is_whole, report, progress)
                }
                Ok(Worked::Paused) => {}
                Err(message) => {
                    let column = line.mentions.first().map_or(1, |(_, column)| *column);
                    self.fail(Failure { kind: FailureKind::Input, line: line.number.max(1), column, message });
                    self.start_undo();
                    break;
                }
            }
            match self.horizon {
                Some(horizon) if self.running.is_some() && self.world().now.calendar >= horizon => break,
                Some(_) => {}
                None => self.checkpoint_if_due(),
            }
            self.keep_snapshots_within_budget();
        }
    }

    fn fail(&mut self, failure: Failure) {
        self.queue.clear();
        self.failure = Some(failure);
    }

    fn keep_snapshots_within_budget(&mut self) {
        // The past, or a branch that is being rebuilt, is a second cluster beside the present.
        let present = self.timeline.past.as_ref().map(|past| &past.present);
        let rebuilt = self.switch.as_ref().map(|switch| &switch.rebuild.moment);
        let moments = [Some(&self.now), present, rebuilt].into_iter().flatten();
        let own_bytes = || moments.map(|moment| moment.world.stored_bytes() + moment.world.buffered_bytes()).sum();
        self.snapshots.keep_within_budget(own_bytes, &self.timeline.checkpoints);
    }

    /// Goes on with the line that is under way, or with the next.
    fn work(&mut self, budget: &mut u64) -> Option<(Line, Result<Worked, Refusal>)> {
        let mut running = match self.running.take() {
            Some(running) => running,
            None => {
                let line = self.next_line()?;
                match self.start(&line) {
                    Ok(Some(Status::Running(task))) => Running::new(line, task, self.world()),
                    Ok(Some(Status::Done(report))) => {
                        let started_at = self.world().now.calendar;
                        return Some((line, Ok(Worked::Ended { report, started_at, is_whole: true })));
                    }
                    Ok(None) => return Some((line, Ok(Worked::Paused))),
                    Err(refusal) => return Some((line, Err(refusal))),
                }
            }
        };
        self.revision += 1;
        let driven = running.drive(&mut self.now, budget, self.horizon.unwrap_or(i64::MAX), Some(&self.limits));
        let (line, started_at) = (running.line.clone(), running.started_at);
        let outcome = match driven {
            Ok(Driven::Done(report)) => Ok(Worked::Ended { report, started_at, is_whole: true }),
            Ok(Driven::Late) => {
                running.task.abandon(&mut self.now.world);
                let report = Report::say("It is not done yet, and is no longer waited for.");
                Ok(Worked::Ended { report, started_at, is_whole: false })
            }
            Ok(Driven::Paused) => {
                self.running = Some(running);
                Ok(Worked::Paused)
            }
            Err(refusal) => {
                running.cut(&mut self.now.world);
                Err(refusal)
            }
        };
        Some((line, outcome))
    }

    /// `None` for a rewind, which ends when its switch does.
    fn start(&mut self, line: &Line) -> Result<Option<Status>, Refusal> {
        self.admit_live(&line.command)?;
        if line.command.is_scripted() {
            self.limits.check_memory()?;
        }
        match &line.command {
            Command::Mark(name) => self.mark(name).map(Status::Done).map(Some),
            Command::Rewind(name) => self.start_rewind(line, name).map(|()| None),
            command => commands::start(&mut self.now, command).map(Some),
        }
    }

    fn next_line(&mut self) -> Option<Line> {
        let mut line = self.queue.pop_front()?;
        if !self.world().has_cluster()
            && !line.command.only_talks()
            && !matches!(line.command, Command::Cluster(_) | Command::Rewind(_))
        {
            self.queue.push_front(line);
            line = own_line("cluster")?;
        }
        // The script must lead here by itself, wherever it is replayed.
        if let Some(seed) = self.seed.filter(|_| matches!(line.command, Command::Cluster(_))) {
            line = Line {
                number: line.number,
                ..own_line(&language::what_if(&line.text, &format!("seed={seed}")).ok()?)?
            };
        }
        if line.command.is_scripted() {
            self.begin_new_future();
        }
        Some(line)
    }

    fn finish(&mut self, line: &Line, started_at: i64, is_whole: bool, mut report: Report, progress: &mut Progress) {
        self.revision += u64::from(!line.command.only_looks());
        if line.command.is_scripted() {
            self.now.world.note(running::deed(line, is_whole), started_at);
        }
        self.now.remember(&report, started_at);
        if let Command::Step { play: Some(Play { over_ms }), .. } = line.command {
            let Position { at: to, acts } = self.position();
            report.detail = Detail::Play { from: started_at, to, acts, over_ms };
        }
        if let Detail::Expectation { holds: false } = report.detail {
            self.fail(Failure {
                kind: FailureKind::Expect,
                line: line.number,
                column: 1,
                message: report.text.clone(),
            });
        }
        let text = line.notes.iter().fold(report.text, |text, note| text + "\n" + note);
        progress.outcomes.extend((line.number > 0).then(|| Outcome {
            line: line.number,
            command: line.text.to_string(),
            text,
            detail: report.detail,
        }));
    }
}
