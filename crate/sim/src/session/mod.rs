//! Running scripts against a world.
//!
//! A command either is done at once or becomes a [`Task`], which runs the clock until it has its answer. The caller
//! drives the work in slices, so a page stays responsive and can cancel. Bad input changes nothing: what reading and
//! checking a script cannot catch is undone by going back to a clone.

mod ask;
mod clients;
mod consumers;
mod faults;
mod look;
mod names;
mod outcome;
mod requests;
mod subjects;
mod task;

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_log::units::{DAY, Date};
use logarium_node::NodeId;
use logarium_node::settings::{Overrides, TopicSettings};

pub(crate) use outcome::record_line;
pub use outcome::{Answer, Data, Detail, Failure, FailureKind, HeaderView, Outcome, RecordView, Value};

use crate::history::History;
use crate::language::{self, ClusterSpec, Command, Line, MAX_BROKERS, Question};
use crate::world::{Program, Saved, World};
use outcome::Report;
use task::{Status, Task};

/// Over all disks. A WebAssembly instance has 4 GiB at most, and often less.
const MAX_STORED_BYTES: u64 = 1 << 30;
const DISKS_ARE_FULL: &str = "The disks together hold 1 GiB, which is the limit. Delete a topic, or send less.";
const END_OF_CALENDAR: i64 = 250_000_000_000_000;

/// A sentence that says what is wrong with a command.
type Refusal = String;

#[derive(Clone)]
pub struct Moment {
    pub world: World,
    pub history: History,
    /// The answer to the latest command that asked the cluster something.
    last: Answer,
}

pub struct Session {
    pub now: Moment,
    /// Rises whenever the world may have changed, so that a store knows when to save.
    pub revision: u64,
    /// Outranks the seed on a `cluster` line.
    seed: Option<u64>,
    marks: Map<String, Rc<Moment>>,
    queue: VecDeque<Line>,
    /// Without a line, it is the start-up that a command or a reload needs first.
    task: Option<(Option<Line>, Task)>,
    before_script: Option<(Moment, Map<String, Rc<Moment>>)>,
}

#[derive(Debug, Default, serde::Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Progress {
    pub outcomes: Vec<Outcome>,
    pub failure: Option<Failure>,
    pub done: bool,
}

impl Session {
    pub fn new(seed: Option<u64>) -> Self {
        Self::of(World::new(1, ClusterSpec::default().start, Overrides::new()), seed)
    }

    fn of(world: World, seed: Option<u64>) -> Self {
        let now = Moment { world, history: History::default(), last: Answer::default() };
        Self { now, revision: 0, seed, marks: Map::new(), queue: VecDeque::new(), task: None, before_script: None }
    }

    /// The cluster has yet to settle: call `resume` until it is done.
    pub fn restore(saved: &Saved) -> Result<Self, String> {
        let mut session = Self::of(World::restore(saved)?, None);
        session.task = session.world().has_cluster().then(|| (None, Task::ready(session.world())));
        Ok(session)
    }

    pub fn world(&self) -> &World {
        &self.now.world
    }

    /// Puts batches from elsewhere into the first partition of a new topic, at their own offsets.
    pub fn import(&mut self, topic: &str, batches: &[u8]) -> Result<(), Refusal> {
        let (world, name) = (&mut self.now.world, logarium_node::TopicPartition::new(topic, 0));
        if world.stored_bytes() + batches.len() as u64 > MAX_STORED_BYTES {
            return Err(DISKS_ARE_FULL.into());
        }
        let (leader, mut outcome) = (
            names::target(world, &language::Target::Leader(name.clone()))?,
            Err(logarium_log::Error::OffsetOutOfRange),
        );
        world.turn(leader, |program, ctx| {
            if let Program::Broker(broker) = program {
                outcome = broker.replicas.get_mut(&name).map_or(outcome, |replica| replica.import(ctx, batches));
            }
        });
        (world.has_imports, self.revision) = (true, self.revision + 1);
        outcome.map_err(|why| format!("{name} cannot take the records: {why}."))
    }

    /// Runs a whole script.
    pub fn run(&mut self, script: &str) -> Result<Vec<Outcome>, Failure> {
        self.submit(script, false)?;
        let progress = self.resume(u64::MAX);
        progress.failure.map_or(Ok(progress.outcomes), Err)
    }

    /// Checks a script and queues it. With `until_pause`, returns what follows its first `pause` instead of queueing that.
    pub fn submit(&mut self, script: &str, until_pause: bool) -> Result<Option<String>, Failure> {
        let mut lines = language::parse(script)?;
        names::check(&lines, self.world(), self.marks.keys())?;
        let pause = lines.iter().position(|line| until_pause && matches!(line.command, Command::Pause));
        // Blank lines keep the numbering, so that later errors point into the script as it was written.
        let rest = pause.map(|at| {
            lines.split_off(at + 1).iter().fold((String::new(), 1), |(text, next), line| {
                (text + &"\n".repeat(line.number - next) + &line.text, line.number)
            })
        });
        self.before_script =
            (lines.len() > 1 || !self.world().has_cluster()).then(|| (self.now.clone(), self.marks.clone()));
        self.queue.extend(lines);
        Ok(rest.map(|(text, _)| text))
    }

    /// Stops where it is. What has run stays done.
    pub fn cancel(&mut self) {
        if let Some((_, task)) = self.task.take() {
            task.cancel(&mut self.now.world);
        }
        self.queue.clear();
        self.before_script = None;
    }

    /// Works on the queue for at most `budget` events.
    pub fn resume(&mut self, mut budget: u64) -> Progress {
        let mut progress = Progress::default();
        while budget > 0 && progress.failure.is_none() {
            budget -= 1;
            let (line, started) = match self.task.take() {
                Some((line, task)) => (line, self.drive(task, &mut budget)),
                None => match self.queue.pop_front() {
                    Some(line) => self.begin(line),
                    None => break,
                },
            };
            self.now.world.news.drain(..).for_each(|entry| self.now.history.push(entry));
            match (started, line) {
                (Ok(Status::Running(task)), line) => self.task = Some((line, task)),
                (Ok(Status::Done(report)), Some(line)) => self.finish(&line, report, &mut progress),
                (Ok(Status::Done(_)), None) => {}
                (Err(message), line) => {
                    if let Some((moment, marks)) = self.before_script.take() {
                        (self.now, self.marks) = (moment, marks);
                    }
                    let (line, column) = line
                        .map_or((1, 1), |line| (line.number, line.mentions.first().map_or(1, |(_, column)| *column)));
                    progress.failure = Some(Failure { kind: FailureKind::Input, line, column, message });
                }
            }
        }
        if progress.failure.is_some() || (self.task.is_none() && self.queue.is_empty()) {
            self.cancel();
            progress.done = true;
        }
        progress
    }

    fn drive(&mut self, mut task: Task, budget: &mut u64) -> Result<Status, Refusal> {
        let world = &mut self.now.world;
        let stored = world.stored_bytes();
        self.revision += 1;
        for turn in 1..=(*budget).min(4096) {
            task = match task.check(world)? {
                Status::Running(task) => task,
                done => return Ok(done),
            };
            task.advance(world);
            self.now.history.lag.sample(world);
            *budget -= 1;
            if turn % 16 == 0 && world.stored_bytes() > MAX_STORED_BYTES.max(stored) {
                for process in &mut world.processes {
                    if let Program::Producer(producer) = &mut process.program {
                        producer.app.jobs.iter_mut().for_each(|job| job.cancel());
                    }
                }
                return Err(DISKS_ARE_FULL.into());
            }
        }
        Ok(Status::Running(task))
    }

    fn begin(&mut self, line: Line) -> (Option<Line>, Result<Status, Refusal>) {
        let needs_cluster = !matches!(
            line.command,
            Command::Cluster(_)
                | Command::Say(_)
                | Command::Pause
                | Command::Button { .. }
                | Command::Look(language::Look::Help(_))
        );
        if needs_cluster && !self.world().has_cluster() {
            self.queue.push_front(line);
            return (None, self.start_cluster(&ClusterSpec::default()));
        }
        let started = self.start(&line.command);
        (Some(line), started)
    }

    fn start(&mut self, command: &Command) -> Result<Status, Refusal> {
        let world = &mut self.now.world;
        Ok(match command {
            Command::Cluster(spec) => return self.start_cluster(spec),
            Command::AlterCluster(settings) => alter_cluster(world, settings),
            Command::AddBroker => {
                let id = NodeId(world.brokers().count() as i32 + 1);
                if i64::from(id.0) > MAX_BROKERS {
                    return Err(format!("A cluster has at most {MAX_BROKERS} brokers."));
                }
                world.add_node(id);
                Status::Running(Task::ready(world))
            }
            Command::RestartAll => {
                let mut restored = World::restore(&world.save())?;
                (restored.bug, restored.tap) = (world.bug, world.tap.take());
                *world = restored;
                Status::Running(Task::ready(world))
            }
            Command::Ask(question) => Status::Running(Task::Ask(Box::new(ask::Asking::new(world, question.clone())?))),
            Command::Client(name, command) => clients::start(world, name, command)?,
            Command::Fault(target, fault) => faults::start(world, target, fault)?,
            Command::Heal => {
                world.heal();
                Status::Done(Report::say("Every link and disk is back to normal."))
            }
            Command::Step { ms, .. } if world.now.calendar + ms > END_OF_CALENDAR => {
                return Err(format!("The calendar ends at {}.", Date(END_OF_CALENDAR)));
            }
            Command::Step { ms, exact } => {
                Status::Running(Task::Step { until: world.now.calendar + ms, exact: *exact, arrived: false })
            }
            Command::StepNext => Status::Running(Task::StepNext {
                until: world.now.calendar + 30 * DAY,
                before: Box::new(world.clone()),
            }),
            Command::Look(look) => Status::Done(look::look(&self.now, look)?),
            Command::Expect(subject, checks) => Status::Done(subjects::expect(&self.now, subject, checks)?),
            Command::Mark(name) => {
                self.marks.insert(name.clone(), Rc::new(self.now.clone()));
                Status::Done(Report::say(format!("This moment is {name}.")))
            }
            Command::Rewind(name) => {
                self.now = Moment::clone(self.marks.get(name).ok_or("There is no such mark.")?);
                Status::Done(Report::say(format!("Back at {name}, {}.", Date(self.world().now.calendar))))
            }
            Command::Say(caption) => Status::Done(Report { text: caption.clone(), detail: Detail::Caption }),
            Command::Pause => Status::Done(Report { text: String::new(), detail: Detail::Pause }),
            Command::Button { label, command } => Status::Done(Report {
                text: String::new(),
                detail: Detail::Button { label: label.clone(), runs: command.clone() },
            }),
        })
    }

    fn start_cluster(&mut self, spec: &ClusterSpec) -> Result<Status, Refusal> {
        let old = &mut self.now.world;
        if old.has_cluster() {
            return Err("The cluster is already running. Change its settings with cluster alter.".into());
        }
        let mut world = World::new(self.seed.or(spec.seed).unwrap_or(1), spec.start, spec.properties.clone());
        (world.bug, world.tap) = (old.bug, old.tap.take());
        world.start_cluster(spec.brokers, spec.controllers);
        *old = world;
        Ok(Status::Running(Task::ready(old)))
    }

    fn finish(&mut self, line: &Line, report: Report, progress: &mut Progress) {
        let only_looks = matches!(
            line.command,
            Command::Look(_)
                | Command::Expect(..)
                | Command::Mark(_)
                | Command::Say(_)
                | Command::Pause
                | Command::Button { .. }
        );
        self.revision += u64::from(!only_looks);
        if !only_looks && !matches!(line.command, Command::Rewind(_)) {
            note_in_script(&mut self.now.world.script, line);
        }
        match &report.detail {
            Detail::Answer(answer) => self.now.last = Answer { records: Vec::new(), ..answer.clone() },
            Detail::Expectation { holds: false } => {
                let (kind, message) = (FailureKind::Expect, report.text.clone());
                progress.failure = Some(Failure { kind, line: line.number, column: 1, message });
            }
            _ => {}
        }
        progress.outcomes.push(Outcome {
            line: line.number,
            command: line.text.to_string(),
            text: report.text,
            detail: report.detail,
        });
    }
}

/// Kafka lets the defaults for topics change through the metadata log. For the other settings it needs a restart,
/// which is left out here.
fn alter_cluster(world: &mut World, settings: &Overrides) -> Status {
    let is_dynamic = |name: &String| TopicSettings::TABLE.iter().any(|setting| setting.broker_name == name);
    let (dynamic, fixed): (Overrides, _) = settings.clone().into_iter().partition(|(name, _)| is_dynamic(name));
    world.change_properties(fixed);
    match ask::Asking::new(world, Question::AlterDefaults(dynamic.clone())) {
        Ok(asking) if !dynamic.is_empty() => Status::Running(Task::Ask(Box::new(asking))),
        _ => Status::Done(Report::say("Every node has the new settings.")),
    }
}

/// Steps in a row become one, which is the same run. A page that is playing takes many a second.
fn note_in_script(script: &mut Vec<Rc<str>>, line: &Line) {
    let previous = script.last().and_then(|text| language::parse(text).ok()?.pop()).map(|previous| previous.command);
    match (previous, &line.command) {
        (Some(Command::Step { ms: before, exact: was_exact }), Command::Step { ms, exact })
            if was_exact == *exact && before + ms < 365 * DAY =>
        {
            script.pop();
            script.push(format!("step {}ms{}", before + ms, if *exact { " exact" } else { "" }).into());
        }
        _ => script.push(line.text.clone()),
    }
}
