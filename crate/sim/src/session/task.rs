//! Commands that take time. Each is plain data that says what it is waiting for.

use logarium_log::units::{Count, Date, SECOND};
use logarium_node::client::consumer::{Errand, Position};
use logarium_node::event::Weight;
use logarium_node::{Liveness, TopicPartition};

use super::ask::Asking;
use super::outcome::Report;
use super::{END_OF_CALENDAR, Refusal, clients, consumers};
use crate::world::{Pid, Process, World};

const READY_TIMEOUT_MS: i64 = 30 * SECOND;

pub(super) enum Status {
    Running(Task),
    Done(Report),
}

pub(super) enum Task {
    Step {
        until: i64,
        exact: bool,
        arrived: bool,
    },
    /// If nothing happens by `until`, the world goes back to `before`.
    StepNext {
        until: i64,
        before: Box<World>,
    },
    Ready {
        deadline: Liveness,
    },
    Stop(Pid),
    Ask(Box<Asking>),
    Produce {
        pid: Pid,
        job: u64,
    },
    Consumer {
        pid: Pid,
        deadline: Liveness,
        wait: ConsumerWait,
    },
}

pub(super) enum ConsumerWait {
    Poll,
    /// A consumer can seek only in a partition that it has been assigned.
    Assignment(TopicPartition, Position),
    Position(TopicPartition),
    Errand(Errand),
}

impl Task {
    pub fn ready(world: &World) -> Self {
        Self::Ready { deadline: world.now.live + READY_TIMEOUT_MS }
    }

    /// Carries out one event.
    pub fn advance(&mut self, world: &mut World) {
        match self {
            Self::Step { until, exact, arrived } => *arrived = !world.advance(*until, *exact),
            Self::StepNext { until, .. } => drop(world.advance(*until, false)),
            Self::Produce { .. } => drop(world.advance(END_OF_CALENDAR, false)),
            // A deadline is noticed within this long, even if nothing else is running.
            _ => drop(world.advance(world.now.calendar + 100, true)),
        }
    }

    pub fn check(mut self, world: &mut World) -> Result<Status, Refusal> {
        let report = match &mut self {
            Self::Step { arrived, .. } => arrived.then(|| Report::say(format!("It is {}.", Date(world.now.calendar)))),
            Self::StepNext { until, before } => {
                match world.news.iter().find(|entry| entry.what.weight() > Weight::Routine) {
                    Some(entry) => Some(Report::say(format!("{} {entry}", Date(entry.at)))),
                    None => (world.now.calendar >= *until).then(|| {
                        std::mem::swap(world, before);
                        Report::say("Nothing worth telling is due in the next 30 days, so no time has passed.")
                    }),
                }
            }
            Self::Ready { deadline } => {
                (is_ready(world) || world.now.live >= *deadline).then(|| describe_cluster(world))
            }
            Self::Stop(pid) => {
                world.processes[*pid].is_down().then(|| Report::say(format!("{} is down.", world.processes[*pid].name)))
            }
            Self::Ask(asking) => asking.check(world),
            Self::Produce { pid, job } => clients::check_produce(world, *pid, *job)?,
            Self::Consumer { pid, deadline, wait } => consumers::check(world, *pid, *deadline, wait)?,
        };
        Ok(report.map_or(Status::Running(self), Status::Done))
    }

    pub fn cancel(self, world: &mut World) {
        match self {
            Self::Produce { pid, job } => clients::cancel_produce(world, pid, job),
            Self::Consumer { pid, .. } => consumers::cancel(world, pid),
            _ => {}
        }
    }
}

fn is_ready(world: &World) -> bool {
    let is_settled = |process: &Process| {
        let consumer = process.consumer().filter(|_| process.is_up() && !process.conditions.isolated);
        consumer.is_none_or(|consumer| {
            consumer.is_assigned() && consumer.cursors.keys().all(|name| consumer.position(name).is_some())
        })
    };
    let has_quorum = world.quorum_leader().and_then(Process::raft).is_some_and(|raft| raft.is_established_leader());
    has_quorum && world.brokers_are_current() && world.processes.iter().all(is_settled)
}

fn describe_cluster(world: &World) -> Report {
    let serving = world.brokers().filter(|id| world.is_answering(*id)).count() as i64;
    let quorum = world.quorum_leader().map_or("no controller".into(), |leader| leader.name.to_string());
    Report::say(format!("{} serving, and {quorum} leads the quorum.", Count(serving, "broker")))
}
